"""Batches of small files, holes and ranges."""

import os
import shutil
import statistics
import subprocess
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from cpu import THREADS, Row
from harness import GIB, KIB, MIB, Command, Corpus, print_table, race, repeated, seconds

MASK_SIDE = 512
MASK_COUNT = 10_000


def afresh(commands: Sequence[Command], clear: Callable[[], None], rounds: int) -> list[float]:
    """Median times of commands that make files. Each starts with none of them, and with nothing left to write out."""

    def one(command: Command) -> float:
        clear()
        os.sync()
        return seconds(command)

    times = [[one(command) for command in commands] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def masks(corpus: Corpus) -> Iterator[bytes]:
    """Each shows about a quarter of the neurons in one slice of connectome.u32."""
    labels = corpus.input("connectome.u32").plain.read_bytes()[::4]
    slices = [labels[at : at + MASK_SIDE**2] for at in range(0, len(labels), MASK_SIDE**2)]
    for number in range(MASK_COUNT):
        choice, index = divmod(number, len(slices))
        yield slices[index].translate(bytes((label * 37 + choice * 11) % 256 < 64 for label in range(256)))


def batch(corpus: Corpus) -> None:
    plain, out = corpus.work / "masks", corpus.work / "out"
    plain.mkdir()
    for number, mask in enumerate(masks(corpus)):
        (plain / f"{number}.u8").write_bytes(mask)

    def clear() -> None:
        # Only set aside: ext4 is slow to use the inodes of files that were just removed.
        if out.exists():
            out.rename(corpus.work / f"out-{out.stat().st_ino}")
        out.mkdir()

    thread_counts = sorted({1, min(4, THREADS), THREADS})
    ours: list[Command] = [["streak", "encode", "-r", f"-T{count}", "-O", out, plain] for count in thread_counts]
    if shutil.which("nvidia-smi"):
        ours.append([*ours[-1], "--device", "gpu"])
    zstd: Command = ["zstd", "-1", "-qr", "--output-dir-flat", out, plain]
    *times, single, theirs = afresh([*ours, [*zstd, "--single-thread"], zstd], clear, rounds=3)
    names = [f"streak -T{count}" for count in thread_counts] + [f"streak -T{THREADS} --device gpu"]
    rows: list[Row] = [[name, time, theirs / time] for name, time in zip(names, times, strict=False)]
    rows += [["zstd -1 -r --single-thread", single, theirs / single], ["zstd -1 -r", theirs, 1.0]]
    title = f"{MASK_COUNT:,} masks of {MASK_SIDE**2 // KIB} KiB to new files (target on one thread: 2)"
    print_table(title, ["", "seconds", "x zstd"], rows)
    shutil.rmtree(plain)


def holes(corpus: Corpus) -> None:
    def write_image(path: Path, data: bytes) -> None:
        extent = len(data) // 10
        with path.open("wb") as image:
            for number in range(10):
                image.seek((100 * number + 7) * GIB + number * 1234 * KIB)
                image.write(data[number * extent : (number + 1) * extent])
            image.truncate(1024 * GIB)

    def rows() -> Iterator[Row]:
        out = corpus.work / "output"
        for name in ("connectome.u32", "text.u8"):
            alone = corpus.input(name, 100 * MIB).plain
            image = corpus.work / "image"
            write_image(image, alone.read_bytes())
            subprocess.run(["streak", "encode", "-f", image, alone], check=True)
            for action, suffix in (("encode", ""), ("test", ".strk"), ("decode", ".strk")):
                output = [] if action == "test" else ["-o", str(out)]
                commands = [["streak", action, *output, f"{path}{suffix}"] for path in (image, alone)]
                sparse, dense = afresh(commands, lambda: out.unlink(missing_ok=True), rounds=7)
                yield [f"{name}, {action}", sparse * 1000, dense * 1000, sparse / dense]

    title = "100 MiB in ten extents of a 1 TiB image (target: under 2)"
    print_table(title, ["", "image ms", "data alone ms", "x data alone"], rows())


def ranges(corpus: Corpus) -> None:
    data = corpus.input("landmask.u8").plain.read_bytes()[: 100 * MIB]

    def middle_of(copies: int) -> Command:
        path = corpus.work / f"{copies}.strk"
        with subprocess.Popen(["streak", "encode", "-o", path], stdin=subprocess.PIPE) as encoder:
            assert encoder.stdin
            encoder.stdin.writelines(repeated(data, copies * len(data)))
        return ["streak", "decode", "-c", "--range", f"{copies // 2 * 100 + 50}M:1M", path]

    large, small = race([middle_of(1024), middle_of(1)])
    row = ["1 MiB", large * 1000, small * 1000, large / small]
    print_table("A range from the middle (target: under 2)", ["", "of 100 GiB, ms", "of 100 MiB, ms", "ratio"], [row])
