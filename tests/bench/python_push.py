"""One push of a 10-value NumPy draw, beside one pyzmq send of it.

PYTHONPATH=build/python python3 tests/bench/python_push.py
"""

import statistics
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import tourstop
import zmq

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


if __name__ == "__main__":
    compare_push()
