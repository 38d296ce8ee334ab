#!/usr/bin/env python3
"""NIfTI files, beside nibabel. STREAK_ARRAYS can name a folder of real arrays, with an EXPECTED.tsv."""

import csv
import gzip
import hashlib
import itertools
import json
import os
import unittest
import warnings
from pathlib import Path

from arrays_test import ArrayCase, np, npy, volume
from fixture import need

nibabel = need("nibabel")

AFFINE = np.array([[0, -2, 0, 10], [1.5, 0, 0, -20], [0, 0, -3, 30], [0, 0, 0, 1]])


def nifti(array, kind=nibabel.Nifti1Image, note=b""):
    image = kind(array, AFFINE, kind.header_class(endianness=array.dtype.str[0].replace("|", "<")), dtype=array.dtype)
    image.set_qform(AFFINE, 1)
    if note:
        image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", note))
    return image.to_bytes()


class NiftiTest(ArrayCase):
    def load(self, name):
        image = nibabel.load(self.folder / name)
        return image, np.asarray(image.dataobj)

    def test_a_file_comes_back_whole_and_is_an_array(self):
        kinds = (nibabel.Nifti1Image, nibabel.Nifti2Image)
        for dtype, kind, note in itertools.product(("u1", ">i2", "<f4", ">c8", "<u8"), kinds, (b"", b"words " * 999)):
            with self.subTest(dtype=dtype, kind=kind, note=bool(note)):
                array = volume((7, 6, 5, 2), dtype)
                file = nifti(array, kind, note)
                self.streak(["convert", "-f", "--to", "strk", self.write("x.nii.gz", gzip.compress(file))])
                self.assertEqual((self.folder / "x.nii.strk").read_bytes(), self.streak("encode", file))
                self.streak("decode -f x.nii.strk -o back.nii.gz")
                self.assertEqual(gzip.decompress((self.folder / "back.nii.gz").read_bytes()), file)
                self.streak("decode -f x.nii.strk -o x.npy")
                self.assert_same(np.load(self.folder / "x.npy"), array)
                self.streak("decode -f x.nii.strk --box 1:5,2,::2 -o x.npy")
                self.assert_same(np.load(self.folder / "x.npy"), array[1:5, 2, ::2])
                for name in ("x.nii.strk", "x.nii.gz"):
                    (info,) = self.lines(["info", "--json", name])
                    self.assertEqual((info["shape"], info["dtype"]), ([7, 6, 5, 2], array.dtype.str))
                self.assert_labels(self.lines("info --labels --json x.nii.gz"), array)

    def test_a_folder_goes_there_and_back(self):
        file = nifti(volume((4, 5, 6)))
        (self.folder / "in/sub").mkdir(parents=True)
        self.write("in/a.nii", file)
        self.write("in/other.gz", gzip.compress(b"words"))
        self.write("in/sub/b.NII.GZ", gzip.compress(file[:100]) + gzip.compress(file[100:]) + bytes(50))
        self.streak("convert -r in --to strk -O packed")
        self.assertEqual(
            (self.names("packed/in"), self.names("packed/in/sub")), (["a.nii.strk", "sub"], ["b.nii.strk"])
        )
        self.streak("decode -r packed -O plain")
        self.assertEqual((self.folder / "plain/packed/in/sub/b.nii").read_bytes(), file)
        self.streak("convert -r packed --to nifti -O zipped")
        self.assertEqual(gzip.decompress((self.folder / "zipped/packed/in/a.nii.gz").read_bytes()), file)

    def test_a_box_keeps_its_voxels_in_their_places(self):
        array = volume((8, 9, 10), "<i2")
        name = self.encode(nifti(array, note=b"words"), "x.nii")
        for text, indices in {"2:6,3,1::3": np.s_[2:6, 3:4, 1::3], "::-2": np.s_[::-2]}.items():
            self.streak(["decode", "-f", name, "--box", text, "-o", "box.nii.gz"])
            image, items = self.load("box.nii.gz")
            self.assert_same(items, array[indices])
            expected = AFFINE @ np.array([[-2, 0, 0, 7], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
            if text != "::-2":
                expected = self.load("x.nii")[0].slicer[indices].affine
                self.assertTrue(np.allclose(image.get_qform(), expected, atol=1e-5))
            self.assertTrue(np.allclose(image.affine, expected))

    def test_another_array_gets_a_header(self):
        for array in (volume((4, 5, 6), ">i2"), volume((3, 40000), "f4", "F"), volume((5, 5), "?")):
            self.streak(["decode", "-f", self.encode(npy(array)), "-o", "a.nii.gz"])
            self.assertTrue(np.array_equal(self.load("a.nii.gz")[1], array))

    def test_what_cannot_be_converted_is_refused(self):
        cases = {"so it needs --shape and --dtype": b"bytes", "NIfTI has no dtype <f2": npy(volume((2, 2), "f2"))}
        for message, data in cases.items():
            self.refused(["decode", self.encode(data), "-o", "a.nii.gz"], b"", message)
            self.refused("convert a.npy.strk -o b.nii.gz", b"", message)
        file = nifti(volume((4, 5, 6)))
        for option in ("--range=0:", "--salvage"):
            self.refused(
                ["decode", option, self.encode(file), "-o", "a.nii.gz"], b"", "would hold a NIfTI file, but its .nii.gz"
            )
        damaged = self.write("damaged.strk", self.streak("encode", file)[:-1])
        for name in ("a.nii.gz", "a.tif"):
            self.refused(f"decode --salvage {damaged} -o {name}", b"", "would hold a NIfTI file")
        self.streak(["decode", "-f", self.encode(gzip.compress(file, mtime=1)), "-o", "a.nii.gz"])
        self.assertEqual((self.folder / "a.nii.gz").read_bytes(), gzip.compress(file, mtime=1))
        self.streak(["decode", "-f", "--rm", self.encode(file), "-o", "a.nii.gz"], warning="not removed")

    def test_so_is_a_file_that_lies_or_is_still_packed(self):
        file = nifti(volume((4, 5, 6)))
        self.refused(["decode", self.encode(file[:-1]), "-o", "b.npy"], b"", "119 bytes after its header")
        self.refused("info --labels a.npy.strk", b"", "119 bytes after its header")
        self.streak(["decode", self.encode(gzip.compress(file)), "-o", "b.npy"])
        self.assert_same(np.load(self.folder / "b.npy"), volume((4, 5, 6)))
        self.refused(
            ["convert", "--to", "nifti", self.encode(gzip.compress(b"words"))], b"", "its bytes are a gzip file"
        )
        self.streak(["convert", "--to", "nifti", "-O", "out", self.encode(gzip.compress(file), "z.nii.gz")])
        self.assertEqual(self.names("out"), ["z.nii.gz"])
        self.streak(["decode", "-f", self.encode(file), "--shape", str(len(file)), "-o", "a.npy"])
        self.assertEqual(np.load(self.folder / "a.npy").tobytes(), file)
        self.refused(["convert", "--to", "coco", self.write("x.nii", file)], b"", "--labels makes a mask of each value")

    def test_a_box_keeps_its_times(self):
        self.streak(["decode", self.encode(nifti(volume((2, 2, 2, 9)))), "--box", "...,2::3", "-o", "box.nii"])
        header = self.load("box.nii")[0].header
        self.assertEqual((header["toffset"], header["pixdim"][4]), (2, 3))
        series = need("nibabel").Nifti1Image(volume((2, 2, 2, 9)), None)
        series.header.set_xyzt_units("mm", "sec")
        self.refused(["decode", self.encode(series.to_bytes()), "--box=...,::-1", "-o", "b.nii"], b"", "backwards")

    def box_of(self, image, indices):
        self.streak(["decode", "-f", self.write("a.nii", image.to_bytes()), f"--box={indices}", "-o", "box.nii"])
        return type(image).from_bytes((self.folder / "box.nii").read_bytes())

    def test_a_mirrored_box_keeps_both_of_its_places(self):
        oblique = nibabel.affines.from_matvec(nibabel.eulerangles.euler2mat(0.3, -0.8, 1.9) * [2, 3, 4], [5, 6, 7])
        for steps, handedness in itertools.product(itertools.product((1, -2), repeat=3), (1, -1)):
            image = nibabel.Nifti1Image(volume((4, 5, 6)), AFFINE)
            image.set_qform(oblique * [1, 1, handedness, 1], "scanner")
            image.set_sform(AFFINE, "mni")
            box = self.box_of(image, ",".join(f"::{step}" for step in steps))
            corner = [0 if step > 0 else length - 1 for step, length in zip(steps, image.shape, strict=True)]
            moved = nibabel.affines.from_matvec(np.diag(steps), corner)
            self.assertEqual((box.header["qform_code"], box.header["sform_code"]), (1, 4))
            np.testing.assert_allclose(box.get_qform(), image.get_qform() @ moved, atol=1e-4)
            np.testing.assert_allclose(box.get_sform(), AFFINE @ moved)

    def test_a_box_keeps_what_its_header_means(self):
        image = nibabel.Nifti1Image(volume((4, 5, 6, 2, 3)), None)
        image.header.set_zooms((2, 3, 4, 5, 1))
        image.header.set_dim_info(slice=1)
        image.header["slice_code"], image.header["slice_end"] = 1, 4
        image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"1 = liver"))
        box = self.box_of(image, "1:,:,2:,0")
        self.assert_same(np.asarray(box.dataobj), np.asarray(image.dataobj)[1:, :, 2:, :1])
        self.assertEqual((box.header.extensions[0].get_content(), box.header["slice_end"]), (b"1 = liver", 4))
        np.testing.assert_allclose(box.affine @ [0, 0, 0, 1], image.header.get_best_affine() @ [1, 0, 2, 1])
        box = self.box_of(image, ":,1:,:,::-1,0")
        self.assertEqual(
            (box.header.get_zooms(), box.header["slice_code"], box.header["slice_end"]), ((2, 3, 4, 5), 0, 0)
        )

    def test_scaled_values_are_nibabels(self):
        for dtype, (slope, intercept) in itertools.product(
            ("u1", ">i2", "<u8", "<f4", ">c8"), ((0.1, -7.3), (-3, 0), (1, 2))
        ):
            file = bytearray(nifti(volume((4, 5, 6), dtype)))
            file[112:120] = np.array([slope, intercept], ">f4" if dtype[0] == ">" else "<f4").tobytes()
            name, values = self.encode(bytes(file), "a.nii"), self.load("a.nii")[1]
            with self.subTest(dtype=dtype, slope=slope):
                self.assertEqual(self.streak(["decode", "-c", name]), file)
                self.streak(["decode", "-f", name, "-o", "a.npy"])
                self.assert_same(np.load(self.folder / "a.npy"), values)
                box = self.streak(["decode", "-c", name, "--box", "1:,::-2"])
                self.assert_same(np.frombuffer(box, values.dtype), values[1:, ::-2].ravel())
                self.assert_labels(self.lines(["info", "--labels", "--json", name]), values)
                self.streak(["decode", "-f", name, "--box", "1:3", "-o", "box.nii"])
                self.assert_same(self.load("box.nii")[1], values[1:3])

    def test_a_scaled_class_is_its_whole_number(self):
        for dtype, top in itertools.product(("u1", "i2", "u2", "i4"), (1, 2, 4, 41)):
            labels = np.minimum(volume((7, 6, 1)), top) * (top // min(top, 4))
            image = nibabel.Nifti1Image(labels - (top == 2) * 1.0, AFFINE, dtype=dtype)
            file, labels = image.to_bytes(), labels.astype(int) - (top == 2)
            with self.subTest(dtype=dtype, top=top):
                masks = json.loads(self.streak("convert --labels --to coco", file, "score"))
                self.assertEqual([mask["category_id"] for mask in masks], [n for n in np.unique(labels) if n])
                if top == 1:
                    self.assertEqual(
                        self.streak("decode", self.streak("convert --to coco", file)), labels.astype("u1").tobytes()
                    )
                for words in ("convert -fo a.png", "decode --box ...,0 -fo a.png") if top != 2 else ():
                    self.streak(words, file)
                    self.assertEqual(self.streak("decode -c a.png"), labels.astype("u1").tobytes())
        file = bytearray(nifti(volume((4, 5, 6))))
        file[112:120] = np.array([0.5, 0], "<f4").tobytes()
        self.refused("convert --labels -o a.json", bytes(file), ".5 is not a whole number")

    def test_each_volume_of_a_series_has_its_slices(self):
        labels = volume((3, 4, 2, 3))
        masks = self.streak("convert --to coco", nifti((labels > 2).view("u1")), "numbered")
        self.assertEqual(self.streak("decode", masks), (labels > 2).transpose(3, 2, 0, 1).tobytes())

    def test_freesurfers_long_vectors(self):
        for length in (40000, 163842):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # nibabel says that it uses FreeSurfer's way.
                file = nifti(volume((length, 1, 1)))
            self.streak("decode -f --box 7: -o box.nii", file)
            self.assert_same(self.load("box.nii")[1], volume((length, 1, 1))[7:])

    def test_what_stands_in_for_a_file_is_named(self):
        pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
        for name, options in itertools.product(
            ("a.nii.gz", "a.png", "a.npy.strk", "a.json"), ([], ["--from", "nifti"])
        ):
            self.refused(["test", *options, self.write(name, pointer)], b"", "Git LFS pointer")
        nibabel.Nifti1Pair(volume((4, 5, 6)), AFFINE).to_filename(self.folder / "pair.img")
        for name in ("pair.hdr", "pair.img"):
            self.refused(["test", name], b"", "NIfTI or Analyze pair")
        (self.folder / "in").mkdir()
        self.write("in/a.nii", nifti(volume((4, 5, 6))))
        self.refused(["test", self.write("in/._a.nii", b"\0\5\x16\7\0\2\0\0")], b"", "AppleDouble")
        self.streak("convert --labels -r in -o a.csv")
        (self.folder / "in/b.nii").symlink_to("a.nii")
        self.refused("convert --labels -r in -o b.csv", b"", "in/b.nii: -r follows no symbolic links")

    def test_a_file_that_lies_is_refused(self):
        file = nifti(volume((4, 5, 6)))
        zipped = gzip.compress(file)
        cases = {
            "holds 471 bytes, but its NIfTI header says 472": gzip.compress(file[:-1]),
            "far more than the 472 bytes": gzip.compress(file + bytes(20 << 20)),
            "cut short, inside its gzip data": zipped[:-3],
            "gzip data is damaged": zipped[:-6] + b"xx" + zipped[-4:],
            "junk after the end": zipped + b"junk",
            "not a NIfTI file": gzip.compress(bytes(20 << 20)),
        }
        for message, data in cases.items():
            self.refused(["convert", "--to", "strk", self.write("x.nii.gz", data)], b"", message)
        self.assert_survives_damage("nifti", file)

    def test_encode_keeps_the_bytes_and_says_once_what_is_better(self):
        noise = np.random.default_rng(1).bytes(3000)
        cases = {
            "--from nifti": gzip.compress(nifti(volume((4, 5, 6)))),
            "gzip -dc": gzip.compress(b"words"),
            "--from png": b"\x89PNG\r\n\x1a\n" + noise,
            "--from tiff": b"II*\0" + noise,
            "h5repack": b"\x89HDF\r\n\x1a\n" + noise,
        }
        for advice, data in cases.items():
            ran = self.run_streak(["encode", "-f", self.write("a", data), self.write("b", data)])
            self.assertEqual((ran.returncode, ran.stderr.count(b"\n"), ran.stderr.count(advice.encode())), (0, 1, 1))
            self.assertEqual(self.streak("decode -c b.strk"), data)
        self.streak("encode", b"II*\0" + bytes(3000))

    @unittest.skipUnless(os.environ.get("STREAK_ARRAYS"), "STREAK_ARRAYS is not set")
    def test_real_files(self):
        folder = Path(os.environ["STREAK_ARRAYS"]).resolve()
        with (folder / "EXPECTED.tsv").open() as table:
            rows = list(csv.DictReader(table, delimiter="\t"))
        self.assertTrue(rows)
        for row in rows:
            with self.subTest(row["file"]):
                self.streak(["convert", "--verify", folder / row["file"], "-fo", "a.strk"])
                (info,) = self.lines("info --json a.strk")
                self.assertEqual(("x".join(map(str, info["shape"])), info["dtype"]), (row["shape"], row["dtype"]))
                self.assertEqual(len(self.lines("info --labels --json a.strk")), int(row["labels"]))
                self.assertEqual(hashlib.sha256(self.streak("decode -c --box ... a.strk")).hexdigest(), row["sha256"])


if __name__ == "__main__":
    unittest.main()
