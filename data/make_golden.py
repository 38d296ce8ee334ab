#!/usr/bin/env python3
"""Writes the files of golden/v1 that are missing, with the streak on the PATH, and adds them to SHA256SUMS.

A golden file stands for those that people have stored, so it is never made again: add a recipe instead. The same
recipe may give other bytes, and even another coding, with another version of streak.
"""

import hashlib
import itertools
import json
import math
import struct
import subprocess
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random

from xxhash import xxh3_64_intdigest as xxh3

FOLDER = Path(__file__).parent / "golden" / "v1"
PIECE = 4 << 20  # What the encoder takes at a time, up to level 2.

Maker = Callable[[Random], bytes]


def encode(plain: bytes, options: str) -> bytes:
    return subprocess.run(["streak", "encode", *options.split()], input=plain, capture_output=True, check=True).stdout


def fill(random: Random, width: int) -> bytes:
    return random.randbytes(width) * 1000


def noise(random: Random) -> bytes:
    return random.randbytes(200)


def runs_in_noise(random: Random) -> bytes:
    return b"".join(noise(random) * 50 + random.randbytes(1) * 5000 for _ in range(2)) + noise(random)


def text(random: Random) -> bytes:
    return b" ".join(random.choices([b"run", b"length", b"frame", b"stream", b"row"], k=300))


def runs(random: Random, width: int) -> bytes:
    return b"".join(random.randbytes(width) * random.randint(6, 300) for _ in range(16))


def ragged(random: Random) -> bytes:
    return b"abc" + runs(random, 4) + b"yz"


def long_runs(random: Random) -> bytes:
    """Lengths on both sides of each size of varint."""
    lengths = [1, *(256 + step - less for step in (0, 2**7, 2**14, 2**21) for less in (1, 0))]
    return b"".join(bytes([value]) * n for value, n in zip(random.sample(range(256), 9), lengths, strict=True))


def one_long_run(random: Random) -> bytes:
    return b"".join(bytes([run % 2]) * (2**20 + 5 if run == 7 else 1) for run in range(random.randint(33, 40)))


def skewed(random: Random, width: int, count: int) -> bytes:
    """Values in which only some bits change, and lengths of which a few are long."""
    changing = random.getrandbits(8 * width) | 1 << 8 * width - 1 | 7
    lengths = random.choices((3, 4, 5, 6, 90, 400), (9, 9, 9, 9, 4, 1), k=count)
    return b"".join((random.getrandbits(8 * width) & changing).to_bytes(width, "little") * n for n in lengths)


def skewed_tiles(random: Random) -> bytes:
    return b"abc" + skewed(random, 7, 17_000) + b"yz"


def rising_and_falling(random: Random, width: int) -> bytes:
    """By small steps, across the greatest value and zero."""
    values = itertools.accumulate(random.choices((-2, -1, 1, 2), k=70), initial=0)
    return b"".join((value % 256**width).to_bytes(width, "little") * 9 for value in values)


def few_values(random: Random) -> bytes:
    return b"".join(bytes([value]) * random.choice((8, 16)) for value in [1, 2, 3] * 200)


def ascending(random: Random, width: int) -> bytes:
    first = int.from_bytes(random.randbytes(width), "little")
    values = itertools.accumulate(random.choices((1, 2, 3), k=1000), initial=first)
    return b"".join((value % 256**width).to_bytes(width, "little") * random.choice((8, 9)) for value in values)


def cells(random: Random, width: int, shape: tuple[int, int, int], count: int) -> bytes:
    """Each voxel has the value of the nearest of some points."""
    points = [([random.random() * length for length in shape], random.randbytes(width)) for _ in range(count)]
    voxels = ((z, y, x) for z in range(shape[0]) for y in range(shape[1]) for x in range(shape[2]))
    return b"".join(min(points, key=lambda point: math.dist(point[0], voxel))[1] for voxel in voxels)


def boxes(random: Random, width: int, shape: tuple[int, int], count: int) -> bytes:
    """Slanted boxes over each other, whose edges jump and whose values come again."""
    rows = [[bytes(width)] * shape[1] for _ in range(shape[0])]
    values = [random.randbytes(width) for _ in range(count // 2)]
    for _ in range(count):
        top, left, value = random.randrange(shape[0]), random.randrange(shape[1]), random.choice(values)
        size, slant = random.randint(4, shape[1] // 4), random.choice((-1, 0, 0, 1))
        for down, row in enumerate(rows[top : top + random.randint(10, 100)]):
            for x in range(max(0, left + slant * down), min(shape[1], left + slant * down + size)):
                row[x] = value
    return b"".join(b"".join(row) for row in rows)


def stripes(random: Random, shape: tuple[int, int], count: int) -> bytes:
    """Stripes whose edges wander. Every third row lacks a few of them, or has specks of others in one."""
    values = [bytes([value]) for value in random.sample(range(256), count)]
    moves, rows = [0] * count, []
    for y in range(shape[0]):
        moves = [move if random.random() < 0.7 else random.randint(-4, 4) for move in moves]
        ends = [shape[1] * stripe // count + moves[stripe] for stripe in range(1, count)]
        sizes = [end - start for start, end in itertools.pairwise([0, *ends, shape[1]])]
        row = [value * size for value, size in zip(values, sizes, strict=True)]
        first, span = random.randrange(count), random.randint(1, 4)
        if y % 6 == 2:
            row[first : first + span] = [values[first - 1] * sum(sizes[first : first + span])]
        elif y % 6 == 5:
            specks = values[first] + b"".join(random.choices(values, k=span))
            row[first] = specks + row[first][len(specks) :]
        rows.append(b"".join(row))
    return b"".join(rows)


def ragged_boxes(random: Random) -> bytes:
    """Items of 12 bytes, so that the head is longer than a word."""
    return random.randbytes(9) + boxes(random, 12, (120, 200), 24) + random.randbytes(10)


def far_apart(random: Random) -> bytes:
    """Two frames, in which runs of over 2^20 items lie between the boxes."""
    return b"".join(boxes(random, 1, (120, 200), 24).ljust(PIECE // 2, b"\0") for _ in range(4))


def nested(random: Random) -> bytes:
    return noise(random) + (FOLDER / "empty.strk").read_bytes()


def ten_frames(random: Random) -> bytes:
    """Fills, and one list of runs so that no field of the index is 0."""
    return runs(random, 1).ljust(PIECE) + b"".join(bytes([piece % 2]) * PIECE for piece in range(9))


def recipes() -> dict[str, list[tuple[Maker, str]]]:
    """For each file, the data and the options of each of its streams."""
    single: dict[str, tuple[Maker, str]] = {
        "empty": (lambda _: b"", ""),
        "stored": (noise, "-0"),
        "masked": (nested, "-0"),
        "index": (ten_frames, "-0"),
        "phase-and-tail": (ragged, "-0 --width 4"),
        "long-runs": (long_runs, "-3 --width 1"),
        "zstd-sections": (few_values, "-1 --width 1"),
        "sparse-01": (runs_in_noise, "-1"),
        "sparse-without-runs": (text, "-1"),
        "rows-in-contexts": (partial(boxes, width=1, shape=(900, 400), count=200), "-5 --width 1 --stride 400"),
        "mixed-in-slices": (partial(cells, width=2, shape=(16, 32, 64), count=20), "-9 --width 2 --stride 64"),
        "mixed-many-runs": (partial(boxes, width=1, shape=(500, 400), count=120), "-9 --width 1 --stride 400"),
        "linked-stripes": (partial(stripes, shape=(1000, 128), count=8), "-2 --width 1 --stride 128"),
        "linked-cells": (partial(cells, width=2, shape=(4, 64, 200), count=100), "-2 --width 2 --stride 200"),
        "linked-phase-and-tail": (ragged_boxes, "-2 --width 12 --stride 200"),
        "linked-long-runs": (far_apart, "-2 --width 1 --stride 200"),
        "bitpacked-long-run": (one_long_run, "-0 --width 1"),
        "bitpacked-tiles": (skewed_tiles, "-0 --width 7"),
    }
    for width in range(1, 17):
        for coding, maker, options in (
            ("fill", partial(fill, width=width), "-0"),
            ("bitpacked", partial(skewed, width=width, count=70), "-0"),
            ("bitpacked-differences", partial(rising_and_falling, width=width), "-0"),
            ("runs", partial(runs, width=width), "-1"),
            ("differences", partial(ascending, width=width), "-2 --stride 0"),
            ("rows", partial(boxes, width=width, shape=(120, 200), count=24), "-2 --stride 200"),
            ("linked", partial(boxes, width=width, shape=(120, 200), count=24), "-2 --stride 200"),
            ("mixed", partial(boxes, width=width, shape=(60, 100), count=16), "-9 --stride 100"),
        ):
            single[f"{coding}-{width:02}"] = (maker, f"{options} --width {width}")
    joined = [single[name] for name in ("runs-02", "empty", "index", "stored")]
    return {name: [stream] for name, stream in single.items()} | {"joined": joined}


def encoded(random: Random, streams: list[tuple[Maker, str]]) -> tuple[bytes, bytes]:
    """The plain bytes and the file."""
    parts = [(maker(random), options) for maker, options in streams]
    return b"".join(plain for plain, _ in parts), b"".join(encode(plain, options) for plain, options in parts)


def header(layout: str, *fields: int) -> bytes:
    start = b"\xd3TRK\1" + struct.pack(layout, *fields)
    return start + struct.pack("<I", xxh3(start) % 2**32)


def wide_sparse(random: Random, width: int) -> tuple[bytes, bytes]:
    """The plain bytes and the file, packed here as streak(5) says: the encoder writes sparse frames at width 1 only."""
    # Every number is below 128, and so its own varint.
    gaps, sizes = [20, 0, 7], [5 * width + 1, width - 1, 4 * width]
    values = [random.randbytes(width) for _ in sizes]
    noises = [random.randbytes(size) for size in (*gaps, 11)]
    plain = b"".join(noises[run] + (values[run] * 6)[:size] for run, size in enumerate(sizes)) + noises[-1]
    sections = [bytes(gaps), bytes(sizes), b"".join(values), b"".join(noises)]
    payload = b"".join(bytes([2 * len(section)]) + section for section in sections)
    frame = header("<2B9xQ2I4xQ", 4, width, len(plain), len(payload), len(sizes), xxh3(b"".join(sections)))
    return plain, frame + payload + header("<3x2Q12xQ", len(plain), len(payload) + 96, xxh3(frame))


def one_linked_run(_: Random) -> tuple[bytes, bytes]:
    """Packed here as streak-linked(5) says: the encoder has smaller codings for a single run."""

    def mix(w: int) -> int:
        for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
            w = w * factor % 2**64
            w ^= w >> 32
        return w

    def field(value: int, size: int) -> str:
        return f"{value:0{size}b}"[::-1]

    # One byte, 200 + 100 modulo 256. Its token is 12, and its amount is symbol 12 with the two bits 01.
    plain, lane = bytes([44]) * 18, (32768 << 2 | 1).to_bytes(3, "little")
    only_12 = "1" * 12 + "010"
    tables = [only_12, "", only_12, ""]
    bits = "0" + field(2, 4) + field(200, 8) + field(7, 4) + "".join(field(len(table), 11) for table in tables)
    bits += "".join(tables) + field(len(lane), 2) + field(100, 7)
    bits += "1" * (-len(bits) % 8)  # Ignored.
    payload = int(bits[::-1], 2).to_bytes(len(bits) // 8, "little") + lane
    check = sum(mix(mix(low + 0x9E3779B97F4A7C15) + end) for low, end in ((0, 0), (0, 2**32 - 1), (44, len(plain))))
    frame = header("<2B9xQ3IQ", 9, 1, len(plain), len(payload), 1, 6, check % 2**64)
    return plain, frame + payload + header("<3x3Q4xQ", len(plain), len(payload) + 96, len(plain), xxh3(frame))


def converted(file: bytes, options: str) -> tuple[bytes, bytes]:
    """The plain bytes and the file, with the attributes of another format's."""
    command = ["streak", "convert", "--to", "strk", *options.split()]
    stored = subprocess.run(command, input=file, capture_output=True, check=True).stdout
    return subprocess.run(["streak", "decode"], input=stored, capture_output=True, check=True).stdout, stored


def from_png(_: Random, colours: bytes) -> tuple[bytes, bytes]:
    chunks = [
        b"IHDR" + struct.pack(">2I2B3x", 3, 2, 8, 3),
        b"PLTE" + colours,
        b"tEXtTitle\0golden",
        b"IDAT" + zlib.compress(bytes([0, 0, 1, 1, 0, 2, 2, 0])),
        b"IEND",
    ]
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return converted(b"\x89PNG\r\n\x1a\n" + b"".join(framed), "--from png")


def from_coco(_: Random) -> tuple[bytes, bytes]:
    masks = [{"size": [2, 3], "counts": [number % 5, 1, 5 - number % 5]} for number in range(20)]
    results = [{"image_id": 7, "category_id": 3, "keypoints": [1, 2, 2], "segmentation": mask} for mask in masks]
    return converted(json.dumps(results).encode(), "--from coco")


def from_binvox(_: Random) -> tuple[bytes, bytes]:
    return converted(b"#binvox 1\ndim 2 2 2\ntranslate 1 -2 0.5\nscale 4\ndata\n\0\3\1\5", "--from binvox")


def with_shape(random: Random) -> tuple[bytes, bytes]:
    """Enough frames for an index."""
    plain = boxes(random, width=2, shape=(120, 200), count=24)
    return plain, encode(plain, "--shape 120x200 --dtype >i2 --frame-size 4K")


def main() -> None:
    files: dict[str, Callable[[Random], tuple[bytes, bytes]]]
    files = {name: partial(encoded, streams=streams) for name, streams in recipes().items()}
    files |= {f"sparse-{width:02}": partial(wide_sparse, width=width) for width in range(2, 17)}
    files["linked-one-run"] = one_linked_run
    files["attributes-palette"] = partial(from_png, colours=b"abcdefghi")
    files["attributes-voc"] = partial(from_png, colours=bytes([0, 0, 0, 128, 0, 0, 0, 128, 0]))
    files |= {"attributes-coco": from_coco, "attributes-binvox": from_binvox, "attributes-index": with_shape}
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name, make in files.items():
        path = FOLDER / f"{name}.strk"
        if not path.exists():
            plain, file = make(Random(name))
            path.write_bytes(file)
            with (FOLDER / "SHA256SUMS").open("a") as sums:
                print(hashlib.sha256(plain).hexdigest(), name, sep="  ", file=sums)


if __name__ == "__main__":
    main()
