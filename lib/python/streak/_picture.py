"""Which slice of an array a notebook shows."""

from streak._frameworks import Shape

_MOST_PIXELS = 1024  # Along an axis.
_MOST_CHANNELS = 4


def middle_slice(shape: Shape, is_fortran: bool) -> tuple[int | slice, ...]:
    """Along the two axes that are stored fastest, but for those that look like channels."""
    by_speed = range(len(shape)) if is_fortran else range(len(shape))[::-1]
    shown = sorted(by_speed, key=lambda axis: -min(shape[axis], _MOST_CHANNELS + 1))[:2]
    step = -(-max(shape[axis] for axis in shown) // _MOST_PIXELS)
    return tuple(slice(None, None, step) if axis in shown else length // 2 for axis, length in enumerate(shape))
