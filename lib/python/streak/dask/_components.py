"""`components`: each block's are found alone, and those that touch across the blocks' faces are then united.

Until then, a component's id has its block's number in the high 32 bits, and its number in that block in the low ones.
"""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import dask.array
import numpy as np
from numpy.typing import DTypeLike, NDArray

from streak import _core, _operations
from streak._array import Array, as_operand
from streak._codec import decode, encode
from streak._errors import ArgumentError
from streak._frameworks import Shape
from streak.dask._blocks import OPTIONS, Device, Graph, as_chunked

Ids = NDArray[np.int64]
Side = tuple[int, int]  # An axis, and -1 for its start or 1 for its end.


@dataclass(frozen=True)
class _Faces:
    """All that other tasks need of a block."""

    first_id: int
    count: int  # Of its components.
    encoded: dict[Side, tuple[bytes, bytes]]  # The labels and the components' numbers, where it has a neighbour.

    def decoded(self, side: Side) -> list[NDArray[Any]]:
        return [decode(blob, **OPTIONS) for blob in self.encoded[side]]


def _label_block(block: Array, number: int, sides: list[Side], connectivity: int) -> tuple[bytes, _Faces]:
    found = _operations.components(block, connectivity).to("cpu")
    block = block.to("cpu")

    def face(array: Array, axis: int, end: int) -> bytes:
        return encode(array[(slice(None),) * axis + (slice(0, 1) if end < 0 else slice(-1, None),)], **OPTIONS)

    encoded = {side: (face(block, *side), face(found, *side)) for side in sides}
    return found._stored.core.encoded(), _Faces(number << 32, int(found.labels().max(initial=0)), encoded)


def _shifts(offset: Shape, connectivity: int) -> Iterator[Shape]:
    """The steps from an item to a neighbour that can lead into the block at this offset."""
    for shift in itertools.product(*((step,) if step else (0, -1, 1) for step in offset)):
        if np.count_nonzero(shift) <= connectivity:
            yield shift


def _aligned(offset: Shape, shift: Shape) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
    """The parts of two blocks' faces whose items lie one such step apart."""
    across = {1: slice(-1, None), -1: slice(0, 1)}
    along = {0: slice(None), 1: slice(None, -1), -1: slice(1, None)}
    tables = [across if step else along for step in offset]
    here, there = (tuple(table[sign * step] for table, step in zip(tables, shift, strict=True)) for sign in (1, -1))
    return here, there


def _link(own: _Faces, others: list[_Faces], offsets: list[Shape], connectivity: int) -> tuple[int, Ids]:
    """The block's number of components, and the pairs of ids that touch between it and the later blocks."""
    pairs = [np.empty((0, 2), np.int64)]
    own_faces = {axis: own.decoded((axis, end)) for axis, end in own.encoded if end > 0}
    for other, offset in zip(others, offsets, strict=True):
        axis = offset.index(1)
        (labels, numbers), (other_labels, other_numbers) = own_faces[axis], other.decoded((axis, -1))
        found = []
        for shift in _shifts(offset, connectivity):
            here, there = _aligned(offset, shift)
            both = numbers[here] * (labels[here] == other_labels[there]), other_numbers[there]
            a, b, _ = _operations.overlap(*(as_operand(each, options=OPTIONS) for each in both))
            found.append((a.astype(np.int64) << 32 | b)[a != 0])
        a, b = np.divmod(np.unique(np.concatenate(found)), 1 << 32)
        pairs.append(np.stack([own.first_id + a, other.first_id + b], axis=1))
    return own.count, np.concatenate(pairs)


@dataclass(frozen=True)
class _Numbering:
    """Of a set of united components, the one with the least id gets a number in the order of the ids."""

    counts_before: Ids  # Of the blocks' own components, before each block and after the last.
    others: Ids  # The ids that get another's number, sorted.
    roots: Ids  # That other's id, for each of them.

    def __sizeof__(self) -> int:  # For Dask, which weighs what it would have to move.
        return self.counts_before.nbytes + self.others.nbytes + self.roots.nbytes

    @property
    def count(self) -> int:
        return int(self.counts_before[-1]) - len(self.others)

    def of_block(self, number: int) -> Ids:
        """The final numbers of a block's components, from 1 on."""
        ids = (number << 32) + 1 + np.arange(self.counts_before[number + 1] - self.counts_before[number])
        own = slice(*np.searchsorted(self.others, [number << 32, (number + 1) << 32]))
        ids[self.others[own] - (number << 32) - 1] = self.roots[own]
        blocks, numbers = np.divmod(ids, 1 << 32)
        return np.asarray(self.counts_before[blocks] + numbers - np.searchsorted(self.others, ids))


def _unite(links: list[tuple[int, Ids]]) -> _Numbering:
    counts, pairs = zip(*links, strict=True)
    ids, ranks = np.unique(np.concatenate(pairs), return_inverse=True)
    roots = np.empty(len(ids), np.uint32)
    _core.find_roots(ranks.astype(np.uint32), roots)
    is_other = roots != np.arange(len(ids))
    return _Numbering(np.cumsum([0, *counts]), ids[is_other], ids[roots[is_other]])


def _renumber(labelled: tuple[bytes, _Faces], numbering: _Numbering, number: int, dtype: np.dtype[Any]) -> Any:
    if numbering.count > np.iinfo(dtype).max:
        raise ArgumentError(
            f"there are {numbering.count} components, and {dtype} cannot number them: give dtype='int64'"
        )
    found = Array(labelled[0], **OPTIONS)
    # A block may have more components than the whole has, since some of them meet in other blocks.
    wide = dtype if np.can_cast(found.dtype, dtype) else np.dtype(np.int64)
    found = found if wide == found.dtype else found.astype(wide)
    found = found.remap(dict(enumerate(numbering.of_block(number).tolist(), 1)))
    return np.asarray(found if wide == dtype else found.astype(dtype))


def components(x: Any, connectivity: int | None = None, *, dtype: DTypeLike = np.int32, device: Device = "cpu") -> Any:
    """As streak.components, but the result is a Dask array, and its numbers from 1 to n are in any order.

    n is not known yet, so the dtype cannot depend on it. Computing the result raises if that is too narrow.
    """
    x = as_chunked(x)
    # So that a wrong shape or connectivity is refused at once.
    _operations.components(np.zeros([min(length, 2) for length in x.shape], x.dtype), connectivity)
    reach = max(x.ndim, 1) if connectivity is None else operator.index(connectivity)
    dtype = np.dtype(dtype)
    if dtype.kind not in "iu":
        raise TypeError(f"components are numbered in integers, not {dtype}")
    graph = Graph([x], device)

    def neighbour(block: Shape, offset: Shape) -> Shape | None:
        other = tuple(map(operator.add, block, offset))
        return other if all(0 <= at < count for at, count in zip(other, graph.grid, strict=True)) else None

    labelled, faces = {}, {}
    for number, block in enumerate(graph.blocks()):
        sides = [(axis, end) for axis in range(x.ndim) for end in (-1, 1) if 0 <= block[axis] + end < graph.grid[axis]]
        label = partial(_label_block, number=number, sides=sides, connectivity=reach)
        labelled[block] = graph.add("label", block, (label, *graph.inputs(block)))
        faces[block] = graph.add("faces", block, (operator.itemgetter(1), labelled[block]))

    steps = itertools.product(*((-1, 0, 1) if count > 1 else (0,) for count in graph.grid))
    later = [offset for offset in steps if offset > (0,) * x.ndim and np.count_nonzero(offset) <= reach]
    links = []
    for block in graph.blocks():
        others = {offset: faces[other] for offset in later if (other := neighbour(block, offset))}
        link = partial(_link, offsets=list(others), connectivity=reach)
        links.append(graph.add("link", block, (link, faces[block], list(others.values()))))

    numbering = graph.add("unite", (0,), (_unite, links))
    for number, block in enumerate(graph.blocks()):
        graph.add("components", block, (partial(_renumber, number=number, dtype=dtype), labelled[block], numbering))
    result = graph.array("components", graph.chunks, dtype)
    return result.rechunk(x.chunks) if isinstance(x, dask.array.Array) else result
