"""What the socket and the daemon cost. Usage: live.py [push|throughput|stop|status|growth|soak]...

With no name it runs all but `soak`, which takes ten minutes.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import zmq

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

import daemons
from daemons import CERTIFIED, LOAD, Stage

FAR = "--until=prob(x1<=0.3)+-0.000001"
FOUR_CHAINS = ("--chain=1", "--copies=4", "--chains=4")


def push(stage: Stage) -> None:
    """The sampler's own CPU time, against that with a chain that is NULL."""
    stage.serve("--params=x1")
    shape = ("--columns=11", "--draws=5e6")

    def cost(**variables: str) -> float:
        return min(stage.sample(*shape, **variables).report()["cpu_seconds"] for _ in range(5))

    extra = cost() - cost(TOURSTOP_ADDRESS="none")
    print(f"a push of 11 columns: {extra / 5e6 * 1e9:.1f} ns")


def throughput(stage: Stage) -> None:
    """Medians of rounds that take turns, since either speed varies by half from one to the next."""
    address = f"ipc://{os.environ['XDG_RUNTIME_DIR']}/bare"
    draws, row = 3_000_000, 21 * 8
    daemon = stage.serve()

    def one_round() -> tuple[float, ...]:
        bare = float(subprocess.check_output([LOAD.with_name("bare"), address, "8000"]))
        start, cpu = time.monotonic(), daemon.cpu_seconds()
        report = stage.sample("--columns=20", f"--draws={draws}", "--result=600").report()
        times = report["seconds"], time.monotonic() - start
        shares = [draws * row / seconds / bare for seconds in times]
        return bare, *shares, (daemon.cpu_seconds() - cpu) / draws / 20

    rounds = [one_round() for _ in range(15)]
    bare, taken, analysed, cpu = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"bare {bare / 1e6:.0f} MB/s; of that, journalled {taken:.2f} and analysed {analysed:.2f}"
        f" ({min(r[2] for r in rounds):.2f} to {max(r[2] for r in rounds):.2f});"
        f" daemon CPU {cpu * 1e9:.1f} ns a value"
    )


def stop(stage: Stage) -> None:
    stage.serve()
    late = []
    for seed in range(100):
        goal = (*CERTIFIED, "--until=prob(x1<=0.3)+-0.2", f"--seed={seed}")
        report = stage.sample(*goal, "--rate=1000", "--result=60").report()
        late.append(report["chains"][0]["pushed"] - report["result"]["draws"])
    late.sort()
    print(f"draws after the deciding one, at 1,000 a second: median {late[49]}, 99th {late[98]}")


def request_seconds(address: str, body: bytes) -> float:
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.connect(address)
        times = []
        for _ in range(21):
            start = time.monotonic()
            socket.send(daemons.frame(daemons.REQUEST, body=body))
            daemons.receive(socket, daemons.ANSWER)
            times.append(time.monotonic() - start)
            time.sleep(0.05)
    return statistics.median(times)


def status(stage: Stage) -> None:
    address = stage.serve("--quiet").address
    stage.sample(*FOUR_CHAINS, FAR, "--run=wide", "--columns=10000", "--rate=20")
    for i in range(100):
        stage.sample(*FOUR_CHAINS, FAR, f"--run=run{i}", "--columns=10", "--rate=10")
    time.sleep(10)
    brief = request_seconds(address, b'{"request":"status","brief":true}')
    full = request_seconds(address, b'{"request":"status","run":"wide"}')
    print(f"status of 101 runs: {brief * 1e3:.1f} ms, {brief / full:.2f} of a wide run's snapshot")


def growth(stage: Stage) -> None:
    """The daemon's CPU time and peak memory at ten times the usual size."""

    def cost(draws: int, columns: int, chains: int, runs: int) -> tuple[float, int]:
        daemon = stage.serve("--quiet")
        shape = (f"--draws={draws}", f"--columns={columns}", f"--chains={chains}", "--result=600")
        samplers = [
            stage.sample(*shape, f"--copies={chains}", "--chain=1", f"--run={i}")
            for i in range(runs)
        ]
        for sampler in samplers:
            sampler.report()
        result = daemon.cpu_seconds(), daemon.figure("VmHWM")
        daemon.end()
        return result

    usual = {"draws": 10_000, "columns": 50, "chains": 4, "runs": 4}
    base = cost(**usual)
    for name, size in usual.items():
        cpu, memory = cost(**usual | {name: 10 * size})
        print(f"{name} times 10: CPU times {cpu / base[0]:.1f}, memory {memory / base[1]:.1f}")


def soak(stage: Stage) -> None:
    """100 runs of 4 chains, each replaced as it stops."""
    daemon = stage.serve("--quiet")
    shape = (*FOUR_CHAINS, "--columns=10", "--rate=10")
    samplers, started = [], 0
    for minute in range(1, 11):
        for _ in range(60):
            samplers = [sampler for sampler in samplers if sampler.running]
            while len(samplers) < 100:
                goal = f"--until=ess>={400 + started * 37 % 1000}"
                samplers.append(stage.sample(*shape, goal, f"--run=run{started}"))
                started += 1
            time.sleep(1)
        print(
            f"minute {minute}: {started} runs so far, {daemon.figure('VmRSS')} kB,"
            f" {daemon.descriptors()} descriptors",
            flush=True,
        )


def measure(bench: Callable[[Stage], None]) -> None:
    with tempfile.TemporaryDirectory(prefix="ts") as folder:
        os.environ.update(XDG_RUNTIME_DIR=folder, XDG_STATE_HOME=folder + "/state")
        os.environ.pop("TOURSTOP_ADDRESS", None)
        stage = Stage(Path(folder))
        try:
            bench(stage)
        finally:
            stage.close()


if __name__ == "__main__":
    benches = {bench.__name__: bench for bench in (push, throughput, stop, status, growth, soak)}
    for name in sys.argv[1:] or list(benches)[:-1]:
        measure(benches[name])
