"""Files in other formats, as lists of entries."""

from __future__ import annotations

import dataclasses
import json
import math
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from streak import _core
from streak._arguments import blob_of, checked_index, memory_of
from streak._errors import ArgumentError, naming, warn_of

if TYPE_CHECKING:
    from streak._core import EntryParts

_COUNT_TYPES = ("u8", "u16", "u32", "u64", "u16be", "u32be", "varint")  # In the order of streak::CountType.


@dataclasses.dataclass(frozen=True, eq=False)
class Entry:
    """A mask, a picture or an array of a file. `numpy.asarray` expands it.

    `runs` are values and counts, which go through the shape in `order`. A colour picture's values are whole pixels.
    """

    id: str | None
    fields: dict[str, str | int | float]
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    order: Literal["C", "F"]
    runs: tuple[NDArray[Any], NDArray[np.int64]] = dataclasses.field(repr=False)
    attributes: dict[str, Any] = dataclasses.field(default_factory=dict, repr=False)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ArgumentError("an entry's runs cannot be expanded without a copy")
        values = np.ascontiguousarray(self.runs[0], dtype)
        items = np.empty(self.shape, values.dtype, self.order)
        width = values.itemsize * math.prod(values.shape[1:])
        _core.expand_runs(memory_of(values), width, np.ascontiguousarray(self.runs[1], np.int64), memory_of(items))
        return items


def _entry(parts: EntryParts) -> Entry:
    name, fields, dtype, shape, is_fortran, channels, values, counts, attributes = parts
    items = np.frombuffer(values, dtype)
    return Entry(
        name or None,
        {key: json.loads(text) if is_number else text for key, text, is_number in fields},
        items.dtype,
        tuple(shape),
        "F" if is_fortran else "C",
        (items if channels == 1 else items.reshape(-1, channels), np.frombuffer(counts, np.int64)),
        attributes,
    )


def entries(
    source: Any,
    *,
    format: str | None = None,
    shape: Sequence[int] = (),
    dtype: DTypeLike | None = None,
    by_rows: bool = False,
    column: str = "",
    offsets: bool = False,
    polygons: bool = True,
    count_type: str = "u8",
    value_first: bool = False,
    count_bias: int = 0,
) -> list[Entry]:
    """The masks, pictures or array of a file, as runs. `source` is its path, or its bytes.

    It reads COCO, CSV, DICOM, PNG, NIfTI, .npy and the rest of streak-formats(7); streak-formats(3) has the keywords.
    What is skipped or ambiguous gives a UserWarning.
    """
    if count_type not in _COUNT_TYPES:
        raise ArgumentError(f"count_type is one of {', '.join(_COUNT_TYPES)}, not {count_type!r}")
    options = {
        "format": "" if format is None else str(format),
        "shape": [checked_index("a length of shape", length) for length in shape],
        "dtype": None if dtype is None else np.dtype(dtype).str,
        "by_rows": bool(by_rows),
        "column": str(column),
        "offsets": bool(offsets),
        "polygons": bool(polygons),
        "count_type": _COUNT_TYPES.index(count_type),
        "value_first": bool(value_first),
        "count_bias": checked_index("count_bias", count_bias),
    }
    name = os.fsdecode(source) if isinstance(source, str | os.PathLike) else None
    with naming(name):
        found, messages = (
            _core.read_entries(source, options) if name is not None else _core.read_entries_in(blob_of(source), options)
        )
    warn_of(messages, name, depth=1)
    return [_entry(parts) for parts in found]
