"""streak.Array on the host, beside NumPy."""

import copy
import gc
import io
import os
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import basic_indices
from samples import any_array, assert_same, expected_crops, labels

import streak


@given(any_array(), st.data())
def test_indexing(array, data):
    key = data.draw(basic_indices(array.shape, allow_newaxis=True))
    found = streak.Array(array)[key]
    assert type(found) is type(array[key])
    assert_same(found, array[key])


@pytest.mark.parametrize("key", [24, -25, (0, 0, 0, 0), (..., ...), True, [0, 1], np.arange(1), 1.0, "a"])
def test_wrong_indices(key):
    with pytest.raises(IndexError):
        streak.Array(labels())[key]


def test_huge_slices_and_numpy_integers():
    array = labels()
    key = (slice(-(10**30), 10**30, 10**30), np.uint8(3), slice(np.int64(50), None, -7))
    assert_same(streak.Array(array)[key], array[key])


def test_each_source():
    array = labels()
    streak.Array(array, level=5).save("a.strk")
    changing = bytearray(streak.encode(array))
    arrays = [
        streak.Array(source)
        for source in ["a.strk", streak.encode(array), changing, memoryview(changing), streak.Array(array)]
    ]
    changing[:] = bytes(len(changing))
    os.remove("a.strk")
    gc.collect()
    for found in arrays + [pickle.loads(pickle.dumps(one)) for one in arrays] + [copy.deepcopy(arrays[0])]:
        assert (found.shape, found.dtype, found.ndim, found.size) == (array.shape, array.dtype, 3, array.size)
        assert_same(np.asarray(found), array)
        assert_same(list(found), array)
    assert len(pickle.dumps(arrays[1])) < array.nbytes / 10
    assert repr(arrays[0]) == "streak.Array(shape=(24, 40, 56), dtype=uint16, device='cpu')"


@given(any_array())
def test_labels_and_counts(array):
    if array.dtype.kind == "c":
        array = np.nan_to_num(array)  # NumPy has many complex NaNs.
    values, counts = np.unique(array, return_counts=True)
    found = streak.Array(array)
    np.testing.assert_array_equal(found.labels(), values)
    assert found.labels().dtype == array.dtype
    assert_same(found.counts(), counts)
    assert found.centroids().shape == (len(values), array.ndim)
    assert found.bounding_boxes().shape == (len(values), array.ndim, 2)


@pytest.mark.parametrize("order", "CF")
def test_where_labels_are(order):
    array = np.asarray(labels(dtype="u8") + (2**64 - 7), order=order)  # Doubles cannot tell these apart.
    found = streak.Array(array)
    for label, centroid, box in zip(found.labels(), found.centroids(), found.bounding_boxes(), strict=True):
        places = np.argwhere(array == label) if order == "C" else np.argwhere(array.T == label)[:, ::-1]
        np.testing.assert_allclose(centroid, places.mean(0))
        assert_same(box, np.stack([places.min(0), places.max(0) + 1], -1))
        assert found.locate(label, 77) == found.locate(int(label), np.int64(77)) == tuple(places[77])
        assert_same(found.mask(label), array == label)
        for k in [-1, len(places)]:
            with pytest.raises(ValueError):
                found.locate(label, k)


def test_remap():
    array = labels()
    found = streak.Array(array).remap({1: 2, np.uint16(2): 1, 3: 0, 99: 5})
    assert_same(found, np.array([0, 2, 1, 0, 4, 5, 6], "u2")[array])
    for new in [-1, 65536, 0.5]:
        with pytest.raises(ValueError):
            found.remap({1: new})
    with pytest.raises(TypeError):
        found.remap({"1": 2})


@given(st.lists(st.tuples(*[st.integers(-20, 60)] * 3), max_size=4), st.tuples(*[st.integers(0, 30)] * 3))
def test_crops(corners, shape):
    array = labels()
    expected = expected_crops(array, corners, shape, 9)
    assert_same(streak.Array(array).crops(corners, shape, fill=9), expected)
    out = np.empty_like(expected)
    assert streak.Array(array.T.copy().T).crops(np.array(corners, "i2"), shape, out, 9) is out
    assert_same(out, expected)


def test_wrong_crops():
    array = streak.Array(labels())
    for corners, shape in [([[0, 0]], (1, 1, 1)), ([0, 0, 0], (1, 1, 1)), ([[0] * 3], (1, 1)), ([[0] * 3], (1, -1, 1))]:
        with pytest.raises(ValueError):
            array.crops(corners, shape)
    with pytest.raises(TypeError):
        array.crops([[0.5, 0, 0]], (1, 1, 1))
    with pytest.raises(ValueError, match="contiguous"):
        array.crops([[0, 0, 0]], (2, 2, 2), out=np.empty((1, 2, 2, 2), "u2", "F"))


def test_results_are_capped():
    array = streak.Array(streak.encode(labels()), max_output=1000)
    assert array[0, 0].shape == (56,) and len(array.counts()) == 7
    for call in [lambda: array[0], lambda: np.asarray(array), lambda: array.crops([[0, 0, 0]], (9, 9, 9))]:
        with pytest.raises(streak.Error, match="max_output"):
            call()


def test_the_picture_shows_the_middle_slice():
    image = pytest.importorskip("PIL.Image")
    volume = labels()
    for array in [volume, volume[..., None], volume[12], volume[12].astype("f4")]:
        pixels = np.asarray(image.open(io.BytesIO(streak.Array(array)._repr_png_())).convert("RGB")).astype(int) @ [
            65536,
            256,
            1,
        ]
        pairs = set(zip(volume[12].flat, pixels.flat, strict=True))
        assert len(pairs) == len(np.unique(pixels)) == 7 and (0, 0) in pairs
    assert image.open(io.BytesIO(streak.Array(np.zeros((3000, 30), bool))._repr_png_())).size == (10, 1000)
    assert streak.Array(np.arange(3))._repr_png_() is streak.Array(np.zeros((0, 3)))._repr_png_() is None


def test_the_size_of_the_cache():
    array = streak.Array(labels())
    old = streak.set_cache_size(0)
    try:
        assert_same(array[:, 3], labels()[:, 3])
        for wrong in (-1, 1 << 64):
            with pytest.raises(ValueError, match="range"):
                streak.set_cache_size(wrong)
    finally:
        assert (old, streak.set_cache_size(old)) == (192 << 20, 0)


def test_devices():
    array = streak.Array(labels())
    assert array.to("cpu") is array and len({array, array}) == 1
    with pytest.raises(ValueError, match="device"):
        array.to("tpu")
    with pytest.raises(streak.Error, match="GPU"):
        array.to("cuda:999")


def test_a_level_holds_for_new_arrays_whatever_the_source():
    y, x = np.ogrid[:900, :900]
    array = (np.hypot(y - 400, 1.3 * x - 500) // 13).astype("u1")
    streak.save("a.strk", array)

    def size(source, **options):
        return len(pickle.dumps(streak.Array(source, **options).remap({1: 2})))

    for source in (array, "a.strk", streak.encode(array), streak.Array(array)):
        assert size(source, level=6) < 0.8 * size(source)
    assert size(pickle.loads(pickle.dumps(streak.Array(array, 6)))) == size(array, level=6)
