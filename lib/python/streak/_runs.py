"""Run-length decode and encode, of arrays to arrays."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streak import _core
from streak._arguments import device_name, gpu_input, host_bits, host_input, memory_of
from streak._errors import ArgumentError
from streak._frameworks import Framework, Shape, framework_of

_MOST_ITEMS = 1 << 62
_USUAL_ROOM = 1 << 22


def _check_counts(values: Shape, counts: Shape, dtype: str) -> None:
    if not dtype.startswith(("int", "uint")) and counts != (0,):
        raise TypeError(f"the counts must be integers, not {dtype}")
    if len(values) != 1 or counts != values:
        raise ArgumentError(f"values and counts must be of one axis and length, not of shapes {values} and {counts}")


def _check_total(total: int, output_size: int | None) -> None:
    if not 0 <= total < _MOST_ITEMS:
        raise ArgumentError("a count is negative, or their sum is too large")
    if output_size is not None and total != output_size:
        raise ArgumentError(f"the counts add up to {total}, but output_size is {output_size}")


def _host_counts(counts: Any, values: Shape) -> NDArray[np.int64]:
    array = host_input(framework_of(counts), counts)
    if array.ndim == 0 and len(values) == 1:
        array = np.broadcast_to(array, values)
    if array.dtype.kind not in "iu" or len(values) != 1 or array.shape != values:  # A dtype's name is slow to get.
        _check_counts(values, array.shape, array.dtype.name)
    return np.require(array, np.int64, ["C", "A"])


def _repeat_on_host(values: NDArray[Any], given: Any, output_size: int | None) -> NDArray[Any]:
    counts = _host_counts(given, values.shape)
    # A negative count then looks too large. Floats cannot wrap, and are exact for any output that fits in memory.
    total = int(counts.view(np.uint64).sum(dtype=np.float64))
    _check_total(total, output_size)
    out = np.empty(total, values.dtype)
    _core.expand_runs(memory_of(np.ascontiguousarray(values)), values.itemsize, counts, memory_of(out))
    return out


def _gpu_counts(counts: Any, values: _core.View, framework: Framework) -> _core.View:
    own = framework_of(counts)
    stream = framework.stream(values.gpu)
    if own.gpu_of(counts) is None:
        on_host = _host_counts(counts, values.shape)
        _, view = framework.empty(values.shape, "int64", values.gpu)
        view.upload(on_host, stream)
        return view
    view = gpu_input(own, counts)
    _check_counts(values.shape, view.shape, view.dtype)
    if own is not framework:
        _core.wait_for(view.gpu, own.stream(view.gpu))
    return view


def repeat(values: Any, counts: Any, output_size: int | None = None) -> Any:
    """Each of the values, as many times as its count: numpy.repeat for one axis.

    `output_size`, the sum of the counts, saves a pass on a GPU. It is checked.
    """
    if output_size is not None:
        output_size = operator.index(output_size)
        if not 0 <= output_size < _MOST_ITEMS:
            raise ArgumentError(f"output_size is {output_size}, which no array has")
    framework = framework_of(values)
    gpu = framework.gpu_of(values)
    if (found := framework_of(counts).gpu_of(counts)) not in (None, gpu):
        raise ArgumentError(f"the counts are on {device_name(found)}, and the values on {device_name(gpu)}")
    if gpu is None:
        return framework.from_bits(_repeat_on_host(host_bits(framework, values), counts, output_size), values)

    stream = framework.stream(gpu)
    items = gpu_input(framework, values)
    lengths = _gpu_counts(counts, items, framework)
    if output_size is None:
        output_size = _core.repeat(items, lengths, None, stream)
        _check_total(output_size, None)
    result, view = framework.empty((output_size,), items.dtype, gpu)
    _check_total(_core.repeat(items, lengths, view, stream), output_size)
    return framework.result(result)


def _find(items: NDArray[Any], room: int | None = None) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """There is room for the runs of most data at first. Pages that stay unwritten cost nothing."""
    room = min(items.size, _USUAL_ROOM) if room is None else room
    values, counts = np.empty(room, items.dtype), np.empty(room, np.int64)
    found = _core.find_runs(memory_of(items), items.itemsize, memory_of(values), counts)
    if found > room:
        return _find(items, found)
    values.resize(found, refcheck=False)
    counts.resize(found, refcheck=False)
    return values, counts


def runs(array: Any) -> tuple[Any, Any]:
    """The values and the int64 counts of an array's runs, in C order, for `repeat` to restore.

    Items are compared by their bits, so NaNs make runs, and 0.0 and -0.0 do not.
    """
    framework = framework_of(array)
    gpu = framework.gpu_of(array)
    if gpu is None:
        values, counts = _find(np.ascontiguousarray(host_bits(framework, array)))
        return framework.from_bits(values, array), framework.from_numpy(counts)

    items = gpu_input(framework, array)
    results: list[tuple[Any, _core.View]] = []

    def allocate(length: int) -> tuple[_core.View, _core.View]:
        results.clear()
        results.extend(framework.empty((length,), dtype, gpu) for dtype in (items.dtype, "int64"))
        return results[0][1], results[1][1]

    count = _core.runs(items, allocate, framework.stream(gpu))
    values, counts = (each if each.shape[0] == count else framework.shortened(each, count) for each, _ in results)
    return framework.result(values), framework.result(counts)
