"""Inputs, timing and tables for the command's benchmark."""

import csv
import lzma
import os
import random
import re
import shutil
import statistics
import subprocess
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
DIRECTIONS = ("encode", "decode")
LABEL_FILES = ("atlas-aal.u8", "atlas-macaque.u16", "connectome.u32", "climate.u8", "landmask.u8")

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Input:
    """A plain file, and the same encoded at a level."""

    plain: Path
    level: str = "-1"

    @cached_property
    def encoded(self) -> Path:
        encoded = Path(f"{self.plain}{self.level}.strk")
        subprocess.run(["streak", "encode", self.level, "--device", "cpu", self.plain, "-fo", encoded], check=True)
        return encoded

    @property
    def size(self) -> int:
        return self.plain.stat().st_size

    def streak(self, direction: str, *options: str) -> Command:
        source = self.plain if direction == "encode" else self.encoded
        return ["streak", direction, self.level, "-c", *options, source]


class Corpus:
    """Unpacks the corpus into a work folder as it is needed."""

    def __init__(self, folder: Path, work: Path, large_size: int, charts: Path | None) -> None:
        self.folder, self.work, self.large_size, self.charts = folder, work, large_size, charts
        self.inputs: dict[tuple[str, int | None], Input] = {}
        with (folder / "MANIFEST.tsv").open() as manifest:
            rows = list(csv.DictReader(manifest, delimiter="\t"))
        self.names = [row["name"] for row in rows]
        self.run_heavy = [row["name"] for row in rows if row["run_heavy"] == "yes"]
        self.shapes = {row["name"]: (int(row["width"]), int(row["stride"])) for row in rows}

    def add_controls(self) -> list[str]:
        """Inputs that streak is not made for."""
        controls = {
            "executable": Path(shutil.which("streak") or "streak").read_bytes(),
            "random": random.Random(1).randbytes(32 * MIB),
        }
        for name, data in controls.items():
            self.add(name, None, [data])
        return list(controls)

    def add(self, name: str, size: int | None, pieces: Iterable[bytes | memoryview]) -> None:
        plain = self.work / f"{size or 'whole'}-{name}"
        with plain.open("wb") as out:
            out.writelines(pieces)
            os.fsync(out.fileno())  # Or the system would write it out during some later measurement.
        self.inputs[name, size] = Input(plain)

    def input(self, name: str, size: int | None = None) -> Input:
        """The file, or as much of it over and over as makes `size` bytes."""
        if (name, size) not in self.inputs:
            if size is None:
                self.add(name, size, [lzma.decompress((self.folder / f"{name}.xz").read_bytes())])
            else:
                self.add(name, size, repeated(self.input(name).plain.read_bytes(), size))
        return self.inputs[name, size]


def repeated(data: bytes, size: int) -> Iterator[memoryview]:
    for done in range(0, size, len(data)):
        yield memoryview(data)[: size - done]


def seconds(command: Command, output: Path = Path(os.devnull)) -> float:
    """The time of one whole process."""
    words = [str(word) for word in command]
    redirect = [(os.POSIX_SPAWN_OPEN, 1, output, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)]
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawnp(words[0], words, os.environ, file_actions=redirect), 0)
    elapsed = time.perf_counter() - start
    if status != 0:
        raise subprocess.CalledProcessError(status, words)
    return elapsed


def race(commands: Sequence[Command], budget: float = 1.0) -> list[float]:
    """Median times. The commands take turns, so that the machine's moods hit all alike, until `budget` is spent."""
    rounds: list[list[float]] = []
    while sum(map(sum, rounds)) < budget:
        rounds.append([seconds(command) for command in commands])
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


@dataclass(frozen=True)
class Profile:
    """What `streak -v` prints."""

    engine: str
    detail: str
    threads: int
    stages: dict[str, float]


def profile(command: Command) -> Profile:
    text = subprocess.run([*command, "-v"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=True)
    engine = re.search(r"(\w+) engine \((.*)\), (\d+) thread", text.stderr)
    if engine is None:
        raise ValueError(f"no engine is named in: {text.stderr}")
    stages = {name: float(busy) for name, busy in re.findall(r"^  (\S+) +([\d.]+) s", text.stderr, re.MULTILINE)}
    return Profile(engine[1], engine[2], int(engine[3]), stages)


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, row by row as they are measured."""
    print(f"\n## {title}\n\n| {' | '.join(columns)} |\n|---|{'--:|' * (len(columns) - 1)}")
    for row in rows:
        cells = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
