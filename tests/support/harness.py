"""Runs the built programs as a user would."""

import json
import os
import subprocess
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
DATA = SOURCE / "tests" / "data"
BUILD = Path(os.environ.get("TOURSTOP_BUILD", SOURCE / "build")).resolve()
TOURSTOP = BUILD / "bin" / "tourstop"
LIBEXEC = BUILD / "libexec" / "tourstop"
SANITIZED = bool(os.environ.get("TOURSTOP_SANITIZE"))
# The conda environments that .ci/install makes: `python` has CmdStan too, and `r` has brms.
TOOLS = Path(os.environ.get("TOURSTOP_TOOLS", Path.home() / ".cache" / "tourstop-ci"))


def tourstop(*arguments, timeout=300, **options):
    command = [str(TOURSTOP), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)


def snapshot(command, *arguments, status=None, **options):
    """The object that a command prints with --json. `status` is the exit status to expect."""
    done = tourstop(command, "--json", *arguments, **options)
    assert done.returncode in ((0, 3) if status is None else (status,)), done.stderr
    return json.loads(done.stdout)


def warning_codes(result):
    return [warning["code"] for warning in result["warnings"]]


def write_csv(path, names, rows):
    lines = [",".join(names), *(",".join(repr(float(x)) for x in row) for row in rows)]
    Path(path).write_text("\n".join(lines) + "\n")
    return path


def wait_for(condition, timeout=60):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value
