"""encode, decode, save, load and the batches, on the host."""

import io
import pickle
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import any_array, assert_same, check_damage, labels

import streak


@given(any_array(), st.integers(0, 9))
def test_round_trip(array, level):
    blob = streak.encode(array, level)
    assert_same(streak.decode(blob), array)
    assert_same(np.load(io.BytesIO(streak.decompress(blob))), array)
    for order in "CF":
        out = np.empty(array.shape, array.dtype, order)
        assert streak.decode(blob, out) is out
        assert_same(out, array)


def test_a_large_array_keeps_its_order():
    array = np.asfortranarray(labels((120, 200, 230), "u4"))
    decoded = streak.decode(streak.encode(array))
    assert decoded.flags.f_contiguous and decoded.flags.writeable
    assert_same(decoded, array)


def test_other_kinds_of_arrays():
    class OnlyDLPack:
        __dlpack__, __dlpack_device__ = labels().__dlpack__, labels().__dlpack_device__

    for given_array in [OnlyDLPack(), memoryview(labels())]:
        assert streak.encode(given_array) == streak.encode(labels())
    assert_same(streak.decode(streak.encode(b"ab")), np.array([97, 98], "u1"))
    assert_same(streak.decode(streak.encode(np.float32(3))), np.float32(3))
    assert streak.decode(streak.encode(np.full(3, 0.1, np.longdouble))).tolist() == [np.longdouble(0.1)] * 3
    out = bytearray(2)
    assert streak.decode(np.frombuffer(streak.encode(b"ab"), "u1"), out) == b"ab"
    unaligned = np.frombuffer(b"." + labels().tobytes(), "u2", offset=1)
    assert_same(streak.decode(streak.encode(unaligned)), unaligned)


@pytest.mark.parametrize(
    "array", [np.array(["a"]), np.array([None]), np.zeros(2, "M8[s]"), np.zeros(2, "u1,u2"), np.ma.zeros(3), "text"]
)
def test_what_is_not_numbers(array):
    with pytest.raises(TypeError):
        streak.encode(array)


def test_the_command_and_python_read_each_other():
    array = labels()
    streak.save("a.npy.strk", array, level=4)
    subprocess.run(["streak", "decode", "--rm", "a.npy.strk"], check=True)
    assert_same(np.load("a.npy"), array)
    np.save("b.npy", array.T)
    subprocess.run(["streak", "encode", "b.npy"], check=True)
    assert_same(streak.load(Path("b.npy.strk")), array.T)


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("out", "cause"),
    [
        (np.zeros((4, 7), "u2"), "shape"),
        (np.zeros(24, "u2"), "shape"),
        (np.zeros((4, 6), "i2"), "dtype"),
        (np.zeros((4, 6), ">u2"), "dtype"),
        (read_only(np.zeros((4, 6), "u2")), "read-only"),
        (np.zeros((4, 12), "u2")[:, ::2], "contiguous"),
        (np.zeros((4, 6), "u2")[::-1], "contiguous"),
        (memoryview(bytes(48)).cast("H", (4, 6)), "read-only"),
        ([[0] * 6] * 4, "list"),
    ],
)
def test_a_wrong_out_is_refused_and_untouched(out, cause):
    array = np.ones((4, 6), "u2")
    with pytest.raises((ValueError, TypeError), match=cause):
        streak.decode(streak.encode(array), out)
    assert not np.any(out)


def test_no_damage_gives_wrong_items():
    check_damage(streak.decode, streak.encode(labels((6, 20, 20))))


def test_the_output_is_capped():
    array = labels()
    blob = streak.encode(array)
    with pytest.raises(streak.Error, match="max_output"):
        streak.decode(blob, max_output=array.nbytes - 1)
    assert_same(streak.decode(blob, max_output=array.nbytes), array)
    assert_same(streak.decode(blob, np.empty_like(array), max_output=1), array)
    with pytest.raises(streak.Error, match="max_output"):
        streak.decode_batch([blob, blob], max_output=array.nbytes)


def test_errors_name_the_file_and_pickle():
    with pytest.raises(FileNotFoundError, match="missing"):
        streak.load("missing")
    with pytest.raises(FileNotFoundError, match="no/folder"):
        streak.save("no/folder", labels())
    with pytest.raises(IsADirectoryError):
        streak.load(".")
    name = "caf\udce9.strk"  # Not UTF-8.
    Path(name).write_bytes(streak.compress(b"only bytes"))
    with pytest.raises(streak.Error, match=f"{name}: .*no array") as caught:
        streak.load(name)
    assert pickle.loads(pickle.dumps(caught.value)).args == caught.value.args
    with pytest.raises(TypeError, match="streak.load"):
        streak.decode(name)


def test_a_failed_save_keeps_the_old_file():
    streak.save("a.strk", labels())
    with pytest.raises(ValueError):
        streak.save("a.strk", labels(seed=1), level=11)
    assert_same(streak.load("a.strk"), labels())


@given(st.lists(any_array(), max_size=4))
def test_batches(arrays):
    blobs = streak.encode_batch(iter(arrays), level=1)
    assert blobs == [streak.encode(array, level=1) for array in arrays]
    out = [np.empty(array.shape, array.dtype) for array in arrays]
    assert streak.decode_batch(blobs, out) is out
    for found, expected in zip(out + streak.decode_batch(blobs), arrays * 2, strict=True):
        assert_same(found, expected)


def test_a_batch_that_threads_share_keeps_its_order_and_names_its_first_fault():
    arrays = [np.tri(50, 40 + number, dtype="u2").T for number in range(100)]
    blobs = streak.encode_batch(arrays, threads=4)
    assert blobs == [streak.encode(array) for array in arrays]
    for found, expected in zip(streak.decode_batch(blobs, threads=4), arrays, strict=True):
        assert_same(found, expected)
    blobs[60:] = [blob[:-1] for blob in blobs[60:]]
    with pytest.raises(streak.Error, match="array 60: "):
        streak.decode_batch(blobs, threads=4)


@pytest.mark.parametrize("stack", [labels(), np.arange(5)])
def test_a_batch_as_one_array(stack):
    blobs = streak.encode_batch(stack)
    assert_same(streak.decode_batch(blobs, np.empty_like(stack)), stack)
    with pytest.raises(ValueError, match="room"):
        streak.decode_batch(blobs[1:], np.empty_like(stack))
    blobs[3] = blobs[3][:-1]
    with pytest.raises(streak.Error, match="array 3: "):
        streak.decode_batch(blobs)
