#!/usr/bin/env python3
"""TGA, BMP and DICOM files, built here byte by byte, with the ways in which writers bend them."""

import itertools
import re
import struct
import subprocess
import unittest
from pathlib import Path

from fixture import Case, need

np = need("numpy")

RLE_LOSSLESS = b"1.2.840.10008.1.2.5\0"
UNDEFINED = 0xFFFFFFFF


def tga(kind, bits, body, descriptor=0x20, colours=b"", first=0, map_bits=24):
    fields = (2, bool(colours), kind, first, len(colours) * 8 // map_bits, map_bits, 0, 0, 3, 2, bits, descriptor)
    return struct.pack("<BBBHHBHHHHBB", *fields) + b"id" + colours + body


def bmp(body, compression=1, height=2, header_size=40, colours=3, gap=b"", offset=None):
    """Three pixels wide. Index i is the colour (10 + i, 20 + i, 30 + i)."""
    palette = b"".join(bytes([30 + i, 20 + i, 10 + i, 0]) for i in range(3)) + gap
    header = struct.pack("<IiiHHI12xI", header_size, 3, height, 1, 12 - 4 * compression & 15, compression, colours)
    offset = 14 + header_size + len(palette) if offset is None else offset
    return b"BM" + struct.pack("<8xI", offset) + header.ljust(header_size, b"\0")[:header_size] + palette + body


def element(tag, kind, value, size=None):
    size = len(value) if size is None else size
    length = struct.pack("<I", size) if not kind else kind + struct.pack("<2xI" if kind in b"OB SQ UN" else "<H", size)
    return struct.pack("<HH", tag >> 16, tag & 0xFFFF) + length + value


def items(*values):
    return b"".join(element(0xFFFEE000, b"", value) for value in values) + element(0xFFFEE0DD, b"", b"")


def frame(*segments):
    starts = [64 + sum(map(len, segments[:n])) for n in range(len(segments))]
    return struct.pack(f"<{1 + len(starts)}I", len(starts), *starts).ljust(64, b"\0") + b"".join(segments)


def dicom(
    *fragments,
    samples=1,
    bits=8,
    frames=b"",
    colour=b"MONOCHROME2 ",
    signed=0,
    syntax=RLE_LOSSLESS,
    more=b"",
    kind=b"US",
    rows=2,
    columns=3,
):
    numbers = {0x280002: samples, 0x280010: rows, 0x280011: columns, 0x280100: bits, 0x280103: signed}
    parts = [
        bytes(128) + b"DICM",
        element(0x20010, b"UI", syntax),
        element(0x280004, b"CS", colour),
        element(0x280008, b"IS", frames),
    ]
    parts += [element(tag, kind, struct.pack("<H", value)) for tag, value in numbers.items()]
    return b"".join(parts) + more + element(0x7FE00010, b"OB", items(b"", *fragments), UNDEFINED)


class TgaTest(Case):
    def test_every_origin_with_packets_that_cross_rows(self):
        body = b"\1ab\x81c\x00d\x85e"
        for descriptor, expected in ((0x20, b"abccde"), (0, b"cdeabc"), (0x30, b"cbaedc"), (0x10, b"edccba")):
            self.assertEqual(self.streak("decode", tga(11, 8, body, descriptor)), expected)

    def test_long_rows_of_runs_and_literals(self):
        random = np.random.default_rng(1)
        for size, descriptor in itertools.product((1, 3), (0x20, 0x10)):
            body, pixels = b"", b""
            while len(pixels) < 700 * 90 * size:
                count, repeats = int(random.choice([1, 2, 5, 128])), random.random() < 0.5
                stored = random.bytes(size * (1 if repeats else count))
                body += bytes([count - 1 + 128 * repeats]) + stored
                pixels += stored * (count if repeats else 1)
            data = tga(11 if size == 1 else 10, 8 * size, body, descriptor)
            expected = np.frombuffer(pixels, "u1", 700 * 90 * size).reshape(90, 700, size)[..., ::-1]
            decoded = self.streak("decode", data[:12] + struct.pack("<HH", 700, 90) + data[16:])
            self.assertEqual(decoded, (expected if descriptor == 0x20 else expected[::-1, ::-1]).tobytes())

    def test_every_kind_of_pixel(self):
        for data, pixel in (
            (tga(11, 16, b"\x85ga"), b"ga"),
            (tga(10, 24, b"\x85bgr", colours=b"unused"), b"rgb"),
            (tga(10, 32, b"\x85bgra"), b"rgba"),
            (tga(10, 15, b"\x85" + struct.pack("<H", 0x8000 | 31 << 10 | 16 << 5 | 1)), bytes([255, 131, 8])),
            (tga(9, 8, b"\x85\6", colours=b"...bgr", first=5), b"rgb"),
            (tga(9, 16, b"\x85\1\1", colours=b"bgra", first=257, map_bits=32), b"rgba"),
            (tga(9, 8, b"\x85\1", colours=b".g", map_bits=8), b"g"),
            (tga(9, 8, b"\x85\xff", colours=b"bgr"), bytes(3)),
        ):
            self.assertEqual(self.streak("decode", data + b"a footer"), pixel * 6)

    def test_outputs(self):
        self.streak("decode -o a.ppm", tga(10, 24, b"\x85bgr"))
        self.assertEqual((self.folder / "a.ppm").read_bytes(), b"P6\n3 2\n255\n" + b"rgb" * 6)
        self.streak("decode -o a.npy", tga(10, 32, b"\x85bgra"))
        self.assertEqual(np.load(self.folder / "a.npy").tolist(), [[list(b"rgba")] * 3] * 2)
        self.refused("decode -o b.pgm", tga(10, 24, b"\x85bgr"), "can go to .ppm, but not to .pgm")
        self.refused("decode -o b.ppm", tga(10, 32, b"\x85bgra"), ".npy takes any array")
        self.assertIn(b"mask,2 1 4 1 6 1,2,3", self.streak("convert --to csv", tga(10, 24, b"\x82\0\0\0\x82bgr")))
        self.refused("convert --to coco", tga(10, 24, b"\x82rgb\x82bgr"), "it is not a mask")

    def test_bad_files(self):
        self.refused("decode --from tga", tga(2, 24, bytes(18)), "this TGA is uncompressed")
        self.refused("decode -o out", tga(11, 8, b"\x84a"), "cut short")
        self.assert_survives_damage("tga", tga(9, 8, b"\1\0\1\x83\0", colours=b"...bgr"))


class BmpTest(Case):
    def assert_indices(self, data, indices):
        self.assertEqual(
            self.streak("decode", data), b"".join(bytes([10 + i, 20 + i, 30 + i]) for i in map(int, indices))
        )

    def test_runs_literals_and_skips(self):
        self.assert_indices(bmp(b"\3\1\0\0" + b"\0\3\2\1\2\0" + b"\0\1"), "212111")
        self.assert_indices(bmp(b"\3\x12\0\0" + b"\0\3\x20\x10", compression=2), "201121")
        self.assert_indices(bmp(b"\1\1" + b"\0\2\1\1" + b"\1\2"), "002100")
        self.assert_indices(bmp(b"\1\1\0\0\1\2\0\1"), "200100")

    def test_bent_files(self):
        body = b"\5\1\0\3\2\2\2\0\0\0" + b"\0\3\0\1\2"  # A row too long, no last padding, and no closing marks.
        for options in (
            {},
            {"header_size": 124},
            {"header_size": 20},
            {"colours": 0},
            {"colours": 999},
            {"gap": b"gap"},
            {"offset": 0},
        ):
            self.assert_indices(bmp(body, **options), "012111")
        self.assert_indices(bmp(body, height=-2), "111012")

    def test_bad_files(self):
        self.refused("decode", bmp(b"", compression=0), "this BMP is uncompressed")
        self.refused("decode", bmp(b"", compression=4), "this BMP is a JPEG")
        self.refused("decode -o out", bmp(b"\3\1\0\0\2\1"), "cut short")
        self.assert_survives_damage("bmp", bmp(b"\1\1\0\2\1\1\0\3\2\1\2\0\0\1"))


class DicomTest(Case):
    def test_a_nifti_file_gets_the_rescale_and_the_spacing(self):
        tags = {0x180088: b"2.5 ", 0x280030: b"0.5\\ +.75", 0x281052: b"-1024 ", 0x281053: b"2 "}
        more = b"".join(element(tag, b"DS", value) for tag, value in tags.items())
        scan = dicom(*[frame(b"\xfb\2", b"\xfb\0")] * 2, bits=16, frames=b"2 ", more=more)
        for box, zooms in (([], (2.5, 0.5, 0.75)), (["--box", "1,:,::2"], (0.5, 1.5))):
            self.streak(["decode", "-f", *box, "-o", "a.nii"], scan)
            image = need("nibabel").load(self.folder / "a.nii")
            self.assertEqual((np.unique(image.get_fdata()).tolist(), image.header.get_zooms()), ([0], zooms))
        self.assertEqual(
            self.streak("decode", scan, warning="only a NIfTI or .strk file gets its Rescale"), b"\0\2" * 12
        )

    def test_an_enhanced_image_has_them_in_its_functional_groups(self):
        def group(tag, values):
            inner = b"".join(element(key, b"DS", value) for key, value in values.items())
            return element(tag, b"SQ", items(inner), UNDEFINED)

        def scan(*intercepts):
            shared = element(
                0x52009229, b"SQ", items(group(0x289110, {0x180050: b"5 ", 0x280030: b"2\\3 "})), UNDEFINED
            )
            own = element(0x52009230, b"SQ", items(*(group(0x289145, {0x281052: x}) for x in intercepts)), UNDEFINED)
            return dicom(*[frame(b"\xfb\7")] * 2, frames=b"2 ", more=shared + own)

        self.streak("decode -o a.nii", scan(b"-9", b"-9"))
        image = need("nibabel").load(self.folder / "a.nii")
        self.assertEqual((np.unique(image.get_fdata()).tolist(), image.header.get_zooms()), ([-2], (5, 2, 3)))
        self.refused("decode -o b.nii", scan(b"-9", b"0 "), "its frames differ in Rescale")

    def test_other_colours_than_rgb_are_no_png(self):
        self.refused("decode -o a.png", dicom(frame(b"\xfbL"), colour=b"MONOCHROME1 "), "'MONOCHROME1'")
        red = dicom(frame(b"\xfbL", b"\xfbU", b"\xfb\xff"), samples=3, colour=b"YBR_FULL")
        for words in ("decode -o a.png", "convert --to png", "decode --box :1 -o a.png"):
            self.refused(words, red, "its colours are 'YBR_FULL'")
        self.streak("decode --box ...,0 -o a.png", red)

    def test_planes_are_interleaved_and_little_endian(self):
        planes = frame(*(b"\xfb" + bytes([letter]) for letter in b"RrGgBb"))
        self.streak("decode -o a.ppm", dicom(planes, samples=3, bits=16, colour=b"RGB "))
        self.assertEqual((self.folder / "a.ppm").read_bytes(), b"P6\n3 2\n65535\n" + b"RrGgBb" * 6)
        self.assertEqual(self.streak("decode", dicom(planes, samples=3, bits=16)), b"rRgGbB" * 6)
        self.streak("decode -o a.npy", dicom(*[frame(b"\xfb\xff", b"\xfb\xfe")] * 4, bits=16, signed=1, frames=b"4 "))
        self.assertEqual(np.load(self.folder / "a.npy").tolist(), [[[-2] * 3] * 2] * 4)

    def test_one_bit_takes_a_byte_unless_the_segment_is_too_short(self):
        for segment in (b"\5\1\0\0\1\0\1", b"\0\1\xff\0\2\1\0\1\0", b"\0\x29", b"\1\x29\0"):
            self.assertEqual(self.streak("decode", dicom(frame(segment), bits=1)), b"\1\0\0\1\0\1")

    def test_bits_above_the_high_bit_are_zeros_or_the_sign(self):
        for size, stored, signed in itertools.product((1, 2, 4), (5, 8, 12, 16), (0, 1)):
            if stored > 8 * size:
                continue
            samples = np.random.default_rng(stored).integers(0, 1 << 8 * size, 6)
            planes = samples.astype(f">u{size}").view("u1").reshape(6, size).T
            more = b"".join(element(0x280101 + n, b"US", struct.pack("<H", stored - n)) for n in (0, 1))
            data = dicom(frame(*(b"\5" + plane.tobytes() for plane in planes)), bits=8 * size, signed=signed, more=more)
            sign = signed << stored - 1
            expected = (samples % (1 << stored) ^ sign) - sign
            self.assertEqual(self.streak("decode", data), expected.astype(f"<u{size}").tobytes())

    def test_private_elements_are_passed_over(self):
        def sequence(inner):
            item = element(0xFFFEE000, b"", inner + element(0xFFFEE00D, b"", b""), UNDEFINED)
            return element(0x191001, b"UN", item + items(), UNDEFINED)

        long_value = element(0x191002, b"", b"\xff" * int.from_bytes(b"PN", "little"))
        for more in (
            *(element(0x191001, b"OB", b"\xfe" * size + items(), UNDEFINED) for size in (0, 2, 4092, 9000)),
            sequence(long_value),
            sequence(element(0x190010, b"", b"ab") + long_value) + element(0x191003, b"LO", b"ab"),
            sequence(element(0x190010, b"LO", b"ab")),
        ):
            self.assertEqual(self.streak("decode", dicom(frame(b"\xfba"), more=more)), b"a" * 6)

    def test_bent_segments(self):
        for segment in (b"\2abc\xfed", b"\2abc\xfed\0", b"\2abc\xfdd", b"\x80\2abc\x80\5dddd"):
            self.assertEqual(self.streak("decode", dicom(frame(b"\xfb\0\0", segment), bits=16))[::2], b"abcddd")

    def test_bent_files(self):
        one = frame(b"\xfba")
        icon = element(0x280010, b"US", b"\7\0") + element(0x7FE00010, b"OB", items(b"", b"junk"), UNDEFINED)
        nested = element(0xFFFEE000, b"", icon + element(0xFFFEE00D, b"", b""), UNDEFINED) + items()
        for data in (
            dicom(one, one, frames=b"+2")[:-8],
            dicom(one, one, frames=b"2 ")[132:-4],
            dicom(one, one, frames=b"2 ", more=element(0x90010, b"ZZ", b"ab")).replace(b"\xff" * 4, b"\xa4\0\0\0"),
            dicom(one, one, frames=b"2 ", kind=b""),
            dicom(one, one, frames=b"2 ", more=element(0x880200, b"SQ", nested, UNDEFINED)) + b"trailing",
            dicom(one[:64], one[64:], one, frames=b"2 "),
        ):
            self.assertEqual(self.streak("decode --from dicom", data), b"a" * 12)
        self.assertEqual(
            self.streak("decode", dicom(one, one), warning="holds 2 frames, though it states 1"), b"a" * 12
        )

    def test_bad_files(self):
        one = frame(b"\xfba")
        self.refused("decode", dicom(one, syntax=b"1.2.840.10008.1.2.4.50"), "this DICOM is JPEG (transfer syntax")
        self.refused("decode", dicom(one, syntax=b"1.2.840.10008.1.2\0"), "this DICOM is uncompressed")
        self.refused("decode -o out", dicom(one, frames=b"2 "), "ends after 1 of its 2 frames")
        self.refused("decode -o out", dicom(one, bits=16), "frame 1 has 1 segments, but its pixels need 2")
        self.refused("decode -o out", dicom(frame(b"\xfca")), "segment 1 of frame 1 ends before its last pixel")
        self.refused("decode -o out.pgm", dicom(frame(b"\xfb\xff"), signed=1), "from 0 to 65535, and not -1")
        self.assert_survives_damage("dicom", dicom(frame(b"\2abc\xfed", b"\xfba"), bits=16)[128:])


class LargePictureTest(Case):
    def test_rows_outlive_the_blocks_before_them(self):
        noise = np.random.default_rng(1).integers(0, 256, (4000, 8, 128), np.uint8)
        packets = np.insert(noise, 0, 127, axis=2).tobytes()
        for descriptor, rows in ((0x20, noise), (0, noise[::-1])):
            header = struct.pack("<2xB9xHHBB", 11, 1024, 4000, 8, descriptor)
            self.assertEqual(self.streak("decode --from tga", header + packets), rows.tobytes())

    def test_literals_between_blank_bands_do_not_cut_the_frames(self):
        line = np.random.default_rng(1).integers(0, 256, (8, 128), np.uint8)
        text, blank = np.insert(line, 0, 127, axis=1).tobytes(), b"\xff\xff" * 8
        for text_rows in (2, 28):  # A picture of runs, and one of bytes.
            band = text * text_rows + blank * (100 - text_rows)
            picture = struct.pack("<2xB9xHHBB", 11, 1024, 4000, 8, 0x20) + band * 40
            plain = (line.tobytes() * text_rows + b"\xff" * 1024 * (100 - text_rows)) * 40
            converted = self.streak("convert -c --from tga --to strk", picture)
            self.assertEqual(self.streak("decode", converted), plain)
            self.assertLess(len(converted), 1.05 * len(self.streak("encode --shape 4000x1024 --dtype u1", plain)))

    def test_only_large_noise_gets_smaller_frames(self):
        noise = np.random.default_rng(1).integers(0, 256, (12_000, 8, 128), np.uint8)
        flat = noise[..., :1].repeat(128, axis=2)
        for pixels, frames in ((noise, range(40, 50)), (noise[:4000], [1]), (flat, [3])):
            picture = struct.pack("<2xB9xHHBB", 11, 1024, len(pixels), 8, 0x20)
            picture += np.insert(pixels, 0, 127, axis=2).tobytes()
            converted = self.streak("convert -c --from tga --to strk", picture)
            self.assertIn(self.streak("info -v", converted).count(b"frame at"), frames)

    def test_noise_takes_at_most_twice_its_size(self):
        noise = np.random.default_rng(1).integers(0, 256, (3000, 24, 384), np.uint8)
        header = struct.pack("<2xB9xHHBB", 10, 3072, 3000, 24, 0x20)
        name = self.write("noise.tga", header + np.insert(noise, 0, 127, axis=2).tobytes())
        for words in (
            "info",
            "decode -c --box 0",
            *(f"convert -c -T16 --to {to}" for to in ("strk", "png", "nifti", "simg")),
        ):
            with self.subTest(words):
                self.assertLess(self.peak_memory(f"{words} {name}"), 2 * noise.size)

    def test_noise_changes_its_order(self):
        noise = np.random.default_rng(1).integers(0, 1 << 16, (1100, 1000, 3), "<u2")
        np.save(self.folder / "c.npy", noise)
        np.save(self.folder / "f.npy", np.asfortranarray(noise))
        self.streak("convert c.npy -o c.nii")
        self.assertEqual((self.folder / "c.nii").read_bytes()[352:], noise.tobytes("F"))
        self.assertEqual(self.streak("decode", self.streak("convert -c --to png f.npy")), noise.tobytes())

    def test_an_array_too_large_to_hold_plain_changes_its_order(self):
        for run in (10, 1000):
            with self.subTest(run=run):
                labels = (np.arange(34_000_000 // run, dtype="<u8") % 251).repeat(run).reshape(34, 1000, 1000)
                np.save(self.folder / "c.npy", labels)
                self.assertLess(self.peak_memory("convert -f c.npy -o c.nii"), labels.nbytes * 0.75)
                written = np.fromfile(self.folder / "c.nii", "<u8", offset=352).reshape(labels.shape, order="F")
                self.assertTrue(np.array_equal(written, labels))


class ManualTest(Case):
    def test_the_examples_of_every_format_run(self):
        root = Path(__file__).resolve().parents[2]
        self.write("cells.u16", (root / "data/cells.u16").read_bytes())
        self.write("disk.img", bytes(8192))
        self.write("scan.dcm", dicom(frame(b"\xfba")))
        self.write("logo.tga", tga(10, 24, b"\x85bgr"))
        self.write("sprite.bmp", bmp(b"\0\1"))
        (self.folder / "maps").mkdir()
        np.save(self.folder / "maps/a.npy", np.eye(3))
        np.save(self.folder / "masks.npy", np.arange(24).reshape(2, 3, 4) % 5 == 0)
        examples = re.findall(r"(?ms)^```sh\n(.*?)^```", (root / "man/streak-formats.7.md").read_text())
        self.assertEqual(len(examples), 12)
        subprocess.run(["bash", "-e", "-o", "pipefail", "-c", "".join(examples)], cwd=self.folder, check=True)


if __name__ == "__main__":
    unittest.main()
