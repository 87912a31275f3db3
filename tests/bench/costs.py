"""Measures the wall time, CPU time and peak memory of a command."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from harness import TOURSTOP

Command = Sequence[str | Path]
GOAL_OPEN = 3
CUT_SHORT = (124, 137)  # by `timeout`, or killed for want of memory


@dataclass
class Cost:
    wall: float
    cpu: float
    megabytes: float
    cut_short: bool = False  # so each figure is only a lower bound

    def __str__(self) -> str:
        wall = f"{self.wall:.2f} s" if self.wall >= 0.1 else f"{self.wall * 1e3:.1f} ms"
        return f"{wall}, {self.megabytes:,.0f} MB"


def ratios(theirs: Cost, ours: Cost) -> str:
    figures = (theirs.wall / ours.wall, theirs.cpu / ours.cpu, theirs.megabytes / ours.megabytes)
    sign = "> " if theirs.cut_short else ""
    return " | ".join(f"{sign}{x:.0f}" if x >= 10 else f"{sign}{x:.1f}" for x in figures)


def run_once(command: Command, patience: float, self_timed: bool) -> Cost:
    """GNU time gives the peak memory: a child of ours would start with this process's own."""
    with tempfile.NamedTemporaryFile("r") as report:
        timed = ["/usr/bin/time", "-q", "-f", "%M", "-o", report.name, "timeout", f"{patience}"]
        start = time.perf_counter()
        output = subprocess.PIPE if self_timed else subprocess.DEVNULL
        with subprocess.Popen([*timed, *command], stdout=output, text=True) as child:
            lines = child.stdout.readlines() if child.stdout else []
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
        wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
        cost = Cost(wall, cpu, int(report.read()) / 1024, child.returncode in CUT_SHORT)
    if child.returncode not in (0, GOAL_OPEN, *CUT_SHORT):
        raise subprocess.CalledProcessError(child.returncode, command)
    if not self_timed:
        return cost
    marks = [json.loads(line) for line in lines if line.startswith('{"wall"')]
    if not marks:
        raise TimeoutError(f"{command[1]} did not even load its draws in {patience} s")
    end = marks[1]["wall"] if len(marks) > 1 else time.time()
    # A monitor beside the script works for it, so then all CPU time after the first mark counts.
    used = marks[1]["cpu"] if len(marks) > 1 and TOURSTOP not in command else cpu
    return replace(cost, wall=end - marks[0]["wall"], cpu=used - marks[0]["cpu"])


def run_bare(command: Command) -> tuple[float, float]:
    """Wall and CPU time without the wrappers, which would outweigh a short command."""
    silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    child = os.posix_spawnp(command[0], list(command), os.environ, file_actions=silence)
    usage = os.wait4(child, 0)[2]
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime


def measure(command: Command, patience: float = 3600, self_timed: bool = False) -> Cost:
    """The fastest of as many runs as start within two seconds."""
    deadline = time.monotonic() + 2
    runs = [run_once(command, patience, self_timed)]
    while time.monotonic() < deadline:
        runs.append(run_once(command, patience, self_timed))
    best = min(runs, key=lambda cost: cost.wall)
    if best.wall > 0.1 or self_timed:
        return best
    wall, cpu = min(run_bare(command) for _ in range(50))
    return replace(best, wall=wall, cpu=cpu)


def inside(command: Command, patience: float = 3600) -> Cost:
    """For a script that prints its clocks, as JSON, before and after the work that counts."""
    return measure(command, patience, self_timed=True)
