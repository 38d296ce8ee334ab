"""Masks to COCO's run-length strings and back, and their areas, boxes and IoU, on the host or a GPU.

*Masks* are an array of (N, H, W), (N, 1, H, W) or (H, W), or a list of arrays. An *RLE* is a dictionary with a "size" of
[H, W], and "counts" as a string, bytes or a list. Results equal pycocotools'. See streak-masks(3).
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from streak import _core
from streak._arguments import device_name, gpu_output, host_output, to_host
from streak._errors import ArgumentError
from streak._frameworks import NUMPY, Framework, framework_of
from streak._masks import Batch, from_pixels, from_rles, is_list_of_arrays, is_rles, stacked
from streak._options import check_output

__all__ = ["area", "boxes", "decode", "encode", "iou"]


def encode(masks: Any, threshold: float | None = None) -> Any:
    """A list of RLEs with strings, or one RLE for (H, W).

    A pixel is set if it is above `threshold`, or else not 0. Floats need one, unless they hold a single value above 0.
    """
    masks = stacked(masks)
    if is_list_of_arrays(masks):
        return [rle for mask in masks for rle in from_pixels(mask, threshold).rles()]
    batch = from_pixels(masks, threshold)
    return batch.rles()[0] if batch.is_single else batch.rles()


def decode(rles: Any, out: Any = None, *, max_output: int | None = _core.MAX_OUTPUT) -> Any:
    """RLEs of one size as bool (N, H, W) in C order, or one as (H, W): a new NumPy array, or `out` wherever it lies."""
    masks, is_single = from_rles(rles)
    framework = framework_of(out)
    gpu = framework.gpu_of(out)
    given = tuple(getattr(out, "shape", ()) if gpu is None else framework.view(out).shape)
    size = masks.size() or (given[-2:] if len(given) > 2 else (0, 0))
    shape = size if is_single else (len(masks), *[1] * (len(given) == 4), *size)
    if out is None:
        check_output(math.prod(shape), {"max_output": max_output})
        out = np.empty(shape, bool)
    if gpu is None:
        masks.decode(host_output(framework, out, shape, np.dtype(bool)))
        return out
    view = gpu_output(framework, out, shape, "bool")
    if len(masks):
        _core.decode_masks_into_view(masks, view, framework.stream(gpu))
        framework.finish_output(gpu)
    return out


def _batch(x: Any, threshold: float | None) -> Batch:
    x = stacked(x)
    if is_list_of_arrays(x):
        x = encode(x, threshold)
    if is_rles(x):
        return Batch(*from_rles(x), NUMPY, None)
    if isinstance(x, list | tuple):
        raise TypeError("lists of numbers may be boxes or polygons, which are not taken: give RLEs, or masks as arrays")
    return from_pixels(x, threshold)


def _measure(x: Any, threshold: float | None, which: int) -> Any:
    batch = _batch(x, threshold)
    framework = batch.framework
    count = () if batch.is_single else (len(batch.masks),)
    kinds = (count, "int64"), ((*count, 4), "float64")
    if isinstance(batch.masks, _core.Masks):
        results = [np.empty(*kind) for kind in kinds]
        batch.masks.measure(*results)
        return framework.from_numpy(results[which])
    assert batch.gpu is not None
    arrays, views = zip(*[framework.empty(*kind, batch.gpu) for kind in kinds], strict=True)
    batch.masks.measure(views[0], views[1], framework.stream(batch.gpu))
    return framework.result(arrays[which])


def area(x: Any, *, threshold: float | None = None) -> Any:
    """The number of set pixels in each of the masks or RLEs, as int64 (N,)."""
    areas = _measure(x, threshold, 0)
    return areas[()] if isinstance(areas, np.ndarray) else areas


def boxes(x: Any, *, threshold: float | None = None) -> Any:
    """The x, y, width and height of each of the masks or RLEs, as float64 (N, 4). An empty mask's are zeros."""
    return _measure(x, threshold, 1)


def _place_of(a: Batch, b: Batch) -> tuple[Framework, int | None]:
    """Where the result goes: to a GPU if either is on one, and else to a framework if either has one."""
    chosen, other = sorted((a, b), key=lambda batch: (batch.gpu is None, batch.framework is NUMPY))
    if other.gpu not in (None, chosen.gpu):
        raise ArgumentError(f"x is on {device_name(a.gpu)}, and y on {device_name(b.gpu)}")
    if other.gpu is not None and other.framework is not chosen.framework:
        _core.wait_for(other.gpu, other.framework.stream(other.gpu))
    return chosen.framework, chosen.gpu


def iou(x: Any, y: Any, iscrowd: Any = None, *, threshold: float | None = None) -> Any:
    """The IoU of each of x with each of y, as float64 (N, M). They are masks or RLEs, all of one size.

    `iscrowd` has a flag for each of y. Where it is set, the intersection is divided by the area of x's mask instead.
    """
    a = _batch(x, threshold)
    b = a if y is x else _batch(y, threshold)
    shape = len(a.masks), len(b.masks)
    sizes = a.masks.size(), b.masks.size()
    if 0 not in shape and sizes[0] != sizes[1]:
        raise ArgumentError(f"the masks of x have the size {sizes[0]}, and those of y {sizes[1]}")
    crowds = np.zeros(shape[1], bool) if iscrowd is None else to_host(iscrowd) != 0
    if crowds.shape != shape[1:]:
        raise ArgumentError(f"iscrowd must have a flag for each of y's {shape[1]} masks, not the shape {crowds.shape}")

    framework, gpu = _place_of(a, b)
    if gpu is None:
        assert isinstance(a.masks, _core.Masks) and isinstance(b.masks, _core.Masks)
        on_host = np.empty(shape)
        a.masks.iou(b.masks, crowds, on_host)
        return framework.from_numpy(on_host)
    result, view = framework.empty(shape, "float64", gpu)
    if 0 not in shape:
        _core.iou_into_view([a.masks] if b is a else [a.masks, b.masks], crowds, view, framework.stream(gpu))
    return framework.result(result)
