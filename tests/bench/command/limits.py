"""Memory use, and the rate to a real file."""

import contextlib
import re
import subprocess
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from cpu import THREADS, Row, peers
from harness import DIRECTIONS, GIB, MIB, Command, Corpus, print_table, repeated, seconds


def feed(pipe: IO[bytes], data: bytes, size: int) -> None:
    with pipe:
        pipe.writelines(repeated(data, size))


def peak_memory(command: Command, data: bytes, size: int) -> int:
    """In MiB, between a writer of `size` bytes and a reader that stalls now and then."""
    peak_kib = 0
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        feeder = threading.Thread(target=feed, args=(process.stdin, data, size))
        feeder.start()
        last_stall = 0.0
        while process.stdout.read(MIB):
            if time.monotonic() > last_stall + 0.5:
                time.sleep(0.2)
                last_stall = time.monotonic()
                # Not getrusage, which counts this script's own memory too. A process that has ended has no VmHWM.
                with contextlib.suppress(IndexError):
                    peak_kib = int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0])
        feeder.join()
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, [str(word) for word in command])
    return peak_kib // 1024


def memory(corpus: Corpus) -> None:
    def rows() -> Iterator[Row]:
        # Many runs, noise beside runs, and no runs: each fills other buffers.
        names = ("connectome.u32", "brain-mr-float.f32", "brain-mr.u8", "atlas-macaque.u16", "text.u8", "pages.rgb")
        plain = b"".join(corpus.input(name).plain.read_bytes() for name in names)
        inputs = {"encode": plain, "decode": subprocess.check_output(["streak", "encode"], input=plain)}
        for threads in (1, 16):
            for direction, data in inputs.items():
                command = ["streak", direction, "--device", "cpu", f"-T{threads}"]
                peaks = [peak_memory(command, data, size // len(plain) * len(data)) for size in (GIB, 50 * GIB)]
                yield [direction, threads, *peaks, 32 + 32 * threads]

    print_table("Peak memory in MiB, from pipe to slow pipe", ["", "threads", "1 GiB", "50 GiB", "target"], rows())


def to_file(corpus: Corpus) -> None:
    def rate(command: Command, size: int) -> float:
        path = corpus.work / "output"
        path.unlink(missing_ok=True)
        return size / seconds(command, output=path) / 1e9

    def rows() -> Iterator[Row]:
        data = corpus.input("connectome.u32", min(2 * GIB, corpus.large_size))
        for direction in DIRECTIONS:
            ours = [data.streak(direction, f"-T{threads}") for threads in (1, THREADS)]
            yield [direction, *(rate(command, data.size) for command in [*ours, *peers(data, direction)])]

    columns = ["", "streak -T1", f"streak -T{THREADS}", "lz4", "zstd -1"]
    print_table("connectome.u32 to a new file, whole process, GB/s", columns, rows())
