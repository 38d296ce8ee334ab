#!/usr/bin/env python3
"""The golden files keep their meaning, and the manual is enough to read them."""

import hashlib
import json
import re
import struct
import subprocess
import sys
import unittest
from pathlib import Path

try:
    from decoder import Coding, Refused, attributes_of, decode, read_streams, sealed
    from linked import CONTEXTS, FAR, LANE_RUNS, Kind
    from xxhash import xxh3_64_intdigest as xxh3
except ModuleNotFoundError as error:
    if error.name not in ("xxhash", "zstandard"):
        raise
    print(f"skipped: Python has no {error.name}")
    sys.exit(77)

ROOT = Path(__file__).resolve().parents[2]
GOLDEN = ROOT / "data/golden/v1"
SUMS = {name: digest for digest, name in map(str.split, (GOLDEN / "SHA256SUMS").read_text().splitlines())}


def golden(name):
    return (GOLDEN / f"{name}.strk").read_bytes()


def streak(words, data):
    return subprocess.run(["streak", *words.split()], input=data, capture_output=True, check=False, timeout=120)


def plain_of(data):
    return b"".join(decode(read_streams(data)))


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def flipped(data, at):
    changed = bytearray(data)
    changed[at] ^= 1
    return bytes(changed)


def resealed(data, header, offset):
    """With a bit changed in a header, whose check is then put right."""
    return data[:header] + sealed(flipped(data[header : header + 44], offset)) + data[header + 48 :]


def with_payload(data, payload):
    """A file of one frame, with another payload and all else put right."""
    check = struct.pack("<Q", xxh3(payload)) if data[5] == Coding.BITPACKED else data[36:44]
    frame = sealed(data[:24] + struct.pack("<I", len(payload)) + data[28:36] + check)
    end = data[-48:-32] + struct.pack("<Q", len(payload) + 96) + data[-24:-12] + struct.pack("<Q", xxh3(frame))
    return frame + payload + sealed(end)


class GoldenFiles(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.files = {name: read_streams(golden(name)) for name in SUMS}
        cls.sums = {name: sha256(b"".join(decode(streams))) for name, streams in cls.files.items()}
        cls.streams = [stream for streams in cls.files.values() for stream in streams]
        cls.frames = [frame for stream in cls.streams for frame in stream]

    def test_each_is_listed(self):
        self.assertEqual({path.stem for path in GOLDEN.glob("*.strk")}, set(SUMS))

    def test_the_second_decoder_reads_them(self):
        self.assertEqual(self.sums, SUMS)

    def test_streak_reads_them(self):
        for name, digest in SUMS.items():
            for device in ("cpu", "reference"):
                with self.subTest(name=name, device=device):
                    ran = streak(f"decode --device {device}", golden(name))
                    self.assertEqual((ran.returncode, ran.stderr, sha256(ran.stdout)), (0, b"", digest))

    def test_they_have_every_coding_at_every_width(self):
        wanted = {(coding, width) for coding in Coding for width in range(1, 17) if coding != Coding.STORED}
        # Without a run, the width would play no part.
        found = {(frame.coding, frame.width) for frame in self.frames if frame.runs or frame.coding == Coding.STORED}
        self.assertEqual(found, wanted | {(Coding.STORED, 1)})

    def test_they_have_every_feature_of_a_frame(self):
        features = {
            "a phase and a tail": lambda f: f.phase and (f.size - f.phase) % f.width,
            "a raw section": lambda f: any(s.data and not z for s, z in zip(f.sections, f.packed, strict=True)),
            "a zstd section": lambda f: any(f.packed),
            "a varint of four bytes": lambda f: f.coding == Coding.RUNS and max(f.lengths) >= 256 + 2**21,
            "noise alone": lambda f: f.coding == Coding.SPARSE and not f.runs,
            "four token sections": lambda f: f.coding == Coding.ROWS and all(s.data for s in f.sections),
            "slices": lambda f: 0 < 2 * f.rows_per_slice * f.stride < f.items,
            "no slices": lambda f: f.coding == Coding.MIXED and not f.rows_per_slice,
            "larger tables of counters": lambda f: f.coding == Coding.MIXED and f.runs >= 2**12,
            "an XOR key": lambda f: f.xor_key,
        }
        self.assertEqual([name for name, has in features.items() if not any(map(has, self.frames))], [])

    def test_they_have_every_feature_of_a_linked_frame(self):
        features = {
            "a head and a tail of over 8 bytes": lambda f: min(f.phase, (f.size - f.phase) % f.width) > 8,
            "one run": lambda f: f.runs == 1,
            "lanes with contexts": lambda f: f.runs > LANE_RUNS and any(run.context for run in f.linked_runs),
            "lanes without contexts": lambda f: f.runs > LANE_RUNS and not any(run.context for run in f.linked_runs),
            "a frame before it": lambda f: f.offset,
        }
        frames = [frame for frame in self.frames if frame.coding == Coding.LINKED]
        self.assertEqual([name for name, has in features.items() if not any(map(has, frames))], [])

    def test_they_have_every_feature_of_a_linked_run(self):
        runs = [run for frame in self.frames for run in frame.linked_runs]
        self.assertEqual({run.context for run in runs}, set(range(CONTEXTS)))
        self.assertLessEqual(set(range(15)), {run.token for run in runs}, "every token without a skip")
        for kind in (Kind.FOLLOWS, Kind.LIKE_PARENT):
            skips = {run.skip for run in runs if run.kind == kind}
            self.assertEqual({min(skip, FAR) for skip in skips}, set(range(FAR + 1)), "every skip code")
        self.assertEqual({run.skip % 2 for run in runs if run.skip >= FAR}, {0, 1}, "a far skip each way")
        self.assertLessEqual(set(range(6)), {run.amount for run in runs if run.kind == Kind.FOLLOWS and run.skip})
        self.assertGreater(max(run.amount for run in runs if run.takes_move), 2**6, "a long move")
        self.assertGreater(max(run.amount for run in runs if run.kind != Kind.FOLLOWS), 2**20, "a long length")
        self.assertGreater(max(run.link for run in runs), 2**6, "a long link")

    def test_they_have_every_feature_of_a_bitpacked_frame(self):
        frames = [frame for frame in self.frames if frame.coding == Coding.BITPACKED]
        wanted = {(predictor, width) for predictor in (0, 1) for width in range(1, 17)}
        self.assertEqual({(tile.predictor, frame.width) for frame in frames for tile in frame.tiles}, wanted)
        features = {
            "a head and a tail": lambda f: f.phase and (f.size - f.phase) % f.width,
            "a table": lambda f: len(f.tiles) > 2,
            "several pieces": lambda f: len(f.payload.data) > 2**16,
            "lengths without bits": lambda f: (0, 0) in f.tiles[0].codes,
            "planes and several words of patches": lambda f: any(p > 1 and b for p, b in f.tiles[0].codes),
            "a patch that is cut to 26 bits": lambda f: f.tiles[0].codes[0] == (1, 0) and max(f.lengths) > 2**20,
        }
        self.assertEqual([name for name, has in features.items() if not any(map(has, frames))], [])

    def test_they_have_every_feature_of_a_file(self):
        self.assertIn([[]], self.files.values(), "no bytes")
        self.assertGreater(max(map(len, self.streams)), 8, "an index")
        self.assertGreater(max(map(len, self.files.values())), 1, "joined streams")

    def test_both_decoders_read_their_attributes(self):
        colours = [[*b"abc", 255], [*b"def", 255], [*b"ghi", 255]]
        for name, attribute, value in (
            ("palette", "palette", colours),
            ("voc", "palette", [[0, 0, 0, 255], [128, 0, 0, 255], [0, 128, 0, 255]]),
            ("binvox", "translate", [1, -2, 0.5]),
            ("segments", "affine", [2, 0, 0, 5, 0, 3, 0, 6, 0, 0, 4, 7]),
            ("geotiff", "affine", [0, 30, 0, 515, -20, 0, 0, 890, 0, 0, 1, 0]),
        ):
            file = golden(f"attributes-{name}")
            self.assertEqual(attributes_of(file)[attribute], value)
            self.assertEqual(json.loads(streak("info --json", file).stdout)["attributes"][attribute], value)
        self.assertIn(b"Title\0golden", attributes_of(golden("attributes-voc"))["png_chunks"])
        self.assertIn(b"Title\0golden", streak("convert --to png", golden("attributes-voc")).stdout)
        header = streak("convert --to nrrd", golden("attributes-segments")).stdout
        for line in (b"space directions: none (2,0,0)", b"content: golden", b"Segment0_Name:=liver", b"note:=golden"):
            self.assertIn(line, header)
        for value in (b"golden", b"97.0", struct.pack("<6d", 0, 0, 0, 500, 900, 0)):
            self.assertIn(value, streak("convert --to tiff", golden("attributes-geotiff")).stdout)
        self.assertEqual(attributes_of(golden("attributes-index")), {"array": {"dtype": ">i2", "shape": "120x200"}})
        self.assertEqual(json.loads(streak("info --json", golden("attributes-index")).stdout)["shape"], [120, 200])
        entries = attributes_of(golden("attributes-coco"))["entries"]
        self.assertEqual([entry["members"]["keypoints"] for entry in entries], [[1, 2, 2]] * 20)
        results = json.loads(streak("convert --to coco", golden("attributes-coco")).stdout)
        self.assertEqual([(each["image_id"], each["keypoints"]) for each in results], [(7, [1, 2, 2])] * 20)


class SecondDecoder(unittest.TestCase):
    def test_it_reads_what_streak_writes_today(self):
        cells = (ROOT / "data/cells.u16").read_bytes()
        for level in (0, 1, 2, 5, 9):
            with self.subTest(level=level):
                self.assertEqual(sha256(plain_of(streak(f"encode -{level}", cells).stdout)), sha256(cells))

    def test_it_reads_the_example_in_the_manual(self):
        example = (ROOT / "man/streak.5.md").read_text().partition("# EXAMPLE")[2]
        data = bytes.fromhex("".join(re.findall(r"^(?:[0-9A-F]{2} )+", example, re.MULTILINE)))
        self.assertEqual(plain_of(data), b"a" * 20 + b"b" * 400 + b"c")

    def test_it_refuses_what_streak_refuses(self):
        stored, index = golden("stored"), golden("index")
        end = len(stored) - 48
        other = streak("encode -0", plain_of(stored)[::-1]).stdout
        index_header = len(index) - 96 - struct.unpack("<I", index[-16:-12])[0]
        for case, (reason, data) in enumerate(
            [
                ("bytes are missing", b""),
                ("bytes are missing", stored[:end]),
                ("bytes are missing", stored + b"\0"),
                ("sync word", flipped(stored, 0)),
                ("header check", flipped(stored, 16)),
                ("newer", resealed(stored, 0, 4)),
                ("width", resealed(stored, 0, 6)),
                ("plain offset", resealed(stored, 0, 8)),
                ("stride", resealed(stored, 0, 32)),
                ("content check", flipped(stored, 48)),
                ("content check", flipped(golden("mixed-01"), 49)),
                ("content check", flipped(golden("linked-phase-and-tail"), 48)),
                ("index", resealed(index, index_header, 8)),
                ("index", flipped(index, -49)),
                ("end record", resealed(stored, end, 6)),
                ("end record", other[:end] + stored[end:]),  # Only the chain tells.
            ]
        ):
            with self.subTest(case=case, reason=reason):
                self.assertRaisesRegex(Refused, reason, plain_of, data)
                self.assertEqual(streak("test", data).returncode, 1)

    def test_it_agrees_with_streak_on_every_flipped_bit_of_a_payload(self):
        for name in ("linked-one-run", "bitpacked-long-run"):
            self.flip_every_bit(golden(name))

    def flip_every_bit(self, data):
        payload = data[48:-48]
        number = int.from_bytes(payload, "little")
        flips = [(number ^ 1 << bit).to_bytes(len(payload), "little") for bit in range(8 * len(payload))]
        for changed in (payload, payload[:-1], payload + b"\1", *flips):
            with self.subTest(payload=changed.hex()):
                file = with_payload(data, changed)
                ran = streak("decode --device cpu", file)
                try:
                    expected = 0, plain_of(file)
                except Refused:
                    expected = 1, b""
                self.assertEqual((ran.returncode, ran.stdout), expected)


if __name__ == "__main__":
    unittest.main()
