"""Comparing and cleaning up through Python and the command, beside the fastest peers on dense items."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import arrays
from cpu import Row
from dense_operations import GpuPeers, HostPeers
from harness import LABEL_FILES, Corpus, print_table, race
from package import Call, gpu_milliseconds, milliseconds, print_with_means

MIN_SIZE = 100

NIBABEL_DICE = """
import os, sys, nibabel, numpy
for name in os.listdir(sys.argv[1]):
    a, b = (numpy.asarray(nibabel.load(f"{folder}/{name}").dataobj).ravel("K") for folder in sys.argv[1:])
    span = int(max(a.max(), b.max())) + 1
    table = numpy.bincount(a.astype(int) * span + b.astype(int), minlength=span * span).reshape(span, span)
    print(2 * table.diagonal() / numpy.maximum(table.sum(0) + table.sum(1), 1))
"""


@contextmanager
def on_one_core() -> Iterator[None]:
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(allowed)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def pairs(corpus: Corpus) -> Iterator[tuple[str, Any, Any]]:
    """In C order. A label file's partner is itself, moved by one item along each axis."""
    np, streak = import_module("numpy"), import_module("streak")
    for name in LABEL_FILES:
        a = arrays.load(corpus, name)
        yield name, a, np.roll(a, 1, tuple(range(a.ndim)))
    for truth in sorted(Path(os.environ["STREAK_PAIRS"]).glob("*-truth.n*z")):
        paths = truth, truth.with_name(truth.name.replace("truth", "prediction"))
        a, b = (next(iter(np.load(path).values())) if path.suffix == ".npz" else streak.load(path) for path in paths)
        a, b = (each.T if each.flags.f_contiguous else each for each in (a, b))
        yield truth.name.split("-")[0], a, b


def common_boxes(a: Any, b: Any) -> dict[int, tuple[slice, ...]]:
    first, second = (
        dict(zip(each.labels().tolist(), each.bounding_boxes().tolist(), strict=True))
        for each in map(import_module("streak").Array, (a, b))
    )
    return {
        label: tuple(slice(min(x[0], y[0]), max(x[1], y[1])) for x, y in zip(first[label], second[label], strict=True))
        for label in sorted(first.keys() & second.keys() - {0})
    }


def jobs(peers: HostPeers | GpuPeers, axes: int) -> dict[str, tuple[Callable[..., Any], Callable[..., Any]]]:
    """The peer's function and streak's, of one array."""
    streak = import_module("streak")
    found: dict[str, tuple[Callable[..., Any], Callable[..., Any]]] = {
        f"components, connectivity {each}": (
            partial(peers.components, connectivity=each),
            partial(streak.components, connectivity=each),
        )
        for each in range(1, axes + 1)
    }
    return found | {
        "keep_largest": (peers.keep_largest, streak.keep_largest),
        "remove_small": (
            partial(peers.remove_small, min_size=MIN_SIZE),
            partial(streak.remove_small, min_size=MIN_SIZE),
        ),
        "fill_holes": (peers.fill_holes, streak.fill_holes),
    }


def call_on(function: Callable[..., Any], make: Callable[[Any], Any], *stored: Any) -> Any:
    return function(*map(make, stored))


def measure(corpus: Corpus, peers: HostPeers | GpuPeers, timer: Callable[[Call], float], kinds: list[str]) -> None:
    streak, is_gpu = import_module("streak"), isinstance(peers, GpuPeers)
    tables: dict[str, list[Row]] = {}
    for name, *on_host in pairs(corpus):
        dense = [peers.xp.asarray(each) for each in on_host]
        stored = [streak.Array.on_gpu(each) if is_gpu else streak.encode(each) for each in dense]

        def add(title: str, peer: float, ours: Callable[..., Any], count: int) -> None:
            calls = partial(call_on, ours, streak.Array, *stored[:count]), partial(ours, *dense[:count])  # noqa: B023
            times = [timer(call) for call in calls]
            tables.setdefault(title, []).append((name, peer, *times, *(peer / each for each in times)))  # noqa: B023

        add("overlap", timer(partial(peers.overlap, *dense)), streak.overlap, 2)
        for title, (peer, ours) in jobs(peers, dense[0].ndim).items():
            add(title, timer(partial(peer, dense[0])), ours, 1)
        surfaces = peers.surface_milliseconds(dense[0], dense[1], common_boxes(*on_host))
        add("surface scores", surfaces, partial(streak.compare, surface=True), 2)
    for title, rows in tables.items():
        print_with_means(f"{title}, ms", ["input", "peer", *kinds, *(f"ratio {kind}" for kind in kinds)], rows, 2)


def stray_blob(corpus: Corpus, place: Callable[[Any], Any], timer: Callable[[Call], float]) -> None:
    """The prediction's corner gets 8 items a side of the label that lies farthest from it."""
    streak, rows = import_module("streak"), list[Row]()
    for name, a, b in pairs(corpus):
        boxes, strayed = common_boxes(a, b), b.copy()
        strayed[(slice(8),) * a.ndim] = max(boxes, key=lambda label: sum(part.start**2 for part in boxes[label]))
        times = [timer(partial(streak.compare, place(a), place(each), surface=True)) for each in (b, strayed)]
        rows.append((name, *times, times[1] / times[0]))
    print_with_means("Surface scores with a stray blob, ms", ["input", "without", "with", "ratio"], rows)


def on_the_host(corpus: Corpus) -> None:
    timer = partial(milliseconds, rounds=3)
    with on_one_core():
        measure(corpus, HostPeers(), timer, ["from bytes", "from NumPy"])
        stray_blob(corpus, import_module("streak").Array, timer)


def on_a_gpu(corpus: Corpus) -> None:
    measure(corpus, GpuPeers(), gpu_milliseconds, ["from Arrays", "from tensors"])
    stray_blob(corpus, import_module("streak").Array.on_gpu, gpu_milliseconds)


def folders(corpus: Corpus) -> None:
    rows: list[Row] = []
    for name in ("brain", "organs"):
        both = [corpus.work / name / role for role in ("truth", "prediction")]
        for folder in both:
            folder.mkdir(parents=True)
            for copy in range(20):
                shutil.copy(f"{os.environ['STREAK_PAIRS']}/{name}-{folder.name}.nii.gz", folder / f"{copy}.nii.gz")
        with on_one_core():
            times = race([[sys.executable, "-c", NIBABEL_DICE, *both], ["streak", "compare", *both]], 5)
        rows.append((name, *times, times[0] / times[1]))
    print_table("Dice of two folders of 20 .nii.gz files, s", ["input", "nibabel and NumPy", "streak", "ratio"], rows)
