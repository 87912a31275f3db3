"""emcee's `run_mcmc`, which ends once the goals are settled."""

import contextlib
import time
from collections.abc import Iterable
from typing import Any

from ._arrays import check_names, indexed_names
from ._options import Options, Strings
from ._result import keep_result
from ._run import Run

_STEPS_AT_ONCE = 32
_LONGEST_HOLD = 0.05  # seconds


def _names(sampler: Any) -> list[str]:
    names = indexed_names("x", [sampler.ndim])
    for name, where in (getattr(sampler, "parameter_names", None) or {}).items():
        if isinstance(where, int):
            names[where] = name
        else:
            for column, element in zip(where, indexed_names(name, [len(where)]), strict=True):
                names[column] = element
    return names


def _trim(backend: Any) -> None:
    """Frees the room for steps that were not made. With it, emcee cannot go on for fewer."""
    for name in ("chain", "log_prob", "blobs"):
        if (stored := vars(backend).get(name)) is not None:
            setattr(backend, name, stored[: backend.iteration].copy())


def _sample(sampler: Any, state: Any, steps: int, run: Run, arguments: dict[str, Any]) -> None:
    import numpy

    block = numpy.empty((sampler.nwalkers, _STEPS_AT_ONCE, sampler.ndim))
    held, pushed_at = 0, time.monotonic()
    with contextlib.closing(sampler.sample(state, iterations=steps, **arguments)) as states:
        for state in states:
            sampler._previous_state = state
            block[:, held] = state.coords
            held += 1
            if held == _STEPS_AT_ONCE or time.monotonic() > pushed_at + _LONGEST_HOLD:
                if run.push_blocks(block[:, :held]):
                    return
                held, pushed_at = 0, time.monotonic()
    run.push_blocks(block[:, :held])


def run_mcmc(
    sampler: Any,
    initial_state: Any,
    nsteps: int = 100_000,
    *,
    until: Strings = (),
    names: Iterable[str] | None = None,
    options: Options | None = None,
    **arguments: Any,
) -> Any:
    """As `sampler.run_mcmc`: makes `nsteps` at most, and returns the last state.

    The names default to the sampler's `parameter_names`, else x[0], x[1], and so on. Only this
    call's steps count. `tourstop.result(sampler)` gives the final snapshot, whose "warmup" is the
    number of them to discard.
    """
    listed = _names(sampler) if names is None else check_names(names)
    if len(listed) != sampler.ndim:
        raise ValueError(f"there are {len(listed)} names, but the sampler has {sampler.ndim}")
    state = sampler._previous_state if initial_state is None else initial_state
    if state is None:
        raise ValueError("the first run needs an initial state")
    # Each walker is a chain, and `ensemble` tells the engine that they are not independent.
    run = Run(listed, sampler.nwalkers, until, options, ensemble=True)
    try:
        with run:
            _sample(sampler, state, nsteps, run, arguments)
    finally:
        _trim(sampler.backend)
        keep_result(sampler, run.result)
    return sampler._previous_state
