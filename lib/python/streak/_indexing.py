"""NumPy's basic indexing, as a box."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from streak import _core
from streak._frameworks import Shape


def _without_ellipsis(key: Any, ndim: int) -> list[Any]:
    parts = list(key) if isinstance(key, tuple) else [key]
    ellipses = [place for place, part in enumerate(parts) if part is Ellipsis]
    if len(ellipses) > 1:
        raise IndexError("an index can have only one ellipsis")
    given = sum(part is not None and part is not Ellipsis for part in parts)
    if given > ndim:
        raise IndexError(f"too many indices: the array has {ndim} axes, but {given} were indexed")
    place = ellipses[0] if ellipses else len(parts)
    parts[place : place + 1] = [slice(None)] * (ndim - given)
    return parts


def _position(part: Any, axis: int, length: int) -> int:
    # To NumPy, these are masks and lists of indices.
    if isinstance(part, bool | np.bool_) or getattr(part, "ndim", 0) != 0 or not hasattr(part, "__index__"):
        raise IndexError("only integers, slices, ... and None can index a streak.Array; numpy.asarray decodes it")
    index = operator.index(part)
    if not -length <= index < length:
        raise IndexError(f"index {index} is out of bounds for axis {axis} with size {length}")
    return index % length


def to_box(key: Any, shape: Shape) -> tuple[_core.Box, Shape]:
    """The box, and the shape that NumPy would give it."""
    box: _core.Box = []
    result = []
    for part in _without_ellipsis(key, len(shape)):
        if part is None:
            result.append(1)
        elif isinstance(part, slice):
            indices = range(*part.indices(shape[len(box)]))
            count = len(indices)
            box.append((indices.start if count else 0, count, indices.step if count > 1 else 1))
            result.append(count)
        else:
            box.append((_position(part, len(box), shape[len(box)]), 1, 1))
    return box, tuple(result)


def has_ellipsis(key: Any) -> bool:
    """With one, NumPy gives an array of no axes, not a scalar."""
    return any(part is Ellipsis for part in (key if isinstance(key, tuple) else (key,)))
