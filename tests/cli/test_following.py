"""Files that grow while `run` watches them."""

import random
import sys
from pathlib import Path

from harness import snapshot, warning_codes

GOAL = ["--until", "ess>=1500"]
IN_TORN_BLOCKS = """
import sys, time
name = sys.argv[1] + ".csv"
with open("whole_" + name, "rb") as source, open("out_" + name, "wb", 0) as out:
    while block := source.read(4093):
        out.write(block)
        time.sleep(0.005)
"""


def write_chain(path, seed, mean=0):
    rng = random.Random(seed)
    Path(path).write_text(
        "x,y\n" + "".join(f"{rng.gauss(mean, 1)},{rng.random()}\n" for _ in range(4000))
    )


def test_torn_blocks_among_leftovers_give_the_finished_files_decision():
    for chain in (1, 2):
        write_chain(f"whole_{chain}.csv", chain)
    for chain in (1, 2, 3):
        write_chain(f"out_{chain}.csv", chain, mean=100)
    command = [sys.executable, "-c", IN_TORN_BLOCKS, "{chain}"]
    live = snapshot("run", "--chains", 2, *GOAL, "--follow", "out_*.csv", "--", *command, status=0)
    finished = snapshot("summary", *GOAL, "whole_*.csv", status=0)
    for key in ("status", "chains", "draws", "warmup", "goals", "parameters"):
        assert live[key] == finished[key]
    assert "leftover" in warning_codes(live)
