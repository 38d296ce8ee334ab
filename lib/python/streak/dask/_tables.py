"""`statistics` and `overlap`: a table of each block, and their merge."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streak import _operations
from streak._array import Array
from streak._errors import ArgumentError
from streak.dask._blocks import Box, Device, Graph, as_chunked

Table = tuple[NDArray[Any], ...]  # Its columns.


def _sorted_groups(tables: list[Table], keys: int) -> tuple[Table, NDArray[np.intp]]:
    """All the rows, sorted by the first columns, and where each group of equal keys starts."""
    columns = [np.concatenate(parts) for parts in zip(*tables, strict=True)]
    order = np.lexsort(columns[keys - 1 :: -1])
    columns = [column[order] for column in columns]
    is_first = np.arange(len(order)) == 0
    for key in columns[:keys]:
        is_first[1:] |= (key[1:] != key[:-1]) & ~np.isnan(key[:-1])  # NaNs come last, and are one value.
    return tuple(columns), np.flatnonzero(is_first)


def _block_statistics(block: Array, box: Box) -> Table:
    """With the sums of the indices in place of the centroids. They are whole numbers, and so add up exactly."""
    corner = np.array([part.start for part in box], np.int64)
    boxes = block.bounding_boxes() + corner[:, None]
    counts = block.counts()
    sums = np.rint(block.centroids() * counts[:, None]) + np.outer(counts, corner.astype(np.float64))
    return block.labels(), counts, boxes[..., 0], boxes[..., 1], sums


def _merge_statistics(tables: list[Table]) -> Table:
    (labels, *columns), firsts = _sorted_groups(tables, 1)
    joins = (np.add, np.minimum, np.maximum, np.add)
    return labels[firsts], *(join.reduceat(column, firsts) for join, column in zip(joins, columns, strict=True))


def statistics(x: Any, *, device: Device = "cpu") -> dict[str, NDArray[Any]]:
    """Computes the columns label, count, box and centroid, with a row for each value, as an Array's methods do."""
    x = as_chunked(x)
    graph = Graph([x], device)
    labels, counts, starts, stops, sums = graph.compute_table(
        lambda block: (partial(_block_statistics, box=graph.box(block)), *graph.inputs(block)), _merge_statistics
    )
    boxes = np.stack([starts, stops], axis=-1)
    return {"label": labels.astype(x.dtype), "count": counts, "box": boxes, "centroid": sums / counts[:, None]}


def _merge_overlaps(tables: list[Table]) -> Table:
    (a, b, counts), firsts = _sorted_groups(tables, 2)
    return a[firsts], b[firsts], np.add.reduceat(counts, firsts)


def overlap(x: Any, y: Any, *, device: Device = "cpu") -> tuple[NDArray[Any], NDArray[Any], NDArray[np.int64]]:
    """Computes the table of streak.overlap. The two arrays may have different chunks."""
    x, y = as_chunked(x), as_chunked(y)
    if x.shape != y.shape:
        raise ArgumentError(f"the shapes differ: {x.shape} and {y.shape}")
    graph = Graph([x, y], device)
    a, b, counts = graph.compute_table(lambda block: (_operations.overlap, *graph.inputs(block)), _merge_overlaps)
    return a, b, counts
