"""Starts the monitor that all of a user's processes share."""

import fcntl
import os
import select
import socket
import subprocess
import time
import zlib
from pathlib import Path

from . import _native

PROGRAM = str(Path(__file__).with_name("bin") / "tourstop")
_START_SECONDS = 20


def _answers(path: str) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        try:
            probe.connect(path)
        except (FileNotFoundError, ConnectionRefusedError):
            return False
        except BlockingIOError:
            pass
        return True


def _state_folder(path: str) -> Path:
    """One for each socket, since the nodes of a cluster share a home and daemons share no state."""
    base = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    name = f"{socket.gethostname()}-{zlib.crc32(os.fsencode(path)):08x}"
    return Path(base, "tourstop", "started", name).absolute()


def _start(path: str, deadline: float) -> None:
    idle = os.environ.get("TOURSTOP_IDLE_EXIT") or "5m"
    serve = [PROGRAM, "serve", "--quiet", f"--idle-exit={idle}", f"--state={_state_folder(path)}"]
    log = Path(f"{path}.log")
    # The shell exits at once, so the daemon is no child of ours. The pipe ends when it does.
    ended, held = os.pipe()
    with open(ended, "rb") as ending:
        with open(held, "wb"), log.open("wb") as errors:
            subprocess.run(
                ["/bin/sh", "-c", '"$@" &', "sh", *serve],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                cwd="/",
                pass_fds=[held],
                start_new_session=True,
            )
        watch = select.poll()
        watch.register(ending)
        while not _answers(path):
            if (watch.poll(5) or time.monotonic() > deadline) and not _answers(path):
                raise OSError(log.read_text(errors="replace").strip() or "it does not answer")


def ensure_monitor() -> None:
    """Returns once a monitor listens on the default socket. Raises OSError if none can."""
    path = _native.default_socket()
    deadline = time.monotonic() + _START_SECONDS
    with open(f"{path}.start", "wb") as lock:
        while not _answers(path):
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise OSError("another process is starting one, and is stuck") from None
                time.sleep(0.01)
                continue
            if not _answers(path):
                _start(path, deadline)
