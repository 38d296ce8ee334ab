"""The codec "streak" for Zarr 3, which finds it by itself when it opens an array."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from zarr.abc.codec import ArrayBytesCodec, ArrayBytesCodecPartialDecodeMixin, ArrayBytesCodecPartialEncodeMixin

from streak import _core
from streak._arguments import memory_of
from streak._bytes import compress
from streak._chunks import ChunkOptions, check_chunk_size, empty_chunk
from streak._errors import ArgumentError
from streak._frameworks import Shape, framework_of
from streak._indexing import to_box

if TYPE_CHECKING:
    from zarr.abc.buffer import Buffer, NDBuffer
    from zarr.abc.store import ByteGetter, ByteSetter
    from zarr.core.array_spec import ArraySpec

__all__ = ["Streak"]

Result = TypeVar("Result")

_MOST_AXES = 8  # Of an Array.


def _stored_dtype(spec: ArraySpec) -> np.dtype[Any]:
    dtype: np.dtype[Any] = spec.dtype.to_native_dtype()
    return dtype.newbyteorder("<")


def _is_on_gpu(spec: ArraySpec) -> bool:
    return spec.prototype.nd_buffer.__module__.endswith(".gpu")


async def _run(spec: ArraySpec, work: Callable[..., Result], *arguments: Any) -> Result:
    """On another thread, unless it needs CuPy's current device and stream, which are this one's."""
    return work(*arguments) if _is_on_gpu(spec) else await asyncio.to_thread(work, *arguments)


def _bounds(selection: Any, shape: Shape) -> tuple[_core.Box, tuple[Any, ...]]:
    """The box around one of Zarr's selections, and the same selection within that."""
    outer: list[slice] = []
    inner: list[Any] = []
    for part in selection:
        if isinstance(part, slice):
            outer.append(part)
            inner.append(slice(None))
        else:
            indices = np.flatnonzero(part) if np.asarray(part).dtype == bool else np.asarray(part)
            outer.append(slice(indices.min(), indices.max() + 1))
            inner.append(indices - indices.min())
    return to_box(tuple(outer), shape)[0], tuple(inner)


def _is_whole(selection: Any, shape: Shape) -> bool:
    return all(
        isinstance(part, slice) and len(range(length)[part]) == length
        for part, length in zip(selection, shape, strict=True)
    )


def _fill_value(spec: ArraySpec) -> Any:
    return spec.dtype.default_scalar() if spec.fill_value is None else spec.fill_value


def _is_empty(chunk: NDBuffer, spec: ArraySpec) -> bool:
    """Zarr's test takes longer than encoding does, so a sample has it first."""
    sample: Any = (..., *[slice(None, None, 7)] * len(spec.shape))
    return chunk[sample].all_equal(_fill_value(spec)) and chunk.all_equal(_fill_value(spec))


@dataclass(frozen=True)
class Streak(ChunkOptions, ArrayBytesCodec, ArrayBytesCodecPartialDecodeMixin, ArrayBytesCodecPartialEncodeMixin):
    """Use it as `zarr.create_array(..., serializer=Streak(), compressors=None)`.

    A chunk is the .strk data of its items, in C order and little-endian. Under `zarr.config.enable_gpu()`, chunks are
    packed and unpacked on the GPU.
    """

    is_fixed_size = False

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Streak:
        return cls(**data.get("configuration", {}))

    def to_dict(self) -> dict[str, Any]:
        return {"name": "streak", "configuration": self._configuration()}

    def evolve_from_array_spec(self, array_spec: ArraySpec) -> Streak:
        if (dtype := array_spec.dtype.to_native_dtype()).hasobject:
            raise ArgumentError(f"streak takes items of a fixed size, not {dtype}")
        return self

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: ArraySpec) -> int:
        raise NotImplementedError

    # Zarr's threads work on different chunks, so each chunk gets one.
    def _encode_sync(self, chunk: NDBuffer, spec: ArraySpec) -> Buffer:
        items: Any = chunk.as_ndarray_like()
        # A filter such as BitRound hands on a float's bits as an integer, and leaves the spec as it is. So no cast.
        if (size := math.prod(spec.shape) * _stored_dtype(spec).itemsize) != items.nbytes:
            raise ArgumentError(f"a filter has made {items.nbytes} bytes of a chunk, but says that it has {size}")
        options: dict[str, Any] = self._configuration()
        blob = compress(items.astype(items.dtype.newbyteorder("<"), copy=False), threads=1, **options)
        return spec.prototype.buffer.from_bytes(blob)

    def _decode_sync(self, chunk: Buffer, spec: ArraySpec) -> NDBuffer:
        if _is_on_gpu(spec):
            return self._decode_on_gpu([(chunk, spec)])[0]
        items = empty_chunk(spec.shape, _stored_dtype(spec))
        blob = np.ascontiguousarray(chunk.as_numpy_array())
        check_chunk_size(_core.decompress_into(blob, memory_of(items), {"threads": 1}), items.nbytes)
        return spec.prototype.nd_buffer.from_numpy_array(items.astype(spec.dtype.to_native_dtype(), copy=False))

    def _decode_on_gpu(self, chunks: list[tuple[Buffer, ArraySpec]]) -> list[NDBuffer]:
        results = [spec.prototype.nd_buffer.empty(spec.shape, _stored_dtype(spec)) for _, spec in chunks]
        arrays = [result.as_ndarray_like() for result in results]
        framework = framework_of(arrays[0])
        views = [framework.view(array) for array in arrays]
        blobs = [chunk.as_numpy_array() for chunk, _ in chunks]
        sizes = _core.decompress_into_views(blobs, views, framework.stream(views[0].gpu))
        for size, array in zip(sizes, arrays, strict=True):
            check_chunk_size(size, array.size * array.dtype.itemsize)
        return results

    async def _encode_single(self, chunk: NDBuffer, spec: ArraySpec) -> Buffer:
        return await _run(spec, self._encode_sync, chunk, spec)

    async def _decode_single(self, chunk: Buffer, spec: ArraySpec) -> NDBuffer:
        return await asyncio.to_thread(self._decode_sync, chunk, spec)

    async def decode(self, chunks_and_specs: Iterable[tuple[Buffer | None, ArraySpec]]) -> Iterable[NDBuffer | None]:
        batch = list(chunks_and_specs)
        present = [(chunk, spec) for chunk, spec in batch if chunk is not None]
        if not present or not _is_on_gpu(present[0][1]):
            return await super().decode(batch)
        results = iter(self._decode_on_gpu(present))
        return [None if chunk is None else next(results) for chunk, _ in batch]

    # Zarr calls the rest in place of the above, if this is an array's only codec, or a shard's.

    def _decode_part(self, chunk: Buffer, selection: Any, spec: ArraySpec) -> NDBuffer:
        dtype = _stored_dtype(spec)
        if dtype.kind not in "biufc" or len(spec.shape) > _MOST_AXES or _is_whole(selection, spec.shape):
            return self._decode_sync(chunk, spec)[selection]
        box, within = _bounds(selection, spec.shape)
        items = np.empty([count for _, count, _ in box], dtype)
        blob = np.ascontiguousarray(chunk.as_numpy_array())
        _core.open_chunk(blob, dtype.str, spec.shape, {"threads": 1}).read(box, memory_of(items), False)
        return spec.prototype.nd_buffer.from_numpy_array(items[within])

    async def _decode_partial_single(self, file: ByteGetter, selection: Any, spec: ArraySpec) -> NDBuffer | None:
        chunk = await file.get(spec.prototype)
        return None if chunk is None else await asyncio.to_thread(self._decode_part, chunk, selection, spec)

    async def decode_partial(self, parts: Iterable[tuple[ByteGetter, Any, ArraySpec]]) -> Iterable[NDBuffer | None]:
        batch = list(parts)
        if not batch or not _is_on_gpu(batch[0][2]):
            return await super().decode_partial(batch)
        chunks = await asyncio.gather(*(file.get(spec.prototype) for file, _, spec in batch))
        decoded = await self.decode(zip(chunks, (spec for *_, spec in batch), strict=True))
        return [None if items is None else items[part[1]] for items, part in zip(decoded, batch, strict=True)]

    def _encode_part(self, old: Buffer | None, value: NDBuffer, selection: Any, spec: ArraySpec) -> Buffer | None:
        """None for a chunk that need not be stored."""
        if value.shape == spec.shape and _is_whole(selection, spec.shape):
            chunk = value
        else:
            dtype, new = spec.dtype.to_native_dtype(), spec.prototype.nd_buffer.create
            chunk = (
                self._decode_sync(old, spec)
                if old is not None
                else new(shape=spec.shape, dtype=dtype, fill_value=_fill_value(spec))
            )
            # Zarr leaves out the axes that an integer has picked among arrays of indices. Other values are broadcast.
            shape = chunk[selection].shape
            chunk[selection] = value.reshape(shape) if math.prod(value.shape) == math.prod(shape) else value
        return self._encode_sync(chunk, spec) if spec.config.write_empty_chunks or not _is_empty(chunk, spec) else None

    async def _encode_partial_single(self, file: ByteSetter, value: NDBuffer, selection: Any, spec: ArraySpec) -> None:
        old = None if _is_whole(selection, spec.shape) else await file.get(spec.prototype)
        blob = await _run(spec, self._encode_part, old, value, selection, spec)
        await (file.delete() if blob is None else file.set(blob))
