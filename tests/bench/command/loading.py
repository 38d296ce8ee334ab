"""Label files and zips of masks through Python, beside each format's usual reader, on one thread."""

import importlib
import os
import random
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from cpu import Row
from foreign import label_slices
from harness import Corpus, print_table


def medians(actions: Sequence[Callable[[], object]], budget: float = 0.7) -> list[float]:
    """They take turns."""

    def once(action: Callable[[], object]) -> float:
        start = time.perf_counter()
        action()
        return time.perf_counter() - start

    rounds: list[list[float]] = []
    while len(rounds) < 3 or sum(map(sum, rounds)) < budget:
        rounds.append([once(action) for action in actions])
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def samples(*patterns: str) -> list[Path]:
    folders = [Path(os.environ[f"STREAK_{name}"]) for name in ("ARRAYS", "PAIRS", "VOLUMES")]
    return [path for folder in folders for pattern in patterns for path in sorted(folder.glob(pattern))]


def made_files(corpus: Corpus) -> list[Path]:
    """Larger ones, by each format's own writer."""
    import SimpleITK
    import tifffile
    from PIL import Image

    neurons = label_slices(corpus)[:32]
    land = label_slices(corpus).reshape(-1, 4096)[:4096].astype("u1")
    layouts: dict[str, dict[str, Any]] = {
        "plain": {},
        "deflate": {"compression": "zlib"},
        "lzw": {"compression": "lzw"},
        "packbits": {"compression": "packbits"},
        "zstd-tiles": {"compression": "zstd", "tile": (256, 256)},
    }
    folder = corpus.work / "labels"
    folder.mkdir(exist_ok=True)
    for name, layout in layouts.items():
        tifffile.imwrite(folder / f"neurons-{name}.tif", neurons, **layout)
    for name in ("neurons.nrrd", "neurons.mha", "neurons-plain.nrrd"):
        SimpleITK.WriteImage(SimpleITK.GetImageFromArray(neurons), folder / name, "plain" not in name)
    Image.fromarray(land).save(folder / "map.png")
    Image.fromarray(neurons[0].astype("u2")).save(folder / "slice.png")
    return sorted(folder.iterdir())


def label_files(corpus: Corpus) -> None:
    import numpy
    import SimpleITK
    import tifffile
    from PIL import Image

    import streak

    nibabel: Any = importlib.import_module("nibabel")  # Its own annotations are partial.

    def by_itk(path: Path) -> object:
        image = SimpleITK.ReadImage(path)
        return image, SimpleITK.GetArrayViewFromImage(image)

    def by_nibabel(path: Path) -> Any:
        return numpy.asanyarray(nibabel.Nifti1Image.from_filename(path).dataobj)

    peers: dict[str, tuple[str, Callable[[Path], object]]] = {
        ".gz": ("nibabel", by_nibabel),
        ".tif": ("tifffile", lambda path: tifffile.imread(path, maxworkers=1)),
        ".nrrd": ("SimpleITK", by_itk),
        ".mha": ("SimpleITK", by_itk),
        ".png": ("Pillow", lambda path: numpy.asarray(Image.open(path))),
    }

    def loads() -> Iterator[Row]:
        for path in [*samples(*(f"*{suffix}" for suffix in peers)), *made_files(corpus)]:
            name, read = peers[path.suffix]
            ours, theirs = medians([partial(streak.load, path, threads=1), partial(read, path)])
            yield [path.name, name, ours * 1e3, theirs * 1e3, theirs / ours]

    def saves() -> Iterator[Row]:
        for path in samples("*.nii.gz"):
            items, outputs = by_nibabel(path), [corpus.work / "ours.nii.gz", corpus.work / "theirs.nii.gz"]
            image = nibabel.Nifti1Image(items, numpy.eye(4), dtype=items.dtype)

            def save(items: Any = items, output: Path = outputs[0]) -> None:
                output.unlink(missing_ok=True)  # Replacing a file would wait for the disk, which nibabel does not.
                streak.save(output, items, threads=1)

            ours, theirs = medians([save, partial(image.to_filename, outputs[1])])
            yield [
                path.name,
                ours * 1e3,
                theirs * 1e3,
                theirs / ours,
                outputs[0].stat().st_size / outputs[1].stat().st_size,
            ]

    print_table(
        "streak.load (target: 2 times nibabel, and 1 time the others)",
        ["file", "peer", "ms", "peer's ms", "times"],
        loads(),
    )
    print_table(
        "Writing .nii.gz (target: 1 time, at a size of 1)", ["file", "ms", "nibabel's ms", "times", "size"], saves()
    )


def many_masks(corpus: Corpus) -> None:
    """20,000 masks, each of one neuron in one slice."""
    import numpy
    from PIL import Image

    import streak

    slices, chance = label_slices(corpus), random.Random(1)
    folder, packed = corpus.work / "masks", corpus.work / "masks.zip"
    folder.mkdir()
    names = [f"{number:05}" for number in range(20_000)]
    for number, name in enumerate(names):
        labels = slices[number % len(slices)]
        mask = labels == labels[chance.randrange(len(labels)), chance.randrange(len(labels))]
        Image.fromarray(mask.view("u1")).save(folder / f"{name}.png")
    subprocess.run(["streak", "convert", "-r", folder, "--to", "strk", "-o", packed], check=True)

    archive = streak.Archive(packed, threads=1)
    (opening,) = medians([partial(streak.Archive, packed)])
    ours, theirs = medians(
        [
            lambda: [numpy.asarray(archive[chance.choice(names)]).size for _ in range(100)],
            lambda: [numpy.asarray(Image.open(folder / f"{chance.choice(names)}.png")).size for _ in range(100)],
        ]
    )
    share = packed.stat().st_blocks / sum(path.stat().st_blocks for path in folder.iterdir())
    print_table(
        "20,000 masks in a zip",
        ["", "measured", "target"],
        [
            ["share of the disk that their PNG files take", share, 0.25],
            ["ms to open", opening * 1e3, 50],
            [f"times Pillow for a random mask: {ours * 1e4:.0f} us, and {theirs * 1e4:.0f}", theirs / ours, 10],
        ],
    )
