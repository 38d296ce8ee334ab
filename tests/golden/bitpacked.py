"""The second decoder's `bitpacked` coding, from streak(5)."""

import struct
from dataclasses import dataclass, field

from mixed import require
from xxhash import xxh3_64_intdigest as xxh3

TILE_RUNS, GROUP_RUNS, PIECE = 4096, 32, 32768


@dataclass
class Tile:
    predictor: int
    codes: list[tuple[int, int]] = field(default_factory=list)  # Each group's p and b.
    values: list[bytes] = field(default_factory=list)
    lengths: list[int] = field(default_factory=list)


class Reader:
    def __init__(self, data: bytes, at: int) -> None:
        self.data, self.at = data, at

    def number(self, size: int) -> int:
        self.at += size
        require(self.at <= len(self.data), "bytes are missing")
        return int.from_bytes(self.data[self.at - size : self.at], "little")

    def planes(self, bits: list[int]) -> list[int]:
        """A number for each run of a group."""
        words = {bit: self.number(4) for bit in bits}
        return [sum((word >> run & 1) << bit for bit, word in words.items()) for run in range(GROUP_RUNS)]


def read_lengths(reader: Reader, p: int, b: int) -> list[int]:
    lengths = reader.planes(list(range(b)))
    marks = reader.number(4) if p else 0
    patches = reader.number(4 * p)
    marked = [run for run in range(GROUP_RUNS) if marks >> run & 1]
    for run in marked:
        h = min(32 * p // len(marked), 26 - b)
        patches, patch = divmod(patches, 2**h)
        lengths[run] += patch << b
    return [length + 1 for length in lengths]


def add_difference(value: int, residual: int, width: int) -> int:
    total = 0
    for low in range(0, 8 * width, 32):
        limit = 2 ** min(8 * width - low, 32)
        r = (residual >> low) % limit
        total += ((value >> low) + (-(r + 1) // 2 if r % 2 else r // 2)) % limit << low
    return total


def read_tile(reader: Reader, width: int, runs: int) -> Tile:
    start = reader.at
    tile, value = Tile(reader.number(1)), reader.number(width)
    require(tile.predictor <= 1, "unknown predictor")
    groups = [(divmod(reader.number(1), 16), reader.number(width)) for _ in range(0, runs, GROUP_RUNS)]
    reader.number((start - reader.at) % 4)
    for code, kept in groups:
        tile.codes.append(code)
        tile.lengths += read_lengths(reader, *code)
        for residual in reader.planes([bit for bit in range(8 * width) if kept >> bit & 1]):
            value = add_difference(value, residual, width) if tile.predictor else value ^ residual
            tile.values.append(value.to_bytes(width, "little"))
    del tile.values[runs:], tile.lengths[runs:]
    return tile


def read_tiles(payload: bytes, odd_size: int, width: int, runs: int) -> list[Tile]:
    reader = Reader(payload, odd_size + -odd_size % 4)
    table = [struct.unpack("<2I", reader.number(8).to_bytes(8, "little")) for _ in range(TILE_RUNS, runs, TILE_RUNS)]
    tiles: list[Tile] = []
    items = 0
    for first in range(0, runs, TILE_RUNS):
        require(not tiles or table[len(tiles) - 1] == (reader.at, items), "wrong table of tiles")
        tiles.append(read_tile(reader, width, min(runs - first, TILE_RUNS)))
        items += sum(tiles[-1].lengths)
    require(reader.at == len(payload), "bytes are left over")
    return tiles


def payload_check(payload: bytes) -> int:
    count = max(len(payload) // PIECE, 1)
    pieces = (payload[i * PIECE : (i + 1) * PIECE if i + 1 < count else None] for i in range(count))
    return sum((2 * i + 1) * xxh3(piece) for i, piece in enumerate(pieces)) % 2**64
