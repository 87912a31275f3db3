"""One line that says how a run is going, in a terminal or a notebook."""

import contextlib
import os
import sys
import time
from typing import Any

from . import _native

_LOG_SECONDS = 10


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _in_terminal() -> bool:
    """Not as a background job, nor under `tourstop run`, which has the terminal to itself."""
    try:
        return os.tcgetpgrp(sys.stderr.fileno()) == os.getpgrp() and os.getenv("TERM") != "dumb"
    except (OSError, AttributeError, ValueError):
        return False


def is_wanted(progress: bool | None) -> bool:
    return _in_notebook() or _in_terminal() if progress is None else progress


class Progress:
    def __init__(self) -> None:
        self._process = os.getpid()
        self._display: Any = None
        self._logged_at = -float("inf")

    def show(self, snapshot: str, last: bool = False) -> None:
        if os.getpid() != self._process:
            return
        line = _native.describe(snapshot, True)
        # A terminal that has gone away must not end the sampler.
        with contextlib.suppress(OSError):
            if _in_notebook():
                self._show_in_notebook(line)
            elif _in_terminal():
                width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
                text = f"{line}\x1b[K\n" if last else f"{line[: width - 1]}\x1b[K\r"
                print(f"\r{text}", end="", file=sys.stderr, flush=True)
            elif last or time.monotonic() > self._logged_at + _LOG_SECONDS:
                self._logged_at = time.monotonic()
                print(line, file=sys.stderr, flush=True)

    def _show_in_notebook(self, line: str) -> None:
        from IPython.display import display

        if self._display is None:
            self._display = display({"text/plain": line}, raw=True, display_id=True)
        else:
            self._display.update({"text/plain": line}, raw=True)
