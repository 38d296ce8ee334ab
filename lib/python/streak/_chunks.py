"""What the codecs of Zarr, numcodecs and HDF5 share. A chunk is its items alone: the store knows the rest."""

import collections
import dataclasses
import math
import weakref
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streak import _core
from streak._errors import Error

# malloc gives such memory back to the system, and new pages take longer to map than a chunk takes to decode.
_KEPT_SIZES = range(2 << 20, (16 << 20) + 1)
_kept: collections.deque[NDArray[np.uint8]] = collections.deque(maxlen=10)  # As many as Zarr decodes at once.


@dataclass(frozen=True)
class ChunkOptions:
    level: int = 2
    width: int = 0
    stride: int | None = None
    frame_size: int = 0

    def __post_init__(self) -> None:
        _core.check_options(dataclasses.asdict(self))
        for field in dataclasses.fields(self):  # JSON cannot hold NumPy's integers.
            if (value := getattr(self, field.name)) is not None:
                object.__setattr__(self, field.name, int(value))

    def _configuration(self) -> dict[str, int]:
        """The level, and what else is not at its default."""
        given = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        return {name: value for name, value in given.items() if name == "level" or value != getattr(ChunkOptions, name)}


def check_chunk_size(found: int, expected: int) -> None:
    if found != expected:
        raise Error(f"the chunk holds {found} bytes, not {expected}")


def empty_chunk(shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    """As numpy.empty. A large one's memory is used again, once no view of it is left."""
    size = math.prod(shape) * dtype.itemsize
    if size not in _KEPT_SIZES:
        return np.empty(shape, dtype)
    try:
        memory = _kept.pop()
    except IndexError:
        memory = None
    if memory is None or memory.size != size:
        memory = np.empty(size, np.uint8)
    # By way of a memoryview, so that this array is the base of all its views.
    items = np.frombuffer(memory.data, dtype)
    weakref.finalize(items, _kept.append, memory).atexit = False
    return items.reshape(shape)
