"""Arrays to test with."""

import contextlib
import subprocess
import sys
import textwrap

import numpy as np
import pytest
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import streak

NUMBERS = ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8", "c8", "c16"]


def labels(shape=(24, 40, 56), dtype="u2", seed=0):
    """Blocks of seven values, with ragged edges."""
    random = np.random.default_rng(seed)
    coarse = random.integers(0, 7, [length // 8 + 2 for length in shape])
    places = np.ix_(*[(np.arange(length) + random.integers(0, 3, length)) // 8 for length in shape])
    return coarse[places].astype(dtype)


@st.composite
def any_array(draw):
    """Of any dtype, byte order and layout. It may be empty, or have no axes."""
    dtype = np.dtype(draw(st.sampled_from(NUMBERS))).newbyteorder(draw(st.sampled_from("<>")))
    array = draw(arrays.arrays(dtype, arrays.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=9)))
    array = array.transpose(draw(st.permutations(range(array.ndim))))
    return array[(*[slice(None, None, draw(st.sampled_from([1, 1, 1, -1, 2]))) for _ in array.shape], ...)]


def assert_same(found, expected):
    """Bit for bit."""
    found, expected = np.asarray(found), np.asarray(expected)
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    if found.tobytes() != expected.tobytes():
        np.testing.assert_array_equal(found, expected)
        raise AssertionError("equal values have different bits")


def damaged(blob, place):
    return blob[:place] + bytes([blob[place] ^ 4]) + blob[place + 1 :]


def check_damage(decode, blob):
    """Every cut is refused. So is every flipped bit, but for the few that change no item."""
    harmless = 0
    for place in range(len(blob)):
        with pytest.raises(streak.Error):
            decode(blob[:place])
        with contextlib.suppress(streak.Error):
            assert_same(decode(damaged(blob, place)), decode(blob))
            harmless += 1
    assert harmless < len(blob) / 50


def run_python(script):
    """In a process of its own. Returns what it prints."""
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)], capture_output=True, text=True, timeout=120, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def expected_crops(array, corners, shape, fill):
    padded = np.pad(array, 100, constant_values=fill)
    boxes = [
        tuple(slice(100 + at, 100 + at + length) for at, length in zip(corner, shape, strict=True))
        for corner in corners
    ]
    return np.array([padded[box] for box in boxes], array.dtype).reshape(len(corners), *shape)
