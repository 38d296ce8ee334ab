"""Reads an array that lies in chunks, such as Zarr's, HDF5's or Dask's, with bounded memory."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from streak import _core
from streak._arguments import check_numeric, host_input, memory_of
from streak._errors import ArgumentError
from streak._frameworks import NUMPY, Shape

_USUAL_BYTES = 32 << 20
_MOST_BYTES = 256 << 20  # A layer of chunks that is larger is read in parts, and so its chunks several times.


def is_chunked(array: object) -> bool:
    return type(array) is not np.ndarray and hasattr(array, "chunks") and hasattr(array, "shape")


def _chunk_length(chunks: Any, axis: int) -> int:
    """Dask lists every chunk's length, and HDF5 has None for an array in one part."""
    return int(np.max(chunks[axis])) if isinstance(chunks, tuple) else 1


def _boxes(shape: Shape, chunks: Any, item_size: int) -> Iterator[tuple[slice, ...]]:
    """They follow each other in C order."""
    if not shape:
        yield ()
        return
    sizes = [math.prod(shape[axis + 1 :]) * item_size for axis in range(len(shape))]
    axis = next(axis for axis, size in enumerate(sizes) if size <= _MOST_BYTES)
    chunk = _chunk_length(chunks, axis)
    step = min(max(_USUAL_BYTES // (sizes[axis] * chunk), 1) * chunk, _MOST_BYTES // sizes[axis])
    for outer in itertools.product(*map(range, shape[:axis])):
        for start in range(0, shape[axis], step):
            yield (*(slice(index, index + 1) for index in outer), slice(start, min(start + step, shape[axis])))


def pieces_of(array: Any) -> _core.Pieces:
    shape, dtype = tuple(array.shape), np.dtype(array.dtype)
    check_numeric(dtype)

    def read(box: tuple[slice, ...]) -> Any:
        items = host_input(NUMPY, array[box])
        wanted = (*(part.stop - part.start for part in box), *shape[len(box) :])
        if items.shape != wanted:
            raise ArgumentError(f"the source gave a piece of the shape {items.shape}, not {wanted}")
        return memory_of(np.ascontiguousarray(items, dtype))

    boxes = _boxes(shape, array.chunks, dtype.itemsize) if math.prod(shape) else iter(())
    return _core.Pieces(dtype.str, shape, False, map(read, boxes))
