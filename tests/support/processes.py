"""Starts tourstop in the background, and ends whatever a test leaves running."""

import contextlib
import json
import os
import signal
import subprocess
from pathlib import Path

from harness import TOURSTOP


def is_alive(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def line_count(path):
    return Path(path).read_bytes().count(b"\n") if Path(path).exists() else 0


def children_of(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


class Background:
    """A tourstop command with --json, whose standard error can be read while it runs."""

    def __init__(self, command, *arguments, **options):
        self.samplers = []
        self.errors = Path(f"{command}.stderr")
        with self.errors.open("w") as errors:
            streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": errors}
            words = [TOURSTOP, command, "--json", *map(str, arguments)]
            self.process = subprocess.Popen(words, **(streams | options))

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if self.process.poll() is None:
            self.note_samplers()
        self.process.kill()
        self.process.communicate()
        for pid in filter(is_alive, self.samplers):
            os.killpg(pid, signal.SIGKILL)

    def note_samplers(self):
        self.samplers = children_of(self.process.pid)
        return self.samplers

    def said(self):
        return self.errors.read_text()

    def send(self, number):
        self.note_samplers()
        self.process.send_signal(number)

    def result(self, status):
        output, _ = self.process.communicate(timeout=300)
        assert self.process.returncode == status, self.said()
        return json.loads(output)
