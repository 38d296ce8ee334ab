#!/usr/bin/env python3
"""Ids, classes and scores on their way between formats; annotation files, label maps and polygons."""

import base64
import contextlib
import csv
import gzip
import io
import json
import unittest
import warnings

from fixture import Case, need
from masks_test import MASK, OTHER, coco, np, npy, random_masks, rle_of
from nifti_test import nifti
from png_test import PALETTE, RGB, png

COCO = need("pycocotools.coco").COCO
COCOeval = need("pycocotools.cocoeval").COCOeval
warnings.simplefilter("ignore", DeprecationWarning)

NOTHING = np.zeros_like(MASK)
LABELS = np.array([[0, 3, 3], [7, 3, 0]], np.uint8)


class FieldsCase(Case):
    def to_coco(self, data, options="", warning=""):
        data = data if isinstance(data, (str, bytes)) else json.dumps(data)
        return json.loads(self.streak(f"convert --to coco {options}", data, warning))

    def to_csv(self, data, options="", warning=""):
        data = data if isinstance(data, (str, bytes)) else json.dumps(data)
        return list(csv.DictReader(io.StringIO(self.streak(f"convert --to csv {options}", data, warning).decode())))

    def assert_columns(self, rows, **expected):
        self.assertEqual({name: [row[name] for row in rows] for name in expected}, expected)

    def assert_masks(self, rows, masks):
        self.assertEqual([row["segmentation"] for row in rows], [rle_of(np.asarray(m, np.uint8)) for m in masks])


class JsonTest(FieldsCase):
    def test_masklets_keep_their_ids_frames_and_scores(self):
        one, other = rle_of(MASK), rle_of(OTHER)
        video = {"video_id": "v", "masklet": [[one, other], [None, one]], "masklet_id": [4, 9]}
        results = self.to_coco({**video, "masklet_stability_score": [[0.5, 0.25], [None, 1.0]]}, "-q")
        self.assertEqual(
            [(each["image_id"], each["frame"], each["track_id"], each.get("stability_score")) for each in results],
            [(1, 0, 4, 0.5), (1, 0, 9, 0.25), (2, 1, 4, None), (2, 1, 9, 1)],
        )
        self.assertEqual([each["segmentation"] for each in results], [one, other, rle_of(NOTHING), one])
        self.to_coco({**video, "masklet_id": [4]}, warning="the list 'masklet_id' is left out")

    def test_ids_classes_and_scores_go_to_csv_and_back(self):
        rows = [
            {"id": 9, "image_id": 4, "category_id": 7, "score": 0.25, "iscrowd": 1, "segmentation": rle_of(MASK)},
            {"image_id": 5, "id": 8, "category_id": -1, "score": 1e-07, "name": "=a", "segmentation": rle_of(OTHER)},
        ]
        table = self.streak(
            "convert --to csv", json.dumps([{**row, "area": 1, "height": 2, "bbox": [0] * 4} for row in rows])
        )
        self.assertEqual(
            table.decode().splitlines(),
            [
                "ImageId,EncodedPixels,Height,Width,ClassId,Score,id,iscrowd,name",
                "4,2 4,2,3,7,0.25,9,1,",
                "5,1 1 3 1,2,3,-1,1e-07,8,,'=a",
            ],
        )
        self.assertEqual(self.to_coco(table), rows)
        self.assertEqual(self.streak("convert --to csv", table), table)

    def test_what_is_made_up_or_left_out_is_told(self):
        row = {"image_id": 4, "category_id": 7, "score": 0.5, "segmentation": rle_of(MASK)}
        for name, warning in (("image_id", "are numbered"), ("category_id", "category_id 1"), ("score", "score 1")):
            lacking = {key: value for key, value in row.items() if key != name}
            self.assertEqual(self.to_coco([lacking], warning=warning), [{**row, name: 1}])
        self.streak("convert --to png", json.dumps([row]), warning="ids, classes and scores are left out")
        self.streak("convert --to png", json.dumps(rle_of(MASK)))

    def test_fields_are_inherited_and_known_by_other_names(self):
        inner = [{"label": 3, "Confidence": 0.5, "mask": rle_of(MASK)}, {"class_id": 4, "conf": 1, **rle_of(OTHER)}]
        for data in ({"instances": inner, "imageId": 6}, {"image": {"image_id": 6}, "annotations": inner}):
            self.assert_columns(self.to_coco(data), image_id=[6, 6], category_id=[3, 4], score=[0.5, 1])

    def test_lists_beside_the_masks_are_their_fields(self):
        masks = [rle_of(MASK), rle_of(OTHER)]
        data = {"labels": [3, 4], "masks": masks, "scores": [0.5, 1.0], "image_id": 6}
        self.assert_columns(self.to_coco(data), image_id=[6, 6], category_id=[3, 4], score=[0.5, 1])
        own = {**data, "classes": ["cat", "dog", "cow"], "masks": [{"label": 9, **mask} for mask in masks]}
        self.assert_columns(self.to_coco(own), category_id=[9, 9])

    def test_a_field_of_any_name_is_kept(self):
        row = {"image_id": 1, "category_id": 2, "score": 0.5, "target": 3, "note": "a", "segmentation": rle_of(MASK)}
        self.assertEqual(self.to_coco([row]), [row])
        self.assertEqual(self.to_coco(self.streak("convert --to csv", json.dumps([row]))), [row])

    def test_a_null_that_is_skipped_is_told(self):
        for data in (
            {"a.jpg": rle_of(MASK), "b.jpg": None},
            [{"image_id": "a.jpg", "mask": rle_of(MASK)}, {"image_id": "b.jpg", "mask": None}],
            [{"image_id": "a.jpg", "masks": [rle_of(MASK)]}, {"image_id": "b.jpg", "masks": [None, None]}],
            [{"image_id": "a.jpg", "segmentation": rle_of(MASK)}, {"image_id": "b.jpg", "bbox": [0, 0, 1, 1]}],
            {"annotations": [{"image_id": "a.jpg", "segmentation": rle_of(MASK)}, {"image_id": "b.jpg", "id": 2}]},
        ):
            self.assert_columns(self.to_csv(data, warning="skipped 1 annotation without a mask"), ImageId=["a.jpg"])
        self.to_csv({"note": None, "mask": rle_of(MASK)})

    def test_the_nearest_list_counts(self):
        data = {"images": [{"image_id": 1, "labels": [3], "masks": [rle_of(MASK)]}], "classes": ["cat"]}
        self.assert_columns(self.to_csv(data), ClassId=["3"])

    def test_a_table_by_columns(self):
        lists = {"image_id": [5, 6], "category_id": [1, 2], "score": [None, 0.5], "rle": [rle_of(MASK), rle_of(OTHER)]}
        for data in (lists, {name: dict(enumerate(cells)) for name, cells in lists.items()}):
            self.assert_columns(self.to_csv(data), ImageId=["5", "6"], ClassId=["1", "2"], Score=["", "0.5"])
        self.to_csv({**lists, "score": [0.5]}, warning="the list 'score' is left out")

    def test_ids_in_objects_inside_and_around(self):
        one = {"id": 1, "category": {"id": 3, "name": "cat"}, "attributes": {"track_id": 7}, "mask": rle_of(MASK)}
        written = self.to_coco({"images": [{"id": 4, "file_name": "a.jpg", "annotations": [one]}]}, "--annotations")
        self.assert_columns(written["annotations"], id=[1], image_id=[4], category_id=[3], track_id=[7])
        self.assertEqual(written["categories"], [{"id": 3, "name": "cat"}])

    def test_a_track_keeps_its_id_in_an_annotation_file(self):
        track = {"id": 7, "video_id": 1, "category_id": 3, "segmentations": [rle_of(MASK), None]}
        written = self.to_coco([track], "--annotations", "id is taken")
        self.assert_columns(written["annotations"], track_id=[7, 7], frame=[0, 1])

    def test_names_become_ids(self):
        a, b = rle_of(MASK), rle_of(OTHER)
        for data in (
            {"a.jpg": a, "b.jpg": b},
            {"masks": {"a.jpg": [a], "b.jpg": [{"segmentation": b}]}},
            [{"file_name": "a.jpg", "mask": a}, {"filename": "b.jpg", **b}],
        ):
            self.assert_columns(self.to_csv(data), ImageId=["a.jpg", "b.jpg"], EncodedPixels=["2 4", "1 1 3 1"])
        self.assert_columns(self.to_csv({"a": {"cat": a, "dog": b}}), ImageId=["a/cat", "a/dog"])

    def test_a_video_keeps_its_empty_frames(self):
        tracks = [
            {"video_id": 3, "category_id": 5, "score": 0.5, "segmentations": [None, rle_of(MASK), None]},
            {"video_id": 3, "category_id": 6, "score": 0.1, "segmentations": [None] * 3},
        ]
        rows = self.to_coco(tracks, warning="numbered")
        self.assert_masks(rows, [NOTHING, MASK] + [NOTHING] * 4)
        self.assert_columns(
            rows, video_id=[3] * 6, frame=[0, 1, 2] * 2, image_id=[1, 2, 3] * 2, category_id=[5] * 3 + [6] * 3
        )
        self.assertEqual(self.streak("decode", json.dumps([None, rle_of(MASK)])), bytes(6) + MASK.tobytes())
        listed = {"annotations": tracks[1:], "videos": [{"id": 3, "height": 2, "width": 3}]}
        self.assertEqual(self.streak("decode", json.dumps(listed)), bytes(18))
        self.refused("decode", json.dumps(tracks[1:]), "it is null, and the file gives no height and width")

    def test_counts_in_base64(self):
        for mask in random_masks(5):
            rle = rle_of(mask)
            wrapped = {**rle, "counts": base64.b64encode(rle["counts"].encode()).decode()}
            self.assertEqual(self.to_coco(wrapped), rle)

    def test_text_is_mended_wherever_a_piece_of_it_ends(self):
        row = json.dumps({"xy": float("-inf"), "image_id": "\udce9\U0001f600\\", "mask": rle_of(MASK)}) + "\n"
        self.assertEqual(len(row) % 2, 1)  # So the rows cross the ends of 64 KiB pieces at many places.
        rows = self.to_csv(row * 20000)
        self.assertEqual([row["ImageId"] for row in rows], ["\ufffd\U0001f600\\"] * 20000)
        wide = json.dumps({"image_id": "\U0001f600" * 50, "mask": rle_of(MASK)}, ensure_ascii=False) + "\r\n"
        self.assertEqual({row["ImageId"] for row in self.to_csv((wide * 2000).encode("utf-16"))}, {"\U0001f600" * 50})
        self.refused("test", row * 2000 + "{]", "line 2001: this is not JSON")

    def test_joined_files_may_each_have_a_byte_order_mark(self):
        row = "\ufeff" + json.dumps({"image_id": "\ufeffab", "mask": rle_of(MASK)}, ensure_ascii=False) + "\n"
        self.assertEqual({row["ImageId"] for row in self.to_csv(row * 30000)}, {"\ufeffab"})

    def test_a_mask_too_large_for_pycocotools_is_told(self):
        self.to_coco({"size": [1 << 15, 1 << 14], "counts": [1 << 29]})
        self.to_coco({"size": [1 << 15, 1 << 15], "counts": [1 << 30]}, warning="over 2\\^29 pixels")


class TableTest(FieldsCase):
    def test_classes_and_scores(self):
        for table in (
            "image_id,category_id,score,rle\na,3,0.25,2 4",
            "ClassId;Confidence;EncodedPixels;Picture\n3.0;0,25;2 4;a",
            "id,class,prob,segmentation\na,3,25%,2 4",
            "file,label,conf,mask\na,3,.25,2 4",
        ):
            rows = self.to_coco(table, "--shape 2x3")
            self.assertEqual(rows, [{"image_id": "a", "category_id": 3, "score": 0.25, "segmentation": rle_of(MASK)}])

    def test_a_missing_class_is_not_merged_with_a_real_one(self):
        self.refused("convert --to coco --shape 2x3", "id,class,score,rle\na,1,1,2 4\na,NA,1,2 4", "have no class")

    def test_a_score_that_is_no_number_is_told(self):
        self.to_coco("id,class,score,rle\n1,1,#DIV/0!,", "--shape 2x3", "scores are written as text")

    def test_a_column_is_all_numbers_or_all_text(self):
        rows = self.to_coco("id,class,score,rle\n12,1,1,\n1a,cat,1,", "--shape 2x3")
        self.assert_columns(rows, image_id=["12", "1a"], category_id=["1", "cat"])

    def test_a_column_for_each_class(self):
        table = 'Image,Points,bbox,Liver,Left Kidney\na,"1, 2",1 1 2 2,,2 4\nb,"3, 4",1 1 2 2,1 1 3 1,NA\n'
        rows = self.to_coco(table, "--from csv --shape 2x3", "score 1")
        self.assert_masks(rows, [NOTHING, MASK, OTHER, NOTHING])
        self.assert_columns(rows, image_id=list("aabb"), category_id=["Liver", "Left Kidney"] * 2)
        self.streak("test --from csv --shape 2x3", "id,a,b,c\nx,1 1,,2 2", warning="'b' is empty")

    def test_a_column_of_any_name_is_kept(self):
        rows = self.to_csv("id,Sorte,area,rle\na,cat,4,2 4\na,dog,0,", "--shape 2x3")
        self.assert_columns(rows, Sorte=["cat", "dog"])
        self.assertNotIn("area", rows[0])

    def test_a_family_of_columns(self):
        for titles in (["rle_liver", "rle_lung", "rle_heart"], ["liver_rle", "lung_rle", "heart_rle"]):
            rows = self.to_csv(f"id,{','.join(titles)},rle_size\na,,2 4,1 1,2 3", "--shape 2x3")
            self.assert_columns(rows, ClassId=titles, EncodedPixels=["", "2 4", "1 1"])

    def test_a_rival_column(self):
        for table in ("id,segmentation,mask\na,a.png,2 4", "id,prediction,mask\na,3,2 4"):
            self.assertEqual(self.streak("decode --shape 2x3", table), MASK.tobytes())
        table = "id,segmentation,predicted\na,1 1 3 1,2 4"
        self.refused("decode --shape 2x3", table, "'predicted' both hold masks; --column names")
        self.assertEqual(self.streak("decode --shape 2x3 --column segmentation", table), OTHER.tobytes())
        written = self.streak("convert --to csv --shape 2x3 --column predicted", table)
        self.assertEqual(written, b"ImageId,EncodedPixels,Height,Width\na,2 4,2,3\n")
        self.refused("decode --shape 2x3 --column truth", table, "no column has the title 'truth'")

    def test_offsets(self):
        for pairs, mask in (("1 4", MASK), ("0 1 1 1", OTHER), ("1 0 0 4", MASK), ("-1", NOTHING)):
            self.assertEqual(self.streak("decode --shape 2x3 --offsets", f"id,rle\na,{pairs}"), mask.tobytes())
        self.streak("test --shape 2x3", "id,rle\na,3 1 1 1", "taken for places, but --offsets")
        self.refused("test --shape 2x3", "id,rle\na,2 1 1 2", "taken for places, but --offsets")
        self.refused("test --shape 2x3 --offsets", "id,rle\na,2 2 1 2", "overflows the shape 2x3")

    def test_the_shape_is_the_images(self):
        for options, table in (
            ("", "x,y,width,height,image_width,image_height,rle\n0,0,9,9,3,2,2 4"),
            ("--shape 2x3", "x,y,width,height,rle\n0,0,9,9,2 4"),
            ("", "h,w,rle\n2,3,2 4"),
            ("", "Height;Width;rle\n2,0;3.E+00;2 4"),
        ):
            self.assertEqual(self.streak(f"decode {options}", table), MASK.tobytes())
        self.assertEqual(len(self.streak("decode", "h,w,rle\n2.56E+02,1,")), 256)
        self.refused("decode", "h,w,rle\n1.23E+03,1,", "the height is not a whole number")
        doubt = "taken for the image's, but may be a box's; --shape HxW"
        self.streak("test", "x,y,width,height,rle\n0,0,9,9,2 4", warning=doubt)
        self.refused("test", "x,y,width,height,rle\n0,0,1,1,2 4", doubt)

    def test_words_for_nothing(self):
        words = ["None", "NULL", "null", "<NA>", "N/A", "#N/A", "\\N", "[]", "NaN"]
        table = "id,rle\n" + "".join(f"a,{word}\n" for word in words)
        self.assertEqual(self.streak("decode --shape 2x3", table), bytes(6 * len(words)))


class AnnotationsTest(FieldsCase):
    def test_pycocotools_scores_results_against_it(self):
        masks = [mask for mask in random_masks(60) if mask.any()]
        rows = [
            {"image_id": f"{n}.jpg", "category_id": n % 3, "score": 0.5, "segmentation": rle_of(mask)}
            for n, mask in enumerate(masks)
        ]
        self.write("truth.json", json.dumps(self.to_coco(rows, "--annotations", "without an id are numbered")))
        with contextlib.redirect_stdout(None):
            truth = COCO(self.folder / "truth.json")
            results = self.to_coco(rows)
            self.assertEqual(results, rows)
            scores = COCOeval(truth, truth.loadRes(results), "segm")
            scores.evaluate(), scores.accumulate(), scores.summarize()
        self.assertAlmostEqual(scores.stats[0], 1)
        for annotation, mask in zip(truth.anns.values(), masks, strict=True):
            self.assertEqual(truth.annToMask(annotation).tolist(), mask.tolist())
            self.assertEqual(annotation["area"], mask.sum())
            self.assertEqual(annotation["bbox"], coco.toBbox(rle_of(mask)).tolist())

    def test_images_and_categories_are_kept(self):
        images = [{"id": n, "file_name": f"{n}.jpg", "height": 2, "width": 3} for n in (4, 5)]
        categories = [{"id": 7, "name": "cat", "supercategory": "pet"}, {"id": 8, "name": "dog"}]
        one = {"id": 9, "image_id": 4, "category_id": 7, "iscrowd": 1, "segmentation": rle_of(MASK)}
        source = {"annotations": [one], "images": images, "categories": categories}
        written = self.to_coco(source, "--annotations")
        self.assertEqual((written["images"], written["categories"]), (images, categories))
        self.assertEqual(written["annotations"], [{**one, "area": 4, "bbox": [0, 0, 3, 2]}])
        twice = self.to_coco({**source, "annotations": [one, one]}, "--annotations", "id is taken")
        self.assert_columns(twice["annotations"], id=[9, 1])
        self.write("a.json", json.dumps(source))
        self.write("b.json", json.dumps(source).replace('"cat"', '"cow"'))
        self.refused("convert --annotations a.json b.json -o c.json", b"", "the id '7' is that of both 'cat' and 'cow'")
        self.refused("convert --annotations --to csv a.json", b"", "--annotations is for --to coco", 2)

    def people(self):
        person = {"image_id": 4, "category_id": 1, "iscrowd": 0, "area": 4.5, "bbox": [0, 0.5, 3, 1.5]}
        person |= {"num_keypoints": 2, "keypoints": [1, 0.5, 2, 2, 1, 2] + [0] * 45, "segmentation": rle_of(MASK)}
        odd = {"extra": {"a": [None, True, {'"é': -1e-9}], "counts": [1], "b": {}}, "none": None, "long": "x" * 2000}
        return {
            "version": "1.0",
            "info": {"year": 2017, "authors": ["a", "b"]},
            "images": [{"id": 4, "file_name": "a.jpg", "height": 2, "width": 3, "license": 2, "tags": ["x"]}],
            "annotations": [{"id": 1, "version": "1.0", **person}, {**odd, "id": 2, "version": "1.0", **person}],
            "licenses": [{"id": 2, "name": "CC BY"}],
            "videos": [{"id": 1, "file_names": ["a.jpg"]}],
            "categories": [{"id": 1, "name": "person", "keypoints": ["nose", "eye"], "skeleton": [[1, 2]]}],
        }

    def test_coco_to_coco_means_the_same(self):
        source = self.people()
        written = self.streak("convert --to coco --annotations", json.dumps(source, indent=1))
        self.assertEqual(json.loads(written), source)
        self.assertEqual(self.to_coco(written, "--annotations"), source)
        self.assertEqual(list(self.to_csv(source)[0])[4:], ["ClassId", "id", "version", "iscrowd"])

    def test_pycocotools_scores_the_keypoints_that_are_kept(self):
        source = self.people()
        self.write("truth.json", json.dumps(self.to_coco(source, "--annotations")))
        results = self.to_coco(source, warning="score 1")
        self.assert_columns(results, keypoints=[each["keypoints"] for each in source["annotations"]])
        self.assertFalse({"area", "bbox", "info"} & set(results[0]))
        with contextlib.redirect_stdout(None):
            truth = COCO(self.folder / "truth.json")
            scores = COCOeval(truth, truth.loadRes(results), "keypoints")
            scores.evaluate(), scores.accumulate(), scores.summarize()
        self.assertAlmostEqual(scores.stats[0], 1)

    def test_a_mask_gets_only_the_lists_of_its_own_annotation(self):
        inner = {**rle_of(OTHER), "tags": [1]}
        rows = self.to_coco({"keypoints": [2], "mask": inner, "parts": [inner, rle_of(MASK)]}, "-q")
        self.assertEqual(
            [(row.get("keypoints"), row.get("tags")) for row in rows], [([2], [1]), (None, [1]), (None,) * 2]
        )
        self.assertNotIn("parts", rows[0])

    def test_a_licence_never_changes_its_meaning_in_a_join(self):
        first = {**self.people(), "annotations": self.people()["annotations"][:1]}
        other = {"licenses": [{"id": 2, "name": "none"}], "images": [{"id": 5, "license": 2}]}
        names = self.write("a.json", json.dumps(first)), self.write("b.json", json.dumps(self.people() | other))
        joined = self.to_coco(b"", f"--annotations -c {' '.join(names)}", "the inputs differ in 'licenses'")
        self.assertEqual((joined["licenses"], joined["images"]), (first["licenses"], [*first["images"], {"id": 5}]))

    def test_what_is_too_large_to_keep_is_told(self):
        for place, size in (("annotations", 2 << 20), ("images", 2 << 20), ("images", 17 << 20), (None, 17 << 20)):
            source = self.people()
            owner = source[place][0] if place else source
            owner["blob"] = ["x" * 1024] * (size >> 10)
            self.assertEqual(self.to_coco(source, "--annotations", "left out, such as 'blob'"), self.people())

    def test_polygons_have_pycocotools_pixels(self):
        random = np.random.default_rng(1)
        images, annotations, expected = [], [], []
        for number in range(1500):
            height, width = map(int, random.integers(1, 90, 2))
            step = random.choice([1, 0.5, 0.1, 0.01])
            corners = [random.uniform(-20, 110, 2 * random.integers(3, 9)) for _ in range(random.integers(1, 4))]
            polygons = [(np.round(each / step) * step).tolist() for each in corners]
            images.append({"id": number, "height": height, "width": width})
            annotations.append({"segmentation": polygons, "image_id": number, "category_id": 1, "score": 1})
            expected.append(coco.merge(coco.frPyObjects(polygons, height, width))["counts"].decode())
        rows = self.to_coco({"annotations": annotations, "images": images}, "--polygons")
        self.assertEqual([row["segmentation"]["counts"] for row in rows], expected)

    def test_polygons_in_other_forms(self):
        for polygon in ([[0, 0, 2, 0, 2, 1, 0, 1]], [0, 0, 2, 0, 2, 1, 0, 1], [[0, 0], [2, 0], [2, 1], [0, 1]]):
            data = {"height": 2, "width": 3, "annotations": [{"segmentation": polygon}, rle_of(MASK)]}
            self.assertEqual(self.streak("decode --polygons", json.dumps(data)), OTHER.tobytes() + MASK.tobytes())
        self.refused("decode --polygons", '{"segmentation": [[0, 0, 1, 1, 0, 1]]}', "gives no height and width")
        far = '{"height": 2, "width": 3, "segmentation": [[0, 0, 1e30, 1, 0, 1]]}'
        self.refused("decode --polygons", far, "line 1: mask 1: a corner of its polygon is over")


class LabelsTest(FieldsCase):
    def test_every_kind_of_label_map(self):
        for data in (
            npy(LABELS),
            npy(np.asfortranarray(np.where(LABELS, LABELS, -0.0), ">f4")),
            png(LABELS, PALETTE),
            png(LABELS, depth=16),
            gzip.compress(nifti(LABELS)),
            self.streak("encode", npy(LABELS[None, None])),
            b"P5 3 2 999\n" + LABELS.astype(">u2").tobytes(),
        ):
            rows = self.to_coco(data, "--labels", "score 1")
            self.assert_masks(rows, [LABELS == 3, LABELS == 7])
            self.assert_columns(rows, category_id=[3, 7], image_id=[1, 1])
        self.assert_columns(self.to_csv(npy(-LABELS.astype("i8")), "--labels"), ClassId=["-7", "-3"])
        colours = np.stack([LABELS, LABELS > 3, LABELS * 0], -1)
        self.assert_columns(self.to_csv(png(colours, RGB), "--labels", "R \\+ 256 G"), ClassId=["3", "263"])
        self.refused("convert --labels -o a.csv", png(np.zeros((2, 3, 3)), RGB, 16), "this has 6 bytes a pixel")
        self.refused("convert --labels -o a.csv", npy(LABELS / 2), "1.5 is not a whole number")
        self.refused("convert -o a.csv", npy(LABELS), "--labels makes a mask of each value")
        self.refused("convert --labels --to pairs", npy(LABELS), "is for formats that hold masks or arrays", 2)

    def test_labels_of_noise(self):
        for dtype, values in {"u8": [0, 1, 2**63, 2**64 - 1], "i8": [-(2**63), -1, 0, 2**63 - 1]}.items():
            noise = np.random.default_rng(1).choice(np.array(values, dtype), (300, 400))
            noise[-1, -1] = 5
            labels = sorted({*values, 5} - {0})
            rows = self.to_coco(npy(noise), "--labels -q")
            self.assert_columns(rows, category_id=labels)
            self.assert_masks(rows, [noise == np.array(label, dtype) for label in labels])
        self.refused("convert --labels -o a.csv", npy(LABELS * 2.0**63), "not a whole number of 64 bits")

    def test_labels_of_noise_take_a_few_bytes_each(self):
        noise = np.random.default_rng(1).integers(0, 1 << 24, (1000, 1000), np.uint32)
        name = self.write("noise.npy", npy(noise))
        self.assertLess(self.peak_memory(f"convert -cq -T1 --labels --to csv --order row {name}"), 40 << 20)

    def test_a_volume_goes_slice_by_slice(self):
        volume = np.stack([LABELS, NOTHING, OTHER])
        for data in (npy(volume), npy(np.asfortranarray(volume)), nifti(np.moveaxis(volume, 0, -1))):
            rows = self.to_coco(data, "--labels", "numbered")
            self.assert_masks(rows, [LABELS == 3, LABELS == 7, OTHER])
            self.assert_columns(rows, frame=[0, 0, 2], image_id=[1, 1, 3], category_id=[3, 7, 1])

    def test_a_folder_becomes_one_annotation_file(self):
        (self.folder / "maps/more").mkdir(parents=True)
        for name, labels in {"a.png": LABELS, "b.png": NOTHING, "more/a.png": OTHER.T}.items():
            self.write(f"maps/{name}", png(labels))
        self.write("maps/notes.json", "{}")
        self.streak("convert --labels --annotations -r maps -o truth.json", warning="numbered")
        truth = json.loads((self.folder / "truth.json").read_text())
        self.assert_columns(truth["images"], id=[1, 2, 3], file_name=["a.png", "b.png", "more/a.png"], width=[3, 3, 2])
        self.assert_columns(truth["annotations"], id=[1, 2, 3], image_id=[1, 1, 3], category_id=[3, 7, 1])
        self.assert_masks(truth["annotations"], [LABELS == 3, LABELS == 7, OTHER.T])
        self.assertEqual(sorted(category["id"] for category in truth["categories"]), [1, 3, 7])
        table = self.streak("convert --labels --to csv -cr maps", warning="b.png: it has no value but 0").decode()
        self.assertEqual([line.split(",")[0] for line in table.splitlines()], ["ImageId", "a", "a", "more/a"])
        self.write("maps/c.png", png(LABELS)[:-20])
        self.refused("convert --labels -r maps -o other.json", b"", "maps/c.png: offset")


if __name__ == "__main__":
    unittest.main()
