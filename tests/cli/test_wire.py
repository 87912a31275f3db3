"""The protocol, spoken by a client that knows only docs/wire.md."""

import json
import random
import struct
import time

import daemons as wire
import pytest
import zmq
from daemons import frame, hello, receive, runs, states, wait_for_run
from harness import warning_codes

pytest_plugins = ["daemons"]

NAMES = ["x", "regen__"]


@pytest.fixture
def connect(stage):
    address = stage.serve("--max-message=64K").address
    context = zmq.Context()
    sockets = []

    def new_socket():
        sockets.append(context.socket(zmq.DEALER))
        sockets[-1].connect(address)
        return sockets[-1]

    yield new_socket
    context.destroy(linger=0)


def draws(attach, sent, first, count):
    rows = b"".join(struct.pack("<2d", i, float("nan")) for i in range(first, first + count))
    return frame(wire.DRAWS, attach, sent, first, rows)


def ask(socket, message):
    socket.send(message)
    return receive(socket, wire.ACK)


def test_resent_draws_count_once_and_lost_messages_are_asked_for(connect):
    socket = connect()
    socket.send(frame(wire.PING, 7))
    assert receive(socket, wire.WHO).a == 65536
    assert ask(socket, hello(7, NAMES, ["--warmup=0"]))[-3:-1] == (0, 1)
    assert ask(socket, draws(7, 0, 1, 10)).a == 10
    assert ask(socket, draws(7, 4, 5, 10)).a == 14
    assert ask(socket, draws(7, 20, 21, 5)).a == 14, "what follows a lost message is not taken"
    assert ask(socket, frame(wire.PING, 7, 25)).flags == 1

    socket = connect()
    assert ask(socket, draws(7, 14, 15, 11)).a == 25
    socket.send(frame(wire.BYE, 7, 25, 25))
    socket.send(frame(wire.ASK, 7))
    result = json.loads(receive(socket, wire.SNAPSHOT).body)
    assert result["draws"] == 25 and result["parameters"][0]["mean"] == pytest.approx(13)
    assert "gap" not in warning_codes(result)


def test_dropped_draws_are_a_gap(connect):
    socket = connect()
    for message in (hello(7, NAMES, ["--warmup=0"]), draws(7, 0, 1, 10), draws(7, 10, 31, 10)):
        socket.send(message)
    socket.send(frame(wire.BYE, 7, 40, 45))
    run = wait_for_run(lambda run: run["status"] == "ended")
    assert run["chain_states"][0]["lost"] == 25 and "gap" in warning_codes(run)


MALFORMED = [
    ([b""], "shorter than a header"),
    ([b"GET / HTTP/1.1" * 4], "does not start with TS"),
    ([frame(wire.PING, version=2)], "different versions"),
    ([frame(wire.STOP)], "not a client's"),
    ([frame(wire.PING, a=2**63)], "above 2^48"),
    ([frame(wire.PING), b"more"], "more than one frame"),
    ([frame(wire.HELLO, 9)], "cut short"),
    ([hello(9, NAMES)[:-1]], "does not hold the strings"),
    ([frame(wire.HELLO, 9, body=struct.pack("<3I", 0, 2**32 - 1, 1) + b"a\0b\0")], "strings"),
    ([hello(9, [])], "at least one column"),
    ([hello(10, NAMES), draws(10, 0, 1, 2)[:-3]], "whole rows"),
    ([hello(11, NAMES), draws(11, 5, 5, 1)], "starts at or before"),
    ([hello(12, NAMES), frame(wire.BYE, 12, 5, 4)], "fewer draws"),
]


def test_a_malformed_frame_costs_only_its_sender(stage, connect):
    bystander = stage.sample("--run=good", "--draws=400", "--pause-at=200", "--result=60")
    wait_for_run(lambda run: run["received"] == 200)
    for frames, cause in MALFORMED:
        socket = connect()
        for index, part in enumerate(frames):
            socket.send(part, zmq.SNDMORE if frames[index + 1 :] == [b"more"] else 0)
        assert cause in receive(socket, wire.ERROR).body.decode()
    connect().send(bytes(100_000))
    wait_for_run(lambda run: run["run"] == "raw" and states(run) == ["died"])
    bystander.go_on()
    assert bystander.report()["result"]["received"] == 400 and not bystander.warnings()


def test_damaged_conversations_never_harm_the_daemon(connect):
    rng = random.Random(1)
    socket = connect()
    for attach in range(1, 101):
        conversation = [
            hello(attach, NAMES, ["--until=ess>=9", "--warmup=2"], chain=1, chains=1),
            draws(attach, 0, 1, 5),
            frame(wire.ASK, attach, flags=1),
            frame(wire.REQUEST, body=b'{"request":"waive","run":"raw","chain":1}'),
            frame(wire.BYE, attach, 5, 5),
        ]
        for message in map(bytearray, conversation):
            if rng.random() < 0.3:
                message[rng.randrange(len(message))] = rng.randrange(256)
            socket.send(message)
    socket.send(hello(999, NAMES, run="last"))
    wait_for_run(lambda run: run["run"] == "last")
    assert len(runs()) > 10


def test_a_second_job_cannot_slip_into_a_free_chain(connect):
    first, second = connect(), connect()
    ask(first, hello(1, NAMES, chain=1, chains=2))
    for chain in (1, 2):
        second.send(hello(10 + chain, NAMES, chain=chain, chains=2))
        assert "is taken" in receive(second, wire.ERROR).body.decode()
    assert ask(first, hello(2, NAMES, chain=2, chains=2)).b == 2


def test_a_chain_past_the_runs_count_is_told_that_the_counts_differ(connect):
    first, second = connect(), connect()
    ask(first, hello(1, NAMES, chain=1, chains=2))
    second.send(hello(2, NAMES, chain=3, chains=3))
    assert "--expect=3" in receive(second, wire.ERROR).body.decode()


@pytest.mark.parametrize("chains", [(1, 2, 1), (0, 0, 0)], ids=["numbered", "unnumbered"])
def test_a_run_that_two_jobs_may_have_filled_fails(connect, chains):
    processes = [connect() for _ in chains]
    for i in (0, 1):
        ask(processes[i], hello(i + 1, NAMES, chain=chains[i], chains=2))
    processes[2].send(hello(3, NAMES, chain=chains[2], chains=2))
    for seated in processes[:2]:
        assert "two jobs" in receive(seated, wire.ERROR).body.decode()
    wait_for_run(lambda run: run["status"] == "failed")


@pytest.mark.parametrize("sign", ["other columns", "a chain has ended", "it comes late"])
def test_a_run_goes_on_if_the_refused_chain_is_plainly_not_its_own(connect, sign):
    first, second, third = connect(), connect(), connect()
    first.send(hello(1, NAMES, chain=1, chains=2))
    ask(second, hello(2, NAMES, chain=2, chains=2))
    receive(first, wire.ACK)
    if sign == "a chain has ended":
        ask(first, frame(wire.BYE, 1))
    if sign == "it comes late":
        time.sleep(7)
    third.send(hello(3, ["y", "regen__"] if sign == "other columns" else NAMES, chain=1, chains=2))
    assert "is taken" in receive(third, wire.ERROR).body.decode()
    assert ask(second, draws(2, 0, 1, 10)).a == 10
    assert [run["status"] for run in runs()] == ["running"]
