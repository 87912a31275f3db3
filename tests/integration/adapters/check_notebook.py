"""A cell, run by a real Jupyter kernel."""

from jupyter_client.manager import run_kernel
from python_package import import_tourstop, own_monitor  # noqa: F401

import_tourstop()

CELL = """
import random, time, tourstop
with tourstop.attach(["x"], until="ess>=1e6", max_time=2) as chain:
    while not chain.push(random.random()):
        time.sleep(0.001)
chain.result
"""


def test_progress_is_one_output_that_is_updated():
    messages = []
    with run_kernel() as kernel:
        kernel.execute_interactive(CELL, output_hook=messages.append, timeout=120)
    shown = [(m["msg_type"], m["content"]["data"]) for m in messages if "data" in m["content"]]
    first, *updates, last = [kind for kind, _ in shown]
    assert (first, {*updates}, last) == ("display_data", {"update_display_data"}, "execute_result")
    assert " draws in " in shown[0][1]["text/plain"]
    assert "ess>=1e6" in shown[-1][1]["text/plain"]
