"""Saving and loading a GPU's memory, beside a raw copy and nvCOMP."""

import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from statistics import geometric_mean

import chart
from cpu import Row
from harness import LABEL_FILES, MIB, Corpus, print_table

BATCH = "-2, batch"


@dataclass(frozen=True)
class Result:
    ratio: float
    save: float  # GB/s
    load: float


Results = dict[tuple[str, str], Result]  # By codec and settings.


def measure(corpus: Corpus, name: str, width: int, mib: int, *codecs: str) -> Results:
    command = ["device_memory_rates", str(corpus.input(name).plain), str(width), str(mib), *codecs]
    rows = (line.split("\t") for line in subprocess.check_output(command, text=True).splitlines())
    return {
        (codec, settings): Result(mib * MIB / int(size), mib * MIB / float(save) / 1e9, mib * MIB / float(load) / 1e9)
        for codec, settings, size, save, load in rows
    }


def summary(results: list[Result], combine: Callable[[list[float]], float]) -> Result:
    return Result(*(combine([getattr(each, field) for each in results]) for field in ("ratio", "save", "load")))


def contenders(results: Results) -> dict[str, Result]:
    """A peer gets its best in each column, though no one setting may give all three."""
    own = {f"streak {settings}": each for (codec, settings), each in results.items() if codec == "streak"}
    peers = dict.fromkeys(codec for codec, _ in results if codec != "streak")
    return own | {peer: summary([each for key, each in results.items() if key[0] == peer], max) for peer in peers}


def print_size(corpus: Corpus, title: str, mib: int, *codecs: str) -> dict[str, Result]:
    files = {name: contenders(measure(corpus, name, corpus.shapes[name][0], mib, *codecs)) for name in LABEL_FILES}
    names = list(files[LABEL_FILES[0]])
    means = {name: summary([file[name] for file in files.values()], geometric_mean) for name in names}
    copy = means["copy"]

    def mean_rows() -> Iterator[Row]:
        for name, mean in means.items():
            yield [name, mean.ratio, mean.save, mean.load, mean.save / copy.save, mean.load / copy.load]

    def file_rows() -> Iterator[Row]:
        for name, file in files.items():
            yield [name, *(f"{each.ratio:.0f}; {each.save:.0f} / {each.load:.0f}" for each in file.values())]

    print_table(title, ["", "ratio", "save GB/s", "load GB/s", "save x copy", "load x copy"], mean_rows())
    print_table("Each file: ratio; save / load GB/s", ["file", *names], file_rows())
    return means


def chunks(volume: bytes, side: int, row: int, width: int) -> Iterator[bytes]:
    """The cubes of a volume whose slices are square, row by row."""
    slices = len(volume) // (row * row * width)
    for z, y, x in product(range(0, slices, side), range(0, row, side), range(0, row, side)):
        for plane, line in product(range(z, z + side), range(y, y + side)):
            start = ((plane * row + line) * row + x) * width
            yield volume[start : start + side * width]


def print_batch(corpus: Corpus) -> None:
    width, row = corpus.shapes["connectome.u32"]
    corpus.add("chunks", None, chunks(corpus.input("connectome.u32").plain.read_bytes(), 64, row, width))
    batch = measure(corpus, "chunks", width, 4096, BATCH)["streak", BATCH]
    title = "4096 chunks of 64^3 from connectome.u32, each a buffer (targets: 250; 400)"
    print_table(title, ["ratio", "save GB/s", "load GB/s"], [[batch.ratio, batch.save, batch.load]])


def device_memory(corpus: Corpus) -> None:
    targets = "-2 saves 1.5 and loads 2 x nvCOMP's best, with 3 x its ratio; on two threads, 0.8 of that"
    means = print_size(corpus, f"4 GiB (targets: {targets})", 4096)
    if corpus.charts:
        shown = {name: mean for name, mean in means.items() if name == "streak -2" or not name.startswith("streak")}
        labels = {"streak -2": "streak -2", "copy": "cudaMemcpy"}
        points = {
            labels.get(name, f"nvCOMP {name}"): chart.Point(mean.ratio, mean.load) for name, mean in shown.items()
        }
        (corpus.charts / "gpu.svg").write_text(chart.draw(points, "label", "GB/s into a GPU's memory, from the host"))
    print_size(corpus, "64 MiB (targets, x copy: -2 saves 1.5 and loads 3)", 64, "copy", "streak")
    print_batch(corpus)
