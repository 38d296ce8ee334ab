"""How to read and make the arrays of NumPy, torch, CuPy, JAX, and whatever else has DLPack or a buffer.

No framework is imported here: if one of its arrays is given, it is in sys.modules.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from itertools import filterfalse
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streak import _core
from streak._device_array import CUDA, CUDA_MANAGED, LEGACY_STREAM, NO_STREAM, DeviceArray
from streak._errors import ArgumentError, Error

Shape = tuple[int, ...]


def require_cuda() -> None:
    if not _core.HAS_CUDA:
        raise Error("cannot use the GPU: this streak was built without CUDA")


def _in_native_order(array: NDArray[Any]) -> NDArray[Any]:
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def _can_stack(masks: Sequence[Any]) -> bool:
    kinds = {(type(mask), tuple(mask.shape), mask.dtype, framework_of(mask).gpu_of(mask)) for mask in masks}
    return len(kinds) == 1 and masks[0].shape[:-2] in ((), (1,))


class Framework:
    """For arrays of no other framework. Its own are NumPy's on the host, and DeviceArray on a GPU."""

    def gpu_of(self, array: Any) -> int | None:
        """None for the host."""
        if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
            return None
        kind, number = array.__dlpack_device__()
        return int(number) if kind in (CUDA, CUDA_MANAGED) else None

    def can_write(self, array: Any) -> bool:
        """False if no array like this may be written, whatever its memory allows."""
        return True

    def resolved(self, array: Any) -> Any:
        """An input whose memory holds its values."""
        return array

    def as_bits(self, array: Any) -> Any:
        """A host array, in a dtype that NumPy has."""
        return array

    def from_bits(self, array: NDArray[Any], like: Any) -> Any:
        """The way back, to the dtype of `like`."""
        return self.from_numpy(array)

    def to_numpy(self, array: Any) -> NDArray[Any]:
        """A host array's own memory."""
        if type(array) is np.ndarray:
            return array
        if isinstance(array, np.ndarray | np.generic):
            if hasattr(array, "mask"):
                raise TypeError("a masked array would lose its mask: give its filled(), or its data")
            return np.asarray(array)
        if hasattr(array, "__dlpack__"):
            return np.from_dlpack(array)
        return np.asarray(memoryview(array) if isinstance(array, bytes) else array)

    def from_numpy(self, array: NDArray[Any]) -> Any:
        return array

    def compared(self, array: Any, threshold: float | None) -> Any:
        """Where it is above the threshold, or else not 0."""
        return array != 0 if threshold is None else array > threshold

    def stack(self, masks: Sequence[Any]) -> Any:
        """As one batch, if they are alike and that saves work. Else as they are."""
        return masks

    def stream(self, gpu: int) -> int:
        """The current one."""
        return LEGACY_STREAM

    def is_capturing(self) -> bool:
        """Whether the current stream's work goes into a CUDA graph."""
        return False

    def capsule(self, array: Any) -> object:
        """Of a GPU array, which is ready for work on `stream`."""
        try:
            return array.__dlpack__(stream=LEGACY_STREAM, max_version=(1, 0))
        except TypeError:  # DLPack's own rule for a producer from before its version 1.
            return array.__dlpack__(stream=LEGACY_STREAM)

    def capsules(self, arrays: Sequence[Any], are_outputs: bool) -> list[object]:
        """Of arrays of one type. It may give none, unless all are on GPUs, and can be written if they are outputs."""
        if None in map(self.gpu_of, arrays) or (are_outputs and not all(map(self.can_write, arrays))):
            return []
        return [self.capsule(self.resolved(array)) for array in arrays]

    def note_writes(self, arrays: Sequence[Any]) -> None:
        """Before their items are overwritten."""

    def view(self, array: Any) -> _core.View:
        require_cuda()
        return _core.view(self.capsule(array))

    def contiguous(self, array: Any) -> Any:
        """A copy of a GPU array, in C order."""
        raise TypeError(f"a strided {type(array).__name__} on a GPU must first be made contiguous")

    def empty(self, shape: Shape, dtype: str, gpu: int) -> tuple[Any, _core.View]:
        """A GPU array in C order. Once it is filled, `result` makes it the caller's."""
        refuse_capture()
        array = DeviceArray(shape, dtype, gpu)
        return array, _core.view(array.__dlpack__(stream=LEGACY_STREAM))

    def shortened(self, array: Any, length: int) -> Any:
        """The start of an array of one axis that `empty` has made, without a copy."""
        return array._shrink(length) if isinstance(array, DeviceArray) else array[:length]

    def result(self, array: Any) -> Any:
        return array

    def finish_output(self, gpu: int) -> None:
        """After work on the caller's `out` has been queued."""
        _core.wait_for(gpu, LEGACY_STREAM)  # We do not know which stream it will use next.


class _Torch(Framework):
    def gpu_of(self, array: Any) -> int | None:
        return int(array.get_device()) if array.is_cuda else None

    def can_write(self, array: Any) -> bool:
        return not (array.requires_grad or array.is_conj() or array.is_neg())

    def resolved(self, array: Any) -> Any:
        return array if self.can_write(array) else array.detach().resolve_conj().resolve_neg()

    def to_numpy(self, array: Any) -> NDArray[Any]:
        return np.asarray(array.numpy())

    def from_numpy(self, array: NDArray[Any]) -> Any:
        return sys.modules["torch"].from_numpy(_in_native_order(array))

    def note_writes(self, arrays: Sequence[Any]) -> None:
        # As after any in-place operation, a backward pass that needs the old items then raises.
        torch = sys.modules["torch"]
        for array in filterfalse(torch.Tensor.is_inference, arrays):
            torch.autograd.graph.increment_version(array)

    def capsules(self, arrays: Sequence[Any], are_outputs: bool) -> list[object]:
        torch = sys.modules["torch"]
        needs_care = (attrgetter("requires_grad"), torch.Tensor.is_conj, torch.Tensor.is_neg)
        if any(any(map(test, arrays)) for test in needs_care):
            return super().capsules(arrays, are_outputs)
        return list(map(torch.utils.dlpack.to_dlpack, arrays))

    def as_bits(self, array: Any) -> Any:
        torch = sys.modules["torch"]
        return array.detach().view(torch.int16) if array.dtype == torch.bfloat16 else array

    def from_bits(self, array: NDArray[Any], like: Any) -> Any:
        return self.from_numpy(array).view(like.dtype)

    def is_capturing(self) -> bool:
        cuda = sys.modules["torch"].cuda
        return bool(cuda.is_initialized() and cuda.is_current_stream_capturing())

    def stream(self, gpu: int) -> int:
        return int(sys.modules["torch"].cuda.current_stream(gpu).cuda_stream)

    def capsule(self, array: Any) -> object:
        return sys.modules["torch"].utils.dlpack.to_dlpack(array)

    def contiguous(self, array: Any) -> Any:
        return array.contiguous()

    def stack(self, masks: Sequence[Any]) -> Any:
        return sys.modules["torch"].stack(masks) if _can_stack(masks) else masks

    def empty(self, shape: Shape, dtype: str, gpu: int) -> tuple[Any, _core.View]:
        torch = sys.modules["torch"]
        array = torch.empty(shape, dtype=getattr(torch, dtype), device=gpu)
        return array, self.view(array)

    def finish_output(self, gpu: int) -> None:
        pass


class _CuPy(Framework):
    def gpu_of(self, array: Any) -> int | None:
        return int(array.device.id)

    def stream(self, gpu: int) -> int:
        return int(sys.modules["cupy"].cuda.get_current_stream(gpu).ptr)

    def is_capturing(self) -> bool:
        stream = sys.modules["cupy"].cuda.get_current_stream()
        return bool(stream.ptr and stream.is_capturing())

    def capsule(self, array: Any) -> object:
        with array.device:
            return array.__dlpack__(stream=NO_STREAM)

    def contiguous(self, array: Any) -> Any:
        return array.copy(order="C")

    def stack(self, masks: Sequence[Any]) -> Any:
        return sys.modules["cupy"].stack(masks) if _can_stack(masks) else masks

    def empty(self, shape: Shape, dtype: str, gpu: int) -> tuple[Any, _core.View]:
        cupy = sys.modules["cupy"]
        with cupy.cuda.Device(gpu):
            array = cupy.empty(shape, dtype)
        return array, self.view(array)

    def finish_output(self, gpu: int) -> None:
        pass


class _Jax(Framework):
    """It has no current stream, and cannot lend memory to be written. Results keep their 64 bits."""

    def gpu_of(self, array: Any) -> int | None:
        return super().gpu_of(array.addressable_data(0) if len(array.devices()) > 1 else array)

    def can_write(self, array: Any) -> bool:
        return False

    def resolved(self, array: Any) -> Any:
        """A sharded array is gathered where its first shard lies."""
        if len(array.devices()) == 1:
            return array
        with self._in_64_bits():
            return sys.modules["jax"].device_put(array, array.addressable_shards[0].device)

    def to_numpy(self, array: Any) -> NDArray[Any]:
        return np.asarray(array)

    def from_numpy(self, array: NDArray[Any]) -> Any:
        jax = sys.modules["jax"]
        with self._in_64_bits():
            return jax.device_put(_in_native_order(array), jax.local_devices(backend="cpu")[0])

    def compared(self, array: Any, threshold: float | None) -> Any:
        with self._in_64_bits():
            return super().compared(array, threshold)

    def result(self, array: Any) -> Any:
        with self._in_64_bits():
            return sys.modules["jax"].numpy.from_dlpack(array)

    def stack(self, masks: Sequence[Any]) -> Any:
        with self._in_64_bits():
            return sys.modules["jax"].numpy.stack(masks) if _can_stack(masks) else masks

    def _in_64_bits(self) -> Any:
        jax = sys.modules["jax"]
        return (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64(True)  # It moved in JAX 0.8.


NUMPY = Framework()
_BY_ARRAY_TYPE = {("torch", "Tensor"): _Torch(), ("cupy", "ndarray"): _CuPy(), ("jax", "Array"): _Jax()}


def refuse_capture() -> None:
    """For work that is not on a framework's stream: a graph would silently leave it out."""
    if any(each.is_capturing() for (module, _), each in _BY_ARRAY_TYPE.items() if module in sys.modules):
        raise ArgumentError("this call cannot be captured in a CUDA graph; crops can, with an out in a GPU's memory")


def framework_of(array: object) -> Framework:
    if type(array) is not np.ndarray:
        for (module, name), framework in _BY_ARRAY_TYPE.items():
            if isinstance(array, getattr(sys.modules.get(module), name, ())):
                return framework
    return NUMPY
