#!/usr/bin/env python3
"""PNG files in, from a writer of the test's own; and out, to Pillow."""

import io
import itertools
import json
import struct
import unittest
import zlib

from arrays_test import ArrayCase, np, npy, volume
from fixture import need

Image = need("PIL.Image")

GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
CHANNELS = {GREY: (), RGB: (3,), PALETTE: (), GREY_ALPHA: (2,), RGBA: (4,)}
DEPTHS = {GREY: (1, 2, 4, 8, 16), RGB: (8, 16), PALETTE: (1, 2, 4, 8), GREY_ALPHA: (8, 16), RGBA: (8, 16)}
ADAM7 = [(0, 8, 0, 8), (0, 8, 4, 8), (4, 8, 0, 4), (0, 4, 2, 4), (2, 4, 0, 2), (0, 2, 1, 2), (1, 2, 0, 1)]


def chunk(kind, data=b""):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def packed(row, depth):
    bits = np.unpackbits(row.astype(">u2").reshape(-1, 1).view("u1"), axis=1)
    return b"\0" + np.packbits(bits[:, 16 - depth :]).tobytes()


def png(array, kind=GREY, depth=8, interlaced=False, chunks=b"", more=b"", colours=b"abcdef"):
    passes = [array[y::dy, x::dx] for y, dy, x, dx in ADAM7] if interlaced else [array]
    data = b"".join(packed(row, depth) for part in passes if part.size for row in part)
    head = chunk(b"IHDR", struct.pack(">IIBBBBB", array.shape[1], array.shape[0], depth, kind, 0, 0, interlaced))
    palette = chunk(b"PLTE", colours) if kind == PALETTE else b""
    return b"\x89PNG\r\n\x1a\n" + head + palette + chunks + chunk(b"IDAT", zlib.compress(data + more)) + chunk(b"IEND")


class PngTest(ArrayCase):
    def values(self, file, warning=""):
        self.streak(["convert", "-f", "--to", "strk", self.write("m.png", file)], warning=warning)
        return np.load(io.BytesIO(self.streak("decode -c m.npy.strk")))

    def picture(self, array, *options, warning=""):
        self.streak(["decode", "-f", self.encode(npy(array)), "-o", "a.png", *options], warning=warning)
        return Image.open(io.BytesIO((self.folder / "a.png").read_bytes()))

    def test_every_kind_gives_its_values(self):
        random = np.random.default_rng(1)
        for (kind, depths), interlaced, shape in itertools.product(
            DEPTHS.items(), (False, True), [(11, 13), (1, 1), (5, 2)]
        ):
            for depth in depths:
                with self.subTest(kind=kind, depth=depth, interlaced=interlaced, shape=shape):
                    array = random.integers(0, 1 << depth, shape + CHANNELS[kind]).astype(
                        "<u2" if depth == 16 else "u1"
                    )
                    self.assert_same(self.values(png(array, kind, depth, interlaced)), array)

    def test_other_chunks_change_nothing(self):
        array = volume((6, 7))
        bomb = chunk(b"zTXt", b"a\0\0" + zlib.compress(bytes(20 << 20)))
        chunks = chunk(b"gAMA", b"\0\1\0\0") + chunk(b"tRNS", b"wrong") + chunk(b"iCCP", b"wrong") + bomb
        chunks += chunk(b"PLTE", b"abc") + chunk(b"tEXt", b"a\0" + bytes(9 << 20))
        self.assert_same(self.values(png(array, chunks=chunks) + b"trailing"), array)
        self.refused("decode", png(array, chunks=chunk(b"acTL", bytes(8))), "it is animated")

    def test_a_file_that_lies_is_refused(self):
        array = volume((6, 7))
        file = png(array)
        huge = file[:8] + chunk(b"IHDR", struct.pack(">IIBBBBB", 10**6, 10**6, 16, RGBA, 0, 0, 1)) + file[33:]
        cases = {
            "Too much image data": png(array, more=bytes(20 << 20)),
            "Not enough image data": huge,
            "cut short": file[:-14],
        }
        for message, data in cases.items():
            self.refused(["convert", "--to", "strk", self.write("m.png", data)], b"", message)
        self.assert_survives_damage("png", png(array, interlaced=True))

    def test_a_wrong_checksum_is_refused_wherever_the_data_is_cut(self):
        data = bytearray(zlib.compress(bytes(20), 0))
        data[9] = 7
        start = png(np.zeros((4, 4)))[:33]
        for cut in range(1, len(data) + 1):
            self.refused(
                "test", start + chunk(b"IDAT", data[:cut]) + chunk(b"IDAT", data[cut:]) + chunk(b"IEND"), "PNG data"
            )

    def test_bytes_are_grey_unless_a_palette_is_asked_for(self):
        array = np.arange(256, dtype="u1").reshape(16, 16).T
        for items in (array, array.astype("i4")):
            self.assertEqual(self.picture(items).mode, "L")
            self.assert_same(np.array(self.picture(items)), array)
        self.refused("decode a.npy.strk --palette -o b.npy", b"", "npy takes no --palette")
        picture = self.picture(array, "--palette")
        self.assert_same(np.array(picture), array)
        self.assertEqual((picture.mode, len(picture.convert("RGB").getcolors())), ("P", 256))

    def test_values_are_exact_where_a_png_can_hold_them(self):
        labels = volume((6, 7), "i8")
        cases = [labels > 2, labels.astype("f4"), labels * 9000, (labels * 999).astype(">u2"), labels[None, :, None]]
        for array in [*cases, *(volume((6, 7, channels)) for channels in (2, 3, 4))]:
            with self.subTest(dtype=array.dtype, shape=array.shape):
                self.assertTrue(np.array_equal(np.array(self.picture(array)), array.squeeze()))
        words = volume((6, 7, 3), "<u2") * 999
        self.picture(words)
        self.assert_same(self.values((self.folder / "a.png").read_bytes()), words)

    def test_wider_labels_get_a_colour_each_only_on_request(self):
        array = volume((20, 30), "i8") * 10**12 - 10**12
        self.refused(["convert", "--to", "png", self.encode(npy(array))], b"", "and not -1000000000000; .npy keeps")
        colours = np.array(self.picture(array, "--palette")).reshape(-1, 3)
        self.assertEqual(len(np.unique(np.column_stack([colours, array.ravel()]), axis=0)), 5)
        self.assertEqual(len(np.unique(colours, axis=0)), 5)
        self.assertFalse(colours[array.ravel() == 0].any())

    def test_a_volume_needs_a_slice(self):
        array = volume((5, 6, 7))
        self.assert_same(np.array(self.picture(array, "--box", ":,4")), array[:, 4])
        self.refused("decode a.npy.strk -o b.png", b"", "5x6x7 of |u1 is no picture; take a slice")
        self.refused("decode a.npy.strk --box 1:3 -o b.png", b"", "is no picture")

    def test_its_dtype_is_its_own(self):
        self.write("w.png", png(volume((6, 7)), depth=16))
        for words in ("decode w.png -o w.npy", "convert w.png --to strk"):
            self.refused(f"{words} --dtype >u2", b"", "gives the dtype <u2, not >u2")

    def test_names(self):
        file = png(volume((6, 7)))
        self.streak(["decode", self.encode(file, "m.png"), "-o", "same.png"])
        self.assertEqual((self.folder / "same.png").read_bytes(), file)
        self.streak("convert m.png --to strk -O packed")
        self.streak("convert -r packed --to png -O back")
        self.streak("convert m.png --from raw --to strk -qO raw")
        self.assertEqual(
            [self.names(each) for each in ("packed", "back/packed", "raw")], [["m.npy.strk"], ["m.png"], ["m.png.strk"]]
        )
        self.streak("decode m.png -o m.npy")
        self.assert_same(np.load(self.folder / "m.npy"), volume((6, 7)))


BLACK, WHITE, RED, CLEAR = (0, 0, 0, 255), (255, 255, 255, 255), (255, 0, 0, 255), (255, 255, 255, 0)
DOTS = np.array([[0, 0, 1], [1, 0, 0]])


class BackgroundTest(ArrayCase):
    def mask(self, file):
        return self.streak("decode", self.streak("convert --to coco", file))

    def test_a_mask_is_set_where_it_shows(self):
        for where in (DOTS, 1 - DOTS):
            expected = where.astype("u1").tobytes()
            for colours in ((BLACK, WHITE), (CLEAR, RED), (CLEAR, BLACK), ((0, 0, 0, 128), (9, 9, 9, 128))):
                pixels = np.array(colours)[where]
                with self.subTest(colours=colours):
                    self.assertEqual(self.mask(png(pixels, RGBA)), expected)
                    self.assertEqual(self.mask(png(pixels * 257, RGBA, 16)), expected)
                    self.assertEqual(self.mask(png(pixels[..., ::3], GREY_ALPHA)), expected)
            for file in (
                png(1 - where, PALETTE, 1, colours=b"\xff\xff\xff\0\0\0"),
                png(1 - where, PALETTE, colours=b"\xff\xff\xff\0\0\0\2\3\4"),
                png(1 - where, PALETTE, chunks=chunk(b"tRNS", b"\xff\0")),
                png(where, PALETTE, colours=b"\xff\xff\xff\xff\0\0"),
                png(255 - 255 * where, chunks=chunk(b"tRNS", b"\0\xff")),
                png(
                    np.array([[1, 2, 300], [0, 0, 0]])[where],
                    RGB,
                    16,
                    chunks=chunk(b"tRNS", struct.pack(">3H", 1, 2, 300)),
                ),
            ):
                self.assertEqual(self.mask(file), expected)
        for colour, value in ((BLACK, 0), (CLEAR, 0), (WHITE, 1)):
            self.assertEqual(self.mask(png(np.full((2, 3, 4), colour), RGBA)), bytes([value] * 6))

    def test_a_background_that_is_in_doubt_is_refused(self):
        for colours in itertools.permutations((BLACK, WHITE, CLEAR)):
            self.refused("convert -o a.json", png(np.array([colours]), RGBA), "both clear and black")
        self.refused("convert --labels -o a.json", png(np.array([[CLEAR, BLACK]]), RGBA), "both clear and black")
        self.refused("convert -o a.json", png(np.array([[CLEAR, (0, 0, 0, 0)]]), RGBA), "differ in colour")
        self.refused("convert -o a.json", png(np.array([[BLACK, (0, 0, 0, 9)]]), RGBA), "alpha has several levels")

    def test_the_labels_of_a_picture_are_its_colours(self):
        where = np.array([[0, 1, 1], [2, 0, 1]])
        for background, kind, channels in ((BLACK, RGB, 3), (BLACK, RGBA, 4), (CLEAR, RGBA, 4)):
            file = png(np.array([background, RED, (1, 2, 3, 255)])[where][..., :channels], kind)
            rows = self.lines("info --labels --json", file, "R . 256 G")
            self.assert_labels(rows, np.array([0, 255, 0x030201])[where])
            masks = json.loads(self.streak("convert --labels --to coco", file, "R . 256 G"))
            self.assertEqual([mask["category_id"] for mask in masks], [255, 0x030201])


if __name__ == "__main__":
    unittest.main()
