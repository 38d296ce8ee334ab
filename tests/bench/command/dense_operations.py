"""The fastest ways that we know to do streak's operations on dense items: the peers of operations.py."""

import math
import random
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

DENSE_PAIRS = 1 << 24  # A table of this many is quicker than sorting.
SURFACE_SECONDS = 5


class Peers:
    """What a host and a GPU do alike. `xp` is NumPy or CuPy."""

    xp: Any
    calls_per_box = 1
    erode: Callable[..., Any]
    distances: Callable[..., Any]

    def components(self, a: Any, connectivity: int) -> Any:
        raise NotImplementedError

    def sizes(self, numbers: Any) -> Any:
        return self.xp.bincount(numbers.ravel("K"))

    def keep_largest(self, a: Any) -> Any:
        xp, numbers = self.xp, self.components(a, a.ndim)
        sizes = self.sizes(numbers)
        labels = xp.zeros(len(sizes), a.dtype)
        labels[numbers] = a
        order = xp.lexsort(xp.stack([-sizes.astype("i8"), labels.astype("i8")]))
        labels[order[1:][labels[order[1:]] == labels[order[:-1]]]] = 0
        return labels[numbers]

    def surface_scores(self, a: Any, b: Any, label: int) -> Any:
        xp = self.xp
        edges = [mask & ~self.erode(mask) for mask in (a == label, b == label)]
        there, back = (self.distances(~to)[edge] for edge, to in (edges, edges[::-1]))
        both = xp.concatenate([there, back])
        scores = both.max(), xp.percentile(there, 95), xp.percentile(back, 95), both.mean(), (both <= 1).mean()
        return xp.stack(scores).tolist()

    def surface_milliseconds(self, a: Any, b: Any, boxes: dict[int, tuple[slice, ...]]) -> float:
        """Each label on its box, which it is given. After some seconds, the rest is estimated from those so far."""
        labels, done, seconds = list(boxes), list[int](), 0.0
        items = {label: math.prod(part.stop - part.start for part in box) for label, box in boxes.items()}
        random.Random(1).shuffle(labels)
        deadline = time.perf_counter() + SURFACE_SECONDS
        for label in labels:
            for _ in range(self.calls_per_box):
                start = time.perf_counter()
                self.surface_scores(a[boxes[label]], b[boxes[label]], label)
            seconds += time.perf_counter() - start
            done.append(items[label])
            if time.perf_counter() > deadline:
                break
        # By labels or by items, whichever favours the peer.
        return 1e3 * seconds * min(len(labels) / len(done), sum(items.values()) / sum(done))


class HostPeers(Peers):
    def __init__(self) -> None:
        self.xp, self.cc3d, ndimage = map(import_module, ("numpy", "cc3d", "scipy.ndimage"))
        self.erode, self.distances = ndimage.binary_erosion, ndimage.distance_transform_edt

    def overlap(self, a: Any, b: Any) -> Any:
        span = int(max(a.max(), b.max())) + 1
        keys = a.ravel("K").astype(self.xp.min_scalar_type(span * span))
        keys *= span
        keys += b.ravel("K").astype(keys.dtype, copy=False)
        return import_module("fastremap").unique(keys, return_counts=True)

    @staticmethod
    def neighbours(a: Any, connectivity: int) -> int:
        return ((4, 8), (6, 18, 26))[a.ndim - 2][connectivity - 1]

    def components(self, a: Any, connectivity: int) -> Any:
        return self.cc3d.connected_components(a, connectivity=self.neighbours(a, connectivity))

    def sizes(self, numbers: Any) -> Any:
        return self.cc3d.statistics(numbers, no_slice_conversion=True)["voxel_counts"]

    def remove_small(self, a: Any, min_size: int) -> Any:
        return self.cc3d.dust(a, min_size, connectivity=self.neighbours(a, a.ndim))

    def fill_holes(self, a: Any) -> Any:
        a = a.view(f"u{a.itemsize}")  # Where crackle is installed it uses that, which takes no signed integers.
        return import_module("fastmorph").fill_holes_v2(a if a.ndim == 3 else a.T[..., None], parallel=1)


class GpuPeers(Peers):
    calls_per_box = 2  # The first compiles kernels for its shape, and is not timed.

    def __init__(self) -> None:
        self.xp, self.torch = import_module("cupy"), import_module("torch")
        self.label = import_module("cucim.skimage.measure").label
        self.erode = import_module("cupyx.scipy.ndimage").binary_erosion
        self.distances = import_module("cucim.core.operations.morphology").distance_transform_edt

    def overlap(self, a: Any, b: Any) -> Any:
        span = int(max(a.max(), b.max())) + 1
        is_dense = span * span <= DENSE_PAIRS
        keys = a.ravel().astype("i4" if span < 1 << 15 else "i8")
        keys *= span
        keys += b.ravel()
        tensor = self.torch.from_dlpack(keys)
        return tensor.bincount().nonzero().cpu() if is_dense else [x.cpu() for x in tensor.unique(return_counts=True)]

    def components(self, a: Any, connectivity: int) -> Any:
        return self.label(a, connectivity=connectivity)

    def sizes(self, numbers: Any) -> Any:
        return self.xp.from_dlpack(self.torch.from_dlpack(numbers).ravel().bincount())

    def remove_small(self, a: Any, min_size: int) -> Any:
        numbers = self.components(a, a.ndim)
        return a * (self.sizes(numbers) >= min_size)[numbers]

    def fill_holes(self, a: Any) -> Any:
        """As for a mask. It is spared the search for each hole's label."""
        numbers, count = self.label(a == 0, connectivity=1, return_num=True)
        is_hole = self.xp.ones(count + 1, bool)
        for axis in range(a.ndim):
            is_hole[numbers.take([0, a.shape[axis] - 1], axis)] = False
        return is_hole[numbers]
