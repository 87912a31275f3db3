"""A sampler that is watched and stopped with nothing but ZeroMQ and JSON.

tourstop serve --until 'ess>=1000' \\
    --subscribe ipc://$HOME/.tourstop/draws --publish ipc://$HOME/.tourstop/results &
python3 publish_draws.py ipc://$HOME/.tourstop/draws ipc://$HOME/.tourstop/results
"""

import json
import math
import random
import sys
import uuid
from typing import Any

import zmq

STOPS = {"met", "suspect", "refuted", "limit", "stopped"}


def step(x: float) -> float:
    """One step of random-walk Metropolis on a standard normal."""
    proposal = random.gauss(x, 2.4)
    return proposal if random.random() < math.exp(min(0, (x * x - proposal**2) / 2)) else x


def verdict(results: zmq.Socket[bytes], token: str) -> dict[str, Any] | None:
    while results.poll(0):
        snapshot: dict[str, Any] = json.loads(results.recv_multipart()[1])
        if snapshot.get("token") == token and snapshot["status"] in STOPS:
            return snapshot
    return None


def main(draws_address: str, results_address: str) -> None:
    context = zmq.Context()
    context.linger = 1000
    # XPUB is a PUB that is told of subscribers, so the first draws need not be lost.
    draws = context.socket(zmq.XPUB)
    draws.bind(draws_address)
    results = context.socket(zmq.SUB)
    results.subscribe("normal")
    results.connect(results_address)
    if not draws.poll(5000):
        print("no monitor has subscribed; sampling anyway", file=sys.stderr)

    token = uuid.uuid4().hex
    x = 0.0
    for draw in range(1, 1_000_001):
        x = step(x)
        draws.send_json({"run": "normal", "token": token, "draw": draw, "values": {"x": x}})
        if result := verdict(results, token):
            print(f"{result['status']} after {draw} draws: {result['parameters'][0]}")
            break
    draws.send_json({"run": "normal", "token": token, "draw": draw, "end": True})
    context.destroy()


if __name__ == "__main__":
    main(*sys.argv[1:])
