"""streak.Array."""

from __future__ import annotations

import math
import mmap
import operator
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from streak import _core, _picture, _stored
from streak._arguments import (
    check_numeric,
    checked_index,
    device_name,
    gpu_output,
    host_output,
    memory_of,
    to_host,
    to_own_byte_order,
)
from streak._errors import ArgumentError, naming
from streak._frameworks import NUMPY, Framework, Shape, framework_of, refuse_capture, require_cuda
from streak._indexing import has_ellipsis, to_box
from streak._options import Options, Path
from streak._stored import Stored

if TYPE_CHECKING:
    from typing_extensions import Unpack

Core = Any  # The extension's Array or CudaArray.


def _is_view_of_bytes(source: object) -> bool:
    return (
        isinstance(source, memoryview)
        and source.ndim == 1
        and source.format == "B"
        and isinstance(source.obj, bytes | bytearray | mmap.mmap)
    )


class Array:
    """An encoded array that is cut and counted without decoding it.

    `source` is the path of a file that holds one array, `bytes` of the same, or an array to encode. Indexing takes
    integers, slices, ... and None. An Array never changes, any number of threads may use it, and it pickles as its
    encoded bytes. The level and the options hold for what it encodes: a `source` that is not .strk, and new Arrays.
    """

    __module__ = "streak"
    __slots__ = ("__weakref__", "_gpu", "_runs", "_stored")
    _stored: Stored
    _gpu: int | None
    _runs: _core.CudaArray | None

    def __init__(self, source: Any, level: int | None = None, **options: Unpack[Options]) -> None:
        if level is not None:
            options = cast(Options, {"level": level, **options})
        if isinstance(source, Array) and options:
            blob, own, gpu, is_bool = source.__getstate__()
            self.__setstate__((blob, {**own, **options}, gpu, is_bool))
        elif isinstance(source, Array):
            self._stored, self._gpu, self._runs = source._stored, source._gpu, source._runs
        elif isinstance(source, str | os.PathLike):
            self._place(Stored.open(source, options), None)
        elif isinstance(source, bytes | bytearray) or _is_view_of_bytes(source):
            self._place(Stored.from_bytes(bytes(source), options), None)
        else:
            options.setdefault("max_output", None)  # The caller's own data states no false size.
            self._place(Stored(_stored.encode_anywhere(source, options), options), None)

    @classmethod
    def on_gpu(cls, source: Any, level: int | None = None, **options: Unpack[Options]) -> Array:
        """As Array(source).to("cuda"). An array on a GPU stays there: it is packed only if that is needed."""
        framework = framework_of(source)
        gpu = framework.gpu_of(source)
        if gpu is None:
            return cls(source, level, **options).to("cuda")
        options = cast(Options, {"max_output": None, **({} if level is None else {"level": level}), **options})
        return cls._of(
            _core.CudaArray(_stored.encodable_view(framework, source), options, framework.stream(gpu)), options, gpu
        )

    def _place(self, stored: Stored, gpu: int | None) -> Array:
        if gpu is not None:
            refuse_capture()
        self._stored, self._gpu = stored, gpu
        with naming(stored.name):
            core = stored.core  # It is packed now, so that an array on the host never needs a GPU.
            self._runs = None if gpu is None else _core.CudaArray(core, gpu)
        return self

    @staticmethod
    def _of(core: Core, options: Options, gpu: int | None) -> Array:
        """Of one that lies there already."""
        made = object.__new__(Array)
        made._stored, made._gpu, made._runs = Stored(core, options), gpu, None if gpu is None else core
        return made

    def _derived(self, core: Core) -> Array:
        return Array._of(core, self._stored.options, self._gpu)

    @property
    def _located(self) -> Core:
        """For work where the array lies."""
        if self._runs is None:
            return self._stored.core
        refuse_capture()
        return self._runs

    def _expanded(self, framework: Framework) -> Any:
        """All its items, as the framework's array in the same place."""
        if self._runs is None:
            return framework.from_numpy(self._stored.read([], self.shape))
        result, view = self._empty_on_gpu(framework, self.shape)
        self._runs.read([], view, framework.stream(view.gpu))
        return framework.result(result)

    def _operand(self, other: Any) -> Core | float:
        """Python's own numbers take the dtype of an array, as in NumPy."""
        is_number = isinstance(other, int | float) and not isinstance(other, np.generic)
        return other if is_number else as_operand(other, self)._located

    def _apply(self, op: _core.Operator, other: Any) -> Array:
        if other is None or isinstance(other, str):
            return cast(Array, NotImplemented)
        if type(other) is int and self.dtype.kind != "f" and not -(1 << 63) <= other < 1 << 64:
            other = math.inf if other > 0 else -math.inf  # Rounded to a float, it might equal an item.
        with naming_all(self, other):
            return self._derived(self._located.apply(op, self._operand(other)))

    def __getstate__(self) -> tuple[bytes, Options, int | None, bool]:
        with naming(self._stored.name):
            return self._stored.core.encoded(), self._stored.options, self._gpu, self.dtype == bool

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        blob, options, gpu, *is_bool = state  # Pickles of earlier releases lack the last.
        self._place(Stored.from_bytes(blob, options, *is_bool), gpu)

    @property
    def shape(self) -> Shape:
        return self._stored.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._stored.dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def device(self) -> str:
        """Where boxes are cut: "cpu", or "cuda:N"."""
        return device_name(self._gpu)

    @property
    def affine(self) -> NDArray[np.float64] | None:
        """From the indices of the first three axes to a place in space, as nibabel's. None if the file has none."""
        with naming(self._stored.name):
            rows = (self._runs or self._stored.core).affine()
        return None if rows is None else np.array(rows)

    @property
    def spacing(self) -> tuple[float, ...]:
        """The distance between neighbours along each axis; 1 where the file does not say."""
        with naming(self._stored.name):
            return tuple((self._runs or self._stored.core).spacing())

    @property
    def attributes(self) -> dict[str, Any]:
        """What the file says beside the items, such as a palette. It is a copy. streak-arrays(7) lists the names."""
        with naming(self._stored.name):
            return (self._runs or self._stored.core).attributes()

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array of no axes has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __eq__(self, other: object) -> Array:  # type: ignore[override]
        return self._apply(_core.Operator.equal, other)

    def __ne__(self, other: object) -> Array:  # type: ignore[override]
        return self._apply(_core.Operator.not_equal, other)

    def __lt__(self, other: Any) -> Array:
        return self._apply(_core.Operator.less, other)

    def __le__(self, other: Any) -> Array:
        return self._apply(_core.Operator.less_equal, other)

    def __gt__(self, other: Any) -> Array:
        return self._apply(_core.Operator.greater, other)

    def __ge__(self, other: Any) -> Array:
        return self._apply(_core.Operator.greater_equal, other)

    def __and__(self, other: Any) -> Array:
        return self._apply(_core.Operator.bitwise_and, other)

    def __or__(self, other: Any) -> Array:
        return self._apply(_core.Operator.bitwise_or, other)

    def __xor__(self, other: Any) -> Array:
        return self._apply(_core.Operator.bitwise_xor, other)

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__
    __hash__ = object.__hash__

    def __invert__(self) -> Array:
        with naming(self._stored.name):
            return self._derived(self._located.invert())

    def __bool__(self) -> bool:
        # By its length, `if a == b` would always hold.
        if self.size != 1:
            raise ArgumentError(f"an array of {self.size} items is neither true nor false: use its any() or all()")
        return bool(self.any())

    def any(self, axis: Any = None, out: Any = None, **keywords: Any) -> Any:
        """As NumPy's. Over the whole array, it works on the runs."""
        whole = axis is None and not keywords
        return (self.labels() if whole else np.asarray(self)).any(axis, out, **keywords)

    def all(self, axis: Any = None, out: Any = None, **keywords: Any) -> Any:
        """As NumPy's. Over the whole array, it works on the runs."""
        whole = axis is None and not keywords
        return (self.labels() if whole else np.asarray(self)).all(axis, out, **keywords)

    def astype(self, dtype: DTypeLike) -> Array:
        """A new Array, with NumPy's conversion. A float that an integer dtype cannot hold raises."""
        wanted = np.dtype(dtype)
        check_numeric(wanted)
        with naming(self._stored.name):
            return self._derived(self._located.astype((wanted if self._runs is None else wanted.newbyteorder("=")).str))

    def __repr__(self) -> str:
        return f"streak.Array(shape={self.shape}, dtype={self.dtype}, device={self.device!r})"

    def _repr_png_(self) -> bytes | None:
        if self.ndim < 2 or self.size == 0:
            return None
        items = self.to("cpu")[_picture.middle_slice(self.shape, self._stored.is_fortran)]
        return _core.to_png(_stored.encode_host(NUMPY, items, {"level": 1}))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ArgumentError("a streak.Array has no items to share: it must be decoded into a copy")
        with naming(self._stored.name):
            return np.asarray(self._stored.read([], self.shape), dtype)

    def __getitem__(self, key: Any) -> Any:
        """A NumPy array. On a GPU, an object that torch.from_dlpack and the like take."""
        box, shape = to_box(key, self.shape)
        if self._runs is not None:
            result, view = self._empty_on_gpu(NUMPY, shape)
            self._runs.read(box, view, NUMPY.stream(view.gpu))
            return result
        with naming(self._stored.name):
            items = self._stored.read(box, shape)
        return items if shape or has_ellipsis(key) else items[()]

    def _empty_on_gpu(self, framework: Framework, shape: Shape) -> tuple[Any, _core.View]:
        assert self._gpu is not None
        self._stored.check_result(shape)
        return framework.empty(shape, self.dtype.name, self._gpu)

    def crops(self, corners: Any, shape: Sequence[int], out: Any = None, fill: complex = 0) -> Any:
        """A box of `shape` at each of n corners, as (n, *shape). What lies outside the array is `fill`.

        The result is `out`, or of the corners' framework. On a GPU it is one launch.
        """
        lengths = tuple(map(operator.index, shape))
        if len(lengths) != self.ndim or any(not 0 <= length < 1 << 63 for length in lengths):
            raise ArgumentError(f"the shape must be {self.ndim} lengths, not {lengths}")
        places = self._corners(corners)
        whole = (len(places), *lengths)
        framework = framework_of(corners if out is None else out)
        if out is not None and (found := framework.gpu_of(out)) != self._gpu:
            raise ArgumentError(f"out is on {device_name(found)}, and the array on {self.device}; see Array.to")
        if self._runs is None:
            if out is None:
                self._stored.check_result(whole)
            items = np.empty(whole, self.dtype) if out is None else host_output(framework, out, whole, self.dtype)
            with naming(self._stored.name):
                self._stored.core.crops(places, lengths, memory_of(items), fill)
            to_own_byte_order(items, self.dtype)
            return framework.from_numpy(items) if out is None else out
        if out is None:
            result, view = self._empty_on_gpu(framework, whole)
            self._runs.crops(places, lengths, view, fill, framework.stream(view.gpu))
            return framework.result(result)
        view = gpu_output(framework, out, whole, self.dtype.name)
        self._runs.crops(places, lengths, view, fill, framework.stream(view.gpu))
        framework.finish_output(view.gpu)
        return out

    def _corners(self, corners: Any) -> NDArray[np.int64]:
        places = to_host(corners)
        if places.shape == (0,):
            places = places.reshape(0, self.ndim)
        if places.ndim != 2 or places.shape[1] != self.ndim:
            raise ArgumentError(f"the corners must have the shape (n, {self.ndim}), not {places.shape}")
        if places.size and places.dtype.kind not in "iu":
            raise TypeError(f"the corners must be integers, not {places.dtype}")
        if places.dtype == np.uint64:
            places = np.minimum(places, np.uint64(np.iinfo(np.int64).max))  # Just as far outside.
        return np.ascontiguousarray(places, np.int64)

    def labels(self) -> NDArray[Any]:
        """Every value, 0 too, sorted as by numpy.unique. Counts, centroids and boxes are in this order."""
        with naming(self._stored.name):
            core = self._located  # A GPU's items may have another byte order.
            return np.frombuffer(core.labels(), core.describe()[1]).astype(self.dtype)

    def counts(self) -> NDArray[np.int64]:
        """How many items each label has."""
        with naming(self._stored.name):
            return np.frombuffer(self._located.counts(), np.int64).copy()

    def centroids(self) -> NDArray[np.float64]:
        """Each label's mean index along each axis, as (n, ndim)."""
        with naming(self._stored.name):
            centroids = np.frombuffer(self._located.centroids(), np.float64)
        return centroids.reshape(len(self.counts()), self.ndim).copy()

    def bounding_boxes(self) -> NDArray[np.int64]:
        """Each label's start and stop along each axis, as (n, ndim, 2)."""
        with naming(self._stored.name):
            boxes = np.frombuffer(self._located.bounding_boxes(), np.int64)
        return boxes.reshape(len(self.counts()), self.ndim, 2).copy()

    def locate(self, label: Any, k: int) -> tuple[int, ...]:
        """The indices of a label's k-th item, from 0 in the stored order: to sample by class."""
        k = checked_index("k", k)
        with naming(self._stored.name):
            return tuple(self._located.locate(label, k))

    def remap(self, mapping: Mapping[Any, Any]) -> Array:
        """A new Array, with each old label's new one. Labels that are not named stay."""
        with naming(self._stored.name):
            core = self._located.remap(mapping if type(mapping) is dict else dict(mapping.items()))
        return self._derived(core)

    def mask(self, label: Any) -> Array:
        """A new Array of bool: where that label is."""
        with naming(self._stored.name):
            core = self._located.mask(label)
        return self._derived(core)

    def save(self, path: Path) -> None:
        """In the format that the suffix names, or else as .strk. It replaces another file only once it is whole."""
        _stored.save(lambda: _core.save(self._stored.core, path), path, self._stored.name)

    def to(self, device: Any) -> Array:
        """The same array on "cpu", "cuda" or "cuda:N". On a GPU, its runs lie there, and so do boxes and crops."""
        named = re.fullmatch(r"(cpu)|cuda(?::(\d{1,9}))?", str(device))
        if named is None:
            raise ArgumentError(f"the device is {device!r}, not 'cpu', 'cuda' or 'cuda:N'")
        gpu = None
        if not named[1]:
            require_cuda()
            gpu = int(named[2]) if named[2] else _core.current_gpu()
        return self if gpu == self._gpu else object.__new__(Array)._place(self._stored, gpu)


def naming_all(*operands: object) -> naming:
    """For an error that any of their files may have caused."""
    names = (each._stored.name for each in operands if isinstance(each, Array))
    return naming(" and ".join(filter(None, names)) or None)


def set_cache_size(bytes: int) -> int:
    """Sets how much memory this process keeps for the unpacked frames of all Arrays, and returns the old size."""
    return _core.set_cache_size(checked_index("the cache's size", bytes, 1 << 64))


def as_operand(array: Any, first: Array | None = None, options: Options | None = None) -> Array:
    """An operation's argument as an Array, which is not encoded unless it was. It goes where the first one lies."""
    if not isinstance(array, Array):
        if isinstance(array, str | bytes | os.PathLike):
            raise TypeError(f"an array is needed, not {type(array).__name__}: streak.Array opens a file")
        framework = framework_of(array)
        options = options or {"max_output": None}
        if framework.gpu_of(array) is None:
            array = Array._of(_stored.encode_host(framework, array, options, _core.find_runs_of), options, None)
        else:
            array = Array.on_gpu(array, **options)
    found: Array = array
    return found if first is None or first._gpu == found._gpu else found.to(first.device)
