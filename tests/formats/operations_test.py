#!/usr/bin/env python3
"""`streak compare`, and the clean-ups of `streak convert`."""

import io
import json
import unittest

from fixture import Case, need

np, nibabel, Image, coco = map(need, ("numpy", "nibabel", "PIL.Image", "pycocotools.mask"))

RING = np.array([[1, 1, 1, 0, 2], [1, 0, 1, 2, 0], [1, 1, 1, 0, 1]], "u1")
FILLED = np.array([[1, 1, 1, 0, 2], [1, 1, 1, 2, 0], [1, 1, 1, 0, 1]], "u1")


class OperationCase(Case):
    def save(self, name, items, affine=None):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if ".nii" in name:
            nibabel.save(nibabel.Nifti1Image(items, np.eye(4) if affine is None else affine), path)
        elif name.endswith(".png"):
            Image.fromarray(items).save(path)
        else:
            np.save(path, items)
        return name

    def rows(self, words):
        return [json.loads(line) for line in self.streak(f"compare --json {words}").splitlines()]


class CompareTest(OperationCase):
    def test_the_table(self):
        shown = self.streak(["compare", self.save("a.npy", RING), self.save("b.png", FILLED)]).decode()
        self.assertEqual(
            [line.split() for line in shown.splitlines()],
            [
                ["a.npy"],
                ["label", "truth", "prediction", "both", "dice", "iou"],
                ["1", "9", "10", "9", "0.9474", "0.9000"],
                ["2", "2", "2", "2", "1.0000", "1.0000"],
                ["mean", "0.9737", "0.9500"],
            ],
        )

    def test_any_two_formats_give_the_same_rows(self):
        self.save("a.npy", RING)
        expected = self.rows(f"a.npy {self.save('b.npy', FILLED)}")
        self.assertEqual(
            expected[0],
            {"file": "a.npy", "label": 1, "truth": 9, "prediction": 10, "both": 9, "dice": 18 / 19, "iou": 0.9},
        )
        self.streak("encode b.npy")
        for name in (self.save("b.nii.gz", FILLED.astype("f4")), self.save("b.png", FILLED), "b.npy.strk"):
            self.assertEqual(self.rows(f"a.npy {name}"), expected)

    def test_distances_are_in_the_truths_units(self):
        affine = np.diag([2.5, 1, 1, 1])
        for name, items in {"a.nii": [1, 0, 0, 3], "b.nii": [0, 0, 1, 0]}.items():
            self.save(name, np.array(items, "u1").reshape(4, 1, 1), affine)
        moved, missing = self.rows("--surface --tolerance 5 a.nii b.nii")
        self.assertEqual([moved[name] for name in ("hd", "hd95", "assd", "nsd")], [5, 5, 5, 1])
        self.assertEqual((float(missing["hd"]), missing["nsd"]), (np.inf, 0))
        self.assertEqual(self.rows("--surface a.nii b.nii")[0]["nsd"], 0)

    def test_folders_are_matched_by_name(self):
        for name, items in {"t/1.npy": RING, "p/1.png": FILLED, "t/x/2.nii.gz": RING, "p/x/2.npy": RING}.items():
            self.save(name, items)
        self.assertEqual(
            [(row["file"], row["iou"]) for row in self.rows("t p")][::2], [("t/1.npy", 0.9), ("t/x/2.nii.gz", 1)]
        )
        self.assertRegex(self.streak("compare t p").decode(), r"mean of 2 files\n.*\n +1 +18 +19 +18 +0.9737 +0.9500\n")
        self.save("p/3.npy", RING)
        self.refused("compare t p", b"", "p/3.npy: it has no partner in t")
        self.assertNotIn(b"mean of", self.run_streak("compare t p").stdout)
        self.save("p/1.npy", RING)
        self.refused("compare t p", b"", "has the same name")

    def test_what_is_refused(self):
        self.save("t/a.nii", RING)
        self.refused(
            f"compare t/a.nii {self.save('b.npy', RING.T)}", b"", "b.npy: compared with t/a.nii: the shapes differ"
        )
        self.refused(f"compare t/a.nii {self.save('c.nii', RING, np.diag([-1, 1, 1, 1]))}", b"", "the affines differ")
        self.refused(f"compare {self.save('d.npy', RING / 2)} t/a.nii", b"", "whole numbers")
        self.refused("compare t/a.nii none.npy", b"", "none.npy: ")
        self.refused("compare t b.npy", b"", "two files or two folders", 2)
        self.refused("compare b.npy", b"", "TRUTH and PREDICTION", 2)
        self.refused("compare --tolerance 2 b.npy b.npy", b"", "is for --surface", 2)


class CleanUpTest(OperationCase):
    def converted(self, options):
        return np.load(io.BytesIO(self.streak(f"convert {options} --to npy -c {self.save('a.npy', RING)}"))).tolist()

    def test_each_option(self):
        self.assertEqual(self.converted("--fill-holes"), FILLED.tolist())
        self.assertEqual(self.converted("--components --connectivity 1")[2], [1, 1, 1, 0, 4])
        self.assertEqual(self.converted("--keep-largest")[2], [1, 1, 1, 0, 0])
        self.assertEqual(self.converted("--remove-small 3")[1], [1, 0, 1, 0, 0])
        self.assertEqual(self.converted("--resize 1x10"), [RING[1].repeat(2).tolist()])

    def test_the_order_counts(self):
        self.assertEqual(self.converted("--fill-holes --box 1:,:3"), [[1, 1, 1]] * 2)
        self.assertEqual(self.converted("--box 1:,:3 --fill-holes"), RING[1:, :3].tolist())
        self.assertEqual(
            self.converted("--resize 6x10 --remove-small 5 --resize 3x5"), self.converted("--remove-small 2")
        )

    def test_a_volume_keeps_its_place(self):
        affine = np.diag([2, 3, 4, 1]) + np.eye(4, k=3)
        self.streak(f"convert --keep-largest --fill-holes {self.save('a.nii.gz', RING, affine)} -o b.nii.gz")
        image = nibabel.load(self.folder / "b.nii.gz")
        self.assertEqual((image.affine.tolist(), image.dataobj[1].tolist()), (affine.tolist(), [1, 1, 1, 2, 0]))

    def test_each_listed_mask_is_cleaned_and_keeps_its_fields(self):
        def results(items):
            rle = coco.encode(np.asfortranarray(items == 1))
            rle["counts"] = rle["counts"].decode()
            return [{"image_id": number, "category_id": 3, "score": 0.5, "segmentation": rle} for number in (4, 5)]

        self.write("a.json", json.dumps(results(RING)))
        self.assertEqual(json.loads(self.streak("convert --fill-holes --to coco -c a.json")), results(FILLED))

    def test_masks_that_are_joined_are_cleaned_too(self):
        def joined(options, items):
            return self.streak(f"convert -q --labels {options} --to coco -c {self.save('a.png', items)}")

        self.assertEqual(joined("--fill-holes", RING), joined("", FILLED))
        self.assertEqual(joined("--box :2,1:", RING), joined("", RING[:2, 1:]))

    def test_a_list_of_masks_is_not_compared_by_position(self):
        self.streak(f"convert -q --labels {self.save('a.png', RING)} -o a.json")
        self.refused("compare a.json a.json", b"", "a.json: it is a list of masks")

    def test_a_colour_picture_can_be_resized_but_holds_no_labels(self):
        colours = np.dstack([RING, FILLED, RING])
        self.streak(f"convert --resize 3x10x3 {self.save('a.png', colours)} -o b.png")
        self.assertEqual(np.asarray(Image.open(self.folder / "b.png")).tolist(), colours.repeat(2, 1).tolist())
        self.refused("convert --fill-holes a.png -o c.png", b"", "a picture of 3 channels")

    def test_a_resized_grid_keeps_its_extent(self):
        self.write("a.binvox", b"#binvox 1\ndim 2 2 2\ntranslate 1 2 3\nscale 41\ndata\n\x01\x08")
        self.assertIn(
            b"dim 4 4 4\ntranslate 1 2 3\nscale 41\n", self.streak("convert --resize 4x4x4 --to binvox -c a.binvox")
        )

    def test_the_input_is_never_lost(self):
        self.save("a.npy", RING)
        self.refused("convert --fill-holes --to png a.npy", b"", "--fill-holes needs -o", 2)
        self.refused("convert --fill-holes --rm a.npy -o b.npy", b"", "--rm", 2)
        self.refused("convert --connectivity 1 a.npy -o b.npy", b"", "is for --components", 2)
        self.refused("convert --resize 2x2x2 a.npy -o b.npy", b"", "a.npy: an array of")


if __name__ == "__main__":
    unittest.main()
