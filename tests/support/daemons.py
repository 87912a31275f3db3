"""Daemons and load generators that end with the test that starts them: PYTEST_DONT_REWRITE."""

import json
import os
import signal
import struct
import subprocess
from collections import namedtuple
from pathlib import Path

import pytest
from harness import BUILD, TOURSTOP, tourstop, wait_for

LOAD = BUILD / "tests" / "load" / "load"
# For independent draws that each start a tour with chance one half.
CERTIFIED = ("--regen=0.5", "--option=--minorization=0.5")
TIMELESS = ("draws", "tours", "warmup", "status", "goals", "parameters")

PING, HELLO, DRAWS, BYE, ASK, REQUEST = range(1, 7)
WHO, ACK, STOP, ERROR, NOTICE, SNAPSHOT, ANSWER = range(16, 23)
HEADER = struct.Struct("<2sBBHHQQQ")
Message = namedtuple("Message", "magic version kind flags epoch attach a b body")


def frame(kind, attach=0, a=0, b=0, body=b"", flags=0, version=1):
    """A message, laid out as docs/wire.md says."""
    return HEADER.pack(b"TS", version, kind, flags, 0, attach, a, b) + body


def hello(attach, names, options=(), run="raw", chain=0, chains=0):
    words = b"".join(word.encode() + b"\0" for word in (run, "token", *names, *options))
    return frame(
        HELLO, attach, chains, chain, struct.pack("<3I", 0, len(names), len(options)) + words
    )


def receive(socket, kind):
    """The next message of this kind."""
    while True:
        assert socket.poll(60_000), "no reply"
        data = socket.recv()
        message = Message(*HEADER.unpack_from(data), data[HEADER.size :])
        if message.kind == kind:
            return message


def figures(result):
    """What must not depend on how or when the draws came."""
    return {key: result[key] for key in TIMELESS}


class Child:
    def __init__(self, command, log, **options):
        self.log = log
        with log.open("w") as errors, log.with_suffix(".out").open("w") as output:
            self.process = subprocess.Popen(
                [str(word) for word in command],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=errors,
                **options,
            )

    @property
    def errors(self):
        return self.log.read_text()

    @property
    def running(self):
        return self.process.poll() is None

    def signal(self, number):
        self.process.send_signal(number)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdin.close()

    def proc(self, name):
        return Path(f"/proc/{self.process.pid}/{name}")

    def descriptors(self):
        return len(list(self.proc("fd").iterdir()))

    def cpu_seconds(self):
        fields = self.proc("stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def figure(self, field):
        lines = self.proc("status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(field + ":"))


class Sampler(Child):
    def go_on(self):
        self.process.stdin.close()

    def report(self, timeout=300):
        assert self.process.wait(timeout) == 0, self.errors
        return json.loads(self.log.with_suffix(".out").read_text())

    def stopped(self):
        return all(chain["stopped"] for chain in self.report()["chains"])

    def warnings(self):
        return self.errors.splitlines()


class Daemon(Child):
    def listening(self):
        lines = self.errors.splitlines()
        assert self.running, self.errors
        return [line.split()[-1] for line in lines if "listening at" in line]

    def end(self):
        self.signal(signal.SIGTERM)
        assert self.process.wait(60) == 0, self.errors


class Stage:
    """Every child is ended, by its id, when the test is over."""

    def __init__(self, folder):
        self.folder = folder
        self.children = []

    def start(self, kind, command, **options):
        self.children.append(kind(command, self.folder / f"{len(self.children)}.log", **options))
        return self.children[-1]

    def serve(self, *arguments, under=(), **options):
        daemon = self.start(Daemon, [*under, TOURSTOP, "serve", *arguments], **options)
        daemon.address = wait_for(daemon.listening)[0]
        return daemon

    def sample(self, *arguments, **variables):
        """Patient, unless told otherwise, so that a busy machine costs no draws."""
        environment = os.environ | {name: str(value) for name, value in variables.items()}
        return self.start(Sampler, [LOAD, "--patience=120", *arguments], env=environment)

    def close(self):
        try:
            for child in self.children:
                if isinstance(child, Daemon) and child.running:
                    child.signal(signal.SIGCONT)
                    child.end()
        finally:
            for child in self.children:
                child.kill()


@pytest.fixture
def stage(tmp_path):
    stage = Stage(tmp_path)
    yield stage
    stage.close()


def runs(*arguments):
    done = tourstop("status", "--json", "--timeout=60", *arguments)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def wait_for_run(condition, *arguments):
    """The first snapshot, among a daemon's, of which `condition` holds."""
    return wait_for(lambda: next(filter(condition, runs(*arguments)), None))


def states(result):
    return [chain["state"] for chain in result["chain_states"]]
