"""Volumes larger than memory: streak.dask on two workers, the frame cache, and many labels."""

import itertools
import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import arrays
from cpu import Row
from harness import GIB, MIB, Corpus, print_table
from loading import medians


def tiled(corpus: Corpus, name: str, tiles: tuple[int, int, int], chunk: int, is_ours: bool, shift: int = 0) -> Any:
    """connectome.u32 over and over in Zarr. Every other copy is mirrored, so that neurons go on across the seams."""
    numpy, zarr = import_module("numpy"), import_module("zarr")
    tile = numpy.roll(arrays.load(corpus, "connectome.u32"), shift, 2)
    codec = {"serializer": import_module("streak.zarr").Streak(), "compressors": None} if is_ours else {}
    shape = numpy.multiply(tiles, tile.shape).tolist()
    path: Path = corpus.work / f"{name}.zarr"
    stored = zarr.create_array(path, shape=shape, dtype=tile.dtype, chunks=(chunk,) * 3, overwrite=True, **codec)
    for place in itertools.product(*map(range, tiles)):
        box = tuple(slice(at * length, (at + 1) * length) for at, length in zip(place, tile.shape, strict=True))
        stored[box] = numpy.flip(tile, [axis for axis, at in enumerate(place) if at % 2])
    return stored


def two_workers() -> Any:
    distributed = import_module("distributed")
    return distributed.Client(
        n_workers=2, threads_per_worker=1, memory_limit=GIB, host="127.0.0.1", dashboard_address=None
    )


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def pairs_by_numpy(a: Any, b: Any) -> Any:
    return import_module("numpy").unique(a.astype("u8") << 32 | b, return_counts=True)


def overlap_by_numpy(x: Any, y: Any, chunk: int) -> Any:
    numpy, dask, dask_array = map(import_module, ("numpy", "dask", "dask.array"))
    blocks = [dask_array.from_zarr(each, chunks=(chunk,) * 3).to_delayed().ravel() for each in (x, y)]
    tables = dask.compute(*map(dask.delayed(pairs_by_numpy), *blocks))
    pairs, counts = map(numpy.concatenate, zip(*tables, strict=True))
    pairs, ranks = numpy.unique(pairs, return_inverse=True)
    return pairs, numpy.bincount(ranks, counts)


def seconds_of_dask_image(store: str) -> float:
    """It runs under an older Dask. With a new one it takes over ten times as long, or fails."""
    paths = [os.environ["STREAK_OLDER_DASK"], *sys.path]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    return float(subprocess.check_output([sys.executable, __file__, store], env=environment))


def label_by_dask_image(store: str) -> Any:
    mask = import_module("dask.array").from_zarr(store, chunks=(256,) * 3) != 0
    return import_module("dask_image.ndmeasure").label(mask)[0].max().compute()


def jobs(x: Any, y: Any) -> dict[str, Callable[[], object]]:
    ours = import_module("streak.dask")
    return {
        "components, connectivity 1": lambda: ours.components(x, 1).max().compute(),
        "overlap": partial(ours.overlap, x, y),
        "components, connectivity 3": lambda: ours.components(x).max().compute(),
        "statistics": partial(ours.statistics, x),
    }


def beside_peers(corpus: Corpus) -> Iterator[Row]:
    def pair(chunk: int, is_ours: bool) -> list[Any]:
        return [tiled(corpus, f"{shift}", (4, 4, 4), chunk, is_ours, shift) for shift in (0, 1)]

    # Each peer has the store and the size of Dask's chunks that suit it best.
    x, y = pair(128, True)
    peers = [seconds_of_dask_image(str(corpus.work / "0.zarr"))]
    with two_workers():
        peers.append(seconds(partial(overlap_by_numpy, x, y, 128)))
    for chunk, is_ours in ((128, True), (64, True), (128, False)):
        calls = jobs(x, y) if (chunk, is_ours) == (128, True) else jobs(*pair(chunk, is_ours))
        with two_workers():
            for (name, call), peer in itertools.zip_longest(calls.items(), peers):
                time_taken = min(seconds(call) for _ in range(2))
                store = f"{'streak' if is_ours else 'zstd'}, {chunk}^3"
                yield name, store, time_taken, peer or "", peer / time_taken if peer else ""


def growth(corpus: Corpus) -> Iterator[Row]:
    """The scheduler runs in this process."""
    for tiles in ((2, 2, 2), (4, 4, 5)):
        x = tiled(corpus, "0", tiles, 128, True)
        with two_workers():
            for name, call in jobs(x, x).items():
                time_taken = min(seconds(call) for _ in range(2))
                tracemalloc.start()
                call()
                peak = tracemalloc.get_traced_memory()[1]
                tracemalloc.stop()
                yield name, x.nchunks, time_taken, peak / MIB


def on_dask(corpus: Corpus) -> None:
    columns = ["job", "store", "s", "peer's s", "times"]
    print_table("8 GiB in Zarr, on two workers of 1 GiB (target: 5 times)", columns, beside_peers(corpus))
    columns = ["job", "chunks", "s", "the scheduler's and the client's peak, MiB"]
    print_table("Ten times the chunks (target: at most 12 times as long)", columns, growth(corpus))


def past_the_cache(corpus: Corpus) -> None:
    numpy, streak = map(import_module, ("numpy", "streak"))
    volume = numpy.tile(arrays.load(corpus, "connectome.u32"), (4, 1, 1))
    blob = streak.encode(volume)
    corners = numpy.random.default_rng(1).integers(0, numpy.subtract(volume.shape, 10), (200, 3))
    (whole,) = medians([partial(streak.decode, blob, threads=1)])

    def rows() -> Iterator[Row]:
        for size in (192, 48, 40, 32, 24, 12, 0):
            old = streak.set_cache_size(size * MIB)
            array = streak.Array(blob, threads=1)
            times = [medians([call])[0] for call in (lambda a=array: a[:, 7], partial(array.crops, corners, (10,) * 3))]
            streak.set_cache_size(old)
            yield size, *(1e3 * each for each in times)

    title = f"512 MiB of labels, which decode in {1e3 * whole:.0f} ms"
    print_table(title, ["cache, MiB", "a slice across all frames, ms", "200 crops, ms"], rows())


def many_labels(_: Corpus) -> None:
    numpy, streak, fastremap = map(import_module, ("numpy", "streak", "fastremap"))

    def afresh(blob: bytes, method: str, *arguments: object) -> object:
        return getattr(streak.Array(blob, threads=1), method)(*arguments)

    def rows() -> Iterator[Row]:
        order = numpy.random.default_rng(0).permutation(10**6)
        for name, ids in (
            ("0 to 999,999", order.astype("u4")),
            ("scattered, in 64 bits", order.astype("u8") * 999_983),
        ):
            dense = ids.reshape(100, 100, 100).repeat(2, 0).repeat(2, 1).repeat(8, 2)
            blob = streak.encode(dense)
            mapping = dict(zip(numpy.sort(ids).tolist(), (ids // 2).tolist(), strict=True))
            pairs: dict[str, list[Callable[[], object]]] = {
                "counts": [partial(afresh, blob, "counts"), partial(fastremap.unique, dense, return_counts=True)],
                "remap": [partial(afresh, blob, "remap", mapping), partial(fastremap.remap, dense, mapping)],
            }
            for job, calls in pairs.items():
                ours, theirs = medians(calls, 2)
                yield job, name, 1e3 * ours, 1e3 * theirs, theirs / ours

    print_table("A million labels (target: 1 time fastremap)", ["job", "labels", "ms", "peer's ms", "times"], rows())


if __name__ == "__main__":
    with two_workers():
        print(seconds(partial(label_by_dask_image, sys.argv[1])))
