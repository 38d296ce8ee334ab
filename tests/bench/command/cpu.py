"""The cpu engine beside lz4 and zstd."""

import json
import os
import re
import subprocess
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import geometric_mean

from harness import DIRECTIONS, GIB, KIB, LABEL_FILES, Command, Corpus, Input, print_table, race

Row = Sequence[object]
THREADS = len(os.sched_getaffinity(0))


def peers(data: Input, direction: str) -> list[Command]:
    """lz4, and zstd -1 on one thread."""
    encoders: list[list[str]] = [["lz4", "-1", "-qc"], ["zstd", "-1", "--single-thread", "-qc"]]
    if direction == "encode":
        return [[*encoder, data.plain] for encoder in encoders]
    decoders: list[Command] = []
    for encoder in encoders:
        packed = data.plain.with_name(f"{data.plain.name}.{encoder[0]}")
        packed.write_bytes(subprocess.check_output([*encoder, data.plain]))
        decoders.append([encoder[0], "-dqc", packed])
    return decoders


def with_mean(names: Sequence[str], measure: Callable[[str], list[float]]) -> Iterator[Row]:
    """A row for each file, then their geometric means."""
    rows = []
    for name in names:
        rows.append(measure(name))
        yield [name, *rows[-1]]
    yield ["geometric mean", *map(geometric_mean, zip(*rows, strict=True))]


def one_thread(corpus: Corpus) -> None:
    def measure(name: str) -> list[float]:
        data, row = corpus.input(name), []
        for direction in DIRECTIONS:
            ours, *theirs = race([data.streak(direction, "--device", "cpu", "-T1"), *peers(data, direction)], 0.7)
            row += [data.size / ours / 1e9, min(theirs) / ours]
        return row

    columns = ["file", "encode GB/s", "x peer", "decode GB/s", "x peer"]
    print_table(
        "-1 -T1, whole process, against the faster peer (target: 2.5)", columns, with_mean(corpus.run_heavy, measure)
    )


def rates_in_memory(plain: Path, level: str, peer: str) -> list[float]:
    """For each direction, streak's GB/s, and that over the rate of the peer's own benchmark at level 1."""
    ours = json.loads(subprocess.check_output(["streak", "bench", "--json", level, "-T1", "--device", "cpu", plain]))
    output = subprocess.check_output([peer, "-b1", "-i1", plain], stderr=subprocess.STDOUT, text=True)
    theirs = re.findall(r"([\d.]+) MB/s *, *([\d.]+) MB/s", output)[-1]
    row = []
    for direction, their_rate in zip(DIRECTIONS, theirs, strict=True):
        rate = ours[f"{direction}_gb_per_s"]
        row += [rate, rate * 1000 / float(their_rate)]
    return row


def in_memory(corpus: Corpus) -> None:
    for level, peer, names in (("-0", "lz4", corpus.run_heavy), ("-2", "zstd", LABEL_FILES)):
        rows = {name: rates_in_memory(corpus.input(name).plain, level, peer) for name in names}
        columns = ["file", "encode GB/s", f"x {peer}", "decode GB/s", f"x {peer}"]
        title = f"{level} -T1, in memory, against {peer} -b1 (targets: mean 2.5, each 1.5)"
        print_table(title, columns, with_mean(names, rows.__getitem__))


def small_calls(corpus: Corpus) -> None:
    def rows() -> Iterator[Row]:
        output = subprocess.check_output(["small_calls", corpus.input("atlas-aal.u8").plain], text=True)
        for line in output.splitlines():
            size, zstd, context, function = map(float, line.split())
            yield [int(size) // KIB, zstd * 1e6, context * 1e6, context / zstd, function / context]

    columns = ["KiB", "zstd us", "context us", "time / zstd's", "free functions / context"]
    print_table("Encoding and decoding a piece, one thread (targets: 2, 1.3 and then 1; 1.5)", columns, rows())


def scaling(corpus: Corpus) -> None:
    def measure(name: str) -> list[float]:
        data, row = Input(corpus.input(name, min(2 * GIB, corpus.large_size)).plain, "-2"), []
        for direction in DIRECTIONS:
            one, every = race([data.streak(direction, "--device", "cpu", f"-T{n}") for n in (1, THREADS)])
            row += [data.size / every / 1e9, one / every]
        return row

    columns = ["file", "encode GB/s", "x one thread", "decode GB/s", "x one thread"]
    title = f"-2 on {THREADS} threads, whole process (target on 16: 10, or the page cache's limit)"
    print_table(title, columns, with_mean(corpus.run_heavy, measure))


def start_up(corpus: Corpus) -> None:
    def row(direction: str) -> Row:
        data = corpus.input("connectome.u32", KIB)
        ours, zstd = race([data.streak(direction), peers(data, direction)[1]], 0.5)
        return [direction, ours * 1000, zstd * 1000, ours / zstd]

    print_table("A file of 1 KiB (target: under 2)", ["", "streak ms", "zstd ms", "x zstd"], map(row, DIRECTIONS))
