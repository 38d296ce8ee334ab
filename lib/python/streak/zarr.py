"""The codec "streak" for Zarr 3, which finds it by itself when it opens an array."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from zarr.abc.codec import ArrayBytesCodec

from streak import _core
from streak._arguments import memory_of
from streak._bytes import compress
from streak._chunks import ChunkOptions, check_chunk_size
from streak._errors import ArgumentError
from streak._frameworks import framework_of

if TYPE_CHECKING:
    from zarr.abc.buffer import Buffer, NDBuffer
    from zarr.core.array_spec import ArraySpec

__all__ = ["Streak"]


def _stored_dtype(spec: ArraySpec) -> np.dtype[Any]:
    dtype: np.dtype[Any] = spec.dtype.to_native_dtype()
    return dtype.newbyteorder("<")


def _is_on_gpu(spec: ArraySpec) -> bool:
    return spec.prototype.nd_buffer.__module__.endswith(".gpu")


@dataclass(frozen=True)
class Streak(ChunkOptions, ArrayBytesCodec):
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
        items = np.empty(spec.shape, _stored_dtype(spec))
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
        if _is_on_gpu(spec):  # CuPy's current device and stream are this thread's.
            return self._encode_sync(chunk, spec)
        return await asyncio.to_thread(self._encode_sync, chunk, spec)

    async def _decode_single(self, chunk: Buffer, spec: ArraySpec) -> NDBuffer:
        return await asyncio.to_thread(self._decode_sync, chunk, spec)

    async def decode(self, chunks_and_specs: Iterable[tuple[Buffer | None, ArraySpec]]) -> Iterable[NDBuffer | None]:
        batch = list(chunks_and_specs)
        present = [(chunk, spec) for chunk, spec in batch if chunk is not None]
        if not present or not _is_on_gpu(present[0][1]):
            return await super().decode(batch)
        results = iter(self._decode_on_gpu(present))
        return [None if chunk is None else next(results) for chunk, _ in batch]
