"""Checks the arrays that callers give, and finds their memory."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streak import _core
from streak._errors import ArgumentError
from streak._frameworks import Framework, Shape, framework_of


def host_input(framework: Framework, array: Any) -> NDArray[Any]:
    items = framework.to_numpy(framework.resolved(array))
    if items.dtype.hasobject or isinstance(array, str):
        raise TypeError(f"an array of numbers is needed, not a {type(array).__name__} of text or objects")
    return items


def check_numeric(dtype: np.dtype[Any]) -> None:
    if dtype.kind not in "biufc":
        raise TypeError(f"the dtype {dtype} is not numeric: view the array as integers, or use streak.compress")


def host_bits(framework: Framework, array: Any) -> NDArray[Any]:
    """For a call that looks only at the items' bits."""
    return host_input(framework, framework.as_bits(array))


def gpu_input(framework: Framework, array: Any, any_order: bool = False) -> _core.View:
    """Contiguous: in C order, or in either."""
    array = framework.resolved(array)
    view = framework.view(array)
    if view.is_contiguous(False) or (any_order and view.is_contiguous(True)):
        return view
    return framework.view(framework.contiguous(array))


def to_host(array: Any) -> NDArray[Any]:
    """For small arguments, wherever they lie."""
    framework = framework_of(array)
    gpu = framework.gpu_of(array)
    if gpu is None:
        return host_input(framework, array)
    view = gpu_input(framework, array)
    return np.frombuffer(view.download(framework.stream(gpu)), view.dtype).reshape(view.shape)


def memory_of(array: NDArray[Any]) -> NDArray[Any]:
    """A contiguous array's memory, in a form that the extension takes."""
    dtype = array.dtype
    if dtype.kind in "biu" and dtype.isnative:
        return array
    return array.ravel("K").view(np.uint8)


def blob_of(blob: Any) -> bytes | NDArray[Any]:
    """Encoded bytes, from anything on the host that holds them."""
    if type(blob) is bytes:
        return blob
    if isinstance(blob, str) or hasattr(blob, "__fspath__"):
        raise TypeError(f"encoded data must be bytes, not {type(blob).__name__}: streak.load reads a file")
    return memory_of(np.ascontiguousarray(to_host(blob)))


def _check_output(is_writable: bool, found: tuple[Shape, object], wanted: tuple[Shape, object]) -> None:
    for what, given, right in zip(("shape", "dtype"), found, wanted, strict=True):
        if given != right:
            raise ArgumentError(f"out has the {what} {given}, and the result {right}")
    if not is_writable:
        raise ArgumentError("out is read-only")


def _check_writable(framework: Framework, out: Any) -> None:
    if not framework.can_write(out):
        raise ArgumentError("out cannot be written: it is JAX's, requires a gradient, or is a lazy view")


def _strided(any_order: bool) -> ArgumentError:
    return ArgumentError(f"out is not contiguous in C {'or Fortran ' if any_order else ''}order")


def host_output(
    framework: Framework, out: Any, shape: Shape, dtype: np.dtype[Any], any_order: bool = False
) -> NDArray[Any]:
    """Its own memory, never a copy. A tensor has only the machine's byte order, so it may lack that of `dtype`."""
    if type(out) is not np.ndarray:
        _check_writable(framework, out)
        if hasattr(out, "__dlpack__") and not isinstance(out, np.ndarray):
            dtype = dtype.newbyteorder("=")
        if isinstance(out, np.generic) or not hasattr(out, "__dlpack__"):
            out = memoryview(out)  # It refuses lists and the like, of which NumPy would make a copy.
    array: NDArray[Any] = out if type(out) is np.ndarray else framework.to_numpy(out)
    flags = array.flags
    _check_output(flags.writeable, (array.shape, array.dtype), (shape, dtype))
    if not (flags.c_contiguous or (any_order and flags.f_contiguous)):
        raise _strided(any_order)
    framework.note_writes([out])
    return array


def to_own_byte_order(out: NDArray[Any], written: np.dtype[Any]) -> None:
    """After items of that dtype were put into what `host_output` gave."""
    if out.dtype != written:
        out.byteswap(inplace=True)


def gpu_output(framework: Framework, out: Any, shape: Shape, dtype: str, any_order: bool = False) -> _core.View:
    _check_writable(framework, out)
    view = framework.view(out)
    _check_output(view.is_writable, (view.shape, view.dtype), (shape, dtype))
    if not (view.is_contiguous(False) or (any_order and view.is_contiguous(True))):
        raise _strided(any_order)
    framework.note_writes([out])
    return view


def gpu_batch(arrays: Any, are_outputs: bool) -> tuple[Framework, _core.Batch, int] | None:
    """A list of arrays or one that stacks them, and their GPU, if they can be taken with no work for each."""
    is_stacked = not isinstance(arrays, Sequence)
    parts = [arrays] if is_stacked else arrays
    if len(set(map(type, parts))) != 1 or not _core.HAS_CUDA:
        return None
    framework = framework_of(parts[0])
    if framework.gpu_of(parts[0]) is None:
        return None
    batch = _core.Batch(framework.capsules(parts, are_outputs), is_stacked, are_outputs)
    return None if batch.gpu is None else (framework, batch, batch.gpu)


def device_name(gpu: int | None) -> str:
    return "cpu" if gpu is None else f"cuda:{gpu}"


def checked_index(what: str, number: Any, end: int = 1 << 63) -> int:
    if not 0 <= (whole := operator.index(number)) < end:
        raise ArgumentError(f"{what} is {whole}, which is out of range")
    return whole
