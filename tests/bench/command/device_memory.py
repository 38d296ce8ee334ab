"""Saving and loading a GPU's memory, beside a raw copy and nvCOMP."""

import os
import random
import statistics
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import chart
from cpu import Row
from harness import LABEL_FILES, MIB, Corpus, print_table
from package import milliseconds

DEFAULT, ARRAY, COPY = ("streak", "-2"), ("streak", "-2, array"), ("copy", "pinned")
FAST_PEERS = "Cascaded", "Bitcomp", "ANS"  # The others are several times slower.


@dataclass(frozen=True)
class Result:
    ratio: float
    save: float  # GB/s
    load: float


@dataclass(frozen=True)
class File:
    path: Path
    width: int
    size: int  # As it is repeated.
    results: dict[tuple[str, str], Result]  # By codec and settings.

    def best(self, *codecs: str) -> Result:
        """In each column, though no one setting may give all three."""
        return combined([each for (codec, _), each in self.results.items() if codec in codecs], max)

    @property
    def peers(self) -> list[str]:
        return list(dict.fromkeys(codec for codec, _ in self.results if codec not in ("streak", "copy")))

    def microseconds(self, result: Result) -> tuple[float, float]:
        return self.size / result.save / 1e3, self.size / result.load / 1e3


def combined(results: list[Result], combine: Callable[[list[float]], float]) -> Result:
    return Result(*(combine([getattr(each, field) for each in results]) for field in ("ratio", "save", "load")))


def mean(results: list[Result]) -> Result:
    return combined(results, statistics.geometric_mean)


def label_files(corpus: Corpus) -> Iterator[tuple[str, int]]:
    """With their widths: the corpus's, and the items of the volumes in $STREAK_ARRAYS and $STREAK_PAIRS."""
    import nibabel
    import numpy as np

    yield from ((name, corpus.shapes[name][0]) for name in LABEL_FILES)
    for variable in ("STREAK_ARRAYS", "STREAK_PAIRS"):
        for path in sorted(Path(os.environ[variable]).glob("*.n*z")):
            if path.suffix == ".npz":
                (volume,) = np.load(path).values()
            else:
                volume = np.asarray(nibabel.nifti1.Nifti1Image.from_filename(path).dataobj)
            corpus.add(path.name, None, [volume.tobytes("A")])
            yield path.name, volume.itemsize


def measure_file(corpus: Corpus, name: str, width: int, mib: int, *codecs: str) -> File:
    """By the codecs or settings that are named, or else by all."""
    plain = corpus.input(name)
    size = mib * MIB or plain.size
    lines = subprocess.check_output(["device_memory_rates", plain.plain, str(width), str(mib), *codecs], text=True)
    results = {
        (codec, settings): Result(size / int(encoded), size / float(save) / 1e9, size / float(load) / 1e9)
        for codec, settings, encoded, save, load in (line.split("\t") for line in lines.splitlines())
    }
    return File(plain.plain, width, size, results)


def measure(corpus: Corpus, mib: int, *codecs: str) -> dict[str, File]:
    # A smaller file would come again within a frame, which makes data of another kind.
    wanted = ((name, width) for name, width in label_files(corpus) if mib == 0 or corpus.input(name).size >= 4 * MIB)
    return {name: measure_file(corpus, name, width, mib, *codecs) for name, width in wanted}


def print_means(title: str, files: list[File]) -> dict[str, Result]:
    peers = files[0].peers
    own = [key for key in files[0].results if key[0] == "streak"]
    means = {" ".join(key): mean([file.results[key] for file in files]) for key in own}
    means |= {f"nvCOMP {peer}": mean([file.best(peer) for file in files]) for peer in peers}
    means["cudaMemcpy"] = mean([file.results[COPY] for file in files])
    best = mean([file.best(*peers) for file in files])
    rows: list[Row] = [
        [name, each.ratio, each.save, each.load, each.save / best.save, each.load / best.load]
        for name, each in (means | {"nvCOMP, a codec picked for each": best}).items()
    ]
    print_table(title, ["", "ratio", "save GB/s", "load GB/s", "save x peer", "load x peer"], rows)
    return means


def pair(save: float, load: float) -> str:
    return f"{save:.0f} / {load:.0f}"


def print_files(files: dict[str, File]) -> None:
    def rows() -> Iterator[Row]:
        for name, file in files.items():
            results = (file.results[DEFAULT], file.best(*file.peers), file.results[COPY])
            times = [pair(*file.microseconds(each)) for each in results]
            yield [name, file.size / 1e6, *times, pair(results[0].ratio, results[1].ratio)]

    print_table(
        "Each file: us to save / load", ["file", "MB", "streak", "nvCOMP", "cudaMemcpy", "their ratios"], rows()
    )


def median_microseconds(call: Callable[..., object], *arguments: Any) -> float:
    """Of a call that has ended on the GPU when it returns."""
    return 1e3 * milliseconds(partial(call, *arguments), rounds=31)


def on_gpu(path: Path, width: int, size: int) -> Any:
    import numpy as np
    import torch

    items = torch.from_numpy(np.fromfile(path, np.uint8)).cuda()
    return items.repeat(-(-size // len(items)))[:size].view(getattr(torch, f"uint{8 * width}"))


def print_python(files: dict[str, File]) -> None:
    import streak

    def rows() -> Iterator[Row]:
        for name, file in files.items():
            items = on_gpu(file.path, file.width, file.size)
            times = (
                median_microseconds(streak.encode, items),
                median_microseconds(streak.decode, streak.encode(items), items),
            )
            yield [name, pair(*times), pair(*file.microseconds(file.results[ARRAY]))]

    print_table("us to save / load an array (target: 15% or 25 us more)", ["file", "Python", "C++"], rows())


def print_batches(corpus: Corpus) -> None:
    import torch

    import streak

    plain = corpus.input("connectome.u32")
    width, row = corpus.shapes["connectome.u32"]
    volume = on_gpu(plain.plain, width, plain.size).view(torch.int32).reshape(-1, row, row)
    chunks = volume.unfold(0, 64, 64).unfold(1, 64, 64).unfold(2, 64, 64).reshape(-1, 64, 64, 64)

    def rows() -> Iterator[Row]:
        for name, stacked in (("64 slices", volume[:64]), ("128 chunks of 64^3", chunks)):
            pinned = torch.empty_like(stacked, device="cpu", pin_memory=True)
            copies = median_microseconds(pinned.copy_, stacked), median_microseconds(stacked.copy_, pinned)
            for form, arrays in (("one tensor", stacked), ("a list", [each.clone() for each in stacked])):
                save = median_microseconds(streak.encode_batch, arrays)
                load = median_microseconds(streak.decode_batch, streak.encode_batch(arrays), arrays)
                yield [name, form, pair(save, load), pair(*copies), save / copies[0], load / copies[1]]

    title = "Batches of connectome.u32 from Python: us to save / load (targets: a third and a quarter of a copy)"
    print_table(title, ["batch", "as", "streak", "a pinned copy", "save / copy", "load / copy"], rows())


def own_size(corpus: Corpus) -> None:
    files = measure(corpus, 0)
    means = print_means("At their own size (targets, x peer: -2 saves 1.0 and loads 1.3)", list(files.values()))
    if corpus.charts:
        shown = {
            name: each
            for name, each in means.items()
            if name in ("streak -0", "streak -2") or not name.startswith("streak")
        }
        points = {name.removeprefix("nvCOMP "): chart.Point(each.ratio, each.load) for name, each in shown.items()}
        title = "GB/s into a GPU's memory, from the host, beside nvCOMP's codecs"
        (corpus.charts / "gpu.svg").write_text(chart.draw(points, "label", title))
    print_files(files)
    print_python(files)
    print_batches(corpus)


def repeated(corpus: Corpus) -> None:
    files = measure(corpus, 4096, "copy", DEFAULT[1], ARRAY[1], *FAST_PEERS)
    print_means("Repeated to 4 GiB (targets: -2 saves 1000 GB/s, and loads 2 x peer)", list(files.values()))
    print_files(files)
    print_python(files)


def print_level_0(title: str, files: dict[str, File]) -> None:
    def figures(file: File) -> list[float]:
        peers = [result for (codec, _), result in file.results.items() if codec in FAST_PEERS]
        saver, loader = max(peers, key=lambda each: each.save), max(peers, key=lambda each: each.load)
        own, on_two, ordinary = (
            file.results["streak", f"-0{how}"] for how in ("", ", two threads", ", ordinary memory")
        )
        speeds = own.save / saver.save, own.load / loader.load, on_two.save / saver.save, on_two.load / loader.load
        return [
            own.ratio,
            own.ratio / saver.ratio,
            own.ratio / loader.ratio,
            own.save,
            own.load,
            *speeds,
            ordinary.save,
            ordinary.load,
        ]

    rows = {name: figures(file) for name, file in files.items()}
    rows["mean"] = [statistics.geometric_mean(column) for column in zip(*rows.values(), strict=True)]
    columns = ["ratio", "x fastest saver's", "x loader's", "save GB/s", "load GB/s", "save x peer", "load x peer"]
    print_table(
        f"Level 0, {title} (targets: ratio 1.7 x, none under 0.87; speed 1.3 x, none under 0.8)",
        ["file", *columns, "save, two threads", "load", "ordinary memory: save GB/s", "load"],
        ([name, *row] for name, row in rows.items()),
    )


def level_0(corpus: Corpus) -> None:
    own = "-0", "-0, two threads", "-0, ordinary memory"
    names = [name for name in corpus.names if name != "text.u8"]
    for title, mib in (("at their own size", 0), ("repeated to 2 GiB", 2048)):
        print_level_0(
            title, {name: measure_file(corpus, name, corpus.shapes[name][0], mib, *own, *FAST_PEERS) for name in names}
        )

    def against_copy(file: File, level: str) -> list[float]:
        result, copy = file.results["streak", level], file.results[COPY]
        return [result.save / copy.save, result.load / copy.load]

    corpus.add("noise", None, [random.Random(1).randbytes(8 * MIB)])
    jobs = [("noise", "-0", mib) for mib in (8, 64, 2048)] + [("logic.u8", "-2", 0)]
    measured = ((name, level, measure_file(corpus, name, 1, mib, "copy", level)) for name, level, mib in jobs)
    print_table(
        "x cudaMemcpy (targets: noise 0.85; logic.u8 is saved at 1)",
        ["file", "level", "MB", "save", "load"],
        ([name, level, file.size / 1e6, *against_copy(file, level)] for name, level, file in measured),
    )
