"""A result on a GPU, where the caller has given no array to go by."""

import math
from typing import Any

import numpy as np

from streak import _core

CUDA, CUDA_MANAGED = 2, 13  # DLPack's kinds of device.
LEGACY_STREAM, NO_STREAM = 1, -1  # DLPack's names of streams.


class DeviceArray:
    """Items in a GPU's memory, in C order. torch.from_dlpack, cupy.from_dlpack and the like take it without a copy."""

    def __init__(self, shape: tuple[int, ...], dtype: str, gpu: int) -> None:
        self.shape = shape
        self.dtype = np.dtype(dtype)
        self._gpu = gpu
        self._memory = _core.Memory(math.prod(shape) * self.dtype.itemsize, gpu)
        self._array = self._memory.as_array(shape, dtype, gpu)

    def _shrink(self, length: int) -> "DeviceArray":
        self.shape = (length,)
        self._array = self._memory.as_array(self.shape, self.dtype.name, self._gpu)
        return self

    def __repr__(self) -> str:
        return f"<streak array with DLPack, shape={self.shape}, dtype={self.dtype}, device='cuda:{self._gpu}'>"

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, self._gpu

    def __dlpack__(self, *, stream: int | None = None, **request: Any) -> object:
        if stream and stream != NO_STREAM:
            self._memory.share_with(stream)
        return self._array.__dlpack__(**request)

    @property
    def __cuda_array_interface__(self) -> dict[str, object]:
        address = _core.view(self._array.__dlpack__()).address
        _core.wait_for(self._gpu, LEGACY_STREAM)  # torch would not wait for a stream that is named here.
        return {"version": 3, "shape": self.shape, "typestr": self.dtype.str, "data": (address, False)}
