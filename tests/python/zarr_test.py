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


def selections(shape):
    """Of each kind that Zarr has, with the attribute that takes it."""
    random = np.random.default_rng(0)
    mask = random.random(shape) < 0.02
    for key in [..., 5, (3, 4, 5), (slice(2, 19, 3), 7), (slice(0, 16), slice(0, 16), slice(0, 32))]:
        yield None, key
    for key in [([9, 1, 17], 3, slice(None)), (slice(3, 18), mask[0, :, :9].any(1)), ([4, 2], [1, 1, 20], [33, 0])]:
        yield "oindex", key
    yield "vindex", mask
    yield "vindex", ([[1, 17], [2, 3]], [[0, 5], [20, 9]], [[33, 2], [1, 0]])
    yield "blocks", (1, 1)


@pytest.mark.parametrize("pipeline", ["BatchedCodecPipeline", "FusedCodecPipeline"])
@pytest.mark.parametrize("dtype", ["u2", ">f8", "M8[s]"])
def test_parts_are_read_and_written_as_with_the_default_codec(pipeline, dtype):
    if not hasattr(zarr.core.codec_pipeline, pipeline):
        pytest.skip("this Zarr has no such pipeline")
    array = labels(dtype=dtype)
    with zarr.config.set({"codec_pipeline.path": f"zarr.core.codec_pipeline.{pipeline}"}):
        ours, default = store(array), zarr.create_array({}, data=array, chunks=(16, 16, 32))
        for number, (kind, key) in enumerate(selections(array.shape)):
            indexed = [getattr(each, kind) if kind else each for each in (ours, default)]
            part = indexed[1][key]
            np.testing.assert_array_equal(indexed[0][key], part, strict=True)
            for value in (np.array(number % 2).astype(dtype)[()], np.flip(part) if kind != "vindex" else part.ravel()):
                for each in indexed:
                    each[key] = value
                np.testing.assert_array_equal(ours[...], default[...])
                assert ours.nchunks_initialized == default.nchunks_initialized


def test_the_memory_of_large_chunks_is_not_used_again_too_soon():
    array = (np.arange(40 << 20) // 1_000_003).astype("u1").reshape(20, -1)
    stored = store(array, (1, 2 << 20))
    stored[::2, 5] = array[::2, 5] = 99
    assert_same(stored[...], array)
    view = streak._chunks.empty_chunk((2, 1 << 20), array.dtype)[1, 5:]
    assert not any(np.shares_memory(view, streak._chunks.empty_chunk((2 << 20,), array.dtype)) for _ in range(3))


def test_a_value_is_broadcast():
    stored = store(np.zeros((4, 4), "u1"), (4, 4))
    stored[:] = np.ones((1, 4))
    stored[:2, :2] = np.array([[5, 6]])
    assert stored[1:3].tolist() == [[5, 6, 1, 1], [1, 1, 1, 1]]


def test_only_the_frames_of_a_part_are_decoded():
    array = np.random.default_rng(0).integers(0, 256, (16, 64, 64), "u1")
    stored = store(array, array.shape, serializer=streak.zarr.Streak(frame_size=4096))
    chunk = Path("a.zarr/c/0/0/0")
    chunk.write_bytes(damaged(chunk.read_bytes(), 5 * 4096 + 2000))
    assert_same(stored[8:, 3], array[8:, 3])
    assert_same(stored.oindex[[1, 3], 3], array[[1, 3], 3])
    with pytest.raises(streak.Error):
        stored[5, 3]


def test_a_chunk_of_the_fill_value_alone_is_not_stored():
    array = np.zeros((16, 32, 32), "f4")
    array[1, 1, 1] = -0.0
    assert store(array).nchunks_initialized == 1
    assert store(array, overwrite=True, config={"write_empty_chunks": True}).nchunks_initialized == 2
    assert store(array + np.nan, overwrite=True, fill_value=np.nan).nchunks_initialized == 0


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
