"""The codecs for Zarr 3 and numcodecs."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from samples import assert_same, damaged, labels, run_python

import streak

zarr = pytest.importorskip("zarr")
numcodecs = pytest.importorskip("numcodecs")


def store(array, chunks=(16, 16, 32), **options):
    options.setdefault("serializer", streak.zarr.Streak())
    stored = zarr.create_array(
        "a.zarr", shape=array.shape, dtype=array.dtype, chunks=chunks, compressors=None, **options
    )
    stored[...] = array
    return stored


@pytest.mark.filterwarnings("ignore:.*specification")
@pytest.mark.parametrize("shards", [None, (32, 32, 64)])
@pytest.mark.parametrize("dtype", ["?", "u1", ">u4", "i8", "f4", "c16", "M8[s]", "S3"])
def test_round_trip(dtype, shards):
    array = labels(dtype=dtype)
    stored = store(np.asfortranarray(array), shards=shards)
    stored[3:9, 5, 20:] = array[3:9, 5, 20:] = array[0, 0, 0]
    np.testing.assert_array_equal(zarr.open_array("a.zarr")[...], array)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(stored))[5, 3:30:2], array[5, 3:30:2])


def test_other_shapes_and_orders():
    assert store(np.array(7), chunks=())[()] == 7
    transposed = [zarr.codecs.TransposeCodec(order=(2, 0, 1))]
    assert_same(store(labels(), filters=transposed, overwrite=True, config={"order": "F"})[...], labels())
    with pytest.raises(ValueError):
        zarr.create_array({}, shape=3, dtype=str, serializer=streak.zarr.Streak())


def test_what_is_stored():
    store(labels(dtype=">u2") + 1, serializer=streak.zarr.Streak(level=np.int64(3), stride=32))
    codecs = json.loads(Path("a.zarr/zarr.json").read_text())["codecs"]
    assert codecs == [{"name": "streak", "configuration": {"level": 3, "stride": 32}}]
    chunk = (labels(dtype="<u2") + 1)[:16, :16, :32].tobytes()
    assert Path("a.zarr/c/0/0/0").read_bytes() == streak.compress(chunk, level=3, stride=32)
    with pytest.raises(ValueError, match="level"):
        streak.zarr.Streak(level=10)


def test_the_entry_points():
    store(labels())
    stored = zarr.create_array(
        "b.zarr", data=labels(), zarr_format=2, order="F", compressors={"id": "streak", "level": 1}
    )
    assert stored.nbytes_stored() < labels().nbytes / 4
    script = "import zarr; print(zarr.open('a.zarr')[...].sum(), zarr.open('b.zarr')[3].sum())"
    assert run_python(script) == f"{labels().sum()} {labels()[3].sum()}\n"


def check_bad_chunks(stored):
    chunk = Path("a.zarr/c/0/0/0")
    blob = chunk.read_bytes()
    terabyte = streak.compress(bytes(1 << 26)) * (1 << 14)
    for wrong in [damaged(blob, 99), blob[:-1], streak.compress(bytes(10)), blob * 2, terabyte]:
        chunk.write_bytes(wrong)
        with pytest.raises(streak.Error):
            stored[0]


def test_bad_chunks():
    check_bad_chunks(store(labels()))


@pytest.mark.filterwarnings("ignore:Creating a zarr")
@pytest.mark.parametrize(("shards", "batch"), [(None, 1), (None, 5), ((32, 32, 64), 1)])
def test_on_a_gpu(cupy, monkeypatch, shards, batch):
    array = labels()
    array[16:] = 0  # Those chunks are not stored.
    batches = {"codec_pipeline.batch_size": batch}
    with zarr.config.enable_gpu(), zarr.config.set(batches), monkeypatch.context() as without_the_host:
        for name in ["compress", "decompress", "decompress_into"]:
            without_the_host.delattr(streak._core, name)
        stored = store(cupy.asarray(array), shards=shards)
        assert_same(stored[...].get(), array)
    assert_same(zarr.open_array("a.zarr")[...], array)
    if shards is None:
        with zarr.config.enable_gpu():
            check_bad_chunks(zarr.open_array("a.zarr"))


def test_numcodecs():
    codec = numcodecs.get_codec({"id": "streak", "level": 4})
    assert codec == numcodecs.get_codec(codec.get_config()) == pickle.loads(pickle.dumps(codec))
    assert codec != numcodecs.get_codec({"id": "streak"})
    for array in [labels(), labels().T, labels(dtype="M8[s]")]:
        blob = codec.encode(array)
        assert codec.decode(blob) == array.tobytes("A")
        assert_same(codec.decode(bytearray(blob), np.empty_like(array)), array)
    assert codec.decode(codec.encode(b"abc"), bytearray(3)) == b"abc"
    for out in [bytearray(2), bytearray(4), b"xyz", np.zeros(6, "u1")[::2]]:
        with pytest.raises((streak.Error, ValueError)):
            codec.decode(codec.encode(b"abc"), out)


@pytest.mark.filterwarnings("ignore:Numcodecs")
@pytest.mark.parametrize("shards", [None, (32, 32, 64)])
def test_a_filter_that_hands_on_another_dtype(shards):
    from zarr.codecs.numcodecs import BitRound

    array = labels(dtype="f4") + 0.5
    store(array % 64, filters=[BitRound(keepbits=10)], shards=shards)
    assert_same(zarr.open_array("a.zarr")[...], array % 64)
