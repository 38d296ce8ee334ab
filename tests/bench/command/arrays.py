"""Boxes and statistics of arrays, beside NumPy, Blosc2 and crackle; NIfTI beside gzip; and crops on a GPU."""

import subprocess
import timeit
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any

from cpu import Row
from harness import Corpus, print_table, race

VOLUMES = {"connectome.u32": (128, 512, 512), "atlas-aal.u8": (181, 217, 181)}
SHAPES = VOLUMES | {"atlas-macaque.u16": (128, 206, 168), "climate.u8": (6480, 12960), "landmask.u8": (3000, 43200)}
SIDE = 64


def load(corpus: Corpus, name: str) -> Any:
    return import_module("numpy").fromfile(corpus.input(name).plain, f"u{corpus.shapes[name][0]}").reshape(SHAPES[name])


def save(corpus: Corpus, volume: Any) -> Path:
    path = corpus.work / "volume.npy"
    import_module("numpy").save(path, volume)
    subprocess.run(["streak", "encode", "-f", path], check=True)
    return Path(f"{path}.strk")


def box_seconds(volume: Any, copies: bool) -> float:
    corners = import_module("numpy").random.default_rng(1).integers(0, [n - SIDE + 1 for n in volume.shape], (200, 3))
    boxes = [tuple(slice(start, start + SIDE) for start in corner) for corner in corners.tolist()]

    def read() -> None:
        for box in boxes:
            part = volume[box]
            if copies:
                part.copy()

    return median(timeit.repeat(read, number=1, repeat=9)) / len(boxes)


def as_b2nd(volume: Any) -> Any:
    blosc2 = import_module("blosc2")
    blosc2.set_nthreads(1)
    cparams = {"codec": blosc2.Codec.LZ4HC, "nthreads": 1}
    return blosc2.asarray(volume, chunks=volume.shape, blocks=(32, 32, 32), cparams=cparams, dparams={"nthreads": 1})


def crackle_seconds(volume: Any) -> float:
    crackle = import_module("crackle")
    packed = crackle.compress(volume.T)
    calls = (crackle.voxel_counts, crackle.bounding_boxes, crackle.centroids)
    return median(timeit.repeat(lambda: [call(packed, parallel=1) for call in calls], number=1, repeat=3))


def figures(corpus: Corpus, name: str) -> dict[str, float]:
    volume = load(corpus, name)
    encoded, b2nd = save(corpus, volume), as_b2nd(volume)
    lines = subprocess.check_output(["array_times", encoded], text=True).splitlines()
    ours = {what: float(figure) for what, figure in map(str.split, lines)}
    return {
        "a box of 64^3, ms": ours["box"] * 1e3,
        "over b2nd's (target: 1)": ours["box"] / box_seconds(b2nd, False),
        "over NumPy's copy (target: 2.5)": ours["box"] / box_seconds(volume, True),
        "b2nd's size over ours": b2nd.schunk.cbytes / encoded.stat().st_size,
        "the box in the other order, ms": ours["transposed"] * 1e3,
        "counts, boxes and centroids, cold, ms": ours["labels"] * 1e3,
        "x crackle (target: 10)": crackle_seconds(volume) / ours["labels"],
        "locate, ms": ours["locate"] * 1e3,
        "remap, ms": ours["remap"] * 1e3,
        "over unpacking and packing (target: 1)": ours["remap"] / ours["repack"],
        "a frame in 4 KiB pieces, over one read (target: 4)": ours["pieces"] / ours["frame"],
        "500 readers, peak MiB (target: 300)": ours["readers"],
    }


def arrays(corpus: Corpus) -> None:
    files = [figures(corpus, name) for name in VOLUMES]
    print_table("Arrays, one thread", ["", *VOLUMES], ([what, *(file[what] for file in files)] for what in files[0]))


def nifti(corpus: Corpus) -> None:
    folder = corpus.work / "nifti"
    folder.mkdir()
    for name in VOLUMES:
        subprocess.run(
            ["streak", "decode", save(corpus, load(corpus, name).T), "-o", folder / f"{name}.nii.gz"], check=True
        )
    convert = ["streak", "convert", "-T1", "-rf", "--from", "nifti", "--to", "strk", "-O", str(corpus.work / "packed")]
    ours, gzip = race([[*convert, folder], ["gzip", "-rt", folder]], 5)
    print_table("A folder of .nii.gz (target: 1.3)", ["convert s", "gzip -t s", "ratio"], [[ours, gzip, ours / gzip]])


def crops(corpus: Corpus) -> None:
    def rows() -> Iterator[Row]:
        for name in VOLUMES:
            volume = load(corpus, name)
            for order, stored in (("C", volume), ("Fortran", volume.T)):
                ours, floor = (
                    float(time) * 1e6 for time in subprocess.check_output(["crop_times", save(corpus, stored)]).split()
                )
                yield [name, order, ours, floor, ours / (2 * floor + 50)]

    columns = ["file", "order", "us", "memset us", "over twice that and 50 (target: 1)"]
    print_table("64 crops of 96^3 on a GPU", columns, rows())
