"""Reads and writes journals from docs/journal.md alone, with none of tourstop's code."""

import ctypes
import json
import struct
from collections import namedtuple
from pathlib import Path

START = b"tourstop-jnl" + struct.pack("<I", 1)
RUN, COLUMNS, CHAINS, MEMBER, DRAWS, GAP, ENDING, HALT, DECISION = range(1, 10)
HEADER = struct.Struct("<HHIQQQQQQ")
Block = namedtuple("Block", "kind flags chain first count payload")

_xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
_xxh3.argtypes = (ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64)
_xxh3.restype = ctypes.c_uint64


def encode(blocks):
    file, tracks = bytearray(START), {}
    for block in blocks:
        links = (0, 0, 0)
        if block.kind in (DRAWS, GAP):
            track = tracks.setdefault(block.chain, [(0, 1)])
            links = (track[-1][0], *track[len(track) & (len(track) - 1)])
            track.append((len(file), block.first + block.count))
        header = HEADER.pack(*block[:5], *links, _xxh3(block.payload, len(block.payload), 0))
        file += header + struct.pack("<Q", _xxh3(header, len(header), len(file))) + block.payload
    return bytes(file)


def decode(file):
    blocks, at, columns = [], len(START), 0
    while at < len(file):
        kind, flags, chain, first, count = HEADER.unpack_from(file, at)[:5]
        size = {DRAWS: 8 * columns * count, GAP: 0}.get(kind, count)
        blocks.append(Block(kind, flags, chain, first, count, file[at + 64 : at + 64 + size]))
        if kind == COLUMNS:
            columns = blocks[-1].payload.count(0)
        at += 64 + size
    return blocks


def note(kind, *texts, chain=0, first=0):
    payload = "".join(text + "\0" for text in texts).encode()
    return Block(kind, 0, chain, first, len(payload), payload)


def draws(chain, first, rows, warmup=False):
    payload = b"".join(struct.pack(f"<{len(row)}d", *row) for row in rows)
    return Block(DRAWS, int(warmup), chain, first, len(rows), payload)


def gap(chain, first, count):
    return Block(GAP, 0, chain, first, count, b"")


def write_recording(folder, names, spans):
    chains = 1 + max(span.chain for span in spans)
    decision = json.dumps({"status": "ended"}).encode()
    blocks = [note(RUN, "fit", ""), note(COLUMNS, *names), note(CHAINS, first=chains), *spans]
    Path(folder).mkdir()
    file = encode([*blocks, Block(DECISION, 0, 0, 0, len(decision), decision)])
    (Path(folder) / "journal.tsj").write_bytes(file)
    return folder


def decision_in(folder):
    last = decode((Path(folder) / "journal.tsj").read_bytes())[-1]
    assert last.kind == DECISION
    return json.loads(last.payload)
