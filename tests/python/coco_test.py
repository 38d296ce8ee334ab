"""streak.coco beside pycocotools, on the host and on a GPU."""

import itertools
import json
import os
from pathlib import Path

import numpy as np
import pytest
from frameworks import Host
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import assert_same

import streak
from streak import coco

peer = pytest.importorskip("pycocotools.mask")


def peer_rles(masks):
    rles = [peer.encode(np.asfortranarray(mask, np.uint8)) for mask in masks]
    return [{"size": rle["size"], "counts": rle["counts"].decode()} for rle in rles]


def shapes(count, height, width, seed=0):
    """Empty, full, a checkerboard, the first and the last pixel, noise, and then discs."""
    random = np.random.default_rng(seed)
    y, x = np.mgrid[:height, :width]
    kinds = [x < 0, x >= 0, (x + y) % 2 == 0, x + y == 0, x + y == height + width - 2, random.random(x.shape) < 0.3]
    discs = [np.hypot(x - a * width, y - b * height) < c * width / 2 for a, b, c in random.random((count, 3))]
    return np.array((kinds + discs)[:count], bool).reshape(count, height, width)


def check_all(place, masks):
    rles = peer_rles(masks)
    there = place.put(masks)
    assert coco.encode(there) == rles
    assert_same(place.get(coco.area(there)), masks.sum((1, 2)))
    assert_same(place.get(coco.boxes(there)), np.array([peer.toBbox(rle) for rle in rles]).reshape(-1, 4))
    if place.takes_out:
        out = place.put(~masks)
        assert coco.decode(rles, out) is out
        assert_same(place.get(out), masks)
    others, crowds = rles[::-2], np.arange(len(rles[::-2])) % 2
    expected = np.array(peer.iou(rles, others, crowds)).reshape(len(rles), len(others))
    assert_same(place.get(coco.iou(there, place.put(masks[::-2]), crowds)), expected)
    assert_same(place.get(coco.iou(there, others, iscrowd=place.put(crowds))), expected)
    expected = np.array(peer.iou(rles, rles, [0] * len(rles))).reshape(len(rles), len(rles))
    assert_same(place.get(coco.iou(there, there)), expected)


SIDES = st.one_of(st.integers(1, 70), st.sampled_from([1, 128, 500]))
MASKS = st.builds(shapes, st.integers(0, 9), SIDES, SIDES, st.integers(0, 99))
EDGE_SHAPES = [(0, 5, 7), (7, 1, 1), (7, 1, 300), (7, 2100, 1), (7, 1025, 33), (300, 9, 11), (8, 480, 640)]


@given(MASKS)
def test_on_the_host(masks):
    check_all(Host(), masks)
    assert coco.encode(masks.transpose(0, 2, 1).copy().transpose(0, 2, 1)) == peer_rles(masks)
    assert coco.encode(np.asfortranarray(masks)) == peer_rles(masks)


@settings(max_examples=40)
@given(MASKS)
def test_on_a_gpu(gpu, masks):
    check_all(gpu, masks)


def check_edge_shapes(place):
    for shape in EDGE_SHAPES:
        check_all(place, shapes(*shape))
    for shape in [(2, 0, 5), (2, 5, 0)]:
        assert coco.encode(place.put(np.zeros(shape, bool))) == [{"size": list(shape[1:]), "counts": "0"}] * 2


def check_other_dimensions(place):
    masks = shapes(8, 20, 30)
    rles = peer_rles(masks)
    assert coco.encode(place.put(masks[:, None])) == rles
    assert coco.encode(place.put(masks[7])) == rles[7]
    assert coco.encode([place.put(masks[7]), place.put(masks[6, :9])]) == peer_rles([masks[7], masks[6, :9]])
    if type(place).__name__ != "DLPack":  # It cannot stack them.
        assert_same(place.get(coco.area([place.put(mask) for mask in masks])), masks.sum((1, 2)))
    assert coco.boxes(place.put(masks[7])).shape == (4,)
    for shape in [(5,), (2, 2, 5, 5)]:
        with pytest.raises(ValueError, match="shape"):
            coco.encode(place.put(np.zeros(shape, bool)))
    with pytest.raises(ValueError, match="size"):
        coco.iou(place.put(masks), place.put(masks[:, 1:]))


def check_thresholds(place):
    values = np.random.default_rng(0).choice([-2, -0.0, 0, 0.1, 0.5, 1, 2, 127, 200, np.nan], (3, 37, 41))
    for dtype, threshold in itertools.product(["f2", "f4", "f8", "u1", "i1", "i8", "?"], [None, -1, 0, 0.1, 1, 1e9]):
        with np.errstate(all="ignore"):
            pixels = values.astype(dtype)
            expected = pixels != 0 if threshold is None else pixels > threshold
            if threshold is None and dtype.startswith("f"):
                continue
            if type(place).__name__ != "DLPack" or dtype in ("f2", "f4", "u1", "?"):  # It has no operators.
                assert coco.encode(place.put(pixels), threshold) == peer_rles(expected), (dtype, threshold)


def check_floats_without_a_threshold(place):
    masks = shapes(7, 150, 131)
    for dtype in ["f2", "f4"] + ["f8"] * (type(place).__name__ != "DLPack"):
        pixels = np.where(masks, 0.25, np.where(np.roll(masks, 1), np.nan, -0.0)).astype(dtype)
        assert coco.encode(place.put(pixels)) == peer_rles(masks)
        assert coco.encode(place.put(pixels * 0)) == peer_rles(masks & False)
        logits = place.put(np.where(masks, 4, -9).astype(dtype))
        pixels[-1, -1, -1] = 0.5
        for wrong in (logits, place.put(pixels), place.put(-masks.astype(dtype))):
            for call in (coco.encode, coco.area, coco.boxes, lambda x: coco.iou(x, x)):
                with pytest.raises(ValueError, match="give a threshold"):
                    call(wrong)
        assert_same(place.get(coco.area(logits, threshold=0)), masks.sum((1, 2)))
        assert_same(place.get(coco.boxes(logits, threshold=0)), coco.boxes(masks))
        assert_same(place.get(coco.iou(logits, logits, threshold=0)), coco.iou(masks, masks))


def check_masks_last(place):
    for shape, order in (((48, 64, 1), "F"), ((48, 64, 30), "F"), ((48, 64, 3), "C")):
        masks = np.zeros(shape, "u1", order)
        if order == "C" or type(place).__name__ != "Jax":  # Its arrays have no order.
            with pytest.raises(ValueError, match=r"looks like pycocotools' \(H, W, N\)"):
                coco.encode(place.put(masks))
        narrow = np.ascontiguousarray(masks)
        assert len(coco.encode(place.put(narrow[:, None]))) == len(coco.encode(list(map(place.put, narrow)))) == 48


CHECKS = [
    check_edge_shapes,
    check_other_dimensions,
    check_thresholds,
    check_floats_without_a_threshold,
    check_masks_last,
]


@pytest.mark.parametrize("check", CHECKS)
def test_more_on_the_host(check):
    check(Host())


@pytest.mark.parametrize("check", CHECKS)
def test_more_on_a_gpu(check, gpu):
    check(gpu)


def test_views_and_bfloat16(torch):
    logits = torch.randn(5, 3, 45, 51, device="cuda")
    for tensor in [logits[:, 1], logits[1:2, 0, :, ::2], logits[3].bfloat16(), (logits > 0)[3], logits.half()[1]]:
        for threshold in [0.1, 0.5]:
            assert coco.encode(tensor, threshold) == peer_rles((tensor > threshold).cpu().numpy())
    exact = torch.full((1, 1), 0.1, dtype=torch.bfloat16, device="cuda")
    assert coco.encode(exact, 0.1) == coco.encode(exact > 0.1) == coco.encode(exact.cpu(), 0.1)


def test_more_letters_than_usual(torch):
    """The counts fit the first pass, and their strings do not."""
    counts = np.tile([1, 1, 1100, 1100, 1, 1], 60_000)
    rle = {"size": [int(counts.sum()) // 1000, 1000], "counts": counts.tolist()}
    masks = coco.decode([rle], torch.empty(1, *rle["size"], dtype=torch.bool, device="cuda"))
    assert coco.encode(masks)[0]["counts"].encode() == peer.frPyObjects(rle, *rle["size"])["counts"]


def test_a_side_stream(torch):
    masks = shapes(8, 200, 300)
    ready, rles = torch.from_numpy(masks).cuda(), peer_rles(masks)
    side, encoded = torch.cuda.Stream(), streak.Array(masks).to("cuda")

    def late(tensor):
        copy = torch.zeros_like(tensor)
        torch.cuda._sleep(200_000_000)
        return copy.copy_(tensor)

    for shift in range(2):  # The first round may wait for kernels to load, which would hide a fault.
        torch.cuda.synchronize()
        with torch.cuda.stream(side):
            assert coco.encode(late(ready)) == rles
            assert_same(coco.area(late(ready)).cpu(), coco.area(rles))
            assert torch.equal(coco.decode(rles, late(~ready)), ready)
        torch.cuda._sleep(200_000_000)  # On the default stream, where the box is cut.
        box = encoded[shift:]
        with torch.cuda.stream(side):
            assert_same(coco.iou(box, ready).cpu(), coco.iou(rles[shift:], rles))


def test_each_form_of_rle():
    masks = shapes(300, 9, 11)
    rles = peer_rles(masks)
    assert_same(coco.decode(peer.encode(np.asfortranarray(masks.transpose(1, 2, 0), np.uint8))), masks)
    assert_same(coco.decode(rles[7]), masks[7])
    assert_same(coco.area(rles), masks.sum((1, 2)))
    assert coco.area(rles[7]) == masks[7].sum()
    assert coco.decode([]).shape == (0, 0, 0) and coco.area([]).shape == (0,) and coco.iou([], rles).shape == (0, 300)
    with_empty_runs = {"size": (np.int64(3), 2), "counts": np.array([1, 0, 1, 1, 0, 1, 2, 0])}
    assert coco.decode(with_empty_runs).tolist() == [[False, True], [False, False], [True, False]]
    assert coco.boxes([with_empty_runs, rles[1]]).tolist() == [[0, 0, 2, 3], [0, 0, 11, 9]]
    for call in [coco.decode, lambda both: coco.iou(both, rles)]:
        with pytest.raises(ValueError, match="mask 1: its size is 3x2"):
            call([rles[0], with_empty_runs])


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"counts": [7, -1]}, "more than"),
        ({"counts": [-1, 7]}, "negative"),
        ({"counts": [2, 3]}, "5 of its 6"),
        ({"counts": [2, 2**32 + 4]}, "more than"),
        ({"counts": [2.5, 3.5]}, "integers"),
        ({"counts": "O7"}, "negative"),
        ({"counts": ""}, "0 of its 6"),
        ({"counts": "2V"}, "cut short"),
        ({"counts": "b'24'"}, "letter"),
        ({"counts": "o" * 99}, "too large"),
        ({"counts": None}, "counts"),
        ({"size": [-2, -3]}, "size"),
        ({"size": [6]}, "size"),
        ({"size": [70000, 70000]}, "more pixels"),
    ],
)
def test_a_wrong_mask_is_named(wrong, cause):
    good = {"size": [2, 3], "counts": "24"}
    rles, out = [good, good, good | wrong], np.zeros((3, 2, 3), bool)
    for call in [lambda: coco.decode(rles, out), lambda: coco.boxes(rles), lambda: coco.iou([good], rles)]:
        with pytest.raises(streak.Error, match=f"mask 2: .*{cause}"):
            call()
    assert not out.any()


def test_wrong_arguments():
    rles = peer_rles(shapes(2, 3, 4))
    for out in [np.zeros((2, 4, 3), bool), np.zeros((2, 3, 4), "u1"), np.zeros((2, 3, 4), bool, "F")]:
        with pytest.raises(ValueError, match="out"):
            coco.decode(rles, out)
    with pytest.raises(ValueError, match="iscrowd"):
        coco.iou(rles, rles, [0])
    with pytest.raises(TypeError, match="boxes or polygons"):
        coco.iou([[0, 0, 9, 9]], [[0, 0, 9, 9]])
    huge = [{"size": [60000, 60000], "counts": [7, 60000**2 - 7]}] * 2
    with pytest.raises(streak.Error, match="max_output"):
        coco.decode(huge)
    assert coco.area(huge).tolist() == [60000**2 - 7] * 2 and coco.iou(huge, huge).tolist() == [[1, 1]] * 2


@pytest.mark.skipif(not os.environ.get("STREAK_ARRAYS"), reason="STREAK_ARRAYS is not set")
def test_real_masks():
    frames = json.loads((Path(os.environ["STREAK_ARRAYS"]) / "masklets.json").read_text())["masklet"]
    rles = [rle for frame in frames[::8] for rle in frame]
    assert coco.encode(coco.decode(rles)) == rles
    check_all(Host(), coco.decode(rles))
