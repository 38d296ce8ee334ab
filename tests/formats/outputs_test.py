#!/usr/bin/env python3
"""An output is the kind of file that its name says, and has no more rights than its inputs."""

import json
import os
import unittest

from arrays_test import ArrayCase, np, npy, volume

LABELS = volume((4, 6))
MASK = json.dumps({"size": [2, 3], "counts": [1, 2, 3]})
SUFFIXES = [
    "mrc",
    "GIF",
    "jpg",
    "h5",
    "npz",
    "gz",
    "zst",
    "bmp",
    "tga",
    "dcm",
    "json",
    "csv",
    "binvox",
    "simg",
    "pairs",
    "strk",
    "zarr",
]


class NameTest(ArrayCase):
    def test_decoding_never_writes_one_kind_under_the_name_of_another(self):
        array, masks = self.encode(npy(LABELS)), self.write("m.json", MASK)
        for suffix in SUFFIXES:
            for source in ([array], [array, "--box", "0"], [masks]):
                with self.subTest(suffix=suffix, source=source):
                    self.refused(["decode", *source, "-o", f"out.{suffix}"], b"", f"its .{suffix.lower()} says")
        self.refused(["decode", self.encode(bytes(1 << 20), "zeros"), "-o", "out.gif"], b"", "says a GIF file")

    def test_nor_does_encoding_or_converting(self):
        self.write("a.npy", npy(LABELS > 2))
        for words in (
            "encode -o b.npy",
            "encode -o b.gz",
            "encode -o b.nii.strk",
            "encode --to pairs -o b.strk",
            "convert --to coco -o b.csv",
            "convert --to coco -o b.jsonl",
            "convert --to csv -o b.tsv",
            "convert --labels --to csv -o b.json",
            "convert --to nifti -o b.png",
            "convert --to png -o b.nii.gz",
        ):
            with self.subTest(words):
                self.refused(f"{words} a.npy", b"", "choose another name")
        self.streak("convert a.npy -o a.png")
        self.refused("convert a.png -o a.png.strk", b"", "would hold a .npy file")
        self.streak("convert a.npy --to nifti -o a.gz")

    def test_bytes_that_are_of_that_kind_are_written(self):
        for suffix, data in {"tif": b"II*\0rest", "csv": "a,b".encode("utf-16"), "json": b"{}", "dat": b"\0"}.items():
            self.streak(["decode", self.encode(data, "a"), "-o", f"b.{suffix}"])
            self.assertEqual((self.folder / f"b.{suffix}").read_bytes(), data)
        self.streak(["convert", "--to", "strk", self.write("m.npy.json", MASK)])
        self.assertEqual(self.lines("info --json m.npy.strk")[0]["shape"], [2, 3])

    def test_an_original_with_a_false_name_gets_it_back(self):
        for name, data in {"a.png": b"\xff\xd8\xff", "a.npy": b"", "a.nii.gz": b"junk", "a.tif": b"junk"}.items():
            self.streak(["encode", "--rm", self.write(name, data)])
            self.streak(f"decode {name}.strk")
            self.assertEqual((self.folder / name).read_bytes(), data)

    def test_but_an_array_that_was_saved_under_one_does_not(self):
        self.write("liver.nii.strk", self.streak("encode", npy(LABELS)))
        self.refused("decode liver.nii.strk", b"", "liver.nii would hold a .npy file")
        self.streak("decode liver.nii.strk -o liver.nii")
        self.assertEqual((self.folder / "liver.nii").read_bytes()[344:348], b"n+1\0")

    def test_the_start_of_a_file_is_not_that_file(self):
        archive = self.encode(b"head" + npy(LABELS) + b"tail", "archive")
        self.streak(["decode", archive, "--range", f"4:{len(npy(LABELS))}", "-o", "inner.npy"])
        self.assert_same(np.load(self.folder / "inner.npy"), LABELS)
        self.refused(["decode", self.encode(npy(LABELS)), "--range", "0:130", "-o", "b.npy"], b"", "only the start")

    def test_a_name_cannot_turn_a_message_round(self):
        self.refused(["test", "a\u202eb"], b"", r"a\xe2\x80\xaeb")
        (info,) = self.lines(["info", "--json", self.encode(b"", "a\u202eb")])
        self.assertEqual(info["file"], "a\u202eb.strk")


class AttributeTest(ArrayCase):
    def test_joined_masks_get_only_the_rights_that_all_inputs_give(self):
        for name, mode in {"a.npy": 0o664, "b.npy": 0o640, "c.npy": 0o644}.items():
            (self.folder / self.write(name, npy(LABELS))).chmod(mode)
        self.streak("convert --labels a.npy b.npy c.npy -o all.csv")
        self.assertEqual((self.folder / "all.csv").stat().st_mode & 0o777, 0o640)

    def test_extended_attributes_outlive_their_file(self):
        path = self.folder / self.write("a", b"words")
        try:
            os.setxattr(path, "user.origin", b"lab 7")
        except OSError:
            self.skipTest("this file system has no extended attributes")
        path.chmod(0o444)
        self.streak("encode --rm a")
        self.streak("decode a.strk")
        self.assertEqual(os.getxattr(path, "user.origin"), b"lab 7")


if __name__ == "__main__":
    unittest.main()
