"""Whole arrays, to and from bytes and files."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast, overload

import numpy as np
from numpy.typing import NDArray

from streak import _core, _stored
from streak._arguments import blob_of, gpu_batch, gpu_output, host_output, memory_of, to_own_byte_order
from streak._array import Array
from streak._errors import ArgumentError, naming
from streak._frameworks import framework_of, refuse_capture
from streak._options import Options, Path, check_output
from streak._pieces import is_chunked
from streak._stored import Stored

if TYPE_CHECKING:
    from typing_extensions import Unpack

Out = TypeVar("Out")
Queue = tuple[int, int]  # A GPU, and a stream of it.


def encode(array: Any, level: int = 2, **options: Unpack[Options]) -> bytes:
    """An array with its dtype and shape, as the .strk data of a .npy file."""
    keywords = {"level": level, **options}
    framework = framework_of(array)
    gpu = framework.gpu_of(array)
    if gpu is None:
        return _stored.encode_host(framework, array, keywords).encoded()
    batch = _core.Batch([_stored.encodable_view(framework, array)])
    return _core.encode_batch(batch, keywords, framework.stream(gpu))[0]


def encode_batch(arrays: Iterable[Any], level: int = 2, **options: Unpack[Options]) -> list[bytes]:
    """As `encode` for each. Those on a GPU take one pass together."""
    keywords = {"level": level, **options}
    arrays = arrays if hasattr(arrays, "__dlpack__") else list(arrays)
    if whole := gpu_batch(arrays, False):
        framework, batch, device = whole
        return _core.encode_batch(batch, keywords, framework.stream(device))
    _core.check_options(keywords)
    blobs: dict[int, bytes] = {}
    on_host: dict[int, _core.Items] = {}
    queues: dict[Queue, dict[int, _core.View]] = defaultdict(dict)
    for index, array in enumerate(arrays):
        framework = framework_of(array)
        gpu = framework.gpu_of(array)
        if gpu is not None:
            queues[gpu, framework.stream(gpu)][index] = _stored.encodable_view(framework, array)
        elif type(array) is np.ndarray and array.flags.forc:
            on_host[index] = _stored.host_items(framework, array)
        else:  # It may need a copy, so it is not kept for later.
            blobs[index] = _stored.encode_host(framework, array, keywords).encoded()
    blobs.update(zip(on_host, _core.encode_all(list(on_host.values()), keywords), strict=True))
    for (_, stream), views in queues.items():
        blobs.update(zip(views, _core.encode_batch(_core.Batch(list(views.values())), keywords, stream), strict=True))
    return [blobs[index] for index in range(len(blobs))]


def save(path: Path, array: Any, level: int = 2, *, like: Array | None = None, **options: Unpack[Options]) -> None:
    """Writes the format that the suffix names, or else .strk. The file replaces another only once it is whole.

    It gets the affine and the attributes of `like`, or else those of an `array` that is an Array.
    """
    if not isinstance(like, Array | None):
        raise TypeError(f"like must be a streak.Array, not {type(like).__name__}")
    keywords = {"level": level, **options}
    model = None if like is None else like._stored.core
    if isinstance(array, Array):
        _stored.save(lambda: _core.save_like(array._stored.core, path, model, keywords), path, array._stored.name)
        return
    framework = framework_of(array)
    if like is None and not is_chunked(array) and _core.saves_as_strk(path):
        core = _stored.encode_anywhere(array, keywords)
        _stored.save(lambda: _core.save(core, path), path)
        return
    # From a GPU it crosses the bus encoded.
    is_on_host = framework.gpu_of(array) is None
    source = (
        _stored.host_pieces(framework, array)
        if is_on_host
        else _stored.encode_anywhere(array, {**keywords, "level": 0})
    )
    _stored.save(lambda: _core.save_like(source, path, model, keywords), path)


class _GpuBatch:
    """Arrays that are decoded together, once all outputs have been checked."""

    def __init__(self) -> None:
        self._as_stored: dict[Queue, list[tuple[Stored, _core.View]]] = defaultdict(list)
        self._reordered: list[tuple[Queue, Stored, _core.View]] = []  # In their axes or their bytes.

    def add(self, stored: Stored, out: Any, gpu: int) -> None:
        framework = framework_of(out)
        view = gpu_output(framework, out, stored.shape, stored.dtype.name, any_order=True)
        queue = gpu, framework.stream(gpu)
        if view.is_contiguous(stored.is_fortran) and stored.dtype.isnative:
            self._as_stored[queue].append((stored, view))
        else:
            self._reordered.append((queue, stored, view))

    def run(self, options: Options) -> None:
        for (_, stream), pairs in self._as_stored.items():
            arrays, views = zip(*((stored.core, view) for stored, view in pairs), strict=True)
            _core.decode_batch(arrays, _core.Batch(list(views)), options, stream)
        for (gpu, stream), stored, view in self._reordered:
            refuse_capture()
            runs = _core.CudaArray(stored.core, gpu)
            runs.read([], view, stream)
            _core.wait_for(gpu, stream)


def _decode_as_stored(blobs: tuple[Any, ...], out: Any, options: Options) -> bool:
    """The usual case on a GPU, with no work for each array. False, with nothing written, for any other."""
    whole = gpu_batch(out, True)
    if whole is None:
        return False
    framework, batch, gpu = whole
    if set(map(type, blobs)) != {bytes}:
        blobs = tuple(map(blob_of, blobs))
    parts = out if isinstance(out, Sequence) else [out]
    return _core.decode_blobs(blobs, batch, options, framework.stream(gpu), lambda: framework.note_writes(parts))


def _decode(stored: Stored, out: Any, batch: _GpuBatch | None = None) -> Any:
    """An `out` on a GPU is left to the batch, if there is one."""
    if out is None:
        return stored.read([], stored.shape)
    framework = framework_of(out)
    gpu = framework.gpu_of(out)
    if gpu is None:
        items = host_output(framework, out, stored.shape, stored.dtype, any_order=True)
        stored.core.read([], memory_of(items), items.flags.fnc)
        to_own_byte_order(items, stored.dtype)
    elif batch is not None:
        batch.add(stored, out, gpu)
    else:
        alone = _GpuBatch()
        alone.add(stored, out, gpu)
        alone.run(stored.options)
    return out


@overload
def decode(blob: Any, out: None = None, **options: Unpack[Options]) -> NDArray[Any]: ...
@overload
def decode(blob: Any, out: Out, **options: Unpack[Options]) -> Out: ...
def decode(blob: Any, out: Any = None, **options: Unpack[Options]) -> Any:
    """The array in .strk data: a new one of NumPy's, or `out`.

    `out` lies on the host or a GPU, has the array's shape and dtype, and is contiguous in C or Fortran order.
    """
    if out is not None and type(out) is not np.ndarray and _decode_as_stored((blob,), [out], options):
        return out
    return _decode(Stored(_core.open_blob(blob_of(blob), options), options), out)


@overload
def load(path: Path, out: None = None, **options: Unpack[Options]) -> NDArray[Any]: ...
@overload
def load(path: Path, out: Out, **options: Unpack[Options]) -> Out: ...
def load(path: Path, out: Any = None, **options: Unpack[Options]) -> Any:
    """As `decode`, from a file of any format that holds one array."""
    if out is None and (values := _stored.load_values(path, options)) is not None:
        return values
    stored = Stored.open(path, cast("Options", {"level": 1, **options}))
    with naming(stored.name):
        return _decode(stored, out)


@overload
def decode_batch(blobs: Iterable[Any], out: None = None, **options: Unpack[Options]) -> list[NDArray[Any]]: ...
@overload
def decode_batch(blobs: Iterable[Any], out: Out, **options: Unpack[Options]) -> Out: ...
def decode_batch(blobs: Iterable[Any], out: Any = None, **options: Unpack[Options]) -> Any:
    """As `decode` for each. Those for a GPU take one pass together.

    `out` is a list of arrays, or one whose first index is the blob's. Without it, `max_output` is for them all.
    """
    if isinstance(blobs, bytes | bytearray | memoryview):
        raise TypeError("decode_batch takes a list of blobs, and decode takes one")
    blobs = tuple(blobs)
    if out is not None and _decode_as_stored(blobs, out, options):
        return out
    arrays = [Stored(core, options) for core in _core.open_all(list(map(blob_of, blobs)), options)]
    if out is None:
        check_output(sum(math.prod(stored.shape) * stored.dtype.itemsize for stored in arrays), options)
        results = [stored.empty(stored.shape) for stored in arrays]
        _core.read_all([stored.core for stored in arrays], list(map(memory_of, results)), options)
        return results
    batch = _GpuBatch()
    for index, (stored, part) in enumerate(zip(arrays, _outputs(arrays, out), strict=True)):
        with naming(f"array {index}"):
            _decode(stored, part, batch)
    batch.run(options)
    return out


def _outputs(arrays: Sequence[Stored], out: Any) -> Sequence[Any]:
    if len(out) != len(arrays):
        raise ArgumentError(f"there are {len(arrays)} blobs, but out has room for {len(out)}")
    if not isinstance(out, Sequence):
        return [out[index, ...] for index in range(len(out))]
    if any(part is None for part in out):
        raise TypeError("out must hold an array for each blob")
    return out
