"""Keyword arguments, spelled as the options of the command line."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypedDict

Strings = str | Sequence[str]


class Settings(TypedDict, total=False):
    """How a run is analysed. `max_draws` is the option --max-draws, and so on."""

    confidence: float
    params: Strings
    exclude: Strings
    warmup: int | str
    expect: int
    waive: int | list[int]
    min_draws: int
    max_draws: int
    max_time: float | str
    max_divergences: int
    allow_divergences: int
    max_memory: int | str
    ensemble: bool
    regen: str
    seed: int
    range: Strings | Mapping[str, tuple[float, float]]
    reversible: bool
    tv: float
    tail: str | tuple[float, float]
    minorization: float
    drift: str | Mapping[str, float]
    excess: str
    matrix: str
    atom: int


class Options(Settings, total=False):
    """The settings, and how a chain reaches its monitor."""

    run: str | None
    address: str | None
    progress: bool | None
    token: str | None
    key: str | None
    server_key: str | None
    buffer_bytes: int
    patience: float


def _texts(name: str, value: Any) -> Iterator[str]:
    if name == "range" and isinstance(value, Mapping):
        yield from (f"{column}={low},{high}" for column, (low, high) in value.items())
    elif isinstance(value, Mapping):
        yield ",".join(f"{key}={item}" for key, item in value.items())
    elif isinstance(value, str) or not hasattr(value, "__len__"):
        yield str(value)
    elif name == "tail":
        yield ",".join(map(str, value))
    else:
        yield from map(str, value)


def spell(options: Mapping[str, Any]) -> list[str]:
    words = []
    for name, value in options.items():
        option = "--" + name.replace("_", "-")
        if value is True:
            words.append(option)
        elif value is not None and value is not False:
            words += [f"{option}={text}" for text in _texts(name, value)]
    return words


def split(
    until: Strings, options: Mapping[str, Any], known: Any
) -> tuple[list[str], dict[str, Any]]:
    """The goals and settings as words, and the other options that the TypedDict `known` has."""
    for name in options.keys() - known.__optional_keys__:
        raise TypeError(f"{name!r} is not an option of tourstop; see tourstop.{known.__name__}")
    others = {key: value for key, value in options.items() if key not in Settings.__optional_keys__}
    settings = {key: options[key] for key in sorted(options.keys() - others.keys())}
    return spell({"until": until} | settings), others
