"""Reads a box of a Zarr array that has our codec as runs, which Zarr's own indexing would expand."""

from __future__ import annotations

import asyncio
import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from zarr.abc.store import RangeByteRequest, SuffixByteRequest
from zarr.codecs import BytesCodec, ShardingCodec
from zarr.core.array_spec import ArrayConfig, ArraySpec
from zarr.core.buffer import Buffer, cpu
from zarr.core.sync import sync

from streak import _core, _numcodecs
from streak._array import Array
from streak._errors import Error
from streak._frameworks import Shape
from streak._options import Options
from streak.zarr import Streak

_NO_CHUNK = (1 << 64) - 1  # As the offset in a shard's index.
_MOST_BYTES_TO_SKIP = 256 << 10  # Chunks that lie closer together in a shard are fetched in one request.


@dataclass(frozen=True)
class _Layout:
    """How the chunks are stored."""

    dtype: np.dtype[Any]
    is_fortran: bool = False
    compressors: Sequence[Any] = ()  # Zarr puts zstd after our codec, unless it is told not to.
    sharding: Any = None


def _layout_of(array: Any) -> _Layout | None:
    metadata = array.metadata
    if metadata.zarr_format == 2:
        is_ours = isinstance(metadata.compressor, _numcodecs.Streak) and not metadata.filters
        return _Layout(array.dtype, metadata.order == "F") if is_ours else None
    codecs, sharding = metadata.codecs, None
    if len(codecs) == 1 and isinstance(codecs[0], ShardingCodec) and isinstance(codecs[0].index_codecs[0], BytesCodec):
        codecs, sharding = codecs[0].codecs, codecs[0]
    is_ours = isinstance(codecs[0], Streak)
    return _Layout(array.dtype.newbyteorder("<"), False, codecs[1:], sharding) if is_ours else None


class _ChunkReader:
    """Fetches the .strk data of chunks, by their indices. A chunk that is not stored is left out."""

    def __init__(self, array: Any, layout: _Layout) -> None:
        self._array, self._layout = array, layout
        # Codecs from bytes to bytes use only its prototype.
        config = ArrayConfig.from_dict({})
        self._spec = ArraySpec(array.chunks, array.metadata.dtype, array.fill_value, config, cpu.buffer_prototype)
        files = array.shards or array.chunks
        self._per_file = tuple(file // chunk for file, chunk in zip(files, array.chunks, strict=True))

    def file_of(self, chunk: Shape) -> Any:
        index = tuple(place // count for place, count in zip(chunk, self._per_file, strict=True))
        return self._array.store_path / self._array.metadata.encode_chunk_key(index)

    async def read(self, files: dict[Shape, Any]) -> dict[Shape, Buffer]:
        by_file = defaultdict(list)
        for chunk, file in files.items():
            by_file[file.path].append(chunk)
        read_file = self._read_shard if self._layout.sharding else self._read_chunk
        parts = await asyncio.gather(*(read_file(files[chunks[0]], chunks) for chunks in by_file.values()))
        found = {chunk: blob for part in parts for chunk, blob in part.items()}
        return dict(zip(found, await self._decoded(list(found.values()), self._layout.compressors), strict=True))

    async def _decoded(self, blobs: list[Buffer], codecs: Sequence[Any]) -> list[Buffer]:
        for codec in reversed(codecs):
            blobs = list(await codec.decode([(blob, self._spec) for blob in blobs]))
        return blobs

    async def _read_chunk(self, file: Any, chunks: list[Shape]) -> dict[Shape, Buffer]:
        blob = await file.get(self._spec.prototype)
        return {} if blob is None else {chunks[0]: blob}

    async def _read_index(self, file: Any) -> Any:
        """An offset and a size for each of a shard's chunks. None if it is not stored."""
        codecs, configuration = self._layout.sharding.index_codecs, self._layout.sharding.to_dict()["configuration"]
        size = 16 * math.prod(self._per_file)
        for codec in codecs[1:]:
            size = codec.compute_encoded_size(size, self._spec)
        request = RangeByteRequest(0, size) if configuration["index_location"] == "start" else SuffixByteRequest(size)
        if (blob := await file.get(self._spec.prototype, request)) is None:
            return None
        try:
            (index,) = await self._decoded([blob], codecs[1:])
            is_big_endian = codecs[0].to_dict().get("configuration", {}).get("endian") == "big"
            return np.frombuffer(index.to_bytes(), ">u8" if is_big_endian else "<u8").reshape(*self._per_file, 2)
        except ValueError as error:
            raise Error(f"{file}: the shard's index is damaged: {error}") from error

    async def _read_shard(self, file: Any, chunks: list[Shape]) -> dict[Shape, Buffer]:
        if (index := await self._read_index(file)) is None:
            return {}
        entries = [index[tuple(np.mod(chunk, self._per_file))].tolist() for chunk in chunks]
        requests: list[list[tuple[int, int, Shape]]] = []
        for (start, size), chunk in sorted(zip(entries, chunks, strict=True)):
            if start == _NO_CHUNK:
                break
            if not requests or start > requests[-1][-1][1] + _MOST_BYTES_TO_SKIP:
                requests.append([])
            requests[-1].append((start, start + size, chunk))
        found = {}
        for parts in requests:
            first, last = parts[0][0], max(stop for _, stop, _ in parts)
            if (blob := await file.get(self._spec.prototype, RangeByteRequest(first, last))) is None:
                raise Error(f"{file}: the shard was removed while it was read")
            found.update({chunk: blob[start - first : stop - first] for start, stop, chunk in parts})
        return found


def read_runs(array: Any, box: tuple[slice, ...], options: Options) -> Array | None:
    """The box has steps of 1. None if the array has another codec, or a filter before ours."""
    if (layout := _layout_of(array)) is None:
        return None
    axes = list(zip(box, array.chunks, strict=True))
    chunks = itertools.product(*(range(part.start // length, -(-part.stop // length)) for part, length in axes))
    reader = _ChunkReader(array, layout)
    files = {chunk: reader.file_of(chunk) for chunk in chunks}
    blobs = sync(reader.read(files))
    core = _core.join_chunks(
        [(str(file), blobs[chunk].as_numpy_array() if chunk in blobs else None) for chunk, file in files.items()],
        layout.dtype.str,
        array.chunks,
        layout.is_fortran,
        [(part.start % length, part.stop - part.start, 1) for part, length in axes],
        array.fill_value or 0,
        options,
    )
    return Array._of(core, options, None)
