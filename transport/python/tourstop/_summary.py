import errno
import glob
import json
import os
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Unpack

from . import _native
from ._arrays import as_buffer, check_names, element_names, indexed_names
from ._daemon import PROGRAM
from ._options import Settings, Strings, spell, split
from ._result import Result

# ArviZ's names for the sampler's own columns.
STATISTICS = {"diverging": "divergent__", "tree_depth": "treedepth__", "energy": "energy__"}


class SummaryOptions(Settings, total=False):
    """The settings, and the options for reading files."""

    format: str
    max_line: int | str
    max_columns: int
    max_chains: int


class _Arrays(NamedTuple):
    groups: list[list[Any]]  # each a list of arrays that lie side by side
    stacked: bool  # the first axis is that of chains
    past_warmup: bool
    names: list[str]


def _is_path(data: object) -> bool:
    return isinstance(data, str | os.PathLike)


def _shape(view: memoryview) -> tuple[int, ...]:
    return view.shape or ()


def _from_variables(variables: Mapping[Any, Any]) -> _Arrays:
    """Each has the axes (chain, draw, ...), as in ArviZ, or else all are one chain's series."""
    views, names = [], []
    for name, values in variables.items():
        if hasattr(values, "dims"):
            values = values.transpose("chain", "draw", ...)
            names += element_names(name, [values[axis].values for axis in values.dims[2:]])
            views.append(as_buffer(values))
        else:
            views.append(as_buffer(values))
            names += indexed_names(name, _shape(views[-1])[2:])
    return _Arrays([views], any(view.ndim > 1 for view in views), False, names)


def _from_inference_data(data: Any) -> _Arrays:
    statistics = getattr(data, "sample_stats", {})
    own = {
        column: statistics[name]
        for name, column in STATISTICS.items()
        if name in statistics and statistics[name].ndim == 2
    }
    return _from_variables({**data.posterior, **own})._replace(past_warmup=True)


def _from_frames(frames: Sequence[Any]) -> _Arrays:
    columns = list(frames[0].columns)
    if any(list(frame.columns) != columns for frame in frames):
        raise ValueError("the chains' tables have different columns")
    for column in columns:
        if str(column).lower().strip("._") == "chain":
            raise ValueError(f"the table has a column {column!r}: give a table for each chain")
    groups = [[as_buffer(frame[column]) for column in columns] for frame in frames]
    return _Arrays(groups, False, False, [str(column) for column in columns])


def _from_array(data: Any, named: bool) -> _Arrays:
    view = as_buffer(data)
    shape = _shape(view)
    if not shape:
        raise ValueError("one number is not an array of draws")
    if len(shape) == 2 and shape[1] > shape[0] and not named:
        raise ValueError(
            f"is this {shape[0]} draws of {shape[1]} columns? Then give `names`. If it is "
            f"{shape[0]} chains of one parameter, give {{'x': array}}"
        )
    stacked = len(shape) > 2
    return _Arrays([[view]], stacked, False, indexed_names("x", shape[1 + stacked :]))


def _from_chains(chains: Sequence[Any]) -> _Arrays:
    views = [as_buffer(chain) for chain in chains]
    return _Arrays(
        [[view] for view in views], False, False, indexed_names("x", _shape(views[0])[1:])
    )


def _arrays_of(data: Any, named: bool) -> _Arrays:
    if hasattr(data, "posterior"):
        return _from_inference_data(data)
    if isinstance(data, Mapping):
        return _from_variables(data)
    if hasattr(data, "columns"):
        return _from_frames([data])
    if hasattr(data, "dims") and "chain" in data.dims:
        return _from_variables({data.name or "x": data})
    if isinstance(data, list | tuple) and data:
        if hasattr(data[0], "columns"):
            return _from_frames(data)
        if getattr(data[0], "ndim", 0) == 2:
            return _from_chains(data)
    return _from_array(data, named)


def _summarise_files(paths: list[str], words: list[str]) -> dict[str, Any]:
    for path in paths:
        if path != "-" and not os.path.exists(path) and not glob.glob(path):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
    if not any(os.path.isdir(path) or path.endswith(".tsj") for path in paths):
        return _native.summarise_files(paths, words)
    # A recording brings options of its own, which the program knows how to merge.
    command = [PROGRAM, "summary", "--json", *words, "--", *paths]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode not in (0, 3):
        raise ValueError(done.stderr.strip())
    return dict(json.loads(done.stdout))


def summary(
    draws: object,
    names: Iterable[str] | None = None,
    *,
    until: Strings = (),
    **options: Unpack[SummaryOptions],
) -> Result:
    """The figures of finished draws. With `until`, those of the look that would have stopped them.

    `draws` is one of:
    - an array with the axes (draw), (draw, column) or (chain, draw, column, ...);
    - a list with a 2-d array or a data frame for each chain, or one data frame;
    - a mapping from names to arrays with the axes (chain, draw, ...), or an InferenceData;
    - a path, a glob, a list of those, or a recording's folder.

    Unless the draws are known to be past warm-up, `warmup` is "auto"; 0 keeps them all.
    """
    words, reading = split(until, options, SummaryOptions)
    paths: Any = [draws] if _is_path(draws) else draws
    if isinstance(paths, list | tuple) and paths and all(map(_is_path, paths)):
        if names is not None:
            raise TypeError("files bring their own names")
        return Result(_summarise_files([os.fspath(path) for path in paths], words + spell(reading)))
    if reading:
        raise TypeError(f"only files take the option {next(iter(reading))!r}")
    arrays = _arrays_of(draws, names is not None)
    listed = check_names(arrays.names if names is None else names)
    found = _native.summarise_arrays(
        arrays.groups, arrays.stacked, arrays.past_warmup, listed, words
    )
    if not found["received"]:
        raise ValueError("there are no draws")
    return Result(found)
