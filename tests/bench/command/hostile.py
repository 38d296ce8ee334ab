"""Inputs that are built to be slow, or to claim huge sizes."""

import importlib
import struct
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from cpu import Row
from harness import MIB, Corpus, print_table, race


def changing_widths(frames: int) -> bytes:
    def frame(width: int) -> bytes:
        two_runs = bytes(range(width)) * 9 + bytes(range(1, width + 1)) * 7
        return (two_runs * (4 * MIB // len(two_runs) + 1))[: 4 * MIB]

    return b"".join(frame(number % 16 + 1) for number in range(frames))


def colliding_labels(count: int) -> bytes:
    """Two equal rows of values whose quick hashes are 0, 1, 2 and so on."""
    folded = (number * pow(0x9E3779B97F4A7C15, -1, 1 << 64) % (1 << 64) for number in range(count))
    return b"".join(struct.pack("<Q", word ^ word >> 32) * 2 for word in folded) * 2


def proportion(corpus: Corpus) -> None:
    tiny = subprocess.check_output(["streak", "encode"], input=b"aaab")
    cases: dict[str, tuple[list[str], Callable[[int], bytes]]] = {
        "alternating bytes, 16 MiB": (["encode"], lambda times: b"ab" * (8 * MIB * times)),
        "alternating runs of 6, 16 MiB": (
            ["encode", "--width", "1"],
            lambda times: b"aaaaaabbbbbb" * (16 * MIB // 12 * times),
        ),
        "a new width in each frame, 64 MiB": (["encode"], lambda times: changing_widths(16 * times)),
        "13,000 labels that collide": (
            ["encode", "--width", "8", "--stride", "26000"],
            lambda times: colliding_labels(13_000 * times),
        ),
        "100,000 joined files": (["decode"], lambda times: tiny * (100_000 * times)),
        "the same, a range": (["decode", "--range", "0:1"], lambda times: tiny * (100_000 * times)),
        "the same, salvaged": (["decode", "--salvage"], lambda times: tiny * (100_000 * times)),
    }

    def rows() -> Iterator[Row]:
        paths = {times: corpus.work / f"slow-{times}" for times in (1, 10)}
        for name, (words, make) in cases.items():
            for times, path in paths.items():
                path.write_bytes(make(times))
            once, tenfold = race([["streak", *words, "-cT1", path] for path in paths.values()])
            yield [name, once * 1000, tenfold * 1000, tenfold / once]

    print_table("Slow inputs, one thread (target: 10)", ["", "ms", "ms at 10 x", "ratio"], rows())


def claims(corpus: Corpus) -> None:
    sys.path.append(str(Path(__file__).resolve().parents[2] / "faults"))
    files = importlib.import_module("claims_test").CLAIMS

    def milliseconds(words: str, path: Path) -> float:
        command = ["prlimit", f"--as={256 * MIB}", "streak", *words.split(), str(path)]
        start = time.perf_counter()
        ran = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
        if ran.returncode not in (0, 1):
            raise subprocess.CalledProcessError(ran.returncode, command)
        return 1000 * (time.perf_counter() - start)

    def rows() -> Iterator[Row]:
        for name, (data, _) in files.items():
            path = corpus.work / name
            path.write_bytes(data)
            yield [name, len(data), *(milliseconds(w, path) for w in ("decode -c --max-output 16M", "test", "info"))]

    columns = ["", "bytes", "decode, 16 MiB at most", "test", "info"]
    print_table("Huge claims under a cap of 256 MiB, in ms (target: 1000)", columns, rows())
