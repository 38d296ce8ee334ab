#!/usr/bin/env python3
"""A second decoder of .strk, from standard input to standard output.

It is written from streak(5), streak-linked(5) and streak-mixed(5) alone, to show that they are enough. Keep it so:
where it differs from the library, mend the page first.
"""

import itertools
import json
import struct
import sys
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum

import zstandard
from bitpacked import Tile, payload_check, read_tiles
from linked import Run, content_check, follow_links, read_payload
from mixed import Coder, Mixer, Model, Refused, require
from xxhash import xxh3_64_intdigest as xxh3

SYNC, VERSION, HEADER_SIZE = b"\xd3TRK", 1, 48
END, INDEX, ATTRIBUTES = 0, 1, 128
MAX_FRAME, MAX_FILE = 2**26, 2**63 - 1


class Coding(IntEnum):
    FILL = 2
    STORED = 3
    SPARSE = 4
    RUNS = 5
    DIFFERENCES = 6
    ROWS = 7
    MIXED = 8
    LINKED = 9
    BITPACKED = 10


class Cursor:
    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def left(self) -> int:
        return len(self.data) - self.at

    def take(self, size: int) -> bytes:
        require(size <= self.left(), "bytes are missing")
        self.at += size
        return self.data[self.at - size : self.at]

    def byte(self) -> int:
        return self.take(1)[0]

    def varint(self) -> int:
        number = 0
        for shift in (0, 7, 14, 21):
            byte = self.byte()
            number |= (byte & 127) << shift
            if byte < 128:
                return number
        raise Refused("a varint is too long")


@dataclass
class Frame:
    coding: Coding
    width: int
    phase: int
    offset: int
    size: int
    runs: int
    stride: int
    xor_key: int
    check: int
    payload: Cursor
    # The rest is known once the frame is decoded.
    sections: list[Cursor] = field(default_factory=list)
    packed: list[bool] = field(default_factory=list)
    lengths: list[int] = field(default_factory=list)
    rows_per_slice: int = 0
    linked_runs: list[Run] = field(default_factory=list)
    tiles: list[Tile] = field(default_factory=list)

    @property
    def items(self) -> int:
        return (self.size - self.phase) // self.width

    def section(self) -> Cursor:
        size, packed = divmod(self.payload.varint(), 2)
        limit = max(self.size, 16 * self.runs)
        held = unpack(self.payload.take(size), limit) if packed else self.payload.take(size)
        require(len(held) <= limit, "a section is too large")
        self.sections.append(Cursor(held))
        self.packed.append(bool(packed))
        return self.sections[-1]


def unpack(packed: bytes, limit: int) -> bytes:
    require(packed.startswith(zstandard.FRAME_HEADER), "a section is not a Zstandard frame")
    unpacker = zstandard.ZstdDecompressor(max_window_size=2**31)
    try:
        # Reading stops at the limit, whatever size the frame states, but does not tell where the frame ends.
        require(len(unpacker.stream_reader(packed).read(limit + 1)) <= limit, "a section is too large")
        whole = unpacker.decompressobj()
        held: bytes = whole.decompress(packed)
    except zstandard.ZstdError as error:
        raise Refused(f"a section does not unpack: {error}") from error
    require(whole.eof and not whole.unused_data, "a section is not one whole Zstandard frame")
    return held


def repeat(pattern: bytes, size: int) -> bytes:
    return (pattern * (size // len(pattern) + 1))[:size]


def read_sparse(frame: Frame) -> tuple[bytes, int]:
    gaps, sizes, values, noise = (frame.section() for _ in range(4))
    plain = bytearray()
    for _ in range(frame.runs):
        plain += noise.take(gaps.varint())
        size = sizes.varint()
        require(1 <= size <= frame.size - len(plain), "the lengths do not add up")
        plain += repeat(values.take(frame.width), size)
    plain += noise.take(frame.size - len(plain))
    return bytes(plain), xxh3(gaps.data + sizes.data + values.data + noise.data)


def read_lengths(frame: Frame) -> list[int]:
    lengths, long_runs = frame.section(), frame.section()
    return [byte + 1 if byte < 255 else 256 + long_runs.varint() for byte in lengths.take(frame.runs)]


def read_runs(frame: Frame) -> tuple[list[bytes], list[int]]:
    values = frame.section()
    return [values.take(frame.width) for _ in range(frame.runs)], read_lengths(frame)


def read_differences(frame: Frame) -> tuple[list[bytes], list[int]]:
    planes = [itertools.accumulate(frame.section().take(frame.runs)) for _ in range(frame.width)]
    return [bytes(total % 256 for total in totals) for totals in zip(*planes, strict=True)], read_lengths(frame)


def look_up(frame: Frame, palette: Cursor, labels: list[int], ends: list[int]) -> tuple[list[bytes], list[int]]:
    values = [palette.take(frame.width) for _ in range(max(labels) + 1)]
    return [values[label] for label in labels], [end - start for start, end in itertools.pairwise([0, *ends])]


def read_rows(frame: Frame) -> tuple[list[bytes], list[int]]:
    palette, *tokens, moves, lengths, entries = (frame.section() for _ in range(8))
    labels: list[int] = []
    ends: list[int] = []
    trends: list[int] = []
    e, start, in_use = -1, 0, 0
    for i in range(frame.runs):
        context = 0
        if frame.runs >= 8192:
            end_e, trend_e = (ends[e], trends[e]) if e >= 0 else (0, 1)
            context = 3 if end_e + frame.stride - start <= 1 else trend_e
        token = tokens[context].byte()
        if token < 224:
            w, s = divmod(token, 32)
            k = e + (0, 1, 2, -1, -2, 3, 4)[w]
            require(0 <= k < i, "a token refers to no run")
            label, below = labels[k], ends[k] + frame.stride
            if s == 31:
                end = start + 1 + lengths.varint()
            elif s == 30:
                end = below - 15 - moves.varint()
            elif s == 29:
                end = below + 15 + moves.varint()
            else:
                end = below + s - 14
        else:
            if token >= 240:
                require(i >= 2, "a token refers to no run")
                label = labels[i - 2]
            elif entry := entries.varint():
                require(entry <= in_use, "a label is not in use")
                label = entry - 1
            else:
                label, in_use = in_use, in_use + 1
            n = token % 16
            end = start + 1 + n + (lengths.varint() if n == 15 else 0)
        require(end > start, "a run is empty")
        labels.append(label)
        ends.append(end)
        if token < 224 and s != 31:
            trends.append((end >= below) + (end > below))
            e = k + 1
        else:
            trends.append(1)
            e = bisect_right(ends, end - frame.stride)
        start = end
    return look_up(frame, palette, labels, ends)


def read_mixed(frame: Frame) -> tuple[list[bytes], list[int]]:
    palette = frame.section()
    frame.rows_per_slice = frame.payload.varint()
    slice_size = frame.stride * frame.rows_per_slice
    require(slice_size <= 2**22, "the slice is too large")
    mixer = Mixer(Coder(frame.payload.byte, frame.payload.left()), frame.runs)
    model = Model(mixer, frame.items, frame.stride, slice_size)
    for _ in range(frame.runs):
        model.decode_run()
    return look_up(frame, palette, model.labels, model.ends)


def read_linked(frame: Frame) -> tuple[list[bytes], list[int]]:
    palette, frame.linked_runs = read_payload(frame.payload.take(frame.payload.left()), frame.width, frame.runs)
    labels, ends = follow_links(frame.linked_runs, frame.stride, len(palette))
    return look_up(frame, Cursor(b"".join(palette)), labels, ends)


def read_bitpacked(frame: Frame) -> tuple[list[bytes], list[int]]:
    odd_size = frame.payload.at
    frame.payload.take(frame.payload.left())
    frame.tiles = read_tiles(frame.payload.data, odd_size, frame.width, frame.runs)
    return [value for tile in frame.tiles for value in tile.values], [n for tile in frame.tiles for n in tile.lengths]


def read_list(frame: Frame) -> tuple[bytes, int]:
    head, tail = frame.payload.take(frame.phase), frame.payload.take((frame.size - frame.phase) % frame.width)
    readers = read_runs, read_differences, read_rows, read_mixed, read_linked, read_bitpacked
    values, frame.lengths = readers[frame.coding - Coding.RUNS](frame)
    require(sum(frame.lengths) == frame.items, "the lengths do not add up")
    plain = head + b"".join(value * length for value, length in zip(values, frame.lengths, strict=True)) + tail
    if frame.coding == Coding.BITPACKED:
        return plain, payload_check(frame.payload.data)
    if frame.coding == Coding.LINKED:
        return plain, content_check(head, tail, values, frame.lengths)
    return plain, xxh3(head + tail + b"".join(values) + struct.pack(f"<{frame.runs}I", *frame.lengths))


def expand(frame: Frame) -> Iterator[bytes]:
    """The plain bytes, in pieces: a fill can be larger than memory."""
    if frame.coding == Coding.FILL:
        pattern = frame.payload.take(frame.width)
        require((pattern * 2).find(pattern, 1) == frame.width, "a fill's pattern repeats a shorter one")
        plain, check = repeat(pattern, min(frame.size, frame.width << 16)), xxh3(pattern)
    elif frame.coding == Coding.STORED:
        plain = frame.payload.take(frame.size)
        check = xxh3(plain)
    else:
        plain, check = read_sparse(frame) if frame.coding == Coding.SPARSE else read_list(frame)
    require(not any(part.left() for part in (frame.payload, *frame.sections)), "bytes are left over")
    require(check == frame.check, "wrong content check")
    for at in range(0, frame.size, len(plain)):
        yield plain[: frame.size - at]


def check_limits(frame: Frame) -> None:
    coding, is_list = frame.coding, frame.coding >= Coding.RUNS
    require(1 <= frame.width <= (1 if coding == Coding.STORED else 16), "wrong width")
    require(frame.phase < (frame.width if is_list else 1), "wrong phase")
    require(1 <= frame.size <= (MAX_FILE if coding == Coding.FILL else MAX_FRAME), "wrong plain size")
    most_runs = {Coding.FILL: 1, Coding.STORED: 0}.get(coding, MAX_FRAME // (frame.width + 4))
    require((is_list or coding == Coding.FILL) <= frame.runs <= most_runs, "wrong number of runs")
    require(1 <= frame.stride <= 2**20 if Coding.ROWS <= coding <= Coding.LINKED else frame.stride == 0, "wrong stride")


def without_key(payload: bytes, xor_key: int) -> bytes:
    return payload.translate(bytes(byte ^ xor_key for byte in range(256)))


def read_group(group: Cursor) -> dict[str, object]:
    def sized(cursor: Cursor) -> Cursor:
        return Cursor(cursor.take(cursor.varint()))

    def voc_colour(index: int) -> list[int]:
        return [sum((index >> k & 1) << 7 - k // 3 for k in range(channel, 8, 3)) for channel in range(3)] + [255]

    def read_groups(value: Cursor) -> Iterator[object]:
        while value.left():
            yield read_group(sized(value))

    readers: list[Callable[[Cursor], object]] = [
        lambda value: value.data.decode(errors="surrogateescape"),
        lambda value: json.loads(value.data),
        lambda value: [number for (number,) in struct.iter_unpack("<d", value.data)],
        lambda value: value.data,
        lambda value: list(map(list, struct.iter_unpack("4B", value.data))),
        read_group,
        lambda value: list(read_groups(value)),
        lambda value: list(map(voc_colour, range(value.byte() + 1))),
    ]
    attributes = {}
    while group.left():
        name, kind = sized(group).data.decode(errors="surrogateescape"), group.byte()
        attributes[name] = readers[kind](sized(group))
    return attributes


def read_attributes(header: bytes, file: Cursor) -> bytes:
    size, payload_size, xor_key, check = struct.unpack("<16xI4xI7xBQ4x", header)
    require(1 <= payload_size <= size < 2**28, "wrong size of the attributes")
    payload = without_key(file.take(payload_size), xor_key)
    require(xxh3(payload) == check, "wrong content check")
    return payload if payload_size == size else unpack(payload, size)


def attributes_of(data: bytes) -> dict[str, object]:
    header = read_header(file := Cursor(data))
    return read_group(Cursor(read_attributes(header, file))) if header[5] == ATTRIBUTES else {}


def read_frame(header: bytes, file: Cursor) -> Frame:
    kind, width, phase, offset, size, payload_size, runs, word, check = struct.unpack("<5x3B2Q3IQ4x", header)
    xor_key, stride = divmod(word, 2**24)
    require(payload_size <= MAX_FRAME + 2**20, "wrong payload size")
    payload = without_key(file.take(payload_size), xor_key)
    frame = Frame(Coding(kind), width, phase, offset, size, runs, stride, xor_key, check, Cursor(payload))
    check_limits(frame)
    return frame


def sealed(start: bytes) -> bytes:
    """A header, from its first 44 bytes."""
    return start + struct.pack("<I", xxh3(start) % 2**32)


def read_header(file: Cursor) -> bytes:
    header = file.take(HEADER_SIZE)
    require(header.startswith(SYNC), "wrong sync word")
    require(header == sealed(header[:44]), "wrong header check")
    require(
        header[4] == VERSION and (header[5] <= max(Coding) or header[5] == ATTRIBUTES), "the file needs a newer decoder"
    )
    return header


def index_of(entries: list[bytes]) -> tuple[bytes, bytes]:
    """The header and the payload that these frames call for."""
    spacing = 8
    while len(entries[spacing::spacing]) > 4096:
        spacing *= 2
    payload = b"".join(entries[spacing::spacing])
    header = sealed(struct.pack("<4s2B2xQ8xI8xQ", SYNC, VERSION, INDEX, spacing, len(payload), xxh3(payload)))
    return header if payload else b"", payload


def read_stream(file: Cursor) -> list[Frame]:
    frames, entries = [], []
    start, size, in_lists, chain = file.at, 0, 0, 0
    while (header := read_header(file))[5] not in (END, INDEX):
        if header[5] == ATTRIBUTES:
            require(file.at == start + HEADER_SIZE, "the attributes come late")
            read_attributes(header, file)
            chain = xxh3(header)
            continue
        entries.append(struct.pack("<4Q", size, file.at - HEADER_SIZE - start, in_lists, chain))
        frame = read_frame(header, file)
        require(frame.offset == size, "wrong plain offset")
        size += frame.size
        require(size <= MAX_FILE, "the plain size is too large")
        in_lists += frame.size if frame.coding >= Coding.RUNS else 0
        chain = xxh3(header, seed=chain)
        frames.append(frame)
    index_header, index = index_of(entries)
    if index:
        require(header == index_header and file.take(len(index)) == index, "wrong index")
        header = read_header(file)
    end = struct.pack("<4s2B2x3QIQ", SYNC, VERSION, END, size, file.at - start, in_lists, len(index), chain)
    require(header == sealed(end), "wrong end record")
    return frames


def read_streams(data: bytes) -> list[list[Frame]]:
    """The frames of each stream, with all but their payloads checked."""
    file = Cursor(data)
    streams = [read_stream(file)]
    while file.left():
        streams.append(read_stream(file))
    require(sum(frame.size for stream in streams for frame in stream) <= MAX_FILE, "the plain size is too large")
    return streams


def decode(streams: list[list[Frame]]) -> Iterator[bytes]:
    for frame in itertools.chain(*streams):
        yield from expand(frame)


if __name__ == "__main__":
    try:
        sys.stdout.buffer.writelines(decode(read_streams(sys.stdin.buffer.read())))
    except Refused as error:
        sys.exit(f"decoder.py: {error}")
