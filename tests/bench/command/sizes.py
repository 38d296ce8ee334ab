"""Sizes and speeds of the default level and of -9, beside the general compressors."""

import os
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import chart
from cpu import Row
from harness import KIB, Command, Corpus, Input, print_table, race, seconds


@dataclass(frozen=True)
class Codec:
    name: str
    options: tuple[str, ...]
    slow: bool = False

    def command(self, *words: str | Path) -> Command:
        return [self.name.split()[0], *self.options, "-c", *words]


@dataclass(frozen=True)
class Result:
    size: int
    encode_seconds: float
    decode_seconds: float


def streak(level: int) -> Codec:
    return Codec(f"streak -{level}", (f"-{level}", "-T1", "--device", "cpu"), slow=level > 2)


DEFAULT, SMALLEST = streak(2), streak(9)
LZ4 = Codec("lz4", ("-q",))
ZSTD = Codec("zstd -1", ("-1", "--single-thread"))
XZ = Codec("xz -9", ("-9", "-T1"), slow=True)
CODECS = (
    DEFAULT,
    SMALLEST,
    LZ4,
    ZSTD,
    Codec("zstd", ("--single-thread",)),
    Codec("zstd -19", ("-19", "--single-thread"), slow=True),
    XZ,
)


def packed_size(command: Command) -> int:
    return len(subprocess.check_output(command))


def measure(data: Input, codecs: tuple[Codec, ...]) -> dict[Codec, Result]:
    """Slow codecs encode once; the others race."""
    packed = {codec: data.plain.with_name(f"packed-{number}") for number, codec in enumerate(codecs)}
    encode = {codec: seconds(codec.command(data.plain), output=packed[codec]) for codec in codecs}
    quick = [codec for codec in codecs if not codec.slow]
    encode |= zip(quick, race([codec.command(data.plain) for codec in quick], 0.6), strict=True)
    decode = {codec: seconds(codec.command("-d", packed[codec])) for codec in codecs if codec.slow}
    decode |= zip(quick, race([codec.command("-d", packed[codec]) for codec in quick], 0.4), strict=True)
    return {codec: Result(packed[codec].stat().st_size, encode[codec], decode[codec]) for codec in codecs}


def default_level_ratios(row: dict[Codec, Result]) -> list[float]:
    ours, peers = row[DEFAULT], (row[LZ4], row[ZSTD])
    return [
        row[ZSTD].size / ours.size,
        ours.encode_seconds / row[ZSTD].encode_seconds,
        min(peer.encode_seconds for peer in peers) / ours.encode_seconds,
        min(peer.decode_seconds for peer in peers) / ours.decode_seconds,
    ]


def default_level(corpus: Corpus) -> None:
    def rows() -> Iterator[Row]:
        run_heavy = []
        for name in [*corpus.names, *corpus.add_controls()]:
            ratios = default_level_ratios(measure(corpus.input(name), (DEFAULT, LZ4, ZSTD)))
            run_heavy += [ratios] if name in corpus.run_heavy else []
            yield [name, *ratios]
        yield ["run-heavy, geometric mean", *map(geometric_mean, zip(*run_heavy, strict=True))]

    columns = ["file", "x smaller than zstd -1", "time / zstd -1's", "encode x peer", "decode x peer"]
    print_table(
        "The default level, one thread (targets: means 2.8, -, 2, 2; each 0.98, and 1.3 if it is run-heavy)",
        columns,
        rows(),
    )


def every_codec(corpus: Corpus) -> None:
    results = {name: measure(corpus.input(name), CODECS) for name in corpus.names}
    plain = {name: corpus.input(name).size for name in corpus.names}
    columns = ["file", *(codec.name for codec in CODECS)]
    sizes = ([name, *(f"{result.size:,}" for result in row.values())] for name, row in results.items())
    print_table("Bytes", columns, sizes)

    def rates(name: str, result: Result) -> str:
        return " / ".join(f"{plain[name] / time / 1e6:.0f}" for time in (result.encode_seconds, result.decode_seconds))

    speeds = ([name, *(rates(name, result) for result in row.values())] for name, row in results.items())
    print_table("MB/s, encoding / decoding, one thread, whole process", columns, speeds)

    points = {
        codec.name: chart.Point(
            ratio=geometric_mean(plain[name] / results[name][codec].size for name in corpus.run_heavy),
            rate=geometric_mean(plain[name] / results[name][codec].encode_seconds / 1e6 for name in corpus.run_heavy),
        )
        for codec in CODECS
    }
    xz = points[XZ.name]
    means = ([name, *point, point.ratio / xz.ratio, point.rate / xz.rate] for name, point in points.items())
    title = "Run-heavy files, geometric means (targets: -2 1.85 x smaller; -9 2.3 x smaller and 3 x faster)"
    print_table(title, ["", "ratio", "encoding MB/s", "x smaller than xz -9", "x faster"], means)
    if corpus.charts:
        picture = chart.draw(points, "run-heavy", "Encoding MB/s, one thread, whole process")
        (corpus.charts / "cpu.svg").write_text(picture)


def known_formats(_: Corpus) -> None:
    def row(path: Path) -> Row:
        sizes = [packed_size(["streak", "convert", "--to", "strk", "-qc", level, path]) for level in ("-2", "-6")]
        return [path.name, *(f"{size:,}" for size in (path.stat().st_size, *sizes))]

    folder = Path(os.environ["STREAK_ARRAYS"])
    paths = [*sorted(folder.glob("*.nii.gz")), *sorted(folder.glob("*.png"))]
    print_table("Label maps as people keep them, bytes", ["file", "as it is", "-2", "-6"], map(row, paths))


def small_files(corpus: Corpus) -> None:
    data = corpus.input("connectome.u32").plain.read_bytes()
    pieces = {corpus.work / f"piece-{at}": data[at : at + 256 * KIB] for at in range(0, len(data), 256 * KIB)}
    for path, piece in pieces.items():
        path.write_bytes(piece)
    ours, theirs = (packed_size(codec.command(*pieces)) for codec in (DEFAULT, ZSTD))
    row = [len(pieces), ours, theirs, ours / theirs]
    print_table("connectome.u32 in files of 256 KiB (target: 0.5)", ["files", "streak", "zstd -1", "share"], [row])


def byte_swapped(data: bytes, width: int) -> bytes:
    swapped = bytearray(len(data))
    for byte in range(width):
        swapped[byte::width] = data[width - 1 - byte :: width]
    return bytes(swapped)


def detection(corpus: Corpus) -> None:
    def row(name: str) -> Row:
        plain, (width, stride) = corpus.input(name).plain, corpus.shapes[name]
        told = packed_size(DEFAULT.command("--width", str(width), "--stride", str(stride), plain))
        data, header = plain.read_bytes(), b"NRRD0004\ntype: label\nencoding: raw\n" * 10
        variants = [data, header[:15] + data, header[:125] + data, header[:350] + byte_swapped(data, width)]
        sizes = (len(subprocess.check_output(DEFAULT.command(), input=variant)) for variant in variants)
        return [name, *(f"{size / told:.3f}" for size in sizes)]

    columns = ["file", "bare", "15-byte header", "125-byte header", "350-byte header, big-endian"]
    print_table(
        "Size with nothing given, over size with --width and --stride (targets: 1.02; 1.05)",
        columns,
        map(row, corpus.names),
    )
