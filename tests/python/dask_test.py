"""streak.dask gives what the operations give on one array."""

import os
import signal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import assert_same, damaged

import streak

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")
zarr = pytest.importorskip("zarr")


@pytest.fixture(autouse=True)
def _small_blocks():
    with dask.config.set({"array.chunk-size": 8 * 600, "scheduler": "synchronous"}):
        yield


def volume(shape, dtype="u2", seed=0, values=4, cell=2):
    """Cells that touch by faces, edges and corners, and do not keep to the chunks."""
    random = np.random.default_rng(seed)
    items = random.integers(0, values, [length // cell + 1 for length in shape])
    items *= random.random(items.shape) < 0.6
    return np.asarray(items[np.ix_(*((np.arange(length) + 1) // cell for length in shape))]).astype(dtype)


def stored(items, chunks, store=None, **options):
    if options.get("zarr_format") != 2:
        options = {"serializer": streak.zarr.Streak(), "compressors": None, **options}
    array = zarr.create_array(store or {}, shape=items.shape, dtype=items.dtype, chunks=chunks, **options)
    array[...] = items
    return array


def assert_statistics(found, items):
    whole = streak.Array(items)
    expected = [whole.labels(), whole.counts(), whole.bounding_boxes(), whole.centroids()]
    assert list(found) == ["label", "count", "box", "centroid"]
    for column, right in zip(found.values(), expected, strict=True):
        assert_same(column, right)


def assert_overlap(found, a, b):
    for column, right in zip(found, streak.overlap(a, b), strict=True):
        assert_same(column, right)


def assert_components(found, items, connectivity=None):
    expected = streak.components(items, connectivity)
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_array_equal(np.unique(found), np.unique(expected))
    a, b, _ = streak.overlap(found, expected)
    assert len(a) == len(np.unique(expected))
    np.testing.assert_array_equal(a == 0, b == 0)


def assert_all(x, items, y, other, connectivity=None, **options):
    assert_statistics(streak.dask.statistics(x, **options), items)
    assert_overlap(streak.dask.overlap(x, y, **options), items, other)
    assert_components(streak.dask.components(x, connectivity, **options).compute(), items, connectivity)


@st.composite
def lengths_of_chunks(draw, length):
    return tuple(np.diff([0, *sorted(draw(st.lists(st.integers(0, length), max_size=2))), length]).tolist())


@st.composite
def chunked(draw, items):
    if draw(st.booleans()):
        return da.from_array(items, tuple(draw(lengths_of_chunks(length)) for length in items.shape))
    chunks = tuple(draw(st.integers(max(length // 4, 1), length + 2)) for length in items.shape)
    shards = tuple(draw(st.integers(1, 3)) * length for length in chunks) if draw(st.booleans()) else None
    return stored(items, chunks, shards=shards, fill_value=draw(st.integers(0, 1)))


@settings(max_examples=60)
@given(st.data(), st.lists(st.integers(1, 14), min_size=1, max_size=3), st.sampled_from(["?", "u1", "i2", "u8", "f4"]))
def test_any_chunks(data, shape, dtype):
    seed, cell = data.draw(st.integers(0, 1000)), data.draw(st.integers(1, 4))
    items, other = volume(shape, dtype, seed, cell=cell), volume(shape, "i1", seed + 1)
    with dask.config.set({"array.chunk-size": 8 * data.draw(st.sampled_from([30, 300]))}):
        x, y = data.draw(chunked(items)), data.draw(chunked(other))
        assert_all(x, items, y, other, data.draw(st.integers(1, len(shape))))


@pytest.mark.parametrize("connectivity", [1, 2, 3])
def test_blocks_of_one_item(connectivity):
    items = volume((4, 4, 5), values=3, cell=1)
    assert_components(streak.dask.components(da.from_array(items, 1), connectivity).compute(), items, connectivity)


def sharded(**options):
    return zarr.codecs.ShardingCodec(chunk_shape=(4, 4, 8), codecs=[streak.zarr.Streak()], **options)


STORES = {
    "plain": dict,
    "shards": lambda: {"shards": (16, 24, 32)},
    "index first": lambda: {"serializer": sharded(index_location="start")},
    "index unchecked": lambda: {"serializer": sharded(index_codecs=[zarr.codecs.BytesCodec(endian="big")])},
    "zstd after": lambda: {"compressors": "auto"},
    "zstd after, in shards": lambda: {"compressors": "auto", "shards": (16, 8, 16)},
    "format 2": lambda: {"zarr_format": 2, "compressors": {"id": "streak"}, "fill_value": None},
    "format 2, Fortran": lambda: {"zarr_format": 2, "compressors": {"id": "streak"}, "order": "F"},
}


@pytest.mark.parametrize("kind", STORES)
def test_our_chunks_are_not_expanded(kind, monkeypatch):
    items = volume((19, 21, 35), ">i2") - 1
    items[:17, :17] = 0  # Those chunks are not stored, nor are some of the shards.
    x = stored(items, (8, 8, 16), **STORES[kind]())
    monkeypatch.delattr(zarr.Array, "__getitem__")
    for each in (x, da.from_zarr(x)):
        assert_all(each, items.astype(x.dtype), each, items)


@pytest.mark.parametrize("kind", ["default", "transposed", "computed"])
def test_other_arrays(kind):
    items = volume((9, 21, 35))
    if kind == "computed":
        x = da.from_zarr(stored(items + 1, (8, 8, 16))) - 1
    elif kind == "default":
        x = stored(items, (8, 8, 16), serializer="auto", compressors="auto")
    else:
        x = stored(items, (8, 8, 16), filters=[zarr.codecs.TransposeCodec(order=(2, 0, 1))])
    assert_all(x, items, items[::-1], items[::-1])


def test_the_result_has_a_dask_arrays_chunks_and_is_lazy():
    x = da.from_zarr(stored(volume((9, 21, 35)), (4, 4, 8)))
    assert streak.dask.components(x).chunks == x.chunks
    never = da.zeros((1 << 11,) * 3, dtype="u1", chunks=1 << 10).map_blocks(pytest.fail, meta=np.zeros((0,) * 3, "u1"))
    assert streak.dask.components(never).dtype == np.int32


@pytest.mark.filterwarnings("ignore:The input Dask array")
def test_the_result_is_stored_whole_in_shards_that_are_larger_than_a_block():
    items = volume((16, 32, 32))
    x, out = (stored(each, (4, 8, 8), shards=(16, 16, 32)) for each in (items, np.zeros(items.shape, "i4")))
    with dask.config.set(scheduler="threads", num_workers=8):
        parts = streak.dask.components(x)
        with dask.config.set({"array.chunk-size": "128MiB"}):
            parts.to_zarr(out)
    assert_components(out[...], items)


def test_the_dtype_must_hold_the_numbers():
    x = da.arange(301, chunks=70)
    for dtype in ("u2", "i8"):
        assert_same(streak.dask.components(x, dtype=dtype).compute(), np.arange(301, dtype=dtype))
    with pytest.raises(ValueError, match="300 components"):
        streak.dask.components(x, dtype="u1").compute()


def test_a_block_may_have_more_components_than_the_dtype_holds():
    comb = np.ones((2, 600), "u1")
    comb[0, ::2] = 0
    assert_same(streak.dask.components(da.from_array(comb, chunks=(1, 600)), dtype="u1").compute(), comb)


@pytest.mark.parametrize("shape", [(), (0,), (5, 0, 3), (1, 6, 7, 1, 8)])
def test_odd_shapes(shape):
    items = volume(shape)
    for x in (da.from_array(items, 2), stored(items, (3,) * len(shape))):
        assert_all(x, items, x, items)


@pytest.mark.parametrize("dtype", ["f2", "f8"])
def test_statistics_of_any_values(dtype):
    items = np.array([0.0, -0.0, np.nan, -np.nan, 0.5, -np.inf], dtype)[volume((6, 7, 8, 9), values=6)]
    assert_statistics(streak.dask.statistics(stored(items, (4, 4, 4, 4), fill_value=np.nan)), items)


def test_bad_arguments():
    x = da.zeros((4, 4), dtype="u1")
    for call, message in [
        (lambda: streak.dask.overlap(x, x[1:]), "shapes differ"),
        (lambda: streak.dask.overlap(x, x.astype("c8")), "dtype"),
        (lambda: streak.dask.components(x, 3), "connectivity"),
        (lambda: streak.dask.components(da.zeros((2, 2, 2, 2), chunks=1)), "3 axes"),
        (lambda: streak.dask.components(x + 0.5).compute(), "whole numbers"),
        (lambda: streak.dask.statistics(x[x == 0]), "compute_chunk_sizes"),
        (lambda: streak.dask.statistics(x, device="cuda"), "device"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    with pytest.raises(TypeError, match="open_array"):
        streak.dask.statistics("a.zarr")


@pytest.mark.parametrize("shards", [None, (16, 16, 16)])
def test_damage_names_its_file(shards):
    x = stored(volume((32, 32, 32)), (16, 16, 8), "a.zarr", shards=shards)
    file = Path("a.zarr/c/1/0/1")
    blob = file.read_bytes()
    for wrong in [damaged(blob, 99), damaged(blob, len(blob) - 9), blob[:-1], blob[:5], streak.compress(bytes(10))]:
        file.write_bytes(wrong)
        with pytest.raises(streak.Error, match=r"a\.zarr/c/1/0/1: "):
            streak.dask.statistics(x)


def test_a_worker_without_a_gpu_may_do_without():
    items = volume((9, 21, 35))
    assert_all(stored(items, (8, 8, 16)), items, items, items, device="auto")


def test_on_a_gpu(cupy, monkeypatch):
    called = set()

    def watch(name, method):
        monkeypatch.setattr(streak._core.CudaArray, name, lambda *arguments: called.add(name) or method(*arguments))

    names = {"bounding_boxes", "overlap", "components"}
    for name in names:
        watch(name, getattr(streak._core.CudaArray, name))
    items, other = volume((19, 21, 35), ">u2"), volume((19, 21, 35), "i4", 1)
    ours, tensor = stored(items, (8, 8, 16)), da.from_array(cupy.asarray(other), 8)
    for x, plain, device in [
        (ours, items.astype(ours.dtype), "gpu"),
        (ours, items.astype(ours.dtype), "auto"),
        (tensor, other, "cpu"),
    ]:
        called.clear()
        assert_all(x, plain, stored(other, (5, 6, 7)), other, device=device)
        assert called == names


class KillOneWorker(distributed.WorkerPlugin):
    """Once, when a worker has finished a task of this step."""

    def __init__(self, step):
        self.step, self.mark = step, Path(f"killed-{step}").absolute()

    def transition(self, key, start, finish, **keywords):
        if start == "executing" and finish == "memory" and f"streak-{self.step}-" in str(key):
            try:
                self.mark.touch(exist_ok=False)
            except FileExistsError:
                return
            os.kill(os.getpid(), signal.SIGKILL)


def test_on_a_cluster_whose_workers_are_killed(tmp_path):
    items, other = volume((24, 30, 40), "u8"), volume((24, 30, 40), seed=1)
    x, y = stored(items, (4, 8, 8), tmp_path / "x", shards=(8, 16, 16)), stored(other, (7, 7, 7), tmp_path / "y")
    with (
        dask.config.set({"array.chunk-size": 8 * 3000, "scheduler": None}),
        distributed.Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client,
    ):
        assert_all(x, items, y, other)
        for step in ("table", "link"):
            plugin = KillOneWorker(step)
            client.register_plugin(plugin, name=step)
            assert_all(x, items, y, other)
            assert plugin.mark.exists()
            client.wait_for_workers(2)
