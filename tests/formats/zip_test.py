#!/usr/bin/env python3
"""Zips of arrays, beside Python's zipfile; and COCO's masks as label maps, beside pycocotools."""

import io
import json
import os
import struct
import time
import unittest
import warnings
import zipfile

from arrays_test import ArrayCase, np, npy, volume
from masks_test import rle_of
from png_test import Image

MAPS = {name: volume((20, 30 + number)) for number, name in enumerate(["a", "b c", "in/a", "in/deep/\u00e9"])}


def zipped(members, method=zipfile.ZIP_STORED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name, data in members:
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return file.getvalue()


def annotation_file(classes=(3, 7, 3, 300)):
    masks = [volume((9, 11)) == label for label in (1, 2, 3)] + [np.tri(9, 11, dtype=bool)]
    annotations = [
        {"id": 50 - number, "image_id": image, "category_id": category, "iscrowd": 0, "area": 5, "bbox": [0, 1, 2, 3]}
        | {"segmentation": rle_of(mask.astype("u1"))}
        for number, (mask, image, category) in enumerate(zip(masks, (1, 2, 1, 1), classes, strict=True))
    ]
    names = {1: "../up.jpg", 2: "two.jpg", 3: "empty.jpg"}
    images = [{"id": number, "file_name": name, "height": 9, "width": 11} for number, name in names.items()]
    categories = [{"id": category, "name": f"class {category}"} for category in dict.fromkeys(classes)]
    return {
        "info": {"year": 1},
        "licenses": [],
        "annotations": annotations,
        "images": images,
        "categories": categories,
    }, masks


class ZipTest(ArrayCase):
    def setUp(self):
        super().setUp()
        for name, array in MAPS.items():
            path = self.folder / "masks" / f"{name}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            picture = Image.fromarray(array)
            picture.putpalette(bytes(range(30)))
            picture.save(path)

    def members(self, name):
        with zipfile.ZipFile(self.folder / name) as archive:
            return {member: archive.read(member) for member in archive.namelist()}

    def test_a_folder_becomes_a_zip_and_comes_back(self):
        self.streak("convert -r masks --to strk -o masks.zip")
        self.assertEqual(list(self.members("masks.zip")), [f"{name}.npy.strk" for name in MAPS])
        self.streak("convert masks.zip --to png -O back")
        self.streak("decode masks.zip -O plain")
        for name, array in MAPS.items():
            with Image.open(self.folder / "back" / f"{name}.png") as picture:
                self.assert_same(np.asarray(picture), array)
                self.assertEqual(picture.getpalette(), list(range(30)))
            self.assert_same(np.load(self.folder / "plain" / f"{name}.npy"), array)
        self.streak("test masks.zip")
        self.assertEqual([line["file"] for line in self.lines("info --json masks.zip")][2], "masks.zip/in/a.npy.strk")
        self.assertEqual({line["dice"] for line in self.lines("compare --json masks masks.zip")}, {1})

    def test_its_bytes_do_not_depend_on_the_threads(self):
        self.write("masks/b.npy", npy(volume((3, 4000, 4000))))
        made = [self.streak(f"convert -r -T{threads} masks -o {threads}.zip") for threads in (1, 3)]
        self.assertEqual(made, [b"", b""])
        self.assertEqual((self.folder / "1.zip").read_bytes(), (self.folder / "3.zip").read_bytes())

    def test_encode_keeps_every_byte(self):
        self.write("masks/notes.txt", "any file")
        self.streak("encode -qr masks -o a.zip")
        self.streak("decode a.zip -O back")
        for path in (self.folder / "masks").rglob("*.*"):
            self.assertEqual(
                (self.folder / "back" / path.relative_to(self.folder / "masks")).read_bytes(), path.read_bytes()
            )

    def test_npz_both_ways(self):
        self.streak("convert -r masks -o a.npz")
        with np.load(self.folder / "a.npz") as arrays:
            self.assertEqual({name: arrays[name].tolist() for name in arrays}, {n: a.tolist() for n, a in MAPS.items()})
        np.savez_compressed(self.folder / "b.npz", **MAPS)
        self.streak("convert b.npz -o b.zip")
        self.streak("convert a.npz b.zip --to npy -O both")
        self.assert_same(np.load(self.folder / "both/b/in/a.npy"), np.load(self.folder / "both/a/in/a.npy"))
        self.refused("convert -r masks --to png -o c.npz", b"", "an .npz holds .npy files", 2)

    def test_a_header_finds_its_data_file_in_the_zip(self):
        header = "NDims = 1\nDimSize = 3\nElementType = MET_UCHAR\nElementDataFile = a.raw\n"
        self.write("a.zip", zipped([("d\\a.mhd", header), ("d\\a.raw", "abc"), ("__MACOSX/d/._a.mhd", "")]))
        self.assertEqual(self.streak("decode -c a.zip"), b"abc")

    def test_more_members_than_a_classic_zip_has(self):
        self.write("a.zip", zipped((f"{number}.pgm", b"P5 1 1 255 \7") for number in range(66_000)))
        self.streak("convert a.zip -o b.zip")
        self.assertEqual(len(self.members("b.zip")), 66_000)
        made = (self.folder / "b.zip").read_bytes()
        self.assertEqual(struct.unpack("<4s20x2Q", made[-98:-58]), (b"PK\6\6", 66_000, 66_000))
        self.write("old.zip", made[:-98] + made[-22:])  # As old writers leave it.
        for name in ("b.zip", "old.zip"):
            self.assertEqual(self.streak(f"decode -c {name}").count(b"P5"), 66_000)

    def test_members_past_4_gib(self):
        with (self.folder / "a.zip").open("wb") as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr("a.npy", npy(MAPS["a"]))
            archive.start_dir = 5 << 30  # A hole stands in for large members.
            archive.writestr("b.npy", npy(MAPS["b c"]), zipfile.ZIP_DEFLATED)
        self.streak("convert a.zip --to npy -O out")
        self.assert_same(np.load(self.folder / "out/b.npy"), MAPS["b c"])

    def test_no_name_leads_out_of_the_folder(self):
        for name in ("../a.npy", "in/../../a.npy", "..\\a.npy", f"{self.folder}/a.npy"):
            self.write("a.zip", zipped([(name, npy(MAPS["a"]))]))
            for words in ("--to npy -O out", "--to npy --parents -O out", "-o b.zip"):
                self.refused(f"convert a.zip {words}", b"", "would lead out")

    def test_a_zip_is_whole_or_absent(self):
        self.streak("convert masks/a.png -o masks/a.tif")
        self.refused("convert -r masks -o a.zip", b"", "two members named a.npy.strk")
        self.write("masks/a.tif", "damaged")
        self.refused("convert -r masks/a.tif masks/in -o a.zip", b"", "the zip is not written")
        self.refused("encode --rm -r masks -o a.zip", b"", "neither --rm", 2)

    def test_it_gets_only_the_rights_that_all_inputs_give(self):
        (self.folder / "masks/in/a.png").chmod(0o600)
        self.streak("convert -r masks -o a.zip")
        self.assertEqual((self.folder / "a.zip").stat().st_mode & 0o777, 0o600)
        self.refused("convert -r masks -o a.zip", b"", "a.zip already exists")
        os.utime(self.folder / "a.zip", (0, time.time() + 9))  # It may have been made in the same tick.
        self.streak("convert -r --skip-existing masks -o a.zip")

    def test_no_member_is_inflated_past_the_limit(self):
        self.write("a.zip", zipped([("a.npy", npy(np.zeros((2, 1 << 20), "u1")))], zipfile.ZIP_DEFLATED))
        self.refused("convert a.zip --to npy --box 0,:9 -O out --max-output 1M", b"", "limit of 1048576")

    def test_bad_zips_are_refused(self):
        member = ("a.npy", npy(MAPS["a"]))
        whole = zipped([member])
        for file, message in [
            (whole[:-30], "cut short"),
            (whole[:300] + b"\xff" + whole[301:], "a.zip/a.npy: the zip's member is damaged"),
            (zipped([member, member]), "two members named 'a.npy'"),
            (zipped([member], zipfile.ZIP_BZIP2), "by method 12"),
            (zipped([]), "no members"),
            (zipped([("a.txt", "")]), "none to take"),
        ]:
            with self.subTest(message):
                self.refused(f"convert --to strk -O out {self.write('a.zip', file)}", b"", message)
        self.refused(f"convert --to strk {self.write('a.zip', whole)}", b"", "need -O DIR", 2)

    def test_a_coco_file_becomes_a_zip_and_comes_back(self):
        document, _ = annotation_file()
        self.streak(f"convert {self.write('a.json', json.dumps(document))} --to strk -o a.zip")
        self.assertEqual(list(self.members("a.zip")), [f"{number}.npy.strk" for number in (50, 49, 48, 47)])
        self.assertEqual(json.loads(self.streak("convert -c --to coco --annotations a.zip")), document)
        results = json.loads(self.streak("convert -qc --to coco a.zip"))
        self.assertEqual([each["category_id"] for each in results], [3, 7, 3, 300])


class LabelMapTest(ArrayCase):
    def draw(self, classes, words, warning=""):
        document, masks = annotation_file(classes)
        self.streak(f"convert -f {self.write('a.json', json.dumps(document))} {words}", warning=warning)
        return masks

    def test_each_image_gets_its_classes_and_the_later_mask_shows(self):
        for words in ("--labels --to png", "--to png", "--labels --to tiff", "--labels --to npy"):
            masks = self.draw((3, 7, 3, 300), f"{words} -O {words[-3:]}")
            wanted = {
                "_.._up": np.where(masks[3], 300, 3 * (masks[0] | masks[2])),
                "empty": masks[0] * 0,
                "two": 7 * masks[1],
            }
            paths = sorted((self.folder / words[-3:]).iterdir())
            self.assertEqual([path.stem for path in paths], list(wanted))
            for path in paths:
                self.assert_same(
                    np.load(path) if path.suffix == ".npy" else np.array(Image.open(path)),
                    wanted[path.stem].astype("u2"),
                )

    def test_no_class_is_taken_for_the_background(self):
        for classes, value, warning in [
            ((1, 0, 1, 2), 1, "plus 1"),
            (("dog", "owl", "dog", "cat"), 3, "1 'cat', 2 'dog', 3 'owl'"),
        ]:
            masks = self.draw(classes, "--labels -o a.npz", warning)
            with np.load(self.folder / "a.npz") as maps:
                self.assert_same(maps["two"], masks[1].astype("u1") * value)

    def test_a_value_does_not_depend_on_which_classes_are_used(self):
        document, masks = annotation_file((1, 5, 1, 2))
        document["categories"] += [{"id": 0, "name": "unused"}, {"id": 999, "name": "rare"}]
        self.streak(f"convert --labels {self.write('a.json', json.dumps(document))} -o a.npz", warning="plus 1")
        with np.load(self.folder / "a.npz") as maps:
            self.assert_same(maps["two"], masks[1].astype("u2") * 6)

    def test_a_table_of_masks_has_one_image_for_each_id(self):
        table = "ImageId,ClassId,EncodedPixels\na.jpg,2,1 2\na.jpg,4,2 2\n"
        self.streak("convert --labels --shape 2x2 --from csv -o a.npy", table)
        self.assertEqual(np.load(self.folder / "a.npy").tolist(), [[2, 4], [4, 0]])
        classless = "ImageId,EncodedPixels\na.jpg,1 1\na.jpg,4 1\n"
        self.streak("convert --labels --shape 2x2 --from csv -o c.npy", classless, warning="have no classes")
        self.refused(
            "convert --labels --shape 2x2 --from csv -o b.npy", table + "b.jpg,1,\n", "it has 2 images; -O DIR"
        )
        self.refused("convert --labels a.npy -o b.png", b"", "from the masks of a COCO or CSV file")


if __name__ == "__main__":
    unittest.main()
