#!/usr/bin/env python3
""".npy files as arrays, beside NumPy: info, --labels, --box and --dtype."""

import io
import itertools
import json
import unittest
from pathlib import Path

from fixture import Case, need

np = need("numpy")

DTYPES = ["?", "u1", "i1", "<u2", ">i2", "<i4", ">u4", "<u8", ">i8", "<f2", ">f4", "<f8", "g", "<c8", ">c16", "G"]


def volume(shape, dtype="u1", order="C"):
    """Runs of a few labels."""
    size = int(np.prod(shape))
    labels = np.repeat(np.random.default_rng(size).integers(0, 5, size // 3 + 1), 3)[:size]
    return np.asarray(labels.reshape(shape).astype(dtype), order=order)


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


class ArrayCase(Case):
    def encode(self, data, name="a.npy"):
        self.write(name, data)
        self.write(f"{name}.strk", self.streak(["encode", "-cq", name]))  # Whatever the name says.
        return f"{name}.strk"

    def lines(self, words, data=b"", warning=""):
        return [json.loads(line) for line in self.streak(words, data, warning).splitlines()]

    def assert_same(self, actual, expected):
        self.assertEqual((actual.dtype, actual.shape), (expected.dtype, expected.shape))
        self.assertTrue(np.array_equal(actual, expected))

    def assert_labels(self, rows, array):
        labels, counts = np.unique(array, return_counts=True)
        self.assertEqual(
            [complex(*row["label"]) if array.dtype.kind == "c" else row["label"] for row in rows], list(labels)
        )
        self.assertEqual([row["count"] for row in rows], list(counts))
        for row, label in zip(rows, labels, strict=True):
            places = np.argwhere(array == label).T
            self.assertEqual(row["box"], [[along.min(), along.max() + 1] for along in places])
            self.assertTrue(np.allclose(row["centroid"], [along.mean() for along in places]))


class ArraysTest(ArrayCase):
    def box(self, name, indices, *options, warning=""):
        self.streak(["decode", name, "--box", indices, "-fo", "box.npy", *options], warning=warning)
        return np.load(self.folder / "box.npy")

    def test_every_dtype_and_order_is_an_array(self):
        for dtype, order in itertools.product(DTYPES, "CF"):
            with self.subTest(dtype=dtype, order=order):
                array = volume((5, 6, 7), dtype, order)
                name = self.encode(npy(array, (2, 0) if order == "F" else None))
                (info,) = self.lines(["info", "--json", name])
                self.assertEqual((info["shape"], info["dtype"]), ([5, 6, 7], array.dtype.str))
                self.assert_same(self.box(name, "1:4,::-2,3"), array[1:4, ::-2, 3])
                self.assert_labels(self.lines(["info", "--labels", "--json", name]), array)

    def test_so_is_any_number_of_sides(self):
        for shape in [(), (0,), (4, 0, 2), (9,), (2,) * 8]:
            with self.subTest(shape):
                array = volume(shape, "<i2")
                name = self.encode(npy(array))
                self.assertEqual(self.lines(["info", "--json", name])[0]["shape"], list(shape))
                self.assert_same(self.box(name, "..."), array)
                self.assert_labels(self.lines(["info", "--labels", "--json", name]), array)

    def test_indices_are_numpys(self):
        array = volume((6, 8, 10))
        name = self.encode(npy(array))
        cases = {
            "2": np.s_[2],
            "-1,-8,-2": np.s_[-1, -8, -2],
            "...,4": np.s_[..., 4],
            "[1, ..., 2:]": np.s_[1, ..., 2:],
            "-3:,:-2,::4,": np.s_[-3:, :-2, ::4],
            "::-1,5:1:-3,-1::-20": np.s_[::-1, 5:1:-3, -1::-20],
            "3:3,6:2": np.s_[3:3, 6:2],
            "0:6,0:8,0:10": np.s_[:],
        }
        for text, indices in cases.items():
            with self.subTest(text):
                self.assert_same(self.box(name, text), array[indices])
        self.assert_same(self.box(name, "4:99,-99:2", warning="passes the shape 6x8x10"), array[4:, :2])
        self.assertEqual(self.streak(["decode", "-c", "--box", "1,2", name]), array[1, 2].tobytes())
        piped = self.streak("decode --box 1,2", (self.folder / name).read_bytes())
        self.assertEqual(piped, array[1, 2].tobytes())

    def test_a_wrong_box_is_refused(self):
        name = self.encode(npy(volume((6, 8))))
        for text in ("6", "0,-9", "7:9", "6:9", "6:", ":,-20:-10"):
            self.refused(
                ["decode", name, "--box", text, "-o", "b.npy"], b"", f"{name}: the box lies outside the shape 6x8"
            )
        self.refused(["decode", name, "--box", "0,0,0", "-o", "b.npy"], b"", "the box has 3 axes")
        for text in ("a", "1:2:0", "1:2:3:4", "...,...", "1,,2", "1.5"):
            self.refused(["decode", name, "--box", text], b"", "--box takes NumPy's indices", 2)
        self.refused(["decode", name, "--box", "0", "--range", "0:1"], b"", "--box takes neither", 2)
        self.refused(["decode", name, "--box", ":", "--max-output", "40", "-o", "b"], b"", "40")

    def test_any_true_bool_is_one(self):
        mask = np.array([[0, 255, 1], [2, 0, 0]], "u1")
        file, ones = npy(mask.view(bool)), (mask != 0).astype("u1")
        self.assertEqual(self.streak("convert --to nifti -o a.nii", file), b"")
        self.assertEqual((self.folder / "a.nii").read_bytes()[352:], ones.tobytes("F"))
        self.assertEqual(self.streak("decode", self.streak("convert --to coco", file)), ones.tobytes())
        self.streak("decode --box ... -o a.pgm", file)
        self.assertEqual((self.folder / "a.pgm").read_bytes()[-6:], ones.tobytes())

    def test_nan_is_outside_a_mask(self):
        for values, expected in (([np.nan, 1, 0, -np.nan], b"\0\1\0\0"), ([np.nan, 0, 0, 0], bytes(4))):
            file = npy(np.array(values, "f4").reshape(2, 2))
            self.assertEqual(self.streak("decode", self.streak("convert --to coco", file)), expected)

    def test_a_short_last_side_packs_as_well_as_the_bare_items(self):
        y, x = np.ogrid[:300, :400]
        labels = (np.hypot(y - 140, 1.3 * x - 200) // 11).astype(int)
        for classes, dtype in ((5, "u1"), (16, "u1"), (6, "u2"), (8, "f4")):
            array = np.eye(classes, dtype=dtype)[labels % classes]
            self.assertLess(len(self.streak("encode", npy(array))), len(self.streak("encode", array.tobytes())) + 200)

    def test_a_box_never_replaces_or_removes_the_whole(self):
        name = self.encode(npy(volume((6, 8))))
        self.refused(["decode", "-f", name, "--box", "0"], b"", "--box needs -o, -O or -c", 2)
        self.refused(["decode", "-f", name, "--box", "0", "-O", "."], b"", "a box overwrites only the output of -o")
        self.streak(
            ["decode", "--rm", name, "--box", "0", "-O", "out"], warning="no input is removed(.|\n)*only the box"
        )
        self.assertEqual(np.load(self.folder / "out/a.npy").shape, (8,))
        self.assertIn(name, self.names())

    def test_what_is_no_array_stays_bytes(self):
        whole = npy(volume((6, 8)))
        cases = {
            "it is no array": b"just bytes",
            "cut short": whole[:50],
            "47 bytes after its header": whole[:-1],
            "objects": npy(np.array([None])),
            "records": npy(np.zeros(2, "u1,f4")),
        }
        for message, data in cases.items():
            with self.subTest(message):
                name = self.encode(data)
                self.refused(["info", "--labels", name], b"", message)
                self.refused(["decode", "--box", "0", "-o", "b.npy", name], b"", message)
                self.assertNotIn("shape", self.lines(["info", "--json", name])[0])
                self.assertEqual(self.streak(["decode", "-c", name]), data)

    def test_items_alone_take_a_shape_and_a_dtype(self):
        array = volume((6, 8), ">f4")
        name, options = self.encode(array.tobytes(), "a.raw"), ["--shape", "6x8", "--dtype", ">f4"]
        self.streak(["decode", name, "-o", "whole.npy", *options])
        self.assert_same(np.load(self.folder / "whole.npy"), array)
        self.assert_same(self.box(name, "2:4", *options), array[2:4])
        self.assert_labels(self.lines(["info", "--labels", "--json", name, *options]), array)
        self.refused(
            ["info", "--labels", name, "--shape", "6x9", "--dtype", "f4"], b"", "the shape 6x9 of <f4 takes 216"
        )
        self.refused(
            ["info", "--labels", self.encode(npy(array)), "--dtype", "u4"], b"", "gives the dtype >f4, not <u4"
        )
        self.refused(["decode", name, "--dtype", "text"], b"", "'text' is not one of NumPy's numeric types", 2)
        self.refused(["decode", name, "--dtype", "f4", "--width", "2"], b"", "--width is 2", 2)

    def test_labels_as_a_table_and_of_any_value(self):
        self.write("m.npy", npy(np.array([[0, 0, 12], [0, 12, 12]], "u2")))
        self.assertEqual(
            self.streak("info --labels m.npy").decode(),
            "m.npy\n  label  count  box      centroid\n      0      3  0:2,0:2  0.33,0.33\n     12      3  0:2,1:3  0.67,1.67\n",
        )
        floats = np.array([np.nan, -np.inf, 0.1, -0.0, 0.0, -np.nan], "f4")
        rows = self.lines("info --labels --json", npy(floats))
        self.assertEqual(
            [(row["label"], row["count"]) for row in rows], [("-inf", 1), (0, 2), (float(floats[2]), 1), ("nan", 2)]
        )
        self.assertEqual(self.lines("info --labels --json", npy(np.array([2**64 - 1], "u8")))[0]["label"], 2**64 - 1)

    def test_a_header_that_shares_its_frame_is_found(self):
        """As the first release wrote it, in a file or a pipe."""
        cells = (Path(__file__).parents[2] / "data/cells.u16").read_bytes()[:40000]
        array = np.frombuffer(cells, "<u2").reshape(100, 200)
        self.streak(["encode", "--range", "1:", self.write("shifted", b"-" + npy(array)[:5]), "-o", "start"])
        encoded = (self.folder / "start").read_bytes() + self.streak("encode", npy(array)[5:])
        self.assertEqual(self.lines("info --json", encoded)[0]["shape"], [100, 200])
        self.assert_same(self.box(self.write("a.strk", encoded), "90:,7"), array[90:, 7])

    def test_items_with_a_shape_and_a_dtype_become_an_array(self):
        array = volume((2, 3), ">i2")
        for command in ("encode", "convert --to strk"):
            stored = self.streak(f"{command} --shape 2x3 --dtype >i2", array.tobytes())
            self.assertEqual(self.streak("decode", stored), array.tobytes())
            self.streak("decode -f -o a.npy", stored)
            self.assert_same(np.load(self.folder / "a.npy"), array)
        self.refused("encode --shape 2x3 --dtype u1 -o b.strk", bytes(7), "the shape 2x3 of |u1 takes 6")

    def test_frame_size(self):
        encoded = self.streak("encode --frame-size 4K", npy(volume((100, 100))))
        self.assertEqual(self.lines("info --json", encoded)[0]["frames"], 4)
        self.refused("encode --frame-size 100", b"", "from 4K to 64M", 2)


if __name__ == "__main__":
    unittest.main()
