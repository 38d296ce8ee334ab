"""A run-length codec for label volumes, masks and rasters, on the CPU or a GPU. See streak-python(3).

An *array* is anything with the buffer protocol or DLPack. Work happens where its data is, on its framework's current
stream, and results are of its kind.

Calls take these *options* as keywords:

level       0 to 9, the smallest; 2 by default
width       bytes in an item; detected by default
stride      items in a row, or 0 for no rows; detected by default
frame_size  plain bytes in a frame; smaller frames are quicker to read at random
threads     all that the process may use by default
device      "cpu" by default; "gpu" or "auto" send host data through GPU number `gpu`
verify      compare with the reference engine
max_output  the most bytes to allocate for a result; 4 GiB by default, None for no limit
"""

import importlib
from types import ModuleType

from streak import _core, coco
from streak._archive import Archive
from streak._array import Array, set_cache_size
from streak._bytes import compress, decompress
from streak._codec import decode, decode_batch, encode, encode_batch, load, save
from streak._entries import Entry, entries
from streak._errors import Error
from streak._file import open
from streak._operations import compare, components, fill_holes, keep_largest, overlap, remove_small, resize, where
from streak._runs import repeat, runs

__version__ = _core.VERSION
__all__ = [
    "Archive",
    "Array",
    "Entry",
    "Error",
    "coco",
    "compare",
    "components",
    "compress",
    "decode",
    "decode_batch",
    "decompress",
    "encode",
    "encode_batch",
    "entries",
    "fill_holes",
    "keep_largest",
    "load",
    "open",
    "overlap",
    "remove_small",
    "repeat",
    "resize",
    "runs",
    "save",
    "set_cache_size",
    "where",
]


def __getattr__(name: str) -> ModuleType:
    if name in ("dask", "hdf5", "zarr"):  # Each imports its library, which may not be there.
        return importlib.import_module(f"streak.{name}")
    raise AttributeError(f"module 'streak' has no attribute {name!r}")
