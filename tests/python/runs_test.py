"""repeat and runs, on the host and on a GPU."""

import itertools

import numpy as np
import pytest
from frameworks import Host
from hypothesis import given
from samples import NUMBERS, any_array, assert_same, run_python

import streak


@given(any_array())
def test_runs_on_the_host(array):
    values, counts = streak.runs(array)
    groups = itertools.groupby(array.reshape(-1, 1), key=np.ndarray.tobytes)
    assert_same(counts, np.array([len(list(group)) for _, group in groups], np.int64))
    assert_same(streak.repeat(values, counts, array.size), array.reshape(-1))


def test_more_runs_than_there_is_room_for_at_first():
    array = np.arange((1 << 22) + 5).astype("u1")
    values, counts = streak.runs(array)
    assert np.array_equal(values, array) and counts.min() == counts.max() == 1


@pytest.mark.parametrize("call", ["streak.runs(zeros)", "streak.repeat(zeros[:1], 2 << 30)"])
def test_ctrl_c(call):
    """A signal that waits for the call's end is handled only once."""
    script = f"""import numpy, signal, streak
zeros = numpy.zeros(4 << 30, "u1")
handled = []
def handle(*_):
    handled.append(None)
    if len(handled) == 2: raise KeyboardInterrupt
signal.signal(signal.SIGALRM, handle)
signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
try:
    {call}
except KeyboardInterrupt:
    print("stopped")
signal.setitimer(signal.ITIMER_REAL, 0)"""
    assert run_python(script) == "stopped\n"


def check_repeat(place):
    random = np.random.default_rng(0)
    for dtype, count_type in zip(NUMBERS, itertools.cycle(["i8", "i4", "u1", "i1", "i2", "u2", "u4", "u8"])):
        for size in [0, 1, 70_000]:
            values, counts = random.integers(0, 9, size).astype(dtype), random.integers(0, 9, size).astype(count_type)
            expected = np.repeat(values, counts.astype(int))
            assert_same(place.get(streak.repeat(place.put(values), place.put(counts))), expected)
            assert_same(place.get(streak.repeat(place.put(values), counts, len(expected))), expected)
    assert_same(place.get(streak.repeat(place.put(np.arange(2)), 2)), [0, 0, 1, 1])


def check_wrong_counts(place):
    values = place.put(np.arange(3))
    for counts in [[1, -1, 5], np.array([1, -1, 5], "i1"), [1 << 62] * 3, np.full(3, 2**63, "u8"), [1, 1], [[1, 1, 1]]]:
        with pytest.raises(ValueError):
            streak.repeat(values, place.put(np.asarray(counts)))
    for output_size in [-1, 0, 5, 7]:
        with pytest.raises(ValueError, match="output_size"):
            streak.repeat(values, place.put(np.array([1, 2, 3])), output_size)
    with pytest.raises(TypeError):
        streak.repeat(values, place.put(np.ones(3, "f4")))


@pytest.mark.parametrize("check", [check_repeat, check_wrong_counts])
def test_repeat_on_the_host(check):
    check(Host())


@pytest.mark.parametrize("check", [check_repeat, check_wrong_counts])
def test_repeat_on_a_gpu(check, gpu):
    check(gpu)


def test_runs_on_a_gpu(gpu):
    random = np.random.default_rng(0)
    arrays = [np.array([0.0, -0.0, np.nan, np.nan], "f4"), np.array(5), np.zeros((0, 3)), np.zeros((300, 500), "u1")]
    for dtype, longest in itertools.product(NUMBERS, [2, 200]):  # Too many runs for the first pass, and few.
        arrays.append(np.repeat(random.integers(0, 3, 400_000 // longest), longest).astype(dtype)[1:])
    for array in arrays:
        for found, expected in zip(streak.runs(gpu.put(array)), streak.runs(array), strict=True):
            assert_same(gpu.get(found), expected)


@pytest.mark.parametrize("dtype", ["u1", "i4", "c16"])
def test_so_many_runs_that_their_number_is_first_estimated(gpu, dtype):
    array = (np.random.default_rng(0).random(1 << 25) < 0.2).astype(dtype)
    for found, expected in zip(streak.runs(gpu.put(array)), streak.runs(array), strict=True):
        assert_same(gpu.get(found), expected)


def test_strides_and_bfloat16(torch):
    array = torch.arange(24, device="cuda").reshape(4, 6).T[1:].div(5).floor().bfloat16()
    values, counts = streak.runs(array)
    assert torch.equal(streak.repeat(values, counts), array.flatten())
    assert torch.equal(streak.repeat(values[::2], counts[::2]), values[::2].repeat_interleave(counts[::2]))
    with pytest.raises(ValueError, match="cuda:0"):
        streak.repeat(values.float().cpu(), counts)
