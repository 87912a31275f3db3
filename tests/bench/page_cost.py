"""What an open page costs a daemon that is kept busy, and how smooth the page stays.

Usage: python3 tests/bench/page_cost.py [SECONDS [COLUMNS]]: the length of each turn, and one shape.
The daemon's journal can take several GB of the temporary folder.
Turns with the page closed and open alternate. Throughput is draws analysed per second of the
daemon's own CPU time, so that Chromium's share of the machine does not count against it.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))

from daemons import LOAD
from harness import wait_for
from watching import Server, chromium, serving

SHAPES = [(1, 2, 10**8), (4, 20, 10**6), (4, 10_000, 2000)]  # chains, columns, draws to start at
TURNS = 3
ACTIONS = {
    "redraw": "draw()",
    "sort": "table.sortBy(7)",
    "scroll": "byId('scroller').scrollTop += 3000; table.draw()",
}


def cpu_seconds(server: Server) -> float:
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def analysed(server: Server) -> float:
    lines = server.text("metrics").splitlines()
    return sum(float(line.split()[-1]) for line in lines if line.startswith("tourstop_draws{"))


def fresh_reading(server: Server) -> tuple[float, float]:
    """Draws and CPU time at the moment when a new snapshot comes."""
    stale = analysed(server)
    while (draws := analysed(server)) == stale:
        time.sleep(0.2)
    return draws, cpu_seconds(server)


def throughput(server: Server, seconds: float) -> float:
    draws, cpu = fresh_reading(server)
    time.sleep(seconds)
    later_draws, later_cpu = fresh_reading(server)
    return (later_draws - draws) / (later_cpu - cpu)


def page_seconds(browser: Any) -> float:
    metrics = browser.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    return next(float(metric["value"]) for metric in metrics if metric["name"] == "ThreadTime")


def milliseconds(browser: Any, action: str) -> float:
    """CPU time of the page's own thread."""
    browser.execute_cdp_cmd("Performance.enable", {})
    start = page_seconds(browser)
    browser.execute_script(f"for (let i = 0; i < 10; i++) {{ {action}; document.body.offsetTop }}")
    return 100 * (page_seconds(browser) - start)


def compare(server: Server, browser: Any, seconds: float) -> str:
    closed, opened = [], []
    for _ in range(TURNS):
        browser.get("about:blank")
        time.sleep(5)  # for so long after a visit, figures are still kept fresh
        closed.append(throughput(server, seconds))
        browser.get(server.address)
        opened.append(throughput(server, seconds))
    times = [f"{name} {milliseconds(browser, action):.0f} ms" for name, action in ACTIONS.items()]
    return f"throughput open/closed {sum(opened) / sum(closed):.2f}; {', '.join(times)}"


def measure(browser: Any, shape: tuple[int, int, int], seconds: float) -> None:
    chains, columns, start = shape
    with serving("serve", "--warmup=0", "--max-backlog=256M", "--until=mean(x1)+-1e-9") as server:
        wait_for(lambda: "listening" in Path("serve.err").read_text())
        options = [f"--copies={chains}", f"--chains={chains}", f"--columns={columns}"]
        command = [str(LOAD), "--patience=600", "--draws=1e12", *options]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as sampler:
            try:
                while analysed(server) < start:
                    time.sleep(1)
                result = compare(server, browser, seconds)
                print(f"{chains} x {columns} at {analysed(server):.1e} draws: {result}", flush=True)
            finally:
                sampler.kill()


def main() -> None:
    seconds = float(sys.argv[1]) if len(sys.argv) > 1 else 10
    for shape in SHAPES:
        if sys.argv[2:] not in ([], [str(shape[1])]):
            continue
        with tempfile.TemporaryDirectory() as folder, chromium(f"{folder}/profile") as browser:
            os.chdir(folder)
            os.environ.update(XDG_RUNTIME_DIR=folder, XDG_STATE_HOME=folder, TOURSTOP_ADDRESS="")
            measure(browser, shape, seconds)


if __name__ == "__main__":
    main()
