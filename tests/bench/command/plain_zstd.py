"""The default level beside plain zstd, on files that are not label volumes, or are awkward ones."""

import io
import os
import resource
import shutil
import subprocess
import tarfile
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from cpu import Row
from harness import MIB, Command, Corpus, print_table, seconds
from sizes import DEFAULT, packed_size, streak


def tar_of(files: list[bytes]) -> bytes:
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for number, data in enumerate(files):
            member = tarfile.TarInfo(str(number))
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return archive.getvalue()


def inputs(corpus: Corpus) -> Iterator[tuple[str, bytes]]:
    def plain(name: str) -> bytes:
        return corpus.input(name).plain.read_bytes()

    def rows_of(name: str) -> Any:
        width, stride = corpus.shapes[name]
        return import_module("numpy").frombuffer(plain(name), f"V{width}").reshape(-1, stride)

    yield "disk-ext4.u8", plain("disk-ext4.u8")
    yield "text.u8", plain("text.u8")
    yield "streak's own executable", Path(shutil.which("streak") or "streak").read_bytes()
    yield "a tar of the corpus's first 8 MiB each", tar_of([plain(name)[: 8 * MIB] for name in corpus.names])
    scan, atlas = rows_of("brain-mr.u8"), rows_of("atlas-aal.u8")
    for scale in (2, 4):
        yield f"brain-mr.u8, enlarged {scale} times", scan.repeat(scale, 0).repeat(scale, 1).tobytes()
    yield "pages.rgb, as grey", plain("pages.rgb")[::3]
    yield "atlas-aal.u8, each row twice", atlas.repeat(2, 0).tobytes()
    yield "a tar of its slices", tar_of([atlas[at : at + 217].tobytes() for at in range(0, len(atlas), 217)])
    yield "a small climate map, 365 times", rows_of("climate.u8")[::18, ::18].tobytes() * 365


def cpu_seconds(command: Command) -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    seconds(command)
    return used() - before


def plain_zstd(corpus: Corpus) -> None:
    def row(name: str, data: bytes) -> Row:
        folder = corpus.work / "pieces"
        folder.mkdir()
        whole = folder / "whole"
        whole.write_bytes(data)
        subprocess.run(["split", "-b", "4M", whole, folder / "piece"], check=True)
        ours: Command = DEFAULT.command(whole)
        theirs: Command = ["zstd", "-qc", "--single-thread", *sorted(folder.glob("piece*"))]
        size = packed_size(ours)
        ratios = [size / packed_size(theirs), size / packed_size(streak(1).command(whole))]
        os.sync()
        our_times, their_times = zip(*((cpu_seconds(ours), cpu_seconds(theirs)) for _ in range(5)), strict=True)
        shutil.rmtree(folder)
        return [name, *ratios, min(our_times) / min(their_times)]

    print_table(
        "The default level beside plain zstd on pieces of 4 MiB (targets: 1.03; 1.02; 1.15)",
        ["file", "size / zstd's", "size / -1's", "CPU time / zstd's"],
        (row(name, data) for name, data in inputs(corpus)),
    )
