#!/usr/bin/env python3
"""Every format to every format, with a box and without. The inputs are made, and the outputs read, without streak."""

import csv
import gzip
import io
import itertools
import json
import re
import struct
import unittest
import zlib

import pictures_test as pictures
from arrays_test import ArrayCase, np, npy, volume
from masks_test import coco, pairs_of, rle_of
from nifti_test import nibabel, nifti
from PIL import ImageSequence
from png_test import Image, png
from streams_test import FILL, RAW, sparse_image
from tiff_files import tiff
from volume_files import mha, nrrd

MASK = (volume((128, 64)) > 2).astype("u1")
GRID = MASK.reshape(8, 16, 64)
COLOURS = MASK[..., None] * np.array([10, 20, 30], "u1")
SHAPE = ["--shape", "128x64", "--dtype", "uint8"]


def pairs(array):
    return b"".join(bytes([1, item]) for item in array.flat)


def packbits(array):
    return b"".join(bytes([len(row) - 1]) + row.tobytes() for row in array)


def bmp():
    header = struct.pack("<IiiHHI12xI4x", 40, 64, 128, 1, 8, 1, 2) + bytes([0, 0, 0, 0, 30, 20, 10, 0])
    body = b"".join(pairs(row) + b"\0\0" for row in MASK[::-1]) + b"\0\1"
    return b"BM" + struct.pack("<I4xI", 0, 14 + len(header)) + header + body


# The file, its array, and the options that it needs.
INPUTS = {
    "raw": (MASK.tobytes(), MASK, SHAPE),
    "npy": (npy(np.asfortranarray(GRID)), GRID, []),
    "pnm": (b"P5\n64 128\n1\n" + MASK.tobytes(), MASK, []),
    "pairs": (pairs(MASK), MASK, SHAPE),
    "packbits": (packbits(MASK), MASK, SHAPE),
    "coco": (json.dumps(rle_of(MASK)).encode(), MASK, []),
    "csv": (f"id,rle,height,width\na,{pairs_of(MASK, 'F')},128,64\n".encode(), MASK, []),
    "simg": (sparse_image(2, [(RAW, 2, MASK.tobytes())], 4096), MASK, SHAPE),
    "binvox": (b"#binvox 1\ndim 8 16 64\ndata\n" + pairs(GRID)[1:] + b"\1", GRID, []),
    "dicom": (pictures.dicom(pictures.frame(packbits(MASK)), rows=128, columns=64), MASK, []),
    "tga": (struct.pack("<2xB9xHHBB", 11, 64, 128, 8, 0x20) + packbits(MASK), MASK, []),
    "bmp": (bmp(), COLOURS, []),
    "nifti": (gzip.compress(nifti(MASK)), MASK, []),
    "png": (png(MASK), MASK, []),
    "tiff": (tiff(128, 64, packbits(MASK), {259: 32773}), MASK, []),
    "nrrd": (nrrd(MASK.tobytes("F"), "encoding: raw", sizes="128 64"), MASK, []),
    "mha": (mha(MASK.tobytes("F"), sizes="128 64"), MASK, []),
}


def read_packbits(file):
    stream = io.BytesIO(file)
    while control := stream.read(1):
        yield stream.read(control[0] + 1) if control[0] < 128 else stream.read(1) * (257 - control[0])


def read_simg(file):
    stream = io.BytesIO(file[28:])
    while header := stream.read(12):
        kind, blocks, size = struct.unpack("<H2xII", header)
        yield stream.read(size - 12) * (1024 * blocks if kind == FILL else 1)


def read_pnm(file):
    for picture in re.split(rb"(?=P[56]\n)", file)[1:]:
        _, size, _, samples = picture.split(b"\n", 3)
        yield np.frombuffer(samples, "u1").reshape(*map(int, size.split()[::-1]), -1)


def read_coco(file):
    found = json.loads(file)
    return [coco.decode(each["segmentation"]) for each in found] if isinstance(found, list) else coco.decode(found)


def read_csv(file):
    for row in csv.DictReader(io.StringIO(file.decode())):
        mask = np.zeros((int(row["Width"]), int(row["Height"])), "u1")
        for start, length in np.array(row["EncodedPixels"].split(), int).reshape(-1, 2):
            mask.flat[start - 1 : start - 1 + length] = 1
        yield mask.T


def read_binvox(file):
    header, body = file.split(b"data\n", 1)
    return np.repeat(list(body[::2]), list(body[1::2])).reshape([*map(int, header.split()[3:6])])


def read_tiff(file):
    return [np.array(page) for page in ImageSequence.Iterator(Image.open(io.BytesIO(file)))]


def read_volume(file, end, sizes, channels):
    """Any channels are stored first."""
    header, body = file.split(end, 1)
    shape = [*map(int, re.search(sizes, header)[1].split())]
    items = np.frombuffer(zlib.decompress(body, 47), "u1")
    if channels not in header:
        return items.reshape(shape, order="F")
    return np.moveaxis(items.reshape([3, *shape[-2:]], order="F"), 0, -1)


BYTES_OUT = {
    "pairs": lambda file: np.repeat(np.frombuffer(file[1::2], "u1"), list(file[::2])).tobytes(),
    "packbits": lambda file: b"".join(read_packbits(file)),
    "simg": lambda file: b"".join(read_simg(file)),
}
ARRAYS_OUT = {
    "npy": lambda file: np.load(io.BytesIO(file)),
    "pnm": lambda file: list(read_pnm(file)),
    "nifti": lambda file: nibabel.Nifti1Image.from_bytes(gzip.decompress(file)).dataobj,
    "png": lambda file: Image.open(io.BytesIO(file)),
    "tiff": read_tiff,
    "nrrd": lambda file: read_volume(file, b"\n\n", rb"sizes: (.*)", b"vector"),
    "mha": lambda file: read_volume(file, b"LOCAL\n", rb"DimSize = (.*)", b"Channels"),
}
MASKS_OUT = {"coco": read_coco, "csv": lambda file: list(read_csv(file)), "binvox": read_binvox}


class TableTest(ArrayCase):
    def names_for(self, option):
        message = self.run_streak(["convert", option, "none"]).stderr.decode()
        return set(re.search(r"takes ([a-z|]+)", message)[1].split("|"))

    def test_no_format_is_left_out(self):
        self.assertEqual(self.names_for("--from"), {"strk", *INPUTS})
        self.assertEqual(self.names_for("--to"), {"strk", *BYTES_OUT, *ARRAYS_OUT, *MASKS_OUT})

    def check(self, words, file, array, plain, output):
        words = ["convert", "-q", *words, "--to", output]
        is_colour = array.shape[-1] == 3
        axes = array.ndim - is_colour
        if (output, axes) in (("binvox", 2), ("png", 3)) or (output == "simg" and len(plain) % 4096):
            self.refused([*words, "-o", "out"], file, {"binvox": "three", "png": "no picture", "simg": "whole"}[output])
        elif output in BYTES_OUT:
            self.assertEqual(BYTES_OUT[output](self.streak(words, file)), plain)
        elif output == "strk":
            self.assert_same(np.load(io.BytesIO(self.streak("convert -q --to npy", self.streak(words, file)))), array)
        else:
            wanted = array.any(axis=-1) if is_colour and output in MASKS_OUT else array
            found = (ARRAYS_OUT | MASKS_OUT)[output](self.streak(words, file))
            self.assertTrue(np.array_equal(np.squeeze(np.asarray(found)), wanted))

    def walk(self, source, file, array, options):
        words = ["--from", source, *options]
        plain = file if source in ("raw", "npy", "pnm") else self.streak(["decode", "-q", *words], file)
        for output, has_box in itertools.product(["strk", *BYTES_OUT, *ARRAYS_OUT, *MASKS_OUT], (False, True)):
            with self.subTest(source=source, output=output, has_box=has_box):
                if has_box:
                    part = array[1::2, ::-1]
                    self.check([*words, "--box", "1::2,::-1"], file, part, part.tobytes(), output)
                else:
                    self.check(words, file, array, plain, output)

    def test_each_input_reaches_each_output(self):
        for source, (file, array, options) in INPUTS.items():
            self.walk(source, file, array, options)

    def test_and_so_it_does_by_way_of_strk(self):
        for source, (file, array, options) in INPUTS.items():
            with self.subTest(first=source):
                stored = self.streak(["convert", "--from", source, *options, "--to", "strk"], file)
                self.walk("strk", stored, array, [])


if __name__ == "__main__":
    unittest.main()
