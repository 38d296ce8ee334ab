"""Cuts Zarr and Dask arrays into blocks, each the work of one task, and builds graphs of such tasks."""

from __future__ import annotations

import functools
import itertools
import math
import sys
import uuid
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, Literal

import dask.array
import dask.config
import dask.utils
import numpy as np
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph

from streak._array import Array, as_operand
from streak._errors import ArgumentError, Error
from streak._frameworks import Shape
from streak._options import Options

Box = tuple[slice, ...]
Chunks = tuple[tuple[int, ...], ...]  # As Dask's: the lengths along each axis.
Device = Literal["cpu", "gpu", "auto"]
Task = tuple[Any, ...]  # A function, and the keys or tasks that give its arguments.

# Dask's threads work on different blocks, so each block gets one.
OPTIONS: Options = {"threads": 1, "max_output": None}

_MOST_CHUNKS_IN_A_BLOCK = 4096
_TABLES_PER_MERGE = 16


def _is_zarr(x: object) -> bool:
    return "zarr" in sys.modules and isinstance(x, sys.modules["zarr"].Array)


def _stored(x: Any) -> Any:
    """The Zarr array, if `x` is one, or just what dask.array.from_zarr made of one."""
    if isinstance(x, dask.array.Array) and x.name.startswith("from-zarr-"):
        x = x.dask.get(f"original-{x.name}")
    return x if _is_zarr(x) else None


def as_chunked(x: Any) -> Any:
    """A Zarr or a Dask array."""
    if isinstance(x, str | bytes) or hasattr(x, "__fspath__") or not hasattr(x, "shape"):
        raise TypeError(f"a Zarr or a Dask array is needed, not {type(x).__name__}: zarr.open_array opens a store")
    if any(map(math.isnan, x.shape)):
        raise ArgumentError("the array's chunks have unknown sizes: call its compute_chunk_sizes()")
    as_operand(np.zeros([min(length, 1) for length in x.shape], x.dtype))  # It refuses a wrong dtype at once.
    return x if _is_zarr(x) else dask.array.asarray(x)


def chunks_of(x: Any) -> Chunks:
    """None is empty, unless the array is."""
    lengths = x.chunks if isinstance(x, dask.array.Array) else dask.array.core.normalize_chunks(x.chunks, x.shape)
    return tuple(tuple(filter(None, along)) or (0,) for along in lengths)


def _grouped(x: Any) -> Chunks:
    """Joins neighbouring chunks, since a task costs more than the runs of a small one do."""
    most_items = dask.utils.parse_bytes(dask.config.get("array.chunk-size")) // 8
    chunks = chunks_of(x)
    if _is_zarr(x) and x.shards and math.prod(x.shards) <= most_items:  # So that a result can be stored in the same.
        chunks = dask.array.core.normalize_chunks(x.shards, x.shape)
    factors = [1] * len(chunks)
    while axes := [axis for axis, along in enumerate(chunks) if factors[axis] < len(along)]:
        lengths = [sum(along[:factor]) for along, factor in zip(chunks, factors, strict=True)]
        if 2 * math.prod(lengths) > most_items or 2 * math.prod(factors) > _MOST_CHUNKS_IN_A_BLOCK:
            break
        factors[min(reversed(axes), key=lengths.__getitem__)] *= 2  # Cubes have the smallest faces.
    return tuple(
        tuple(sum(along[first : first + factor]) for first in range(0, len(along), factor))
        for along, factor in zip(chunks, factors, strict=True)
    )


@functools.cache
def _has_gpu() -> bool:
    try:
        Array([0]).to("cuda")
    except Error:
        return False
    return True


def _placed(block: Any, device: Device) -> Array:
    array = as_operand(block, options=OPTIONS)
    wants_gpu = device == "gpu" or (device == "auto" and _has_gpu())
    return array.to("cuda") if wants_gpu and array.device == "cpu" else array


def _read(stored: Any, box: Box, device: Device) -> Array:
    from streak._zarr_runs import read_runs  # Only now is Zarr known to be there.

    runs = read_runs(stored, box, OPTIONS)
    return _placed(stored[box] if runs is None else runs, device)


class Graph:
    """Tasks over the blocks of some arrays of one shape."""

    def __init__(self, arrays: Sequence[Any], device: Device) -> None:
        if device not in ("cpu", "gpu", "auto"):
            raise ArgumentError(f"the device is {device!r}, not 'cpu', 'gpu' or 'auto'")
        # A store may have changed since an earlier call, so no result is ever shared with that.
        self._token = uuid.uuid4().hex
        self._device = device
        self._tasks: dict[Any, Any] = {}
        # A store is read in any boxes, while other chunks would have to be moved to be joined.
        computed = [x for x in arrays if _stored(x) is None]
        self.chunks = chunks_of(computed[0]) if computed else _grouped(arrays[0])
        self._starts = [[0, *itertools.accumulate(along)] for along in self.chunks]
        self._dependencies: list[Any] = []
        self._names = [self._add_input(x, number) for number, x in enumerate(arrays)]

    def _add_input(self, x: Any, number: int) -> str:
        if (stored := _stored(x)) is None:
            self._dependencies.append(x.rechunk(self.chunks))
            return str(self._dependencies[-1].name)
        name = self.name(f"store{number}")
        self._tasks[name] = stored
        return name

    @property
    def grid(self) -> Shape:
        return tuple(map(len, self.chunks))

    def blocks(self) -> Iterator[Shape]:
        """Their indices, in C order."""
        return np.ndindex(self.grid)

    def box(self, block: Shape) -> Box:
        return tuple(slice(starts[at], starts[at + 1]) for starts, at in zip(self._starts, block, strict=True))

    def inputs(self, block: Shape) -> list[Task]:
        """For each array, what gives a task that block as an Array."""
        read = functools.partial(_read, box=self.box(block), device=self._device)
        place = functools.partial(_placed, device=self._device)
        return [(read, name) if name in self._tasks else (place, (name, *block)) for name in self._names]

    def name(self, step: str) -> str:
        return f"streak-{step}-{self._token}"

    def add(self, step: str, index: Shape, task: Task) -> Hashable:
        """Returns its key."""
        key = (self.name(step), *index)
        self._tasks[key] = task
        return key

    def array(self, step: str, chunks: Chunks, dtype: np.dtype[Any]) -> Any:
        """The Dask array whose chunks are the results of that step."""
        graph = HighLevelGraph.from_collections(self.name(step), self._tasks, self._dependencies)
        return dask.array.Array(graph, self.name(step), chunks, meta=np.empty((0,) * len(chunks), dtype))

    def compute_table(self, task_for: Callable[[Shape], Task], merge: Callable[[list[Any]], Any]) -> Any:
        """Merges a table of each block, in a tree."""
        keys = [self.add("table", block, task_for(block)) for block in self.blocks()]
        for level in itertools.count():
            groups = [keys[first : first + _TABLES_PER_MERGE] for first in range(0, len(keys), _TABLES_PER_MERGE)]
            keys = [self.add("merge", (level, number), (merge, group)) for number, group in enumerate(groups)]
            if len(keys) == 1:
                break
        graph = HighLevelGraph.from_collections(self.name("merge"), self._tasks, self._dependencies)
        return Delayed(keys[0], graph, layer=self.name("merge")).compute()
