"""streak.Archive, and the files of microscopy and 3D Slicer through Python."""

import multiprocessing
import os
import pickle
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from samples import assert_same

import streak

ARRAYS = {f"in/{number}": np.tri(20 + number, 30, dtype="u1") * number for number in range(40)}
SEGMENTATION = b"""NRRD0004
type: uchar
dimension: 3
sizes: 3 2 1
space: LPS
space directions: (2,0,0) (0,3,0) (0,0,4)
space origin: (5,6,7)
encoding: ascii
Segment0_Name:=liver
Segment0_LabelValue:=1
Segment1_Name:=cyst
Segment1_LabelValue:=2
Segment1_Layer:=0

0 1 1 2 2 0
"""


@pytest.fixture
def path(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as file:
        file.writestr("README.txt", "no array")
        for name, array in ARRAYS.items():
            file.writestr(f"{name}.npy.strk", streak.encode(array))
    return tmp_path / "a.zip"


def all_are_right(archive):
    return all(np.array_equal(archive[name], array) for name, array in ARRAYS.items())


def test_it_is_a_mapping_of_the_arrays(path):
    with streak.Archive(path) as archive:
        assert list(archive) == list(ARRAYS)
        assert all_are_right(archive)
        kept = archive["in/3.npy.strk"]
        for name in ("README.txt", "in", 3):
            assert name not in archive
            with pytest.raises(KeyError):
                archive[name]
    assert_same(np.asarray(kept), ARRAYS["in/3"])
    with pytest.raises(ValueError, match="closed"):
        archive["in/3"]


def test_it_holds_one_descriptor_for_all_threads_and_arrays(path):
    before = len(os.listdir("/proc/self/fd"))
    archive = streak.Archive(path)
    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(all_are_right, [archive] * 32))
    arrays = list(archive.values())
    assert (len(arrays), len(os.listdir("/proc/self/fd"))) == (40, before + 1)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_workers_share_it_and_others_get_its_path(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    archive = streak.Archive(path.name)
    monkeypatch.chdir("/")
    assert all_are_right(pickle.loads(pickle.dumps(archive)))
    context = multiprocessing.get_context("fork")
    workers = [context.Process(target=lambda: os._exit(not all_are_right(archive))) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert [worker.exitcode for worker in workers] == [0] * 4


def test_a_torch_data_loader(path):
    data = pytest.importorskip("torch.utils.data")
    archive = streak.Archive(path)
    loader = data.DataLoader(archive, None, sampler=list(archive), num_workers=2, collate_fn=np.asarray)
    assert [array.tolist() for array in loader] == [array.tolist() for array in ARRAYS.values()]


def test_a_large_member_is_read_where_it_lies(tmp_path):
    noise = np.random.default_rng(0).integers(0, 9, (3, 700, 700), "u1")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as file:
        file.writestr("a.strk", streak.encode(noise, frame_size=1 << 16))
    damaged = bytearray((tmp_path / "a.zip").read_bytes())
    damaged[len(damaged) // 2] ^= 1
    (tmp_path / "a.zip").write_bytes(damaged)
    array = streak.Archive(tmp_path / "a.zip")["a"]
    assert_same(array[2, 600:], noise[2, 600:])
    with pytest.raises(streak.Error, match=r"a\.zip/a: offset"):
        np.asarray(array)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(tmp_path, save):
    save(tmp_path / "all.npz", **ARRAYS)
    save(tmp_path / "one.npz", np.asfortranarray(ARRAYS["in/5"]))
    save(tmp_path / "none.npz")
    assert all_are_right(streak.Archive(tmp_path / "all.npz"))
    assert len(streak.Archive(tmp_path / "none.npz")) == 0
    assert_same(streak.load(tmp_path / "one.npz"), ARRAYS["in/5"])
    with pytest.raises(ValueError, match="an archive of 40 arrays"):
        streak.load(tmp_path / "all.npz")


def test_members_that_would_share_a_name_keep_their_paths(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as file:
        for name in ("a.strk", "a.npy.strk", "b.strk"):
            file.writestr(name, streak.encode(ARRAYS["in/1"]))
    archive = streak.Archive(tmp_path / "a.zip")
    assert (list(archive), "a" in archive) == (["a.strk", "a.npy.strk", "b"], False)
    with pytest.raises(FileNotFoundError):
        streak.Archive(tmp_path / "b.zip")


@pytest.mark.parametrize("suffix", [".tif", ".nrrd", ".nhdr", ".mha", ".mhd"])
def test_save_and_load(tmp_path, suffix):
    array = np.stack([ARRAYS["in/9"]] * 5).astype("i4")
    streak.save(tmp_path / f"a{suffix}", array)
    assert_same(streak.load(tmp_path / f"a{suffix}"), array)
    assert_same(streak.load(tmp_path / f"a{suffix}", out=np.empty_like(array)), array)
    with pytest.raises(streak.Error, match="max_output is 99"):
        streak.load(tmp_path / f"a{suffix}", max_output=99)


@pytest.mark.parametrize("interleave", ["pixel", "band"])
def test_a_prediction_takes_the_place_of_a_map_with_bands(tmp_path, interleave):
    rasterio = pytest.importorskip("rasterio")
    place = rasterio.Affine(30, 0, 500, 0, -20, 900)
    with rasterio.open(tmp_path / "a.tif", "w", "GTiff", 30, 20, 3, 4326, place, "uint8", interleave=interleave):
        pass
    streak.save(tmp_path / "b.tif", ARRAYS["in/0"] + 1, like=streak.Array(tmp_path / "a.tif"))
    with rasterio.open(tmp_path / "b.tif") as file:
        assert (file.count, file.shape, file.transform, file.crs.to_epsg()) == (1, (20, 30), place, 4326)


def test_segments_follow_their_labels(tmp_path):
    def named(array):
        array.save(tmp_path / "a.seg.nrrd")
        segments = streak.Array(tmp_path / "a.seg.nrrd").attributes.get("segments", [])
        return {segment["Name"]: segment["LabelValue"] for segment in segments}

    array = streak.Array(SEGMENTATION)
    assert array.spacing == (2, 3, 4)
    assert array.affine.tolist() == [[-2, 0, 0, -5], [0, -3, 0, -6], [0, 0, 4, 7], [0, 0, 0, 1]]
    assert named(array.remap({1: 7})) == {"liver": "7", "cyst": "2"}
    assert named(array.remap({1: 0})) == {"cyst": "2"}
    assert named(streak.keep_largest(array)) == {"liver": "1", "cyst": "2"}
    assert named(array.mask(2)) == {}
