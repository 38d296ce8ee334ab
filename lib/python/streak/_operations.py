"""Compares and cleans up segmentations on their runs. See streak-operations(3).

Each function takes Arrays or any other arrays, and works where the first one is. An array that it returns is of the
first one's kind. Value 0 is the background.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streak._arguments import checked_index, to_host
from streak._array import Array, Core, as_operand, naming_all
from streak._frameworks import framework_of

# The library's struct Scores.
_COUNTS, _SCORES = ("truth", "prediction", "both"), ("dice", "iou", "hd", "hd95", "assd", "nsd")
_ROW = np.dtype(
    [("label", np.clongdouble), *((name, np.int64) for name in _COUNTS), *((name, np.float64) for name in _SCORES)],
    align=True,
)


def _transformed(a: Any, call: Callable[[Array], Core], *others: Any) -> Any:
    first = as_operand(a)
    with naming_all(first, *others):
        result = first._derived(call(first))
    return result if isinstance(a, Array) else result._expanded(framework_of(a))


def _connectivity(connectivity: int | None) -> int | None:
    return None if connectivity is None else checked_index("the connectivity", connectivity, 1 << 31)


def _values(words: NDArray[np.uint64], dtype: np.dtype[Any]) -> NDArray[Any]:
    return (words.view(np.float64) if dtype.kind == "f" else words).astype(dtype.newbyteorder("="))


def _integers(labels: NDArray[np.longdouble]) -> NDArray[Any]:
    """As int64, or else as uint64, if one of the two holds them all."""
    least, most = int(labels.min(initial=0)), int(labels.max(initial=0))
    if least >= -(1 << 63) and most < 1 << 63:
        return labels.astype(np.int64)
    return labels.astype(np.uint64 if least >= 0 and most < 1 << 64 else np.longdouble)


def overlap(a: Any, b: Any) -> tuple[NDArray[Any], NDArray[Any], NDArray[np.int64]]:
    """Each pair of values that occurs at one place, 0 too, sorted: a's values, b's values, and the counts."""
    first = as_operand(a)
    second = as_operand(b, first)
    with naming_all(first, second):
        table = np.frombuffer(first._located.overlap(second._located), np.uint64).reshape(-1, 3)
    return _values(table[:, 0], first.dtype), _values(table[:, 1], second.dtype), table[:, 2].astype(np.int64)


def compare(
    truth: Any,
    prediction: Any,
    labels: Iterable[Any] | None = None,
    surface: bool = False,
    tolerance: float = 1.0,
    spacing: Sequence[float] | float | None = None,
) -> dict[str, NDArray[Any]]:
    """Columns with a row for each of `labels`: by default, each value but 0 that either array has.

    They are label; the counts truth, prediction and both; dice and iou; and with `surface` also hd, hd95, assd and nsd.
    Distances are in the units of `spacing`, which by default is the truth's. nsd is the share within `tolerance`.
    """
    first = as_operand(truth)
    second = as_operand(prediction, first)
    wanted = None if labels is None else list(labels)
    steps = None if spacing is None else to_host(spacing).astype(np.float64)
    if steps is not None and steps.ndim == 0:
        steps = steps.repeat(first.ndim)
    with naming_all(first, second):
        table = first._located.compare(
            second._located, wanted, bool(surface), float(tolerance), None if steps is None else steps.tolist()
        )
    rows = np.frombuffer(table, _ROW)
    names = (*_COUNTS, *(_SCORES if surface else _SCORES[:2]))
    return {"label": _integers(rows["label"].real), **{name: rows[name].copy() for name in names}}


def components(a: Any, connectivity: int | None = None) -> Any:
    """Numbers the connected sets of equal values as skimage.measure.label does, in int32.

    A connectivity of 1 joins items by their faces. By default corners join too.
    """
    return _transformed(a, lambda first: first._located.components(_connectivity(connectivity)))


def keep_largest(a: Any, connectivity: int | None = None) -> Any:
    """Keeps each label's largest component; in a tie, the first in C order."""
    return _transformed(a, lambda first: first._located.keep_largest(_connectivity(connectivity)))


def remove_small(a: Any, min_size: int, connectivity: int | None = None) -> Any:
    """Components of fewer than `min_size` items become 0."""
    size = checked_index("min_size", min_size)
    return _transformed(a, lambda first: first._located.remove_small(size, _connectivity(connectivity)))


def fill_holes(a: Any) -> Any:
    """A set of 0s, joined by faces, that reaches no edge and has only one value around it, takes that value."""
    return _transformed(a, lambda first: first._located.fill_holes())


def resize(a: Any, shape: Sequence[int] | int) -> Any:
    """Takes the nearest items: index i of m takes index floor((i + 0.5) n / m) of n."""
    lengths = tuple(checked_index("a length", length) for length in (shape if isinstance(shape, Iterable) else [shape]))
    return _transformed(a, lambda first: first._located.resize(lengths))


def where(mask: Any, x: Any, y: Any) -> Any:
    """As numpy.where. x and y are arrays of the mask's shape, or numbers."""
    return _transformed(mask, lambda first: first._located.where(first._operand(x), first._operand(y)), x, y)
