"""Each operation gives what NumPy, SciPy and scikit-image give, for every kind of array, on the host and on a GPU."""

import json
import operator
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from samples import assert_same, damaged, labels

import streak

ndimage = pytest.importorskip("scipy.ndimage")
reference = pytest.importorskip("operations_reference")

DTYPES = ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]
SHAPES = arrays.array_shapes(min_dims=1, max_dims=3, max_side=14)
ANY_SHAPES = arrays.array_shapes(min_dims=0, max_dims=5, min_side=0, max_side=5)
COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]


@pytest.fixture(scope="module", params=["numpy", "array", "cuda"])
def put(request):
    """Makes an argument of a NumPy array."""
    if request.param == "cuda":
        request.getfixturevalue("cupy")
        return lambda items: streak.Array(items).to("cuda")
    return streak.Array if request.param == "array" else np.asarray


def as_array(argument):
    return argument if isinstance(argument, streak.Array) else streak.Array(argument, 0)


def assert_items(found, expected):
    """But for the byte order, which a GPU does not keep."""
    assert_same(*(np.asarray(each).astype(each.dtype.newbyteorder("=")) for each in (found, expected)))


@st.composite
def label_array(draw, shape=None):
    """From noise to large blocks with specks, of a few values that may be the dtype's extremes."""
    shape = draw(SHAPES) if shape is None else shape
    dtype = np.dtype(draw(st.sampled_from(DTYPES))).newbyteorder(draw(st.sampled_from("<<>")))
    extremes = [np.iinfo(dtype).max, np.iinfo(dtype).min or 3] if dtype.kind in "iu" else [-2, 1024]
    values = np.array([0, 1, 2, *extremes][: draw(st.integers(2, 5))], dtype)
    random = np.random.default_rng(draw(st.integers(0, 1 << 30)))
    block = draw(st.sampled_from([1, 2, 5, 20]))
    items = np.asarray(random.choice(values, shape)[np.ix_(*[np.arange(length) // block for length in shape])])
    specks = random.random(shape) < draw(st.sampled_from([0, 0.02, 0.3]))
    return np.array(np.where(specks, values[draw(st.integers(0, 1))], items), dtype, order=draw(st.sampled_from("CF")))


def label_arrays(count, shapes=SHAPES):
    return shapes.flatmap(lambda shape: st.tuples(*[label_array(shape)] * count))


def assert_scores(found, expected):
    assert list(found) == list(expected)
    assert [int(label) for label in found["label"]] == expected["label"]
    for name in list(expected)[1:]:
        np.testing.assert_allclose(found[name], expected[name], rtol=1e-12, err_msg=name)


@given(label_arrays(2, SHAPES | ANY_SHAPES))
def test_overlap(put, pair):
    for found, expected in zip(streak.overlap(*map(put, pair)), reference.overlap(*pair), strict=True):
        assert_items(found, expected)


@given(
    label_arrays(2),
    st.sampled_from([None, [2, 0, 77, 1]]),
    st.sampled_from([0, 1, 1.6]),
    st.permutations([1, 0.8, 2.5]),
)
def test_compare(put, pair, wanted, tolerance, spacing):
    spacing = spacing[: pair[0].ndim]
    expected = reference.compare(*pair, wanted, tolerance, spacing)
    assert_scores(streak.compare(*map(put, pair), wanted, True, tolerance, spacing), expected)
    assert_scores(streak.compare(*map(put, pair), wanted), dict(list(expected.items())[:6]))


@given(label_array(), st.integers(0, 3), st.integers(0, 9))
def test_components_and_what_they_decide(put, a, connectivity, size):
    connectivity = min(connectivity, a.ndim) or None
    assert_items(streak.components(put(a), connectivity), reference.components(a, connectivity))
    assert_items(streak.keep_largest(put(a), connectivity), reference.keep_largest(a, connectivity))
    assert_items(streak.remove_small(put(a), size, connectivity), reference.remove_small(a, size, connectivity))


@given(label_array())
def test_fill_holes(put, a):
    assert_items(streak.fill_holes(put(a)), reference.fill_holes(a))
    assert_items(streak.fill_holes(put(a != 0)), ndimage.binary_fill_holes(a != 0))


@given(arrays.array_shapes(max_dims=5, max_side=7).flatmap(label_array), st.data())
def test_resize(put, a, data):
    shape = data.draw(st.tuples(*[st.integers(0, 11)] * a.ndim))
    assert_items(streak.resize(put(a), shape), reference.resize(a, shape))


@given(label_arrays(3, SHAPES | ANY_SHAPES))
def test_where(put, triple):
    mask, x, y = triple
    assert_items(streak.where(put(mask), put(x), put(y)), np.where(mask, x, y))
    for numbers in ((7, 0), (True, False), (0.5, 1)):
        assert_items(streak.where(put(mask), *numbers), np.where(mask, *numbers))
    assert_items(streak.where(put(mask), 0, put(y)), np.where(mask, 0, y))


@given(label_arrays(2, SHAPES | ANY_SHAPES), st.sampled_from([0, 1, -2, 300, 1.5, True, 1 << 63]))
def test_operators(put, pair, number):
    a, b = pair
    first = as_array(put(a))
    for op in COMPARISONS:
        assert_items(op(first, put(b)), op(a, b))
        assert_items(op(first, number), op(a.astype(np.longdouble), np.longdouble(number)))
    for op in (operator.and_, operator.or_, operator.xor):
        if np.result_type(a, b).kind == "f":
            with pytest.raises(streak.Error, match="take bools and integers"):
                op(first, put(b))
        else:
            assert_items(op(first, put(b)), op(a, b))
            assert_items(op(1, ~first), op(1, ~a))


@pytest.mark.filterwarnings("ignore:overflow")
@given(label_array(), st.sampled_from(DTYPES))
def test_astype(put, a, dtype):
    limits = np.iinfo(dtype) if a.dtype.kind == "f" and np.dtype(dtype).kind in "iu" else None
    if limits and (float(a.min()) < limits.min or float(a.max()) > limits.max):
        with pytest.raises(streak.Error, match="cannot hold"):
            as_array(put(a)).astype(dtype)
    else:
        assert_items(as_array(put(a)).astype(dtype), a.astype(dtype))


LARGE = {
    "blocks": lambda: labels((60, 130, 170), "u2"),
    "checkerboard": lambda: np.indices((50, 90, 110)).sum(0).astype("u1") % 2,
    "noise": lambda: np.random.default_rng(1).integers(0, 3, (700, 900), "i1"),
}


@pytest.mark.parametrize("kind", LARGE)
def test_work_that_many_threads_share(put, kind):
    a = LARGE[kind]()
    b = np.asfortranarray(np.roll(a, 2, 1)[::-1])
    for connectivity in range(1, a.ndim + 1):
        assert_same(streak.components(put(b), connectivity), reference.components(b, connectivity))
    assert_same(streak.keep_largest(put(b), 1), reference.keep_largest(b, 1))
    assert_same(streak.remove_small(put(a), 3, 1), reference.remove_small(a, 3, 1))
    assert_same(streak.fill_holes(put(a != 0)), ndimage.binary_fill_holes(a != 0))
    assert_same(streak.resize(put(a), [97] * a.ndim), reference.resize(a, [97] * a.ndim))
    assert_scores(streak.compare(put(a), put(b), surface=True), reference.compare(a, b))


def test_every_item_may_have_a_label_of_its_own(put):
    a = np.random.default_rng(2).permutation(400_000).reshape(500, 800) << 40
    for found, expected in zip(streak.overlap(put(a), put(a[::-1])), reference.overlap(a, a[::-1]), strict=True):
        assert_same(found, expected)
    assert_same(streak.keep_largest(put(a)), a)
    assert streak.compare(put(a), put(a), surface=True)["nsd"].tolist() == [1] * (a.size - 1)


def test_a_far_blob(put):
    truth = np.zeros((90, 100, 110), "u1")
    truth[5:25, 5:25, 5:25] = 1
    prediction = np.roll(truth, 1, 0)
    prediction[-6:, -6:, -6:] = 1
    assert_scores(streak.compare(put(truth), put(prediction), surface=True), reference.compare(truth, prediction))


def test_empty_arrays_and_extra_axes(put):
    a = labels((9, 20, 30))
    for call in (streak.components, streak.keep_largest, streak.fill_holes, lambda x: streak.remove_small(x, 50)):
        assert call(put(a[:, :0])).shape == (9, 0, 30)
        assert_same(call(put(a[None, ..., None])), call(a)[None, ..., None])
    assert streak.compare(put(a[:0]), put(a[:0]), surface=True)["hd"].shape == (0,)


def test_more_items_than_32_bits_count(put):
    small = np.pad(np.eye(2, dtype="u1"), 1)
    large = streak.resize(as_array(put(small)), (4 << 15, 4 << 15))
    assert streak.components(large, 1).counts().tolist() == [14 << 30, 1 << 30, 1 << 30]
    assert streak.overlap(large, streak.keep_largest(large, 1))[2].tolist() == [14 << 30, 1 << 30, 1 << 30]
    assert_same(streak.resize(streak.fill_holes(large), (4, 4)), small)


def test_bad_arguments_are_named(put):
    a = put(labels((4, 5, 6)))
    for message, call in {
        r"shapes differ": lambda: streak.overlap(a, put(labels((4, 6, 5)))),
        r"whole numbers, but the array holds 0\.5": lambda: streak.components(put(np.array([0, 0.5]))),
        r"holds nan": lambda: streak.compare(put(np.array([1.0])), put(np.array([np.nan]))),
        r"connectivity": lambda: streak.components(a, 4),
        r"up to 3 axes": lambda: streak.fill_holes(put(labels((2, 2, 2, 2)))),
        r"spacing has 2 numbers": lambda: streak.compare(a, a, surface=True, spacing=(1, 1)),
        r"spacing must be above 0": lambda: streak.compare(a, a, surface=True, spacing=0),
        r"tolerance": lambda: streak.compare(a, a, surface=True, tolerance=-1),
        r"cannot be resized": lambda: streak.resize(a, (4, 5)),
        r"min_size": lambda: streak.remove_small(a, -1),
        r"not the dtype": lambda: streak.components(put(np.zeros(3, "c8"))),
        r"cannot hold": lambda: streak.where(a, -1, a),
        r"neither true nor false": lambda: bool(as_array(a) == a),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()


def test_a_result_is_an_array_like_any_other(put):
    items = reference.keep_largest(labels())
    result = streak.keep_largest(as_array(put(labels())))
    assert result.device == as_array(put(items)).device
    result.save("a.strk")
    assert_same(streak.load("a.strk"), items)
    assert_same(pickle.loads(pickle.dumps(result)), items)
    assert_same(result.to("cpu")[3:20:2, ::-1, 7], items[3:20:2, ::-1, 7])
    assert_same(result.remap({1: 2}).mask(2), np.isin(items, [1, 2]))
    plain = streak.Array(items)
    for statistic in ("labels", "counts", "centroids", "bounding_boxes"):
        assert_same(getattr(result, statistic)(), getattr(plain, statistic)())
    assert result.locate(3, 17) == plain.locate(3, 17)
    assert (result == plain).all() and not (result != plain).any()


def test_a_result_is_of_the_first_arguments_kind(gpu):
    a = labels(dtype="i4")[:, :24, :24].copy()
    for call in (streak.components, streak.fill_holes, lambda x: streak.where(x, a[::-1], 9)):
        assert_same(gpu.get(call(gpu.put(a))), call(a))
        assert_same(gpu.get(call(gpu.put(a.T))), call(a.T))
    assert_same(streak.overlap(gpu.put(a), a[::-1]), streak.overlap(a, gpu.put(a[::-1])))


def test_torch_on_the_host():
    torch = pytest.importorskip("torch")
    result = streak.components(torch.from_numpy(labels(dtype="i4")))
    assert isinstance(result, torch.Tensor)
    assert_same(result.numpy(), reference.components(labels()))


def test_a_volume_keeps_its_place(put):
    nibabel = pytest.importorskip("nibabel")
    affine = np.array([[0, -2, 0, 10], [0.5, 0, 0, 20], [0, 0, 3, 30], [0, 0, 0, 1]])
    moved = affine + np.eye(4, k=3)
    items, other = labels(dtype="u1"), labels(dtype="u1", seed=1)
    for name, image in {"a": (items, affine), "b": (other, affine), "moved": (other, moved)}.items():
        nibabel.save(nibabel.Nifti1Image(*image), f"{name}.nii.gz")
    a = streak.Array("a.nii.gz").to(as_array(put(items)).device)
    plain = streak.Array(items).to(a.device)
    for result in (
        streak.components(a),
        streak.fill_holes(a),
        a == 3,
        streak.where(a, a, 0),
        a.astype("f4"),
        streak.where(plain, 0, a),
        plain & a,
    ):
        result.save("result.nii.gz")
        assert_same(nibabel.load("result.nii.gz").affine, affine)
    halved = streak.resize(a, (12, 20, 28))
    assert_same(halved.affine, affine @ [[2, 0, 0, 0.5], [0, 2, 0, 0.5], [0, 0, 2, 0.5], [0, 0, 0, 1]])
    expected = reference.compare(items, other, spacing=(0.5, 2, 3))
    assert_scores(streak.compare(a, streak.Array("b.nii.gz"), surface=True), expected)
    with pytest.raises(ValueError, match=r"a\.nii\.gz and moved\.nii\.gz: the affines differ"):
        streak.compare(a, streak.Array("moved.nii.gz"))


@pytest.mark.parametrize("style", [{"palette": [255] * 3 + [0] * 3}, {"transparency": 1}])
def test_a_mask_does_not_inherit_what_would_invert_it(style):
    image = pytest.importorskip("PIL.Image").fromarray(np.eye(4, dtype="u1"))
    if "palette" in style:
        image.putpalette(style["palette"])
    image.save("a.png", **style)
    a = streak.Array("a.png")
    (a == 1).save("equal.png")
    a.mask(1).save("mask.png")
    streak.save("like.png", np.eye(4, dtype=bool), like=a)
    streak.components(a).save("components.png")
    for name in ("equal", "mask", "like", "components"):
        assert not {"palette", "no_data"} & streak.Array(Path(f"{name}.png")).attributes.keys()
    assert "no_data" not in a.remap({0: 1, 1: 0}).attributes
    assert streak.keep_largest(a).attributes == a.attributes


def test_scaled_labels_are_those_of_a_plain_file(put):
    nibabel = pytest.importorskip("nibabel")
    items = np.arange(24).reshape(2, 3, 4) % 3
    nibabel.save(nibabel.Nifti1Image(items.astype("f4"), np.eye(4), dtype="u1"), "a.nii")
    a = streak.Array("a.nii").to(as_array(put(items)).device)
    assert 1 not in a.labels()
    assert_same((a == 1).to("cpu")[...], items == 1)
    assert_same(a.astype("u1").to("cpu")[...], items.astype("u1"))
    assert streak.resize(a, (4, 3, 4)).labels().tolist() == [0, 1, 2]


def annotations(count):
    found = [
        {"id": number, "image_id": 1, "category_id": 1, "area": 3, "bbox": [0, 0, 3, 3], "keypoints": [0, 0, 2]}
        | {"segmentation": {"size": [3, 3], "counts": [0, 2, 6, 1]}}
        for number in range(count)
    ]
    images = [{"id": 1, "height": 3, "width": 3}]
    Path("a.json").write_text(json.dumps({"images": images, "categories": [{"id": 1}], "annotations": found}))
    return streak.Array("a.json")


def test_a_changed_annotation_keeps_its_keypoints_but_not_its_area():
    for changed, area in ((streak.keep_largest(annotations(1)), 2), (annotations(2) == 0, 6)):
        text = repr(changed.attributes)
        assert "keypoints" in text and "area" not in text and "bbox" not in text
        assert np.asarray(changed).reshape(-1, 9)[0].sum() == area


def test_a_stack_of_masks_is_no_volume():
    with pytest.raises(ValueError, match=r"a\.json: it is a stack of separate masks"):
        streak.keep_largest(annotations(2))


@pytest.mark.parametrize("dtype", ["u1", ">i2"])
def test_a_result_of_millions_of_runs_is_like_a_small_one(dtype):
    nibabel = pytest.importorskip("nibabel")
    items = np.random.default_rng(0).integers(0, 4, (200, 200, 240)).astype(dtype)
    header = nibabel.Nifti1Header(endianness=items.dtype.str[0].replace("|", "<"))
    a = streak.Array(nibabel.Nifti1Image(items, np.diag([2, 3, 4, 1]), header, dtype=dtype).to_bytes(), level=0)
    for found, expected in [(a > 1, items > 1), *((a.astype(new), items.astype(new)) for new in ("f2", "<u2", ">u2"))]:
        assert_same(found, expected)
        assert_same(pickle.loads(pickle.dumps(found))[5], expected[5])
        assert found.spacing == (2, 3, 4)


def test_one_fraction_at_the_end_of_a_large_scaled_array_leaves_it_unrounded():
    nibabel = pytest.importorskip("nibabel")
    items = np.random.default_rng(0).integers(0, 2, (100, 100, 100), "u1") * 3
    for last, rounds in [(3, True), (1, False)]:
        items[-1, -1, -1] = last
        image = nibabel.Nifti1Image(items, np.eye(4))
        image.header.set_slope_inter(0.33, 0)
        a = streak.Array(image.to_bytes(), threads=1, frame_size=1 << 16)
        assert (a == 1).any() == rounds
    with pytest.raises(ValueError, match="whole numbers"):
        streak.overlap(a, a)


def test_an_integer_past_64_bits_equals_no_item():
    top, bottom = streak.Array(np.array([2**64 - 1], "u8")), streak.Array(np.array([-(2**63)], "i8"))
    assert (top < 2**64).all() and not (top == 2**64).any() and (bottom > -(2**63) - 1).all()
    assert not top.mask(2**64).any() and bottom.mask(-(2**63)).all() and not bottom.mask(-(2**63) - 1).any()


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_colours_may_become_wider_than_any_run(dtype):
    picture = np.random.default_rng(0).integers(0, 256, (1201, 1201, 3), "u1")
    streak.save("a.png", picture)
    streak.save("b.npy.strk", streak.Array("a.png").astype(dtype), level=1)
    assert_same(streak.load("b.npy.strk"), picture.astype(dtype))


def test_large_arrays_in_different_orders():
    items = np.zeros((520, 520, 500), "u1")
    items[100:400, 50:60, 7:300] = 3
    a, b = streak.Array(items, level=0), streak.Array(items.T, level=0)
    turned = streak.Array(np.zeros(items.shape, "u1", "F"), level=0) | a
    assert [column.tolist() for column in streak.overlap(a, turned)] == [[0, 3], [0, 3], b.counts().tolist()]


def test_damage_in_any_operand_names_its_file():
    blob = streak.encode(labels())
    Path("bad.strk").write_bytes(damaged(blob, len(blob) - 80))
    good, bad = streak.Array(blob), streak.Array("bad.strk")
    for call in (lambda: good == bad, lambda: streak.where(good, 0, bad)):
        with pytest.raises(streak.Error, match=r"^bad\.strk: offset"):
            call()
