"""What callers give to streak.coco, as the extension takes it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from streak import _core
from streak._arguments import gpu_input, host_input
from streak._errors import ArgumentError
from streak._frameworks import NUMPY, Framework, Shape, framework_of

_READ_BY_KERNELS = ("bool", "uint8", "float16", "bfloat16", "float32")
_LEAST_PICTURE_LENGTH = 10


class Batch(NamedTuple):
    masks: _core.Masks | _core.Pixels  # Counts on the host, or pixels on a GPU.
    is_single: bool
    framework: Framework
    gpu: int | None

    def rles(self) -> list[dict[str, Any]]:
        if isinstance(self.masks, _core.Masks):
            return self.masks.rles()
        assert self.gpu is not None
        return self.masks.rles(self.framework.stream(self.gpu))


def is_list_of_arrays(x: Any) -> bool:
    return isinstance(x, list | tuple) and all(
        hasattr(mask, "__dlpack__") and getattr(mask, "ndim", 2) >= 2 for mask in x
    )


def stacked(masks: Any) -> Any:
    """A list of a framework's masks that are all alike, as one batch. Anything else stays as it is."""
    batch = framework_of(masks[0]).stack(masks) if is_list_of_arrays(masks) and masks else masks
    # With its own axis, so that many narrow masks are not taken for (H, W, N).
    return batch[:, None] if batch is not masks and batch.ndim == 3 else batch


def is_rles(x: Any) -> bool:
    return isinstance(x, Mapping) or (isinstance(x, list | tuple) and (not x or isinstance(x[0], Mapping)))


def from_rles(rles: Any) -> tuple[_core.Masks, bool]:
    """And whether it is one RLE alone."""
    is_single = isinstance(rles, Mapping)
    return _core.parse_rles([rles] if is_single else list(rles)), is_single


def _refuse_masks_last(shape: Shape, is_fortran: bool) -> None:
    """pycocotools' masks are (H, W, N) in Fortran order. In C order, only a very narrow array is likely to be so."""
    if len(shape) != 3:
        return
    shorter = min(shape[:2])
    if shorter >= _LEAST_PICTURE_LENGTH and shape[2] * (1 if is_fortran else 8) <= shorter:
        raise ArgumentError(
            f"the shape {shape} looks like pycocotools' (H, W, N), but masks are (N, H, W): move the last axis to the "
            "front, or give them as (N, 1, H, W) if they are so narrow"
        )


def _refuse_several_values(holds_one: bool) -> None:
    if not holds_one:
        raise ArgumentError(
            "these floats are no mask, since they hold a negative value or several above 0: give a threshold, such as "
            "0 for logits or 0.5 for probabilities"
        )


def _holds_one_value(pixels: Any) -> bool:
    """Beside 0 and NaN, and above 0. Any framework's array will do."""
    values = pixels[abs(pixels) > 0]
    return len(values) == 0 or bool(0 < values.min() == values.max())


def _count(shape: Shape) -> int:
    if len(shape) not in (2, 3) and (len(shape) != 4 or shape[1] != 1):
        raise ArgumentError(f"masks have the shape (N, H, W), (N, 1, H, W) or (H, W), not {shape}")
    return 1 if len(shape) == 2 else shape[0]


def _rounded(threshold: float, dtype: str) -> float:
    """The float32 that splits pixels as `pixels > threshold` does: frameworks round it to the pixels' type."""
    if dtype in ("bool", "uint8"):
        return float(np.clip(np.floor(threshold), -1, 255))
    with np.errstate(over="ignore"):
        if dtype != "bfloat16":
            return float(np.array(threshold, dtype))
        mantissa, exponent = np.frexp(np.float32(threshold))
        return float(np.ldexp(np.rint(mantissa * 256) / 256, exponent))  # It has eight bits of precision.


def _from_host(framework: Framework, array: Any, threshold: float | None) -> Batch:
    if str(getattr(array, "dtype", "")).endswith("bfloat16"):  # NumPy has none.
        _refuse_several_values(threshold is not None or _holds_one_value(array))
        array, threshold = framework.compared(array, threshold or 0), None
    pixels = host_input(framework, array)
    if pixels.dtype.kind not in "biuf":
        raise TypeError(f"pixels must be real numbers, not {pixels.dtype}")
    count, is_single = _count(pixels.shape), pixels.ndim == 2
    _refuse_masks_last(pixels.shape, pixels.flags.fnc)
    if threshold is None and pixels.dtype.kind == "f":
        _refuse_several_values(_holds_one_value(pixels))
        threshold = 0
    if threshold is not None or pixels.itemsize > 1:
        pixels = NUMPY.compared(pixels, threshold)
    rows = pixels.reshape(count, *pixels.shape[-2:])
    columns = rows.transpose(0, 2, 1)
    by_columns = columns.flags.c_contiguous
    masks = _core.encode_masks(np.ascontiguousarray(columns if by_columns else rows), by_columns)
    return Batch(masks, is_single, framework, None)


def from_pixels(array: Any, threshold: float | None) -> Batch:
    threshold = None if threshold is None else float(threshold)
    framework = framework_of(array)
    gpu = framework.gpu_of(array)
    if gpu is None:
        return _from_host(framework, array, threshold)
    view = gpu_input(framework, array, any_order=True)
    dtype, shape = view.dtype, view.shape
    _refuse_masks_last(shape, not view.is_contiguous(False))
    if not view.is_contiguous(False):
        view = gpu_input(framework, array)
    if threshold is None and "float" in dtype:
        _refuse_several_values(_core.holds_one_value(view, framework.stream(gpu)))
        threshold = 0
    if dtype not in _READ_BY_KERNELS:
        if dtype.startswith("complex") or not hasattr(array, "__array__"):
            raise TypeError(f"these pixels must be one of {', '.join(_READ_BY_KERNELS)}, not {dtype}")
        view, threshold = gpu_input(framework, framework.compared(array, threshold)), None
    pixels = _core.Pixels(view, _count(shape), None if threshold is None else _rounded(threshold, dtype))
    return Batch(pixels, len(shape) == 2, framework, gpu)
