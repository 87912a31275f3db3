import atexit
import json
import math
import os
import sys
import threading
import time
import warnings
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self, Unpack

from . import _native, _progress
from ._arrays import check_names
from ._daemon import ensure_monitor
from ._options import Options, Strings, split
from ._result import Result

# Seconds.
_SLICE = 0.1  # of a wait, after which Ctrl-C is heard
_CLOSING_SILENCE = 2  # after which `close` waits no longer for the monitor
_RESULT_SILENCE = 15  # and `result`
_WELCOME = 5  # for a monitor that is known to be there
_RESTART = 5  # between tries to replace a monitor that has gone

_ABSENCES = ("chain-missing", "chain-silent")

_chains: "weakref.WeakSet[Chain]" = weakref.WeakSet()


def _script_name() -> str:
    path = getattr(sys.modules.get("__main__"), "__file__", None)
    return Path(path).stem if path else "python"


def _thread() -> tuple[int, int]:
    return os.getpid(), threading.get_ident()


class Chain(_native.Chain):
    """One chain of a run, as `attach` makes it. One thread at a time may use it."""

    def __init__(self, names: list[str], words: list[str], options: dict[str, Any]) -> None:
        self.names = names
        self._owner = _thread()
        self._closed = False
        self._final: Result | None = None
        self._known_number = 0
        self._restarts = 0
        self._heard_at = time.monotonic()
        progress = options.pop("progress", None)
        if not options.get("address") and not os.environ.get("TOURSTOP_ADDRESS"):
            self._restarts = 3 if self._find_monitor() else 0
            options["run"] = options.get("run") or os.environ.get("TOURSTOP_RUN") or _script_name()
        self._view = _progress.Progress() if _progress.is_wanted(progress) else None
        self._run = options.get("run"), options.get("token")
        self._attach(names, words, **options)
        _chains.add(self)
        deadline = time.monotonic() + (_WELCOME if self._restarts else 0)
        while time.monotonic() < deadline and self._state(_SLICE) == "unheard":
            pass

    @staticmethod
    def _find_monitor() -> bool:
        try:
            ensure_monitor()
        except OSError as error:
            message = f"cannot start a monitor: {error}; sampling goes on unwatched"
            warnings.warn(message, _native.MonitorWarning, stacklevel=4)
            return False
        return True

    def _tick(self) -> None:
        """Called by `push`, a few times a second."""
        if self._restarts and self._state() != "unheard":
            self._heard_at = time.monotonic()
        elif self._restarts and time.monotonic() > self._heard_at + _RESTART:
            self._restarts = self._restarts - 1 if self._find_monitor() else 0
            self._heard_at = time.monotonic()
        if self._view and self.number == 1 and (snapshot := self._progress()):
            self._view.show(snapshot)

    @property
    def number(self) -> int:
        """The chain's number, from 1. If none was given, 0 until the monitor has chosen one."""
        self._known_number = self._known_number or self._number()
        return self._known_number

    def _await(self, final: bool, silence: float, most: float) -> str | None:
        """Asks for as long as the monitor shows that it is at work, and `most` seconds at most."""
        start = heard_at = asked_at = time.monotonic()
        last = None
        while (text := self._ask(final, _SLICE)) is None:
            now = time.monotonic()
            # The client does not wait for an answer that cannot come.
            if now < asked_at + _SLICE / 2 or now > min(start + most, heard_at + silence):
                return None
            if (brief := self._progress()) != last:
                last, heard_at = brief, now
            asked_at = time.monotonic()
        return text

    def _fetch(
        self, final: bool = False, silence: float = _RESULT_SILENCE, most: float = math.inf
    ) -> Result | None:
        if self._final:
            return self._final
        text = self._await(final or self._state() == "stopped", silence, most)
        if text is None:
            return None
        found = Result(json.loads(text))
        if found.status != "running":
            self._final = found
            if self._view and self.number == 1:
                self._view.show(text, last=True)
        return found

    def _is_awaited(self) -> bool:
        """Whether this thread has another chain of the run open, so that it cannot end."""
        return any(
            not other._closed and other._run == self._run and other._owner == _thread()
            for other in list(_chains)
        )

    @property
    def result(self) -> Result | None:
        """The run's snapshot, or None if no monitor watched it.

        It is final after a stop. A closed chain waits for the run's other chains while they can
        be expected to end. Otherwise the status is "running", and a later look may say more.
        """
        found = self._fetch()
        while found and not self._final and self._closed and not self._is_awaited():
            if any(warning["code"] in _ABSENCES for warning in found["warnings"]):
                break
            found = self._fetch(final=True, most=1) or self._fetch()
        if self._final and self._closed:
            self._release()
        return found

    def close(self, failed: bool = False) -> None:
        """Says that no more draws will come. A chain that `failed` counts as dead."""
        if self._closed:
            return
        self._closed = True
        self._end(not failed)
        self._fetch(silence=_CLOSING_SILENCE, most=_CLOSING_SILENCE if failed else math.inf)
        if self._final or self._state() == "unheard":
            self._release()

    def _release(self) -> None:
        self._known_number = self.number
        self._detach()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        self.close(failed=kind is not None)


@atexit.register
def _detach_all() -> None:
    """A script that ends without an exception has ended its chains in good order."""
    chains = [chain for chain in list(_chains) if chain._owner == _thread()]
    for chain in chains:
        chain._end(not hasattr(sys, "last_value"))
    for chain in chains:
        chain._detach()


def attach(
    names: Iterable[str],
    until: Strings = (),
    *,
    chain: int | None = None,
    chains: int | None = None,
    from_cluster: bool = False,
    marks_warmup: bool = False,
    thinned: bool = False,
    max_treedepth: int = 0,
    **options: Unpack[Options],
) -> Chain:
    """Attaches one chain to a monitor, and starts one if no address is given and none runs.

    `names` are the columns of a draw, and `until` the goals. Chains count from 1; with
    `from_cluster`, both numbers come from MPI or Slurm. `marks_warmup` says that every draw which
    `mark_warmup` does not mark is past warm-up, and `thinned` that some steps are not pushed.

    A bad name, goal or option raises ValueError. A monitor that is absent or fails gives a
    MonitorWarning, and the sampler goes on.
    """
    listed = check_names(names)
    if "regen__" in listed:
        raise ValueError("regen__ is tourstop's own column: give its value as `regen` in each push")
    if chains is not None and chains < 1:
        raise ValueError(f"a run needs at least one chain, not {chains}")
    if chain is not None and not 1 <= chain <= (chains or chain):
        raise ValueError(f"there is no chain {chain}: chains count from 1 to {chains or 'any'}")
    words, others = split(until, options, Options)
    others |= {
        "chain": chain or 0,
        "chains": chains or 0,
        "from_cluster": from_cluster,
        "marks_warmup": marks_warmup,
        "thinned": thinned,
        "max_treedepth": max_treedepth,
    }
    return Chain(listed, _native.check_options(words, listed), others)
