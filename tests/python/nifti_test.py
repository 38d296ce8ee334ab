"""Arrays under a NIfTI header, beside nibabel. STREAK_ARRAY_CASES can name a folder of odd files with a CASES.tsv."""

import csv
import os
import pickle
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from frameworks import Host, Torch
from samples import assert_same, expected_crops, labels

import streak

nibabel = pytest.importorskip("nibabel")

AFFINE = np.array([[0, -2, 0, 10], [1.5, 0, 0, -20], [0, 0, -3, 30], [0, 0, 0, 1]])
CLASSES = labels(dtype="u8") % 7


def scaled(dtype):
    """As nibabel saves floats under the header of whole numbers. Returns the .strk data, and nibabel's values."""
    header = nibabel.Nifti1Header(endianness=np.dtype(dtype).str[0].replace("|", "<"))
    file = nibabel.Nifti1Image(CLASSES.astype(float), AFFINE, header, dtype=dtype).to_bytes()
    values = np.asarray(nibabel.Nifti1Image.from_bytes(file).dataobj)
    assert not np.array_equal(values, CLASSES)
    return streak.compress(file), values


def opened(path):
    return nibabel.Nifti1Image.from_bytes(streak.decompress(Path(path).read_bytes()))


def check_values(place, device, dtype):
    blob, values = scaled(dtype)
    array = streak.Array(blob).to(device)
    box = array[3:, ::-2, 5]
    assert_same(place.get(box if device == "cpu" else place.torch.from_dlpack(box)), values[3:, ::-2, 5])
    for order in "CF":
        assert_same(place.get(streak.decode(blob, place.put(np.zeros(values.shape, order=order)))), values)
    corners, shape = np.array([[-2, 3, 50], [1, 1, 1], [99, 0, 0]]), (5, 6, 9)
    out = array.crops(corners, shape, place.put(np.zeros((3, *shape))), fill=-0.5)
    assert_same(place.get(out), expected_crops(values, corners, shape, -0.5))


@pytest.mark.parametrize("dtype", ["u1", "<i2", ">i2", "<i4"])
def test_scaled_values_are_nibabels(dtype):
    check_values(Host(), "cpu", dtype)
    blob, values = scaled(dtype)
    assert_same(streak.decode(blob), values)
    assert_same(streak.Array(blob).labels(), np.unique(values))
    assert_same(np.asarray(streak.entries(blob)[0]), values)
    streak.Array(blob).save("a.nii.strk")
    assert Path("a.nii.strk").read_bytes() == blob
    streak.Array(blob).save("a.npy.strk")
    with streak.open("a.npy.strk") as file:
        assert_same(np.load(file), values)


@pytest.mark.parametrize("dtype", ["u1", ">i2"])
def test_scaled_values_on_a_gpu(torch, dtype):
    check_values(Torch(torch), "cuda", dtype)


@pytest.mark.parametrize("dtype", ["u1", "<i2", ">i2", "<i4"])
def test_a_scaled_class_is_named_by_its_whole_number(dtype):
    array = streak.Array(scaled(dtype)[0])
    for label, value in zip(np.unique(CLASSES), array.labels(), strict=True):
        for name in (label, value):
            assert_same(np.asarray(array.mask(name)), label == CLASSES)
            assert CLASSES[array.locate(name, 0)] == label
    array.remap({1: 300}).save("a.nii.strk")
    assert np.array_equal(opened("a.nii.strk").dataobj, np.where(CLASSES == 1, 300, CLASSES))


@pytest.mark.parametrize("slope", [0.8, 3.3])
def test_remapping_keeps_values_that_are_no_classes(slope):
    file = bytearray(nibabel.Nifti1Image(np.arange(8, dtype="u1").reshape(2, 2, 2), AFFINE).to_bytes())
    file[112:120] = np.array([slope, 0], "<f4").tobytes()
    array = streak.Array(streak.compress(file))
    assert_same(np.asarray(array.remap({})), np.asarray(array))


def test_a_mask_keeps_its_place_and_is_of_bool():
    mask = streak.Array(scaled(">i2")[0]).mask(2)
    for same in (mask, mask.remap({}), pickle.loads(pickle.dumps(mask)), streak.Array(mask, level=0)):
        assert_same(np.asarray(same), CLASSES == 2)
        for name in ("a.nii.strk", "a.strk"):
            same.save(name)
            assert_same(np.asarray(opened(name).dataobj), (CLASSES == 2).view("u1"))
            assert_same(opened(name).affine, AFFINE)
    mask.save("a.npy.strk")
    assert_same(streak.load("a.npy.strk"), CLASSES == 2)


@pytest.mark.skipif(not os.environ.get("STREAK_ARRAY_CASES"), reason="STREAK_ARRAY_CASES is not set")
def test_every_case_holds():
    shutil.copytree(os.environ["STREAK_ARRAY_CASES"], "cases", copy_function=shutil.copyfile)
    subprocess.run(["chmod", "-R", "u+w", "cases"], check=True)
    with open("cases/CASES.tsv") as table:
        rows = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
    assert rows
    assert not [
        row["name"]
        for row in rows
        if subprocess.run(["bash", "-c", row["command"]], cwd="cases", check=False).returncode
    ]
