"""The reader that napari.yaml offers to napari."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from streak import _picture
from streak._array import Array
from streak._errors import ArgumentError
from streak._indexing import has_ellipsis

Layer = tuple[Any, dict[str, Any], str]  # The data, the layer's keywords, and its kind.


class _Slices:
    """An Array as napari takes it. Only the slices that it shows are decoded."""

    def __init__(self, array: Array) -> None:
        self._array = array
        # As in ITK, x, y and z become z, y and x. napari then steps along z, where a slice lies in few frames.
        self._is_reversed = array._stored.is_fortran and array.affine is not None
        order = slice(None, None, -1 if self._is_reversed else 1)
        self.shape, self.spacing = array.shape[order], array.spacing[order]
        self.ndim, self.size = array.ndim, array.size
        self.dtype = np.dtype(np.uint8) if array.dtype == bool else array.dtype.newbyteorder("=")

    def __getitem__(self, key: Any) -> NDArray[Any]:
        parts = key if isinstance(key, tuple) else (key,)
        if not has_ellipsis(parts):
            parts += (...,)
        items = self._array[parts[::-1]].T if self._is_reversed else self._array[parts]
        return np.asarray(items, self.dtype)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self[...], dtype)


def _is_colour(array: Array) -> bool:
    has_channels = array.ndim >= 3 and array.shape[-1] in (3, 4) and not array._stored.is_fortran
    return has_channels and array.dtype.name in ("uint8", "uint16")


def _as_labels(array: Array) -> Array | None:
    """None unless all values are whole numbers. Floats are tested and converted as runs."""
    if array.dtype.kind in "biu":
        return array
    # One slice rules out most scans, whose runs are as many as their items.
    values = np.unique(array[_picture.middle_slice(array.shape, array._stored.is_fortran)])
    if len(np.unique(np.rint(values))) < len(values):
        return None
    try:
        whole = array.astype(np.int32)
    except ArgumentError:  # Such as NaN.
        return None
    return whole if (whole == array).all() else None


def _read(path: str) -> list[Layer]:
    array = Array(path)
    if _is_colour(array):
        return [(_Slices(array), {"rgb": True, "scale": array.spacing[:-1]}, "image")]
    labels = _as_labels(array)
    data = _Slices(array if labels is None else labels)
    if labels is None:
        return [(data, {"rgb": False, "scale": data.spacing}, "image")]
    return [(data, {"scale": data.spacing}, "labels")]


def get_reader(path: str | list[str]) -> Callable[[str], list[Layer]] | None:
    """napari gives a list for files to stack, which is declined."""
    return _read if isinstance(path, str) else None
