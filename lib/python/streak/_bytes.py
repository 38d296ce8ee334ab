"""Plain bytes, with no shape or dtype."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from streak import _core
from streak._arguments import blob_of, gpu_input, host_bits, memory_of
from streak._frameworks import framework_of
from streak._options import Options

if TYPE_CHECKING:
    from typing_extensions import Unpack


def compress(data: Any, level: int = 2, **options: Unpack[Options]) -> bytes:
    """Encodes bytes, or an array's items in C order, as `streak encode` does a file."""
    keywords = {"level": level, **options}
    if type(data) is bytes:
        return _core.compress(data, keywords)
    if isinstance(data, int | list | tuple):
        raise TypeError(f"data must be bytes or an array, not {type(data).__name__}")
    framework = framework_of(data)
    gpu = framework.gpu_of(data)
    if gpu is None:
        return _core.compress(memory_of(np.ascontiguousarray(host_bits(framework, data))), keywords)
    return _core.compress_view(gpu_input(framework, data), keywords, framework.stream(gpu))


def decompress(blob: Any, **options: Unpack[Options]) -> bytes:
    """The plain bytes of .strk data. For an array, they are a .npy or NIfTI file."""
    return _core.decompress(blob_of(blob), options)
