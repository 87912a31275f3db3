"""serve --subscribe and --publish, against pyzmq."""

import json
import math
import random
import subprocess
import sys

import pytest
import zmq
from daemons import runs, states, wait_for_run
from harness import SOURCE, snapshot, tourstop, wait_for, warning_codes, write_csv

pytest_plugins = ["daemons"]


class Bus:
    """The test's own sockets, around one daemon."""

    def __init__(self, stage, folder):
        self.stage, self.folder = stage, folder
        self.context = zmq.Context()
        self.context.linger = 0
        self.sockets = []

    def address(self, name):
        return f"ipc://{self.folder}/{name}"

    def socket(self, kind):
        self.sockets.append(self.context.socket(kind))
        self.sockets[-1].sndhwm = 0
        self.sockets[-1].rcvtimeo = 60_000
        return self.sockets[-1]

    def serve(self, *options, feeds=("a",)):
        subscriptions = [f"--subscribe={self.address(feed)}" for feed in feeds]
        return self.stage.serve(*subscriptions, "--publish", self.address("results"), *options)

    def publisher(self, name="a"):
        socket = self.socket(zmq.XPUB)
        socket.setsockopt(zmq.XPUB_VERBOSE, 1)
        socket.bind(self.address(name))
        assert socket.recv() == b"\x01"
        return socket

    def listener(self):
        socket = self.socket(zmq.SUB)
        socket.subscribe("")
        socket.connect(self.address("results"))
        return socket


@pytest.fixture
def bus(stage, private_folders):
    bus = Bus(stage, private_folders)
    yield bus
    bus.context.destroy()


def send(socket, draws, **fields):
    source = random.Random(str(fields))
    for draw in draws:
        socket.send_json({"run": "fit", "draw": draw, "values": {"x": source.random()}} | fields)


def end(socket, **fields):
    socket.send_json({"run": "fit", "end": True} | fields)


def finished(count=1):
    def over():
        found = [run for run in runs() if run["status"] != "running"]
        return found if len(found) >= count else None

    return wait_for(over)


def test_the_example_is_stopped(bus):
    bus.serve("--until", "ess>=400")
    script = SOURCE / "examples" / "publish_draws.py"
    command = [sys.executable, script, bus.address("a"), bus.address("results")]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=True)
    assert done.stdout.startswith("met after ")


def test_figures_equal_those_of_the_same_draws_in_files(bus):
    goal = ("--until", "mean(mu) +- 0.05", "--warmup", "0")
    bus.serve(*goal, feeds="ab")
    source, files = random.Random(1), []
    for chain, socket in enumerate((bus.publisher("a"), bus.publisher("b")), 1):
        rows = [[source.gauss(0, 1) for _ in range(3)] for _ in range(3000)]
        files.append(write_csv(f"{chain}.csv", ["mu", "t.1", "t.2"], rows))
        for draw, (mu, *t) in enumerate(rows, 1):
            values = {"mu": mu, "t": t} if chain == 1 or draw % 2 == 0 else {"t": t, "mu": mu}
            message = {"values": values, "chain": chain, "chains": 2, "draw": draw, "note": "é"}
            socket.send_multipart([b"topic", json.dumps(message, indent=1).encode()])
        if chain == 1:
            wait_for_run(lambda run: run["received"] == 3000)
    live, replayed = finished()[0], snapshot("summary", *files, *goal)
    assert live["status"] == "met"
    for key in ("draws", "goals", "parameters"):
        assert live[key] == replayed[key]


def test_a_late_join_and_dropped_messages_are_gaps(bus):
    bus.serve("--warmup=0")
    socket = bus.publisher()
    send(socket, [*range(51, 201), *range(301, 401)])
    end(socket, draw=410)
    result = finished()[0]
    assert (result["status"], result["draws"], states(result)) == ("ended", 250, ["ended"])
    assert result["chain_states"][0]["lost"] == 160
    assert "gap" in warning_codes(result)


def test_a_draw_that_goes_back_starts_a_new_run(bus):
    bus.serve()
    socket = bus.publisher()
    for length in (30, 20):
        for chain in (1, 2):
            send(socket, range(1, length + 1), chain=chain, chains=2)
    for chain in (1, 2):
        end(socket, chain=chain)
    first, second = finished(2)
    assert (first["received"], states(first)) == (60, ["died", "died"])
    assert (second["received"], states(second)) == (40, ["ended", "ended"])


@pytest.mark.parametrize(("fields", "received"), [({}, [10, 5]), ({"token": "t"}, [15])])
def test_a_new_connection_goes_on_only_with_a_token(bus, fields, received):
    bus.serve()
    socket = bus.publisher()
    send(socket, range(1, 11), **fields)
    wait_for_run(lambda run: run["received"] == 10)
    socket.close()
    socket = bus.publisher()
    send(socket, range(11, 16), **fields)
    end(socket, **fields)
    assert [run["received"] for run in finished(len(received))] == received


def test_two_jobs_of_one_name_never_mix(bus):
    bus.serve(feeds="ab")
    for name, length in (("a", 10), ("b", 20)):
        socket = bus.publisher(name)
        send(socket, range(1, length + 1))
        end(socket)
    assert sorted(run["received"] for run in finished(2)) == [10, 20]


def test_a_run_that_two_jobs_may_have_filled_fails(bus):
    bus.serve(feeds="abc")
    sockets = [bus.publisher(feed) for feed in "abc"]
    for chain in (1, 2):
        send(sockets[chain - 1], range(1, 11), chain=chain, chains=2)
    wait_for_run(lambda run: run["received"] == 20)
    send(sockets[2], [1], chain=1, chains=2)
    assert "two jobs" in finished()[0]["error"]


def test_only_values_are_needed(bus):
    bus.serve("--warmup=0")
    socket = bus.publisher()
    for value in (1, True, 4.0):
        socket.send_json({"values": {"x": value, "odd": math.inf, "none": None}})
    socket.send_json({"end": True})
    result = finished()[0]
    assert (result["run"], result["draws"], result["parameters"][0]["mean"]) == ("run", 3, 2)
    assert "unnumbered" in warning_codes(result)


def test_a_listener_that_missed_the_stop_hears_it_again(bus):
    bus.serve("--max-draws=50")
    socket = bus.publisher()
    send(socket, range(1, 101), token="mine")
    finished()
    listener, draws = bus.listener(), iter(range(101, 10**9))
    wait_for(lambda: send(socket, [next(draws)], token="mine") or listener.poll(0))
    name, text = listener.recv_multipart()
    result = json.loads(text)
    assert (name, result["status"], result["token"]) == (b"fit", "limit", "mine")
    assert len(runs()) == 1


def test_a_restarted_daemon_goes_on_after_a_gap(bus):
    daemon = bus.serve("--warmup=0")
    socket = bus.publisher()
    send(socket, range(1, 11))
    wait_for_run(lambda run: run["received"] == 10)
    daemon.end()
    bus.serve()
    while socket.recv() != b"\x01":
        pass
    send(socket, range(21, 31))
    end(socket)
    (result,) = finished()
    assert (result["draws"], result["chain_states"][0]["lost"]) == (20, 10)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("[1, 2]", "an opening brace"),
        ('{"run": "fit", "x": 1}', 'needs "values"'),
        ('{"draw": 0, "values": {"x": 1}}', "counting from 1"),
        ('{"values": {"x": "high"}}', "'high' in 'x' is not a number"),
        ('{"values": {"x": [1, 2, 3, 4, 5]}}', "--max-columns"),
        ('{"run": "fit", "draw": 2, "values": {"y": 1}}', "lacks 'x'"),
    ],
)
def test_a_bad_message_is_named_and_costs_only_itself(bus, message, cause):
    daemon = bus.serve("--max-columns=3")
    socket = bus.publisher()
    send(socket, [1])
    socket.send_string(message)
    send(socket, [3])
    end(socket)
    assert finished()[0]["received"] == 2
    assert cause in daemon.errors


@pytest.mark.parametrize("option", ["--subscribe", "--publish"])
def test_open_addresses_are_refused(bus, option):
    own = bus.socket(zmq.PUB)
    own.bind("tcp://127.0.0.1:*")
    done = tourstop("serve", option, own.last_endpoint.decode())
    assert done.returncode == 2
    assert "--trust-local-users" in done.stderr
    (bus.folder / "open").mkdir()
    (bus.folder / "open").chmod(0o755)
    assert tourstop("serve", option, bus.address("open/socket")).returncode == 1


def keys(name):
    assert tourstop("keygen", name).returncode == 0
    with open(f"{name}.key") as secret, open(f"{name}.pub") as public:
        lines = [line.split() for line in (*secret, *public)]
    return {words[0]: words[1].encode() for words in lines if len(words) > 1}


def test_curve_lets_in_only_listed_publishers(bus):
    monitor, sockets = keys("monitor"), {}
    for name in ("friend", "stranger"):
        own, socket = keys(name), bus.socket(zmq.XPUB)
        socket.curve_secretkey, socket.curve_publickey = own["secret"], own["public"]
        socket.curve_serverkey = monitor["public"]
        socket.bind("tcp://127.0.0.1:*")
        sockets[name] = socket
    feeds = [f"--subscribe={socket.last_endpoint.decode()}" for socket in sockets.values()]
    daemon = bus.stage.serve("--key=monitor.key", "--allow=friend.pub", *feeds)
    sockets["friend"].recv()
    wait_for(lambda: "no --allow file" in daemon.errors)
    for name, socket in sockets.items():
        send(socket, range(1, 6), run=name)
        end(socket, run=name)
    finished()
    assert [run["run"] for run in runs()] == ["friend"]
