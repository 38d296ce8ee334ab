"""Every feature, through Python, the command and C++, beside what a user would otherwise call. One thread each."""

import os
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from harness import Corpus, print_table, seconds
from loading import medians

Call = Callable[[], object]
Job = tuple[str, Call, str, Call]  # Its name, streak's call, and the peer's name and call.
BUDGET = 0.25


def cells(shape: tuple[int, ...], count: int, dtype: str) -> Any:
    """Each item has the label of the nearest of some points, or 0 if that is far."""
    numpy, ndimage = map(import_module, ("numpy", "scipy.ndimage"))
    random, points = numpy.random.default_rng(7), numpy.zeros(shape, dtype)
    points[tuple(random.integers(0, length, count) for length in shape)] = (
        1 + numpy.arange(count) % 250**points.itemsize
    )
    distances, nearest = ndimage.distance_transform_edt(points == 0, return_indices=True)
    return points[tuple(nearest)] * (distances < numpy.percentile(distances[::3], 70))


@dataclass
class Sample:
    """An array of three axes, a second one to compare it with, and the files of both."""

    name: str
    items: Any
    folder: Path

    def __post_init__(self) -> None:
        self.numpy, self.streak = map(import_module, ("numpy", "streak"))
        self.other = self.numpy.roll(self.items, 2, 1)
        self.blob, self.other_blob = map(self.streak.encode, (self.items, self.other))
        self.labels = self.numpy.unique(self.items)
        self.label = self.labels[len(self.labels) // 2].item()
        self.folder.mkdir()
        for name, items in (("a", self.items), ("b", self.other)):
            for suffix in (".npy", ".npy.strk", ".nii.gz", ".tif", ".nrrd"):
                self.streak.save(self.folder / f"{name}{suffix}", items)

    def array(self) -> Any:
        return self.streak.Array(self.blob, threads=1)

    def other_array(self) -> Any:
        return self.streak.Array(self.other_blob, threads=1)

    def decoded(self) -> Any:
        return self.streak.decode(self.blob, threads=1)

    def other_decoded(self) -> Any:
        return self.streak.decode(self.other_blob, threads=1)

    def encoded(self, items: Any) -> Any:
        return self.streak.encode(items, threads=1)


def codec_jobs(s: Sample) -> Iterator[Job]:
    numpy, streak, zstd = s.numpy, s.streak, import_module("zstandard")
    packer, unpacker, plain = zstd.ZstdCompressor(1), zstd.ZstdDecompressor(), s.items.tobytes("A")
    ours, theirs = streak.compress(plain), packer.compress(plain)
    yield "encode", partial(s.encoded, s.items), "zstd -1", partial(packer.compress, plain)
    yield "decode", s.decoded, "zstd -1", partial(unpacker.decompress, theirs)
    yield "compress", partial(streak.compress, plain, threads=1), "zstd -1", partial(packer.compress, plain)
    yield "decompress", partial(streak.decompress, ours, threads=1), "zstd -1", partial(unpacker.decompress, theirs)
    slices = [numpy.ascontiguousarray(each) for each in s.items]
    blobs, packed = streak.encode_batch(slices), [packer.compress(each) for each in slices]
    yield (
        "encode_batch",
        partial(streak.encode_batch, slices, threads=1),
        "zstd -1",
        lambda: [*map(packer.compress, slices)],
    )
    yield (
        "decode_batch",
        partial(streak.decode_batch, blobs, threads=1),
        "zstd -1",
        lambda: [*map(unpacker.decompress, packed)],
    )

    def write(file: Any) -> None:
        with file:
            for at in range(0, len(plain), 8192):
                file.write(plain[at : at + 8192])

    def read(file: Any) -> None:
        with file:
            while file.read(8192):
                pass

    def open_afresh(module: Any, name: str, **options: Any) -> Any:
        (s.folder / name).unlink(missing_ok=True)  # Replacing a file would wait for the disk.
        return module.open(s.folder / name, "wb", **options)

    yield (
        "open, write",
        lambda: write(open_afresh(streak, "c.strk", threads=1)),
        "zstd -1",
        lambda: write(open_afresh(zstd, "c.zst", cctx=packer)),
    )
    yield (
        "open, read",
        lambda: read(streak.open(s.folder / "c.strk", threads=1)),
        "zstd -1",
        lambda: read(zstd.open(s.folder / "c.zst")),
    )

    def runs_of(items: Any) -> Any:
        flat = items.ravel()
        starts = numpy.flatnonzero(numpy.r_[True, flat[1:] != flat[:-1]])
        return flat[starts], numpy.diff(starts, append=flat.size)

    values, counts = streak.runs(s.items)
    yield "runs", partial(streak.runs, s.items), "NumPy", partial(runs_of, s.items)
    yield "repeat", partial(streak.repeat, values, counts), "NumPy", partial(numpy.repeat, values, counts)
    yield "runs of an Array", lambda: streak.runs(s.array()), "decode, NumPy", lambda: runs_of(s.decoded())
    yield "encode of an Array", lambda: s.encoded(s.array()), "decode, encode", lambda: s.encoded(s.decoded())


def box_jobs(s: Sample) -> Iterator[Job]:
    at = s.numpy.s_
    keys = {
        "a[5]": at[5],
        "a[:, 5]": at[:, 5],
        "a[:, :, 5]": at[:, :, 5],
        "a[::2, ::2, ::2]": at[::2, ::2, ::2],
        "a[:, :, ::2]": at[:, :, ::2],
        "a[::2]": at[::2],
        "a[:, :, ::-1]": at[:, :, ::-1],
        "a[::-1]": at[::-1],
        "a[1:, 1:, 1:]": at[1:, 1:, 1:],
    }
    for name, key in keys.items():
        yield (
            name,
            partial(lambda k: s.array()[k], key),
            "decode, NumPy",
            partial(lambda k: s.decoded()[k].copy("K"), key),
        )
    shape = [length // 3 for length in s.items.shape]
    corners = s.numpy.random.default_rng(1).integers(0, s.numpy.subtract(s.items.shape, shape), (16, 3))

    def cut(items: Any) -> Any:
        return s.numpy.array([items[tuple(map(slice, corner, corner + shape))] for corner in corners])

    yield "crops", lambda: s.array().crops(corners, shape), "decode, NumPy", lambda: cut(s.decoded())
    colours = s.numpy.random.default_rng(1).integers(0, 256, (256, 3), "u1")[
        s.items.reshape(-1, s.items.shape[-1]).astype("u1")
    ]
    rgb = s.streak.encode(colours)
    yield (
        "rgb[..., 0]",
        lambda: s.streak.Array(rgb, threads=1)[..., 0],
        "decode, NumPy",
        lambda: s.streak.decode(rgb, threads=1)[..., 0].copy(),
    )


def label_jobs(s: Sample) -> Iterator[Job]:
    numpy, streak = s.numpy, s.streak
    fastremap, fastmorph, cc3d, ndimage = map(import_module, ("fastremap", "fastmorph", "cc3d", "scipy.ndimage"))
    a, b, x, y, label = s.array, s.other_array, s.decoded, s.other_decoded, s.label
    mapping = dict(zip(s.labels.tolist(), s.labels[::-1].tolist(), strict=True))
    half = [length // 2 for length in s.items.shape]

    def pairs(first: Any, second: Any) -> Any:
        return fastremap.unique(first.astype("u4") << 16 | second, return_counts=True)

    yield "counts", lambda: a().counts(), "decode, fastremap", lambda: fastremap.unique(x(), return_counts=True)
    yield "bounding_boxes", lambda: a().bounding_boxes(), "decode, SciPy", lambda: ndimage.find_objects(x())
    yield "locate", lambda: a().locate(label, 0), "decode, NumPy", lambda: numpy.flatnonzero(x().ravel("K") == label)[0]
    yield "mask", lambda: a().mask(label), "decode, NumPy", lambda: x() == label
    yield "remap", lambda: a().remap(mapping), "decode, fastremap", lambda: fastremap.remap(x(), mapping, in_place=True)
    yield "a == 5", lambda: a() == label, "decode, NumPy", lambda: x() == label
    yield "a == b", lambda: a() == b(), "decode, NumPy", lambda: x() == y()
    yield "where", lambda: streak.where(a(), b(), 0), "decode, NumPy", lambda: numpy.where(x(), y(), 0)
    yield "astype", lambda: a().astype("u4"), "decode, NumPy", lambda: x().astype("u4")
    yield "any", lambda: a().any(), "decode, NumPy", lambda: x().any()
    yield "resize", lambda: streak.resize(a(), half), "decode, NumPy", lambda: x()[1::2, 1::2, 1::2].copy("K")
    yield "overlap", lambda: streak.overlap(a(), b()), "decode, fastremap", lambda: pairs(x(), y())
    yield "compare", lambda: streak.compare(a(), b()), "decode, fastremap", lambda: pairs(x(), y())
    yield "components", lambda: streak.components(a()), "decode, cc3d", lambda: cc3d.connected_components(x())
    yield (
        "remove_small",
        lambda: streak.remove_small(a(), 99),
        "decode, cc3d",
        lambda: cc3d.dust(x(), 99, in_place=True),
    )
    yield "fill_holes", lambda: streak.fill_holes(a()), "decode, fastmorph", lambda: fastmorph.fill_holes_v2(x())


def readers() -> dict[str, tuple[str, Callable[[Path], Any]]]:
    numpy, nibabel, tifffile, itk = map(import_module, ("numpy", "nibabel", "tifffile", "SimpleITK"))
    return {
        ".npy": ("NumPy", numpy.load),
        ".nii.gz": ("nibabel", lambda path: numpy.asanyarray(nibabel.load(path).dataobj)),
        ".tif": ("tifffile", partial(tifffile.imread, maxworkers=1)),
        ".nrrd": ("SimpleITK", lambda path: itk.GetArrayFromImage(itk.ReadImage(path))),
    }


def writers(items: Any) -> dict[str, Callable[[Path], object]]:
    numpy, nibabel, tifffile, itk = map(import_module, ("numpy", "nibabel", "tifffile", "SimpleITK"))
    return {
        ".npy": lambda path: numpy.save(path, items),
        ".nii.gz": lambda path: nibabel.Nifti1Image(items, numpy.eye(4)).to_filename(path),
        ".tif": lambda path: tifffile.imwrite(path, items, compression="zlib", maxworkers=1),
        ".nrrd": lambda path: itk.WriteImage(itk.GetImageFromArray(items.T if items.flags.fnc else items), path, True),
    }


def afresh(path: Path, write: Callable[[Path], object]) -> None:
    """Replacing a file would wait for the disk."""
    path.unlink(missing_ok=True)
    write(path)


def file_jobs(s: Sample) -> Iterator[Job]:
    save = partial(s.streak.save, array=s.items, threads=1)
    for suffix, (peer, read) in readers().items():
        path, out = s.folder / f"a{suffix}", s.folder / f"out{suffix}"
        yield f"load {suffix}", partial(s.streak.load, path, threads=1), peer, partial(read, path)
        yield f"save {suffix}", partial(afresh, out, save), peer, partial(afresh, out, writers(s.items)[suffix])


def command_jobs(s: Sample) -> Iterator[Job]:
    """A peer in Python is given the time that the command takes to start."""
    numpy, fastremap, cc3d = s.numpy, import_module("fastremap"), import_module("cc3d")
    plain, encoded, out = s.folder / "a.npy", s.folder / "a.npy.strk", s.folder / "out.npy"
    subprocess.run(["zstd", "-1qk", plain], check=True)

    def streak(*words: str | Path) -> Call:
        return partial(seconds, ["streak", *words, "-T1"])

    def convert(source: Path, target: Path, *options: str) -> Call:
        return partial(afresh, target, lambda path: streak("convert", source, *options, "-o", path)())

    def started(call: Call) -> Call:
        return lambda: (seconds(["streak", "--version"]), call())

    def saved(make: Call, path: Path = out) -> Call:
        return started(lambda: afresh(path, writers(make())["".join(path.suffixes)]))

    zstd = ["zstd", "--single-thread", "-q"]
    yield "encode", streak("encode", "-c", plain), "zstd -1", partial(seconds, [*zstd, "-1c", plain])
    yield "decode", streak("decode", "-c", encoded), "zstd -1", partial(seconds, [*zstd, "-dc", f"{plain}.zst"])
    yield "test", streak("test", encoded), "zstd -1", partial(seconds, [*zstd, "-t", f"{plain}.zst"])
    yield (
        "info --labels",
        streak("info", "--labels", encoded),
        "decode, fastremap",
        started(lambda: fastremap.unique(s.decoded(), return_counts=True)),
    )
    yield (
        "--keep-largest",
        convert(encoded, out, "--keep-largest"),
        "decode, cc3d",
        saved(lambda: cc3d.largest_k(s.decoded(), 9).astype(s.items.dtype)),
    )
    for box, key in {"5": numpy.s_[5], ":,:,5": numpy.s_[:, :, 5], "::2,::2,::2": numpy.s_[::2, ::2, ::2]}.items():
        yield (
            f"--box {box} of .strk",
            convert(encoded, out, "--box", box),
            "decode, NumPy",
            saved(partial(lambda k: s.decoded()[k].copy("K"), key)),
        )
        for suffix in (".npy", ".nii.gz"):
            (peer, read), path = readers()[suffix], s.folder / f"a{suffix}"
            yield (
                f"--box {box} of {suffix}",
                convert(path, out, "--box", box),
                peer,
                saved(partial(lambda r, p, k: r(p)[k].copy("K"), read, path, key)),
            )
    for suffix, (peer, read) in readers().items():
        path, other, target = (s.folder / f"{name}{suffix}" for name in ("a", "b", "out"))
        yield (
            f"{suffix} to .strk",
            convert(path, s.folder / "out.strk"),
            f"{peer}, encode",
            started(partial(lambda r, p: s.encoded(r(p)), read, path)),
        )
        yield f".strk to {suffix}", convert(encoded, target), f"decode, {peer}", saved(s.decoded, target)
        pairs = partial(
            lambda r, p, q: fastremap.unique(r(p).astype("u4") << 16 | r(q), return_counts=True), read, path, other
        )
        yield f"compare {suffix}", streak("compare", path, other), f"{peer}, fastremap", started(pairs)


def measure(s: Sample) -> Iterator[tuple[float, list[object]]]:
    """Each row with its ratio. C++ has the peers of Python's jobs of the same names."""
    files = [s.folder / "a.npy.strk", s.folder / "b.npy.strk"]
    lines = subprocess.check_output(["feature_times", *files], text=True).splitlines()
    in_cpp = {name: float(time) for name, time in (line.split("\t") for line in lines)}
    for jobs in (codec_jobs, box_jobs, label_jobs, file_jobs, command_jobs):
        for name, call, peer, peer_call in jobs(s):
            ours, theirs = medians([call, peer_call], BUDGET)
            times = {"command" if jobs is command_jobs else "Python": ours}
            if jobs is not command_jobs and name in in_cpp:
                times["C++"] = in_cpp[name]
            for interface, time in times.items():
                yield time / theirs, [name, interface, s.name, 1e3 * time, peer, 1e3 * theirs, time / theirs]


def every_feature(corpus: Corpus) -> None:
    nuclei = import_module("streak").load(Path(os.environ["STREAK_VOLUMES"]) / "stardist-mask3d.tif")
    inputs = {
        "nuclei, 0.2 MB": nuclei,
        "cells, 57 MB": cells((192, 384, 384), 3000, "u2"),
        "organs, 31 MB, Fortran": cells((300, 320, 320), 40, "u1").T,
    }
    rows = [row for name, items in inputs.items() for row in measure(Sample(name, items, corpus.work / name))]
    columns = ["job", "through", "input", "ms", "peer", "peer's ms", "time / peer's"]
    worst_first = [row for _, row in sorted(rows, key=lambda row: -row[0])]
    print_table("Every feature (target: no ratio over 1)", columns, worst_first)
