"""Foreign formats beside their own tools, on one thread. Those tools' start and imports are not timed; ours are."""

import json
import struct
import subprocess
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from cpu import Row
from files import afresh
from harness import GIB, MIB, Command, Corpus, print_table, race

SIDE = 512


def fastest(action: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        action()
        return time.perf_counter() - start

    return min(once() for _ in range(3))


def decode(path: Path, *options: str | Path) -> Command:
    return ["streak", "decode", "-T1", *(options or ["-c"]), path]


def peak_mib(command: Command) -> float:
    ran = subprocess.run(["time", "-f%M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return int(ran.stderr) / 1024


def label_slices(corpus: Corpus) -> Any:
    import numpy

    return numpy.fromfile(corpus.input("connectome.u32").plain, numpy.uint32).reshape(-1, SIDE, SIDE)


def coco(corpus: Corpus) -> tuple[Path, Path, float]:
    """10,000 masks, each of one neuron in one slice."""
    import numpy
    from pycocotools import mask

    slices, chance, results = label_slices(corpus), numpy.random.default_rng(1), []
    for number in range(10_000):
        labels = slices[number % len(slices)]
        rle = mask.encode((labels == labels[tuple(chance.integers(SIDE, size=2))]).astype(numpy.uint8).T)
        results.append({"image_id": number, "segmentation": {"size": rle["size"], "counts": rle["counts"].decode()}})
    small, large = corpus.work / "1.json", corpus.work / "10.json"
    small.write_text(json.dumps(results))
    large.write_text(json.dumps(results * 10))

    def peer() -> None:
        # It leaves the masks in columns; streak turns them into rows.
        for result in json.loads(small.read_text()):
            mask.decode(result["segmentation"])

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        return small, large, fastest(peer)


def dicom(corpus: Corpus) -> tuple[Path, Path, float]:
    """128 frames of 16-bit labels."""
    import pydicom

    data: Any = pydicom.Dataset()
    data.SOPClassUID, data.SOPInstanceUID = pydicom.uid.SecondaryCaptureImageStorage, pydicom.uid.generate_uid()
    data.set_pixel_data(label_slices(corpus).astype("u2"), "MONOCHROME2", 16)
    data.compress(pydicom.uid.RLELossless)
    small, large = corpus.work / "1.dcm", corpus.work / "10.dcm"
    data.save_as(small, enforce_file_format=True)
    frames = list(pydicom.encaps.generate_frames(data.PixelData, number_of_frames=data.NumberOfFrames))
    data.PixelData, data.NumberOfFrames = pydicom.encaps.encapsulate(frames * 10), 10 * len(frames)
    data.save_as(large, enforce_file_format=True)
    return small, large, fastest(lambda: pydicom.dcmread(small).pixel_array)


def sparse_image(corpus: Corpus, name: str, size: int) -> Path:
    path = corpus.work / f"{size}-{name}.simg"
    subprocess.run(["img2simg", corpus.input(name, size).plain, path], check=True)
    return path


def formats(corpus: Corpus) -> None:
    def row(name: str, small: Path, large: Path, ours: float, theirs: float) -> Row:
        once, tenfold = race([decode(small), decode(large)])
        return [name, ours, theirs, theirs / ours, tenfold / once, peak_mib(decode(small)), peak_mib(decode(large))]

    def rows() -> Iterator[Row]:
        for name, make in (("COCO, pycocotools (target: 3)", coco), ("DICOM, pydicom (target: 3)", dicom)):
            small, large, theirs = make(corpus)
            yield row(name, small, large, race([decode(small)])[0], theirs)
        out = corpus.work / "output"
        for name in ("disk-ext4.u8", "text.u8"):
            small, large = (sparse_image(corpus, name, size) for size in (GIB // 4, 10 * GIB // 4))
            commands: list[Command] = [decode(small, "-o", out), ["simg2img", small, out]]
            ours, theirs = afresh(commands, lambda: out.unlink(missing_ok=True), rounds=7)
            yield row(f"{name}, simg2img (target: 1)", small, large, ours, theirs)

    columns = ["", "streak s", "peer s", "x peer", "time at 10 x", "MiB", "MiB at 10 x"]
    print_table("Decoding foreign files, one thread", columns, rows())


def noise_pictures(corpus: Corpus, side: int) -> list[Path]:
    """Each decodes to RGB."""
    import numpy
    from PIL import Image

    chance, tga, bmp = numpy.random.default_rng(1), corpus.work / "noise.tga", corpus.work / "noise.bmp"
    Image.fromarray(chance.integers(0, 256, (side, side, 3), "u1")).save(tga, rle=True)
    packets = chance.integers(0, 256, (side, side // 200, 202), "u1")
    packets[..., :2] = 0, 200  # So many literals follow.
    header = struct.pack("<2s8xIIiiHHI12xI4x", b"BM", 1078, 40, side, side, 1, 8, 1, 256) + chance.bytes(1024)
    bmp.write_bytes(header + b"".join(row.tobytes() + bytes(2) for row in packets))
    return [tga, bmp]


def memory(corpus: Corpus) -> None:
    side, slide = 3000, 50_000
    table = corpus.work / "slide.csv"
    pairs = " ".join(f"{column * slide + 1 + column // 2} {slide // 3}" for column in range(slide))
    table.write_text(f"ImageId,EncodedPixels,Height,Width\na,{pairs},{slide},{slide}\n")

    def row(path: Path, plain_size: int, to: str) -> Row:
        commands: list[Command] = [decode(path), ["streak", "info", path]]
        commands.append(["streak", "convert", "-cqT16", "--to", to, path])
        return [f"{path.name} to {to}", path.stat().st_size / MIB, plain_size / MIB, *map(peak_mib, commands)]

    rows = [
        *(row(path, 3 * side * side, to) for path in noise_pictures(corpus, side) for to in ("strk", "png", "nifti")),
        row(table, slide**2, "coco"),
    ]
    columns = ["", "file", "decoded", "decode", "info", "convert -T16"]
    print_table("Memory for foreign files, MiB (target for noise: twice the decoded size)", columns, rows)
