"""The Python package beside Zarr's default, torch and CuPy."""

import itertools
import time
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from statistics import geometric_mean, median
from typing import Any

import arrays
from cpu import Row
from harness import Corpus, print_table

Call = Callable[[], object]
ITEMS = 1 << 27


def milliseconds(call: Call, wait: Call = lambda: None, rounds: int = 9) -> float:
    """The median, after a call to warm up."""
    times = []
    for _ in range(rounds + 1):
        wait()
        start = time.perf_counter()
        call()
        wait()
        times.append(time.perf_counter() - start)
    return 1e3 * median(times[1:])


def gpu_milliseconds(call: Call, rounds: int = 9) -> float:
    return milliseconds(call, import_module("torch").cuda.synchronize, rounds)


def print_with_means(title: str, columns: list[str], rows: list[Row], ratios: int = 1) -> None:
    """The last columns are ratios. Times get more digits."""
    means = [geometric_mean(float(str(row[column])) for row in rows) for column in range(-ratios, 0)]
    shown = [
        [f"{x:.3g}" if isinstance(x, float) else x for x in row]
        for row in [*rows, ("mean", *[""] * (len(columns) - ratios - 1), *means)]
    ]
    print_table(title, columns, shown)


def binding(_: Corpus) -> None:
    streak, items = import_module("streak"), import_module("numpy").zeros((4, 4), "u4")
    core, blob, plain = streak._core, streak.encode(items), streak.compress(b"abc")
    array, opened, one = streak.Array(blob), core.open_blob(blob, {}), items[0, :1]
    pairs: dict[str, tuple[Call, Call]] = {
        "compress": (lambda: streak.compress(b"abc"), lambda: core.compress(b"abc", {})),
        "decompress": (lambda: streak.decompress(plain), lambda: core.decompress(plain, {})),
        "encode": (lambda: streak.encode(items), lambda: core.encode_items(items, "<u4", (4, 4), False, {})),
        "decode": (lambda: streak.decode(blob), lambda: core.open_blob(blob, {}).read([], items, False)),
        "a[1, 2]": (lambda: array[1, 2], lambda: opened.read([(1, 1, 1), (2, 1, 1)], one, False)),
    }
    rows = [
        (name, *(1e3 * min(timeit.repeat(call, number=1000, repeat=20)) for call in calls))
        for name, calls in pairs.items()
    ]
    print_table("The smallest calls, in microseconds", ["call", "in all", "in the extension and the library"], rows)


def zarr_chunks(corpus: Corpus) -> None:
    zarr, volume = import_module("zarr"), arrays.load(corpus, "connectome.u32")
    codecs = {"default": {}, "streak": {"serializer": import_module("streak.zarr").Streak(), "compressors": None}}

    def rows() -> Iterator[Row]:
        for side, place in itertools.product((64, 128), ("memory", "files")):
            calls, stored = [], []
            for name, options in codecs.items():
                store: Any = {} if place == "memory" else corpus.work / f"{name}{side}.zarr"
                array = zarr.create_array(store, shape=volume.shape, dtype=volume.dtype, chunks=(side,) * 3, **options)
                calls += [partial(array.__setitem__, ..., volume), partial(array.__getitem__, ...)]
                stored.append(array)
            turns = [[milliseconds(call, rounds=1) for call in calls] for _ in range(5)]
            times = [median(column) for column in zip(*turns, strict=True)]
            for index, name in enumerate(codecs):
                yield name, f"{side}^3", place, stored[index].nbytes_stored(), *times[2 * index : 2 * index + 2]

    title = "connectome.u32 in Zarr (target: 1 time the default at 64^3, and 1.5 times at 128^3)"
    print_table(title, ["codec", "chunks", "store", "bytes", "write, ms", "read, ms"], rows())


def run_cases() -> Iterator[tuple[str, Any, Any]]:
    torch = import_module("torch")
    for mean in (4, 32, 1024):
        counts = torch.empty(ITEMS // mean, device="cuda").geometric_(1 / mean).long().clamp(min=1)  # It can give 0.
        yield f"mean {mean}", torch.arange(len(counts), dtype=torch.int32, device="cuda"), counts
    counts = torch.ones(ITEMS // 1000, dtype=torch.int64, device="cuda")
    counts[len(counts) // 2] = ITEMS - len(counts)
    yield "one giant", torch.arange(len(counts), dtype=torch.int32, device="cuda"), counts


def repeat_and_runs(_: Corpus) -> None:
    streak, torch, cupy = map(import_module, ("streak", "torch", "cupy"))
    repeats: list[Row] = []
    runs: list[Row] = []
    for name, values, counts in run_cases():
        size = int(counts.sum())
        items = streak.repeat(values, counts)
        if not all(map(torch.equal, streak.runs(items), (values, counts))):
            raise SystemExit(f"the runs of {name} are wrong")
        peer = min(
            gpu_milliseconds(partial(torch.repeat_interleave, values, counts, output_size=size), 3),
            gpu_milliseconds(partial(cupy.repeat, cupy.from_dlpack(values), cupy.from_dlpack(counts)), 3),
        )
        sized, unsized = (gpu_milliseconds(partial(streak.repeat, values, counts, given)) for given in (size, None))
        repeats.append((name, peer, sized, unsized, peer / sized, peer / unsized))
        peer = gpu_milliseconds(partial(torch.unique_consecutive, items, return_counts=True))
        ours = gpu_milliseconds(partial(streak.runs, items))
        runs.append((name, peer, ours, peer / ours))
    columns = ["runs", "torch or CuPy", "with output_size", "without", "ratio with", "ratio without"]
    print_with_means("repeat, 2^27 int32, ms", columns, repeats, 2)
    print_with_means("runs of the same, ms", ["runs", "unique_consecutive", "streak", "ratio"], runs)


def tensor_crops(corpus: Corpus) -> None:
    streak, torch = import_module("streak"), import_module("torch")
    volume = arrays.load(corpus, "connectome.u32").view("i4")
    raw, array = torch.from_numpy(volume).cuda(), streak.Array(volume).to("cuda")
    corners = import_module("numpy").random.default_rng(1).integers(0, [n - 96 for n in volume.shape], (64, 3))
    boxes = [tuple(slice(start, start + 96) for start in corner) for corner in corners.tolist()]
    out = torch.stack([raw[box] for box in boxes])
    if not torch.equal(torch.from_dlpack(array.crops(corners, (96, 96, 96))), out):
        raise SystemExit("the crops are wrong")
    peer = gpu_milliseconds(lambda: torch.stack([raw[box] for box in boxes]), 31)
    times = [gpu_milliseconds(partial(array.crops, corners, (96, 96, 96), given), 31) for given in (out, None)]
    rows: list[Row] = [(name, peer, ours, peer / ours) for name, ours in zip(("out", "new"), times, strict=True)]
    print_with_means("64 crops of 96^3, ms", ["into", "slicing", "streak", "ratio"], rows)


def tensors(corpus: Corpus) -> None:
    for section in (repeat_and_runs, tensor_crops):
        section(corpus)
