"""Makes the build tree's Python package importable, and ends the monitors that it starts."""

import contextlib
import os
import signal
import socket
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BUILD, SANITIZED, SOURCE, TOOLS, wait_for

PACKAGE = BUILD / "python"
EXAMPLES = SOURCE / "examples" / "python"
CONDA_PYTHON = TOOLS / "python" / "bin" / "python"


def import_tourstop():
    """Skips the calling module if the extension cannot be loaded."""
    if SANITIZED and "LD_PRELOAD" not in os.environ:
        pytest.skip("only the quick tests preload the sanitizer", allow_module_level=True)
    if not (PACKAGE / "tourstop" / "_native.abi3.so").exists():
        pytest.skip("the Python package is not built", allow_module_level=True)
    sys.path.insert(0, str(PACKAGE))
    os.environ["PYTHONPATH"] = str(PACKAGE)
    import tourstop

    return tourstop


def monitor_pid(runtime):
    """The process that serves the default socket under the test's own runtime folder, or None."""
    with socket.socket(socket.AF_UNIX) as probe:
        if probe.connect_ex(str(runtime / "tourstop" / "socket")):
            return None
        return struct.unpack("3i", probe.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0]


def end_monitor(runtime):
    if pid := monitor_pid(runtime):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
        wait_for(lambda: not monitor_pid(runtime))


@pytest.fixture(autouse=True)
def own_monitor(private_folders):
    yield
    end_monitor(private_folders)


def run_script(code, *arguments, python=sys.executable, timeout=300):
    Path("script.py").write_text(code)
    command = [python, "script.py", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=timeout)
    assert done.returncode == 0, done.stderr
    return done
