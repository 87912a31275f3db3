"""Whatever holds numbers, as a buffer; and the names of an array's elements."""

import itertools
import sys
from array import array
from collections.abc import Iterable, Sequence
from typing import Any

_REAL_CODES = frozenset("?bBhHiIlLqQnNefdg")


def _real_view(data: Any) -> memoryview | None:
    try:
        view = memoryview(data)
    except (TypeError, ValueError, BufferError):
        return None
    return view if view.format.lstrip("@=<>!^") in _REAL_CODES else None


def _flatten(data: Any, values: "array[float]") -> tuple[int, ...]:
    """Appends the numbers in nested sequences, and returns their shape."""
    if hasattr(data, "tolist"):
        data = data.tolist()
    is_nested = isinstance(data, Sequence) and not isinstance(data, str | bytes)
    if not is_nested:
        try:
            values.append(data)
        except TypeError:
            raise TypeError(f"draws must be real numbers, not {type(data).__name__}") from None
        return ()
    shapes = {_flatten(item, values) for item in data}
    if len(shapes) > 1:
        raise ValueError("the draws have different lengths")
    return (len(data), *next(iter(shapes), ()))


def as_buffer(data: Any) -> "memoryview[Any]":
    """A view of real numbers, which is a copy only if `data` holds no array of them."""
    masked = sys.modules.get("numpy.ma")
    if masked and masked.is_masked(data):
        raise ValueError("some draws are masked")
    view = None if isinstance(data, bytes) else _real_view(data)
    if view is None and hasattr(data, "__array__"):
        data = data.__array__()
        if data.dtype.kind not in "biufO":
            raise TypeError(f"draws must be real numbers, not {data.dtype}")
        view = _real_view(data)
    if view is not None:
        return view
    values = array("d")
    shape = _flatten(data, values)
    return memoryview(values).cast("B").cast("d", shape) if values else memoryview(values)


def element_names(name: object, axes: Sequence[Iterable[object]]) -> list[str]:
    """Such as theta[0,a], in C order, from the labels of each axis."""
    if not axes:
        return [str(name)]
    return [f"{name}[{','.join(map(str, index))}]" for index in itertools.product(*axes)]


def indexed_names(name: object, shape: Sequence[int]) -> list[str]:
    return element_names(name, [range(length) for length in shape])


def check_names(names: Iterable[str]) -> list[str]:
    listed = [names] if isinstance(names, str) else list(names)
    seen = set()
    for name in listed:
        if not isinstance(name, str):
            raise TypeError(f"a name must be a str, not {name!r}")
        if not name or name in seen:
            raise ValueError(f"two columns are named {name!r}" if name else "a name is empty")
        seen.add(name)
    if not listed:
        raise ValueError("the draws have no columns")
    return listed
