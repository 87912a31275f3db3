"""Live runs to look at, and ways to look: HTTP, Chromium and tmux."""

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

import numpy as np
import pytest
from harness import TOURSTOP, wait_for

# Each would do something, in a page, a terminal, a label or a spreadsheet, if it were obeyed.
AWKWARD_NAMES = [
    "</script><img src=x onerror=document.title=7>",
    'say "a\\b"',
    "red\x1b[31m\x1b]0;title\x07",
    "=1+1",
]

SLOW_SAMPLER = """
import os, random, time
open(f"pid{os.environ['TOURSTOP_CHAIN']}", "w").write(str(os.getpid()))
print("mu,tau", flush=True)
mu = 0
while True:
    for _ in range(20):
        mu = 0.9 * mu + random.gauss(0, 1)
        print(mu, random.expovariate(1), sep=",")
    print(end="", flush=True)
    time.sleep(0.02)
"""


def slow_run(*options):
    """The arguments of a run of two chains that goes on until it is stopped."""
    goal = "mean(mu) +- 0.0001"
    sampler = [sys.executable, "-S", "-c", SLOW_SAMPLER]
    return ["run", "--chains", "2", "--stdout", "--until", goal, *options, "--", *sampler]


def write_chains(names, chains=2, draws=500):
    header = ",".join('"' + name.replace('"', '""') + '"' for name in names)
    paths = [f"chain{chain + 1}.csv" for chain in range(chains)]
    for seed, path in enumerate(paths):
        values = np.random.default_rng(seed).normal(size=(draws, len(names)))
        np.savetxt(path, values + np.arange(len(names)), "%.6g", ",", header=header, comments="")
    return paths


class Server:
    def __init__(self, process, address):
        self.process, self.address = process, address
        self.origin, self.token = address.split("/?token=")

    def request(self, path, method="GET", headers=None):
        """The status and the body, for a path that brings its own token, or none."""
        request = urllib.request.Request(self.origin + path, None, headers or {}, method=method)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(request, timeout=120) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as refusal:
            return refusal.code, refusal.read().decode()

    def text(self, view, query=""):
        status, body = self.request(f"/{view}?token={self.token}{query}")
        assert status == 200, body
        return body

    def get(self, view, query=""):
        return json.loads(self.text(view, query))


@contextlib.contextmanager
def serving(command, *arguments):
    """Runs a command with --web. Its output goes to COMMAND.out and COMMAND.err."""
    errors = Path(f"{command}.err")
    with errors.open("w") as err, open(f"{command}.out", "w") as out:
        words = [TOURSTOP, command, "--web=0", *map(str, arguments)]
        process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=out, stderr=err)

    def address():
        found = re.search(r"(http://\S+)\n", errors.read_text())
        assert found or process.poll() is None, errors.read_text()
        return found and found[1]

    try:
        yield Server(process, wait_for(address))
    finally:
        process.terminate()
        process.wait(120)


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


@contextlib.contextmanager
def chromium(profile):
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    flags = (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync --window-size=1280,1000"
    )
    for flag in [*flags.split(), f"--user-data-dir={profile}"]:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = webdriver.chrome.service.Service(program("chromedriver"))
    browser = webdriver.Chrome(service=service, options=options)
    try:
        yield browser
    finally:
        browser.quit()


class Terminal:
    """A tmux server of its own, whose one pane stays on show after its command has ended."""

    def __init__(self, folder, *words, columns=80, rows=24, environment=()):
        self.command = [program("tmux"), "-u", "-f", os.devnull, "-S", f"{folder}/tmux"]
        line = shlex.join(["env", *environment, str(TOURSTOP), *map(str, words)])
        script = f'trap : INT; {line}; s=$?; trap "" INT; echo "exit status $s"; exec cat'
        self.tmux("new-session", "-d", "-x", columns, "-y", rows, "sh", "-c", script)

    def tmux(self, *words):
        command = [*self.command, *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    def screen(self, *flags):
        """All that it has shown, what has scrolled away included."""
        return self.tmux("capture-pane", "-p", "-S", "-", *flags)

    def wait_for(self, pattern):
        return wait_for(lambda: re.search(pattern, shown := self.screen()) and shown)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.tmux("send-keys", "C-c")
            self.wait_for("exit status")
        finally:
            self.tmux("kill-server")
