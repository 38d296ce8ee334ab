#!/usr/bin/env python3
"""NRRD and MetaImage files, and NIfTI beside them, as ITK sees them.

STREAK_VOLUMES may name a folder of real files, whose EXPECTED.tsv gives each one's shape, dtype, spacing and sha256.
"""

import csv
import gzip
import hashlib
import io
import itertools
import json
import os
import unittest
import zlib
from pathlib import Path

from arrays_test import ArrayCase, np, npy, volume
from fixture import need
from volume_files import mha, nrrd

sitk = need("SimpleITK")
nibabel = need("nibabel")
sitk.ProcessObject.SetGlobalWarningDisplay(False)

SUFFIXES = [".nrrd", ".nhdr", ".mha", ".mhd", ".nii.gz"]
LABELS = volume((7, 6, 5), "i2")
SEGMENTS = {
    "Segment0_Name": "liver",
    "Segment0_LabelValue": "1",
    "Segment0_Layer": "0",
    "Segment0_Extent": "0 3 0 4 1 2",
    "Segment1_Name": "a cyst",
    "Segment1_LabelValue": "2",
    "Segment1_Layer": "1",
    "Segment1_Extent": "1 3 0 4 1 2",
    "Segmentation_MasterRepresentation": "Binary labelmap",
}


def image_of(array, seed=0, has_layers=False):
    """Turned, and perhaps mirrored."""
    random = np.random.default_rng(seed)
    axes = array.ndim - has_layers
    image = sitk.GetImageFromArray(np.moveaxis(array.T, 0, -1) if has_layers else array.T, isVector=has_layers)
    image.SetSpacing(random.uniform(0.5, 3, axes).tolist())
    image.SetOrigin(random.uniform(-99, 99, axes).tolist())
    direction = np.eye(axes)
    turned = min(axes, 3)
    direction[:turned, :turned] = np.linalg.qr(random.normal(size=(turned, turned)))[0] * random.choice([-1, 1], turned)
    image.SetDirection(direction.ravel().tolist())
    return image


class VolumeCase(ArrayCase):
    def save(self, image, name, is_compressed=True):
        sitk.WriteImage(image, self.folder / name, is_compressed)
        return name

    def image(self, name):
        return sitk.ReadImage(self.folder / name)

    def read(self, words, data=b"", warning=""):
        return np.load(io.BytesIO(self.streak(f"convert -c --to npy {words}", data, warning)))

    def assert_same_image(self, actual, expected):
        self.assert_same(sitk.GetArrayFromImage(actual), sitk.GetArrayFromImage(expected))
        for name in ("GetSpacing", "GetOrigin", "GetDirection"):
            np.testing.assert_allclose(getattr(actual, name)(), getattr(expected, name)(), 1e-5, 1e-5, err_msg=name)


class PlaceTest(VolumeCase):
    def test_every_voxel_stays_in_its_place(self):
        for seed, (source, target) in enumerate(itertools.product(SUFFIXES, [*SUFFIXES, ".strk"])):
            for shape in [(7, 6, 5), (7, 6), (4, 3, 5, 2)]:
                with self.subTest(source=source, target=target, shape=shape):
                    array = volume(shape, "i2")
                    self.save(image_of(array, seed), f"a{source}", seed % 2 == 0)
                    self.assert_same(self.read(f"a{source}"), array)
                    self.streak(f"convert -f a{source} -o b{target}")
                    self.streak(f"convert -f b{target} -o c{source} {'' if 'nii' in source else '--compression none'}")
                    for name in [f"c{source}"] + [f"b{target}"] * (target != ".strk"):
                        self.assert_same_image(self.image(name), self.image(f"a{source}"))
                    if len(shape) == 3:
                        self.assertTrue(self.streak(f"compare a{source} b{target}"))

    def test_and_so_it_does_in_a_box(self):
        boxes = {"1:5,::2,::-1": np.s_[1:5, ::2, ::-1], ":,3": np.s_[:, 3:4, :]}
        for source, target, (box, indices) in itertools.product(SUFFIXES[::2], SUFFIXES[::2], boxes.items()):
            with self.subTest(source=source, target=target, box=box):
                self.streak(f"convert -f --box {box} {self.save(image_of(LABELS), f'a{source}')} -o b{target}")
                self.assert_same_image(self.image(f"b{target}"), image_of(LABELS)[indices])

    def test_a_nifti_file_is_taken_as_itk_takes_it(self):
        first, second = np.diag([2.0, 3, 4, 1]), np.array([[0, 3.0, 0, 5], [2, 0, 0, 6], [0, 0, 4, 7], [0, 0, 0, 1]])
        for qform, sform, unit in [
            (0, 0, "mm"),
            (1, 0, "mm"),
            (0, 2, "mm"),
            (1, 1, "mm"),
            (1, 2, "mm"),
            (1, 0, "micron"),
        ]:
            with self.subTest(qform=qform, sform=sform, unit=unit):
                image = nibabel.Nifti1Image(LABELS, None)
                image.header.set_qform(first, qform)
                image.header.set_sform(second, sform)
                image.header.set_xyzt_units(unit)
                image.to_filename(self.folder / "a.nii")
                for name in ("b.nrrd", "b.mha"):
                    self.streak(f"convert -f a.nii -o {name}")
                    self.assert_same_image(self.image(name), self.image("a.nii"))
                self.assertTrue(self.streak(f"compare a.nii {self.save(self.image('a.nii'), 'c.nrrd')}"))

    def test_volumes_in_other_places_are_not_compared(self):
        names = [self.save(image_of(LABELS, seed), f"a{suffix}") for seed, suffix in enumerate(SUFFIXES[::2])]
        for first, second in itertools.combinations(names, 2):
            self.refused(f"compare {first} {second}", b"", "the affines differ")

    def test_nrrd_without_directions(self):
        for lines in [
            ["spacings: .5 -.7 2", "axis mins: 1 2 3", "centerings: cell node cell"],
            ["axis mins: 1 2 3", "axis maxs: 4 8 5"],
            ["space: LPS", "space origin: (1,2,3)"],
        ]:
            self.write("a.nrrd", nrrd(bytes(range(6)), "encoding: raw", *lines, sizes="3 2 1"))
            for name in ("b.nrrd", "b.nii"):
                with self.subTest(name, lines=lines):
                    self.streak(f"convert -f --box 1: a.nrrd -o {name}")
                    self.assert_same_image(self.image(name), self.image("a.nrrd")[1:])

    def test_other_spaces_come_back(self):
        grid = ["space directions: (1,2,0) ( -2, 1,0) (0,0,3)", "space origin: (4,5,6)", "encoding: raw"]
        for space in ("RAS", "left-anterior-superior", "scanner-xyz"):
            self.write("a.nrrd", nrrd(bytes(range(6)), f"space: {space}", "content: a note", *grid, sizes="3 2 1"))
            for name in ("b.nrrd", "b.mha"):
                self.streak(f"convert -f a.nrrd -o {name}")
                self.assert_same_image(self.image(name), self.image("a.nrrd"))
            for line in (f"space: {space}", "content: a note"):
                self.assertIn(line.encode(), (self.folder / "b.nrrd").read_bytes())


class SegmentsTest(VolumeCase):
    def setUp(self):
        super().setUp()
        self.layers = volume((7, 6, 5, 2))
        image = image_of(self.layers, has_layers=True)
        for key, value in SEGMENTS.items():
            image.SetMetaData(key, value)
        self.save(image, "a.seg.nrrd")

    def keys(self, name):
        image = self.image(name)
        return {key: image.GetMetaData(key) for key in image.GetMetaDataKeys() if key.startswith("Segment")}

    def test_layers_are_the_last_axis_and_come_back(self):
        self.assert_same(self.read("a.seg.nrrd", warning="names and colours are left out"), self.layers)
        for between in ("b.strk", "b.mha", "b.nhdr"):
            self.streak(f"convert a.seg.nrrd -o {between}")
            self.streak(f"convert -f {between} -o c.seg.nrrd")
            self.assert_same_image(self.image("c.seg.nrrd"), self.image("a.seg.nrrd"))
            self.assertEqual(self.keys("c.seg.nrrd"), SEGMENTS)
        self.assert_same_image(self.image("b.mha"), self.image("a.seg.nrrd"))

    def test_any_number_of_layers(self):
        for count, dtype in [(3, "u1"), (4, "i4"), (9, "i2")]:
            layers = volume((7, 6, 5, count), dtype)
            self.assert_same(self.read(self.save(image_of(layers, has_layers=True), "b.mha")), layers)

    def test_segments_stay_true(self):
        self.streak("convert --box 1:,:,:,1 a.seg.nrrd -o b.nrrd")
        wanted = {"Name": "a cyst", "LabelValue": "2", "Layer": "0", "Extent": "0 5 0 5 0 4"}
        self.assertEqual(self.keys("b.nrrd"), {f"Segment0_{key}": value for key, value in wanted.items()})
        self.streak("convert --components b.nrrd -o c.nrrd")
        self.assertEqual(self.keys("c.nrrd"), {})

    def test_a_key_stays_text(self):
        keys = ["note:=one\\nElementDataFile = x\\\\", "ElementType:=MET_DOUBLE", "encoding: raw"]
        self.write("k.nrrd", nrrd(bytes(range(6)), *keys))
        self.streak("convert k.nrrd -o l.nrrd")
        self.assertEqual(self.image("l.nrrd").GetMetaData("note"), "one\nElementDataFile = x\\")
        self.streak("convert k.nrrd -o l.mha", warning="the key 'note' is left out")
        self.assert_same_image(self.image("l.mha"), self.image("k.nrrd"))
        self.write("m.mha", mha(b"abcdef", "#note = one"))
        self.streak("convert m.mha -o m.nrrd", warning="the key '#note' is left out")


class StorageTest(VolumeCase):
    def test_each_dtype(self):
        for dtype, suffix in itertools.product(
            ["?", "u1", "i1", ">u2", "i2", "u4", ">i4", "u8", "i8", "f4", ">f8"], (".nrrd", ".mha")
        ):
            with self.subTest(dtype=dtype, suffix=suffix):
                array = LABELS.astype(dtype)
                self.streak(f"convert -f -o a{suffix}", npy(array))
                self.assertEqual(sitk.GetArrayFromImage(self.image(f"a{suffix}")).T.tolist(), array.tolist())
                self.assert_same(self.read(f"a{suffix}"), array.astype("u1") if dtype == "?" else array)
        self.refused("convert -o b.nrrd", npy(LABELS.astype("f2")), "NRRD has no dtype <f2")

    def test_files_as_people_save_them(self):
        items = bytes(range(6))
        self.write("data.raw", b"one\ntwo\n..." + items)
        self.write("data.gz", gzip.compress(b".." + items[:2]) + gzip.compress(items[2:]))
        files = {
            "crlf.nrrd": nrrd(b"", "Encoding: RAW", kind="unsigned char").replace(b"\n", b"\r\n") + items,
            "text.nrrd": nrrd(b"0 1 2\n3,4 5\n", "# a note", "encoding: ascii"),
            "skips.nhdr": nrrd(b"", "encoding: raw", "lineskip: 2", "byte skip: 3", "data file: ./data.raw").strip(),
            "end.nhdr": nrrd(b"", "encoding: raw", "byte skip: -1", "datafile: data.raw"),
            "zipped.nhdr": nrrd(b"", "encoding: gz", "byte skip: 2", "data file: data.gz"),
            "mark.mhd": b"\xef\xbb\xbf" + mha(b"", "HeaderSize = 11", data="data.raw").replace(b"\n", b"\r\n"),
            "end.mhd": mha(b"", "HeaderSize=-1", data="data.raw"),
            "text.mha": mha(b"0 1 2 3 4 5", "BinaryData = False"),
            "gzip.mha": mha(gzip.compress(items), "CompressedData = true"),
        }
        for name, file in files.items():
            with self.subTest(name):
                self.assertEqual(self.read(self.write(name, file)).tolist(), [[0, 3], [1, 4], [2, 5]])

    def test_bad_files_are_refused(self):
        (self.folder / "inner").mkdir()
        self.write("secret", "abcdef")
        os.mkfifo(self.folder / "inner/pipe")
        for file, message in [
            (nrrd(b"abcde", "encoding: raw"), "holds less than the 3x2 voxels"),
            (nrrd(gzip.compress(b"abcdefg"), "encoding: gzip"), "holds more than"),
            (nrrd(gzip.compress(b"abcdef")[:-8] + bytes(8), "encoding: gzip"), "checksum"),
            (nrrd(b"0 1 2 3 4 256", "encoding: ascii"), "'256' is no value of |u1"),
            (nrrd(b"abcdef", "encoding: bzip2"), "its encoding is 'bzip2'"),
            (nrrd(bytes(12), "encoding: raw", kind="short"), "lacks the field 'endian'"),
            (nrrd(b"abcdef", "encoding: raw", "sizes: 2 3"), "gives 'sizes' twice"),
            (nrrd(b"", "encoding: raw", "data file: LIST", "a", "b"), "a list of files"),
            (nrrd(b"", "encoding: raw", "data file: ../secret"), "outside the header's folder"),
            (mha(b"", data=self.folder / "secret"), "outside the header's folder"),
            (mha(b"", data="missing.raw"), "its data file missing.raw: cannot open"),
            (mha(b"", data="pipe"), "not a regular file"),
            (mha(zlib.compress(b"abcdef")[:-2], "CompressedData = True"), "cut short"),
            (mha(b"abcdef", "ElementSpacing = 1,5 2"), "'ElementSpacing' is '1,5 2', and not 2 numbers"),
        ]:
            with self.subTest(message):
                self.refused(f"convert {self.write('inner/a', file)} -o a.npy", b"", message)
        self.assert_survives_damage("nrrd", self.streak("convert --to nrrd", mha(b"abcdef", "Offset = 1 2")))

    def test_a_data_file_is_guarded_as_an_input_and_as_an_output(self):
        self.write("a.mhd", mha(b"", data=self.write("a.raw", "abcdef")))
        (self.folder / "a.raw").chmod(0o600)
        self.refused("convert -f --compression none --box 1: a.mhd -o a.nhdr", b"", "a.raw is the input itself")
        self.write("first.npy", npy(np.ones((2, 3), "u1")))
        for inputs in ("a.mhd", "first.npy a.mhd"):
            self.refused(f"convert -f --labels --to coco {inputs} -o a.raw", b"", "a.raw is the input itself")
        self.assertEqual((self.folder / "a.raw").read_text(), "abcdef")
        self.write("b.zraw", "mine")
        self.refused("convert a.mhd -o b.mhd", b"", "b.zraw already exists")
        self.streak("convert a.mhd -o c.nhdr")
        self.assertEqual({(self.folder / name).stat().st_mode & 0o777 for name in ("c.nhdr", "c.raw.gz")}, {0o600})


@unittest.skipUnless(os.environ.get("STREAK_VOLUMES"), "STREAK_VOLUMES is not set")
class SamplesTest(VolumeCase):
    def test_every_file_gives_its_array_and_comes_back(self):
        samples = Path(os.environ["STREAK_VOLUMES"]).resolve()
        with (samples / "EXPECTED.tsv").open() as table:
            rows = list(csv.DictReader(table, delimiter="\t"))
        self.assertTrue(rows)
        for row in rows:
            path = samples / row["file"]
            with self.subTest(path.name):
                self.streak(["convert", "-f", path, "-o", "a.strk"])
                self.streak(f"convert -f a.strk -o b{path.suffix}")
                for name in (path, "a.strk", f"b{path.suffix}"):
                    array = self.read(f"-q {name}")
                    found = [
                        "x".join(map(str, array.shape)),
                        array.dtype.name,
                        hashlib.sha256(array.tobytes()).hexdigest(),
                    ]
                    self.assertEqual(found, [row["shape"], row["dtype"], row["sha256"]])
                self.assert_same_image(self.image(f"b{path.suffix}"), sitk.ReadImage(path))
                spacing = json.loads(self.streak("info --json a.strk"))["attributes"].get("spacing", [])
                self.assertEqual("x".join(f"{step:g}" for step in spacing) or "-", row["spacing"])


if __name__ == "__main__":
    unittest.main()
