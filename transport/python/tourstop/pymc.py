"""PyMC's `sample`, which ends once the goals are settled."""

import multiprocessing
import os
from typing import Any

from . import _native
from ._arrays import element_names
from ._options import Options, Strings, split
from ._result import keep_result
from ._run import Run, shows_progress
from ._summary import STATISTICS

_IN_SEQUENCE = "the chains would run one after another, and no goal could be met before the last"


def _labels(model: Any, name: str, shape: tuple[int, ...]) -> list[Any]:
    dims = model.named_vars_to_dims.get(name) or [None] * len(shape)
    coords = [model.coords.get(dim) for dim in dims]
    return [
        labels if labels is not None and len(set(labels)) == length else range(length)
        for labels, length in zip(coords, shape, strict=True)
    ]


def _methods(step: Any) -> list[Any]:
    parts = step if isinstance(step, list | tuple) else getattr(step, "methods", None)
    return [step] if parts is None else [method for part in parts for method in _methods(part)]


def _max_treedepth(arguments: dict[str, Any]) -> int:
    given = {**arguments, **arguments.get("nuts", {})}.get("max_treedepth", 0)
    return int(
        max(given, *(getattr(m, "max_treedepth", 0) for m in _methods(arguments.get("step"))))
    )


class _Watcher:
    """The callback. It runs in the parent process, for the draws of all chains."""

    def __init__(
        self, model: Any, until: Strings, options: Options | None, arguments: dict[str, Any]
    ) -> None:
        self.run: Run | None = None
        self.stopped = False
        self.traces: dict[int, Any] = {}
        self._model, self._until, self._options = model, until, options
        self._arguments = arguments
        self._callback = arguments.pop("callback", None)
        self._children = set(multiprocessing.active_children())

    def _attach(self, point: dict[str, Any], statistics: list[dict[str, Any]]) -> Run:
        from pymc.util import is_transformed_name

        chains = self._arguments["chains"]
        if chains > 1 and set(multiprocessing.active_children()) <= self._children:
            raise RuntimeError(f"PyMC could not start a process for each chain: {_IN_SEQUENCE}")
        self._variables = [name for name in point if not is_transformed_name(name)]
        self._statistics = [name for name in STATISTICS if any(name in s for s in statistics)]
        names = [
            element
            for name in self._variables
            for element in element_names(name, _labels(self._model, name, point[name].shape))
        ]
        names += [STATISTICS[name] for name in self._statistics]
        depth = _max_treedepth(self._arguments)
        return Run(
            names, chains, self._until, self._options, marks_warmup=True, max_treedepth=depth
        )

    def _row(self, point: dict[str, Any], statistics: list[dict[str, Any]]) -> Any:
        import numpy

        own = [max(s[name] for s in statistics if name in s) for name in self._statistics]
        return numpy.concatenate([*(point[name] for name in self._variables), own], axis=None)

    def __call__(self, trace: Any, draw: Any) -> None:
        # Unlike draw.point, this has the constrained values and the deterministics.
        point = trace.point(draw.draw_idx)
        self.run = self.run or self._attach(point, draw.stats)
        self.traces[draw.chain] = trace
        chain = self.run.chains[draw.chain]
        chain.mark_warmup(draw.tuning)
        stop = chain.push(self._row(point, draw.stats))
        if self._callback:
            self._callback(trace=trace, draw=draw)
        if stop:
            self.stopped = True
            self._keep_every_chain()
            raise KeyboardInterrupt

    def shortest(self) -> int:
        return min(len(self.traces.get(chain, ())) for chain in range(self._arguments["chains"]))

    def _keep_every_chain(self) -> None:
        """After an interrupt PyMC drops short chains, unless all have one length."""
        length = self.shortest()
        if length > self._arguments["tune"]:
            for trace in self.traces.values():
                trace.draw_idx = length


def _check(arguments: dict[str, Any]) -> None:
    from pymc.step_methods.arraystep import PopulationArrayStepShared

    if arguments["cores"] < arguments["chains"]:
        raise ValueError(f"with fewer cores than chains, {_IN_SEQUENCE}; leave `cores` out")
    if arguments["nuts_sampler"] != "pymc":
        raise ValueError("only nuts_sampler='pymc' shows its draws while it runs")
    if arguments.get("trace") is not None:
        raise ValueError("tourstop needs PyMC's own trace: leave `trace` out")
    if any(isinstance(m, PopulationArrayStepShared) for m in _methods(arguments.get("step"))):
        raise ValueError("population samplers do not show their draws; DEMetropolisZ does")


def sample(
    draws: int = 100_000, *, until: Strings = (), options: Options | None = None, **arguments: Any
) -> Any:
    """Calls `pymc.sample` with the other arguments, and returns its result, with every chain.

    `draws` is the most that a chain may make. Goals name constrained values and deterministics,
    as ArviZ labels them. `tourstop.result(trace)` gives the final snapshot.
    """
    import pymc

    _native.check_options(split(until, options or {}, Options)[0], [])
    cores = arguments.get("cores") or min(4, os.cpu_count() or 1)
    arguments["chains"] = arguments.get("chains") or max(2, cores)
    arguments["cores"] = arguments.get("cores") or arguments["chains"]
    arguments.setdefault("tune", 1000)
    arguments.setdefault("nuts_sampler", "pymc")
    arguments.setdefault("progressbar", not shows_progress(options))
    _check(arguments)
    watcher = _Watcher(pymc.modelcontext(arguments.get("model")), until, options, arguments)
    try:
        trace = pymc.sample(draws, callback=watcher, **arguments)
    finally:
        if watcher.run:
            whole = watcher.shortest() == draws + arguments["tune"]
            watcher.run.close(failed=not (watcher.stopped or whole))
    keep_result(trace, watcher.run.result if watcher.run else None)
    return trace
