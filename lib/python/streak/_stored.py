"""An encoded array on the host, and how to make one."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streak import _core
from streak._arguments import check_numeric, gpu_input, host_input, memory_of
from streak._errors import ArgumentError, Error, FileError, naming, warn_of
from streak._frameworks import Framework, Shape, framework_of
from streak._options import Options, Path, check_output
from streak._pieces import is_chunked, pieces_of


def host_items(framework: Framework, array: Any) -> _core.Items:
    items = host_input(framework, array)
    check_numeric(items.dtype)
    if not items.flags.forc:
        items = items.copy(order="C")
    return memory_of(items), items.dtype.str, items.shape, items.flags.fnc


def encode_host(
    framework: Framework,
    array: Any,
    options: Mapping[str, object],
    make: Callable[..., _core.Array] = _core.encode_items,
) -> _core.Array:
    if is_chunked(array):
        return _core.encode_pieces(pieces_of(array), options)
    return make(*host_items(framework, array), options)


def host_pieces(framework: Framework, array: Any) -> _core.Pieces:
    if is_chunked(array):
        return pieces_of(array)
    memory, dtype, shape, is_fortran = host_items(framework, array)
    return _core.Pieces(dtype, shape, is_fortran, iter([memory]))


def encodable_view(framework: Framework, array: Any) -> _core.View:
    view = gpu_input(framework, array, any_order=True)
    if view.dtype == "bfloat16":
        raise TypeError("a .npy header cannot name bfloat16: view the array as int16")
    return view


def encode_anywhere(array: Any, options: Mapping[str, object]) -> _core.Array:
    framework = framework_of(array)
    gpu = framework.gpu_of(array)
    if gpu is None:
        return encode_host(framework, array, options)
    return _core.encode_view(encodable_view(framework, array), options, framework.stream(gpu))


def save(write: Callable[[], list[str]], path: Path, source: str | None = None) -> None:
    """`source` is the name of the file that the array is read from, which is the one to blame for damage."""
    try:
        warn_of(write(), os.fsdecode(path))
    except Error as error:
        with naming(os.fsdecode(path) if isinstance(error, FileError | ArgumentError) else source):
            raise


def load_values(path: Path, options: Options) -> NDArray[Any] | None:
    """Without encoding them on the way. None for a file that is read where it lies."""
    made: list[NDArray[Any]] = []

    def allocate(shape: list[int], dtype: str, is_fortran: bool) -> Any:
        check_output(math.prod(shape) * np.dtype(dtype).itemsize, options)
        made.append(np.empty(shape, dtype, "F" if is_fortran else "C"))
        return memory_of(made[0])

    name = os.fsdecode(path)
    with naming(name):
        messages = _core.load_values(path, options, allocate)
    if messages is None:
        return None
    warn_of(messages, name)
    return made[0]


class Stored:
    """The extension's Array, with its header at hand. `name` is its file's, for errors.

    Runs that were made on a GPU stand in for the Array, and come to the host when it is first needed.
    """

    __slots__ = ("_source", "dtype", "is_fortran", "name", "options", "shape")

    def __init__(self, source: _core.Array | _core.CudaArray, options: Options, name: str | None = None) -> None:
        self._source, self.options, self.name = source, options, name
        self.shape, dtype, self.is_fortran = source.describe()
        self.dtype: np.dtype[Any] = np.dtype(dtype)

    @property
    def core(self) -> _core.Array:
        source = self._source
        if not isinstance(source, _core.Array):
            source = self._source = source.packed()
        return source

    @classmethod
    def open(cls, path: Path, options: Options) -> Stored:
        name = os.fsdecode(path)
        with naming(name):
            core, messages = _core.open_file(path, options)
        warn_of(messages, name)
        return cls(core, options, name)

    @classmethod
    def from_bytes(cls, blob: bytes, options: Options, is_bool: bool = False) -> Stored:
        """A mask under a NIfTI header is stored as uint8, and `is_bool` makes it a mask again."""
        core, messages = _core.open_bytes(blob, options)
        warn_of(messages)
        stored = cls(core, options)
        return cls(stored.core.mask(1), options) if is_bool and stored.dtype != bool else stored

    def check_result(self, shape: Shape) -> None:
        check_output(math.prod(shape) * self.dtype.itemsize, self.options)

    def empty(self, shape: Shape) -> NDArray[Any]:
        return np.empty(shape, self.dtype, "F" if self.is_fortran else "C")

    def read(self, box: _core.Box, shape: Shape) -> NDArray[Any]:
        """In the stored order, which is the fastest."""
        self.check_result(shape)
        items = self.empty(shape)
        self.core.read(box, memory_of(items), self.is_fortran)
        return items
