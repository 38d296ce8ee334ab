"""Arrays from and to other formats, their attributes, and sources in chunks."""

import json
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from samples import labels

import streak
from streak import _pieces

AFFINE = np.array([[0, -2, 0, 10], [1.5, 0, 0, -20], [0, 0, -3, 30], [0, 0, 0, 1]])
MASK = (labels()[12] > 0).astype("u1")


@pytest.fixture
def nibabel():
    module = pytest.importorskip("nibabel")
    module.save(module.Nifti1Image(labels(), AFFINE), "scan.nii.gz")
    return module


@pytest.mark.parametrize("name", ["a.npy", "a.png", "a.pgm", "a.nii", "a.nii.gz", "a.json", "a.csv", "a.strk", "a"])
def test_what_is_saved_by_its_suffix_is_loaded_by_its_content(name):
    streak.save(name, MASK)
    file = Path(name).read_bytes()
    assert file.startswith(b"\xd3TRK") == (name in ("a.strk", "a"))
    os.rename(name, "moved")
    array = streak.Array("moved")
    for found in (streak.load("moved"), array, streak.Array(file), pickle.loads(pickle.dumps(array))):
        assert np.asarray(found).dtype == np.uint8 and np.array_equal(found, MASK)
    array.save(name)
    assert np.array_equal(streak.load(name, out=np.empty_like(MASK)), MASK)


def test_other_tools_read_what_is_saved(nibabel):
    image = pytest.importorskip("PIL.Image")
    for name, read in (("a.npy", np.load), ("a.png", image.open), ("a.nii.gz", lambda a: nibabel.load(a).dataobj)):
        for array in (MASK, np.asfortranarray(MASK), MASK.astype("u2") * 300):
            streak.save(name, array)
            assert np.array_equal(read(name), array)


def test_what_a_format_cannot_hold_leaves_no_file():
    for name, cause in (("a.png", "no picture"), ("a.jpg", "JPEG"), ("a.dcm", "DICOM")):
        with pytest.raises(streak.Error, match=f"{name}.*{cause}"):
            streak.save(name, labels())
    assert not os.listdir()


def test_the_affine_stays_with_the_array(nibabel):
    scan = streak.Array("scan.nii.gz")
    assert np.array_equal(scan.affine, AFFINE) and scan.spacing == (1.5, 2, 3)
    for name in ("a.nii.strk", "a.npy.strk", "a.strk", "a.nii.gz"):
        for save in (scan.mask(3).save, lambda path: streak.save(path, np.asarray(scan) == 3, like=scan)):
            save(name)
            streak.Array(name).save("back.nii")
            back = nibabel.load("back.nii")
            assert np.array_equal(back.affine, AFFINE) and np.array_equal(back.dataobj, labels() == 3)
    plain = streak.Array(MASK)
    assert (plain.affine, plain.spacing, plain.attributes) == (None, (1, 1), {})


def test_like_must_suit(nibabel):
    with pytest.raises(ValueError, match="cannot take the affine"):
        streak.save("a.nii.gz", MASK, like=streak.Array("scan.nii.gz"))
    with pytest.raises(TypeError, match="like must be"):
        streak.save("a.nii.gz", MASK, like=MASK)
    assert os.listdir() == ["scan.nii.gz"]


def test_a_palette_goes_to_a_new_picture():
    image = pytest.importorskip("PIL.Image")
    picture = image.fromarray(MASK)
    picture.putpalette([1, 2, 3, 4, 5, 6])
    picture.save("a.png")
    truth = streak.Array("a.png")
    assert truth.attributes == streak.entries("a.png")[0].attributes == {"palette": [[1, 2, 3, 255], [4, 5, 6, 255]]}
    streak.save("b.npy.strk", 1 - MASK, like=truth)
    streak.save("b.png", streak.Array("b.npy.strk"))
    assert image.open("b.png").getpalette() == [1, 2, 3, 4, 5, 6] and np.array_equal(image.open("b.png"), 1 - MASK)


def test_fields_are_attributes_and_their_loss_is_told():
    result = {"image_id": 7, "category_id": 2, "keypoints": [1, 2], "segmentation": {"size": [1, 2], "counts": "11"}}
    mask = streak.Array(json.dumps([result]).encode())
    assert mask.attributes["fields"]["category_id"] == 2 and mask.attributes["members"] == {"keypoints": [1, 2]}
    with pytest.warns(UserWarning, match="a.png: ids, classes and scores are left out") as caught:
        mask.save("a.png")
    assert caught[0].filename == __file__


class Chunked:
    """Notes the size of each piece that is read."""

    def __init__(self, items, chunks):
        self.items, self.shape, self.dtype, self.chunks, self.sizes = items, items.shape, items.dtype, chunks, []

    def __getitem__(self, box):
        self.sizes.append(self.items[box].nbytes)
        return self.items[box]


@pytest.mark.parametrize("most", [20, 1000, 100_000])
@pytest.mark.parametrize("chunks", [None, (4, 4, 4), ((5, 5), (9,), (9,))])
def test_a_source_in_chunks_is_read_in_pieces(monkeypatch, most, chunks):
    monkeypatch.setattr(_pieces, "_USUAL_BYTES", most // 4)
    monkeypatch.setattr(_pieces, "_MOST_BYTES", most)
    items = np.asfortranarray(labels().astype(">i4")[:, :20])
    source = Chunked(items, chunks)
    streak.save("a.strk", source)
    assert max(source.sizes) <= most and sum(source.sizes) == items.nbytes
    for found in (streak.load("a.strk"), streak.decode(streak.encode(source)), np.asarray(streak.Array(source))):
        assert found.dtype == items.dtype and np.array_equal(found, items)


@pytest.mark.parametrize("items", [np.zeros((0, 3), "u1"), np.zeros((3, 0), "u1"), np.array(7), np.ones(3, "G")])
def test_odd_sources_in_chunks(items):
    assert np.array_equal(streak.Array(Chunked(items, None)), items)


def test_hdf5_and_zarr_are_such_sources():
    h5py, zarr = pytest.importorskip("h5py"), pytest.importorskip("zarr")
    with h5py.File("a.h5", "w") as file:
        for source in (file.create_dataset("a", data=labels()), zarr.create_array("a.zarr", data=labels())):
            assert _pieces.is_chunked(source)
            streak.save("a.npy", source)
            assert np.array_equal(np.load("a.npy"), labels())


def test_a_source_that_fails_leaves_no_file():
    class Failing(Chunked):
        def __getitem__(self, box):
            raise KeyError("lost chunk")

    with pytest.raises(KeyError, match="lost chunk"):
        streak.save("a.strk", Failing(MASK, None))
    short = Chunked(MASK, None)
    short.shape = (MASK.shape[0] + 1, MASK.shape[1])
    with pytest.raises(ValueError, match="a piece of the shape"):
        streak.save("a.strk", short)
    assert not os.listdir()
