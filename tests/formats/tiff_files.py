"""TIFF files that no writer would make."""

import struct

IMAGE_WIDTH, IMAGE_LENGTH, STRIP_OFFSETS, STRIP_BYTE_COUNTS = 256, 257, 273, 279


def tiff(rows, columns, strip, more=None, bits=8, sample_format=1):
    """One page, whose strip ends the file. `more` has tags by their numbers: each a number, text or doubles."""
    tags = {IMAGE_WIDTH: columns, IMAGE_LENGTH: rows, 258: bits, 262: 1, STRIP_BYTE_COUNTS: len(strip)}
    tags |= {STRIP_OFFSETS: 0, 339: sample_format, **(more or {})}
    start = 14 + 12 * len(tags)
    entries, values = {}, b""
    for number, value in tags.items():
        if isinstance(value, int):
            entries[number] = (4, 1, value)
            continue
        is_text = isinstance(value, str)
        entries[number] = (2 if is_text else 12, len(value) + is_text, start + len(values))
        values += value.encode() + b"\0" if is_text else struct.pack(f"<{len(value)}d", *value)
    entries[STRIP_OFFSETS] = (4, 1, start + len(values))
    listed = b"".join(struct.pack("<HHII", number, *entries[number]) for number in sorted(entries))
    return b"II*\0" + struct.pack("<IH", 8, len(tags)) + listed + bytes(4) + values + strip
