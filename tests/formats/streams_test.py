#!/usr/bin/env python3
"""Pairs, PackBits and sparse images, against libtiff and simg2img; and how formats are told and converted."""

import itertools
import json
import random
import shutil
import struct
import subprocess
import unittest
import zlib

from fixture import Case, need, skip

np = need("numpy")
if not (shutil.which("simg2img") and shutil.which("tiffcp")):
    skip("simg2img or tiffcp is missing")

COUNT_CODES = {"u8": "B", "u16": "<H", "u32": "<I", "u64": "<Q", "u16be": ">H", "u32be": ">I"}
RAW, FILL, DONT_CARE, CRC = range(0xCAC1, 0xCAC5)


def random_runs(seed, width, lengths, count):
    chance = random.Random(seed)
    return b"".join(chance.randbytes(width) * chance.choice(lengths) for _ in range(count))


def sparse_image(blocks, chunks, block_size=8, extra=b""):
    header = struct.pack(
        "<I4H4I", 0xED26FF3A, 1, 0, 28 + len(extra), 12 + len(extra), block_size, blocks, len(chunks), 0
    )
    parts = (struct.pack("<HHII", kind, 0, size, 12 + len(extra + data)) + extra + data for kind, size, data in chunks)
    return header + extra + b"".join(parts)


class PairsTest(Case):
    def test_records_are_as_the_options_say(self):
        for (name, code), first in itertools.product(COUNT_CODES.items(), (False, True)):
            records = b"".join(
                v + struct.pack(code, n) if first else struct.pack(code, n) + v for n, v in ((0, b"ab"), (200, b"cd"))
            )
            options = f"pairs --width 2 --count-type {name} --count-bias 1" + " --value-first" * first
            self.assertEqual(self.streak(f"decode --from {options}", records), b"ab" + b"cd" * 201)
            self.assertEqual(self.streak(f"encode --to {options}", b"ab" + b"cd" * 201), records)
        self.assertEqual(self.streak("encode --to pairs --count-type varint", b"a" * 300), b"\xac\x02a")
        self.assertEqual(self.streak("encode --to pairs --count-bias 3", b"a" * 259), b"\xfda\x00a")

    def test_the_records_do_not_depend_on_how_frames_were_cut(self):
        for width in (1, 2, 3, 6, 16):
            plain = b"x" * 48 + random_runs(width, 4, [12, 24, 1200, 120_000], 60) + random.Random(1).randbytes(4800)
            options = f"pairs --width {width} --count-type varint"
            records = self.streak(f"encode --verify --to {options}", plain)
            self.assertEqual(self.streak(f"decode --from {options}", records), plain)
            self.assertEqual(self.streak(f"convert --to {options}", self.streak("encode -0 --width 8", plain)), records)
            self.assertEqual(self.streak("decode", self.streak(f"convert --from {options} --to strk", records)), plain)
            self.assertEqual(
                self.streak("decode", self.streak(f"convert --verify --to strk --from {options}", records)), plain
            )

    def test_what_cannot_be_held_is_refused(self):
        self.refused("decode --from pairs -o out", b"\3a\2", "offset 3: the file is cut short, inside a record")
        self.refused("decode --from pairs --count-type varint", b"\xff" * 11, "a varint passes 64 bits")
        self.refused(
            "test --from pairs --count-type u64", struct.pack("<QcQc", 1 << 62, b"a", 1 << 62, b"b"), "passes 2^63"
        )
        self.refused("encode --to pairs --width 2 -o out", b"abc", "ends 1 bytes into an item of 2")
        self.refused("encode --to pairs --count-bias 2 -o out", b"aab", "a run of 1 cannot be written")

    def test_huge_runs_are_converted_as_runs(self):
        records = struct.pack("<QI", 1 << 40, 0x01020304) + struct.pack("<QI", 1 << 38, 7)
        options = "pairs --width 4 --count-type u64"
        encoded = self.streak(f"convert --to strk --from {options}", records)
        self.assertEqual(self.streak(f"convert --to {options}", encoded), records)
        image = self.streak("convert --to simg", encoded)
        self.assertEqual(json.loads(self.streak("info --json", image))["plain_bytes"], 5 << 40)
        self.assertEqual(self.streak(f"decode --range {(4 << 40) - 2}:4", image), b"\2\1\7\0")

    def test_data_that_has_a_header_gets_no_second(self):
        np.save(self.folder / "a.npy", np.eye(3))
        for name in ("pairs", "strk"):
            self.streak(f"decode -f --from {name} -o b.npy", self.streak(f"encode -c --to {name} a.npy"))
            self.assertEqual((self.folder / "b.npy").read_bytes(), (self.folder / "a.npy").read_bytes())
        self.refused("decode -o c.npy", self.streak("encode", b"abc"), "so it needs --shape and --dtype")
        self.streak("decode -o d.npy", self.streak("encode", b"P5 1 1 255 a"))
        self.assertEqual(np.load(self.folder / "d.npy").tolist(), [[ord("a")]])

    def test_npy_output(self):
        self.streak("decode --from pairs --width 2 -o flat.npy", b"\6\1\2")
        self.assertEqual(np.load(self.folder / "flat.npy").tolist(), [0x201] * 6)
        self.streak("decode --from pairs --width 3 --shape 1x2 -o rgb.npy", b"\2abc")
        self.assertEqual(np.load(self.folder / "rgb.npy").tolist(), [[[97, 98, 99]] * 2])
        self.refused(
            "decode --from pairs --shape 2x2 -o out.npy", b"\5a", "it holds 5 bytes, but the shape 2x2 of |u1 takes 4"
        )


class PackBitsTest(Case):
    def test_libtiff_reads_it_row_by_row(self):
        plain = random_runs(1, 1, [1, 1, 1, 2, 3, 127, 128, 129, 300], 900)[:30_000] + random.Random(1).randbytes(900)
        strip = self.streak("encode --to packbits --shape 103x300", plain)
        tags = {256: 300, 257: 103, 258: 8, 259: 32773, 262: 1, 273: 110, 278: 103, 279: len(strip)}
        entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
        self.write("in.tif", b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4) + strip)
        ran = subprocess.run(
            ["tiffcp", "-c", "none", "-r", "1", "in.tif", "out.tif"], cwd=self.folder, capture_output=True, check=False
        )
        self.assertEqual((ran.returncode, ran.stderr), (0, b""))
        self.assertEqual((self.folder / "out.tif").read_bytes()[8 : 8 + len(plain)], plain)
        self.assertEqual(self.streak("decode --from packbits", strip), plain)

    def test_packets(self):
        self.assertEqual(self.streak("encode --to packbits", b"aabccdeee"), b"\xffa\3bccd\xfee")
        self.assertEqual(len(self.streak("encode --to packbits", bytes(range(256)) * 4)), 1024 + 8)
        self.assertEqual(self.streak("decode --from packbits", b"\x80\x81a\1bc\x80\0"), b"a" * 128 + b"bc")
        self.refused("decode --from packbits -o out", b"\5abc", "offset 4: the file is cut short, inside a packet")


class SparseImageTest(Case):
    def test_simg2img_reads_it_and_zeros_are_filled(self):
        noise = random.Random(1).randbytes(4096)
        plain = bytes(3 * 4096) + noise * 2 + b"abcd" * 2048 + b"abc" * 4096 + noise * 4100 + bytes(9 << 20)
        self.streak(["encode", "--to", "simg", self.write("disk", plain)])
        image = (self.folder / "disk.simg").read_bytes()
        self.assertEqual(self.streak("encode --to simg", plain), image)
        self.assertEqual(image[28:44], struct.pack("<HHIII", FILL, 0, 3, 16, 0))
        self.assertEqual(image[-16:], struct.pack("<HHIII", FILL, 0, 9 << 8, 16, 0))
        subprocess.run(["simg2img", "disk.simg", "back"], cwd=self.folder, check=True)
        self.assertEqual((self.folder / "back").read_bytes(), plain)
        self.assertEqual(self.streak("decode", image), plain)
        self.refused("encode --to simg -o out", bytes(5000), "904 are left over")

    def test_a_crc_is_checked_by_either_of_androids_rules(self):
        chunks = [(FILL, 1001, b"abcd"), (DONT_CARE, 77, b""), (RAW, 1, b"12345678")]
        plain = b"abcd" * 2002 + bytes(8 * 77) + b"12345678"
        for checked in (plain, b"abcdabcd12345678"):
            crc = (CRC, 0, struct.pack("<I", zlib.crc32(checked)))
            self.assertEqual(self.streak("decode", sparse_image(1079, [*chunks, crc])), plain)
            self.refused(
                "test", sparse_image(1079, [*chunks[:2], (RAW, 1, b"12345679"), crc]), "do not match their CRC"
            )

    def test_blocks_that_are_to_be_left_alone_are_never_flashed(self):
        image = sparse_image(2, [(FILL, 1, b"abcd"), (DONT_CARE, 1, b"")], 4096)
        self.assertEqual(self.streak("convert --to simg", image), image)
        self.assertEqual(self.streak("convert --to simg", self.streak("convert --to strk", image)), image)
        image = sparse_image(2, [(FILL, 2, b"abcd")], 4096)
        self.assertEqual(self.streak("convert --to simg", image), image)

    def test_every_chunk_type_and_longer_headers(self):
        chunks = [
            (DONT_CARE, 1, b""),
            (RAW, 1, b"12345678"),
            (CRC, 0, struct.pack("<I", zlib.crc32(bytes(8) + b"12345678"))),
            (FILL, 2, b"abcd"),
            (DONT_CARE, 1, b""),
        ]
        expected = bytes(8) + b"12345678" + b"abcd" * 4 + bytes(8)
        for extra in (b"", b"more"):
            self.assertEqual(self.streak("decode", sparse_image(5, chunks, extra=extra)), expected)
        self.assertEqual(self.streak("decode", sparse_image(5, chunks) + b"signature", warning="is ignored"), expected)
        self.refused("decode -o out", sparse_image(6, chunks), "the chunks hold 5 of the image's 6 blocks")
        self.refused("decode -o out", sparse_image(4, chunks), "passes the image's 4 blocks")
        self.refused("decode -o out", sparse_image(5, chunks)[:-1], "cut short")
        self.assert_survives_damage("simg", sparse_image(5, chunks))


class FramesTest(Case):
    def frames(self, words, data, plain):
        converted = self.streak(f"convert -c --to strk {words}", data)
        self.assertEqual(self.streak("decode", converted), plain)
        return self.streak("info -v", converted).count(b"frame at")

    def test_many_short_runs_share_a_frame(self):
        values = np.random.default_rng(1).integers(0, 256, 1_000_000, np.uint8)
        for length, frames in ((3, 1), (9, 3), (12, 3)):
            packets = np.stack([np.full_like(values, 257 - length), values], axis=1).tobytes()
            self.assertEqual(self.frames("--from packbits", packets, values.repeat(length).tobytes()), frames)

    def test_fills_between_raw_chunks_share_their_frames(self):
        block = random.Random(1).randbytes(4096)
        image = sparse_image(64 * 32, [(RAW, 1, block), (FILL, 31, b"abcd")] * 64, block_size=4096)
        plain = (block + b"abcd" * 1024 * 31) * 64
        for words, frames in (("", 2), ("--frame-size 1M --verify", 8), ("-9", 1)):
            self.assertEqual(self.frames(words, image, plain), frames)

    def test_a_long_fill_is_not_written_out(self):
        block = random.Random(1).randbytes(4096)
        image = sparse_image(514, [(RAW, 1, block), (DONT_CARE, 512, b""), (RAW, 1, block)], block_size=4096)
        self.assertEqual(self.frames("", image, block + bytes(2 << 20) + block), 3)
        fills = [(DONT_CARE, 300, b""), (FILL, 300, b"xxxx")]
        image = sparse_image(602, [(RAW, 1, block), *fills, (RAW, 1, block)], block_size=4096)
        self.assertEqual(self.frames("", image, block + bytes(300 << 12) + b"x" * (300 << 12) + block), 3)


class NamesTest(Case):
    def test_suffixes_come_and_go(self):
        content = self.write("a.npy", bytes(4096))
        self.streak(f"encode --to packbits {content}")
        self.streak("convert --to simg a.npy.packbits")
        self.streak("convert --to strk a.npy.simg")
        (self.folder / "a.npy.simg").rename(self.folder / "system.img")
        self.streak("decode -O out a.npy.packbits system.img")
        self.assertEqual(self.names(), ["a.npy", "a.npy.packbits", "a.npy.strk", "out", "system.img"])
        self.assertEqual(
            {(self.folder / "out" / name).read_bytes() for name in ("a.npy", "system.img.raw")}, {bytes(4096)}
        )

    def test_a_tree_is_taken_by_suffix(self):
        for name in ("a.pairs", "b.PAIRS", "notes.txt"):
            self.write(name, b"\3a")
        self.streak("decode -r . --from pairs -O plain")
        self.streak("convert -r . --to packbits -O packed")
        self.assertEqual((self.names("plain"), self.names("packed")), (["a", "b"], ["a.packbits", "b.packbits"]))

    def test_what_cannot_be_told_says_what_to_pass(self):
        self.refused(["decode", self.write("a.rle", b"\3a")], b"", "pass --from pairs or --from packbits")
        self.refused("convert a.rle", b"", "convert needs --to strk|npy|", status=2)
        self.refused("convert a.rle --to dicom", b"", "--to takes strk|npy|", status=2)
        self.refused("decode a.rle --shape 5,5", b"", "--shape takes lengths", status=2)


if __name__ == "__main__":
    unittest.main()
