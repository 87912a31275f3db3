"""The Python package beside pyzmq and ArviZ, as ratios within one run.

PYTHONPATH=build/python python tests/bench/python_costs.py [push] [summary]
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import tourstop

CALLS = 20_000


def cost_of_call(call: Callable[[Any], object], draw: Any) -> float:
    """In the caller's own CPU time, less that of the loop."""
    start = time.thread_time()
    for _ in range(CALLS):
        call(draw)
    middle = time.thread_time()
    for _ in range(CALLS):
        pass
    return (2 * middle - start - time.thread_time()) / CALLS


def compare_push() -> None:
    import zmq

    draw = np.arange(10.0)
    with (
        tempfile.TemporaryDirectory() as folder,
        zmq.Context() as context,
        context.socket(zmq.ROUTER) as receiver,
        context.socket(zmq.DEALER) as sender,
        tourstop.attach([f"x{i}" for i in range(10)], warmup=0, progress=False) as chain,
    ):
        sender.sndhwm = receiver.rcvhwm = 0
        receiver.bind(f"ipc://{folder}/socket")
        sender.connect(f"ipc://{folder}/socket")
        pushes, sends = [], []
        for _ in range(25):
            pushes.append(cost_of_call(chain.push, draw))
            sends.append(cost_of_call(sender.send, draw))
            for _ in range(CALLS):
                receiver.recv_multipart()
    push, send = statistics.median(pushes), statistics.median(sends)
    print(f"push {push * 1e9:.0f} ns, pyzmq's send {send * 1e9:.0f} ns: ratio {push / send:.2f}")


def timed(function: Callable[..., object], *arguments: Any, **options: Any) -> np.ndarray:
    wall, cpu = time.perf_counter(), time.process_time()
    function(*arguments, **options)
    return np.array([time.perf_counter() - wall, time.process_time() - cpu])


def compare_summary() -> None:
    import arviz
    from scipy.signal import lfilter

    rng = np.random.default_rng(1)
    arviz.summary({"x": rng.normal(size=(4, 100))})  # compiles its own helpers
    for shape in (4, 1000, 10), (4, 1000, 2000), (4, 100_000, 20):
        draws = np.ascontiguousarray(lfilter([1], [1, -0.5], rng.normal(size=shape), axis=1))
        theirs = timed(arviz.summary, {"x": draws})
        forms = {
            "float64": draws,
            "float32": draws.astype("f"),
            "Fortran": np.asfortranarray(draws),
        }
        for form, given in forms.items():
            ours = np.min([timed(tourstop.summary, given) for _ in range(3)], axis=0)
            wall, cpu = theirs / ours
            print(f"summary {shape} {form}: {ours[0]:.3f} s, {wall:.0f} times ArviZ, CPU {cpu:.0f}")


if __name__ == "__main__":
    for name in sys.argv[1:] or ["push", "summary"]:
        {"push": compare_push, "summary": compare_summary}[name]()
