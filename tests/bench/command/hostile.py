"""Inputs that are built to be slow."""

import subprocess
from collections.abc import Callable, Iterator

from cpu import Row
from harness import MIB, Corpus, print_table, race


def changing_widths(frames: int) -> bytes:
    def frame(width: int) -> bytes:
        two_runs = bytes(range(width)) * 9 + bytes(range(1, width + 1)) * 7
        return (two_runs * (4 * MIB // len(two_runs) + 1))[: 4 * MIB]

    return b"".join(frame(number % 16 + 1) for number in range(frames))


def proportion(corpus: Corpus) -> None:
    tiny = subprocess.check_output(["streak", "encode"], input=b"aaab")
    cases: dict[str, tuple[list[str], Callable[[int], bytes]]] = {
        "alternating bytes, 16 MiB": (["encode"], lambda times: b"ab" * (8 * MIB * times)),
        "alternating runs of 6, 16 MiB": (
            ["encode", "--width", "1"],
            lambda times: b"aaaaaabbbbbb" * (16 * MIB // 12 * times),
        ),
        "a new width in each frame, 64 MiB": (["encode"], lambda times: changing_widths(16 * times)),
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
