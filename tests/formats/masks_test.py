#!/usr/bin/env python3
"""COCO, CSV and binvox, against pycocotools and NumPy."""

import contextlib
import csv
import io
import json
import unittest
import warnings

from fixture import Case, need

np = need("numpy")
coco = need("pycocotools.mask")
csv.field_size_limit(1 << 30)

MASK = np.array([[0, 1, 1], [1, 1, 0]], np.uint8)  # Down the columns: "2 4".
OTHER = np.array([[1, 1, 0], [0, 0, 0]], np.uint8)  # "1 1 3 1".


def random_masks(count):
    random = np.random.default_rng(1)
    for _ in range(count):
        height, width = random.choice([1, 2, 7, 40, 300], 2)
        grain = random.choice([1, 3, 50], 2)
        coarse = random.random((height, width)) < random.choice([0, 0.1, 0.5, 0.95, 1])
        yield coarse.repeat(grain[0], 0)[:height].repeat(grain[1], 1)[:, :width].astype(np.uint8)


def rle_of(mask):
    rle = coco.encode(np.asfortranarray(mask))
    return {"size": rle["size"], "counts": rle["counts"].decode()}


def pairs_of(mask, order):
    edges = np.flatnonzero(np.diff(mask.ravel(order), prepend=0, append=0)) + 1
    edges[1::2] -= edges[::2]
    return " ".join(map(str, edges))


def npy(array):
    np.save(out := io.BytesIO(), array)
    return out.getvalue()


def result(name, mask):
    return {"image_id": name, "category_id": 1, "score": 1, "segmentation": rle_of(mask)}


def results(*ids):
    return json.dumps(
        [{"image_id": name, "segmentation": rle_of(np.full((1, n + 1), 1, np.uint8))} for n, name in enumerate(ids)]
    )


class CocoTest(Case):
    def test_random_masks_agree_with_pycocotools_in_both_directions_and_orders(self):
        masks = list(random_masks(300))
        listed = [result(n, mask) for n, mask in enumerate(masks)]
        text = json.dumps(listed)
        for device in ("cpu", "reference"):
            self.assertEqual(
                self.streak(f"decode --verify --device {device}", text), b"".join(m.tobytes() for m in masks)
            )
        for order, letter in (("column", "F"), ("row", "C")):
            table = self.streak(f"convert --to csv --order {order}", text)
            rows = list(csv.reader(io.StringIO(table.decode())))[1:]
            self.assertEqual(
                rows, [[str(n), pairs_of(m, letter), *map(str, m.shape), "1", "1"] for n, m in enumerate(masks)]
            )
            self.assertEqual(json.loads(self.streak(f"convert --to coco --order {order}", table)), listed)

    def test_a_shape_comes_from_npy_or_pgm_or_the_option(self):
        mask = (np.add.outer(np.arange(1500) // 7, np.arange(3001) // 90) % 3 == 0).astype(np.uint8)  # Two frames.
        inputs = [
            npy(mask),
            npy(mask > 0),
            npy(mask.astype(">i2") * 300),
            npy(np.asfortranarray(mask, "f4")),
            npy(mask[..., None]),
        ]
        inputs.append(b"P5\n# made by 1 2 3\n3001 1500\n255\n" + (mask * 255).tobytes())
        for data in inputs:
            self.assertEqual(json.loads(self.streak("encode --to coco --verify", data)), rle_of(mask))
        for data in (inputs[0], self.streak("encode", inputs[2])):
            self.assertEqual(json.loads(self.streak("convert --to coco", data)), rle_of(mask))
        two = json.loads(self.streak("encode --to coco --shape 2x3", MASK.tobytes() + OTHER.tobytes(), "numbered"))
        self.assertEqual(two, [result(1, MASK), result(2, OTHER)])
        self.assertEqual(json.loads(self.streak("encode --to coco", npy(np.stack([MASK, OTHER])), "numbered")), two)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self.assertEqual(coco.decode(two[1]["segmentation"]).tolist(), OTHER.tolist())

    def masks_in(self, data, options=""):
        written = json.loads(self.streak(f"convert -q --to coco {options}", data))
        return [row["segmentation"] for row in written] if isinstance(written, list) else [written]

    def test_a_stack_in_any_order_with_any_spare_axes(self):
        stack = (np.random.default_rng(1).random((7, 30, 40)) < 0.3).astype(np.uint8)
        last, expected = np.moveaxis(stack, 0, -1), [rle_of(mask) for mask in stack]
        for order in "CF":
            for array in (stack, stack[:, None], stack[None], stack[..., None], stack[None, :, None]):
                self.assertEqual(self.masks_in(npy(array.copy(order))), expected)
            data = npy(last.copy(order))
            self.refused("convert -o out.json", data, "--shape 30x40 takes 7 masks of that size, and --shape 40x7")
            self.assertEqual(self.masks_in(data, "--shape 30x40"), expected)
            self.assertEqual(self.masks_in(data, "--shape 40x7"), [rle_of(mask) for mask in last])
            self.refused("convert -o out.json --shape 7x30", data, "holds no masks of 7x30")
        self.assertEqual(self.masks_in(npy(stack[:0])), [])

    def test_negative_zero_is_zero(self):
        for dtype in ("<f2", ">f4", "<f8", "g"):
            self.assertEqual(self.masks_in(npy(np.where(MASK, 1.0, -0.0).astype(dtype))), [rle_of(MASK)])
            self.assertEqual(self.masks_in(npy(np.where(MASK, 0.0, -0.0).astype(dtype))), [rle_of(0 * MASK)])

    def test_every_kind_of_netpbm(self):
        pictures = [
            b"P1 3 2 100\n0 # note\n0 1",
            b"P2#a\n3 2\r\n300\r\n0 300 300\r\n300 300 0",
            b"P3 3 2 9 0 0 0  1 2 3  1 2 3  1 2 3  1 2 3  0 0 0",
            b"P4 3 2\n\x9f\x20",
            b"P5 3 2 255# 1 2 late\n" + (MASK * 10).tobytes(),
            b"P6 3 2 255 " + MASK.repeat(3).tobytes(),
        ]
        for picture in pictures:
            self.assertEqual(self.masks_in(picture), [rle_of(MASK)])
        joined = b"\n".join([*pictures, b"P5 1 1 1\n\1\n"])
        for data in (joined, self.streak("encode", joined)):
            self.assertEqual(self.masks_in(data), [rle_of(MASK)] * 6 + [rle_of(MASK[:1, 1:2])])
        for data, message in (
            (b"P2 3 2 1 0 1", "cut short, inside its samples"),
            (b"P2 1 1 1 2", "a sample is 2"),
            (b"P5 3 x", "'x' in place of a number"),
            (b"P5 3 2", "cut short"),
            (b"P5 1 1 1\n\0\0", "more data than its shape"),
            (b"P7 WIDTH", "not P7"),
        ):
            self.refused("convert -o out.json", data, message)

    def test_no_hint_takes_a_header_for_data(self):
        for start, kind in ((b"GIF8", "a GIF file"), (b"8BPS", "a Photoshop file"), (b"PK\3\4", "a ZIP archive")):
            for words in ("decode", "convert --to strk", "encode --to coco"):
                ran = self.run_streak(words, start + bytes(99))
                self.assertEqual((ran.returncode, kind in ran.stderr.decode(), b"--" in ran.stderr), (1, True, False))

    def test_what_is_no_mask_is_refused(self):
        for options, data, message in (
            ("", MASK.tobytes(), "needs --shape"),
            ("--shape 2x4", MASK.tobytes(), "2 items short of its shape"),
            ("--shape 2x3", b"", "6 items short"),
            ("--shape 3x2", npy(MASK), "its header gives the shape 2x3, not 3x2"),
            ("", npy(MASK) + b"\0", "it holds 7 bytes after its header"),
            ("", npy(MASK)[:50], "cut short"),
            ("", npy(MASK + OTHER), "item 1 has a second value"),
            ("", npy(np.zeros((9, 9, 3))), "looks like HxWxC"),
            ("", npy(MASK.ravel()), "neither HxW nor NxHxW"),
            ("", npy(np.array([["a"]])), "not a plain number"),
        ):
            self.refused(f"encode --to coco -o out {options}", data, message)

    def test_json_as_it_is_really_saved(self):
        plain = '{"counts": [1, 4, 0, 0, 1], "size": [2.0, 3]}'
        packed = json.dumps(
            {
                "score": float("nan"),
                "name": 'NaN"\udce9\U0001f600',
                "bbox": [float("-inf")],
                "segmentation": rle_of(MASK),
            }
        )
        for data in (plain, packed, f"\ufeff [\r\n{packed}\r\n]\r\n", packed.encode("utf-16")):
            self.assertEqual(self.streak("decode", data), MASK.tobytes())
        self.assertEqual(self.streak("decode", f"{plain}\n{packed}\n"), 2 * MASK.tobytes())

    def test_pycocotools_loads_the_results_list(self):
        annotation = {"id": 9, "image_id": 4, "category_id": 7, "segmentation": rle_of(MASK)}
        truth = need("pycocotools.coco").COCO()
        truth.dataset = {"info": {}, "images": [{"id": 4}], "categories": [{"id": 7}], "annotations": [annotation]}
        with contextlib.redirect_stdout(None):
            truth.createIndex()
            written = json.loads(self.streak("convert --to coco", json.dumps(truth.dataset), "score 1"))
            self.assertEqual(written, [{**annotation, "score": 1}])
            self.assertEqual(truth.loadRes(written).anns[1]["area"], MASK.sum())

    def test_polygons_are_skipped_only_on_request(self):
        polygon = {"segmentation": [[0, 0, 1, 1.5, 2, 0]]}
        mixed = json.dumps({"annotations": [polygon, {"segmentation": rle_of(MASK)}, polygon, {"segmentation": []}]})
        self.assertEqual(self.streak("decode --no-polygons", mixed, warning="skipped 2 polygons"), MASK.tobytes())
        self.refused("decode --no-polygons", json.dumps([polygon]), "no RLE mask, only 1 polygon")
        self.refused("decode", mixed, "it is a polygon, and the file gives no height and width")
        square = {"height": 2, "width": 3, "segmentation": [[0, 0, 3, 0, 3, 2, 0, 2]]}
        self.assertEqual(self.streak("decode", json.dumps([square])), b"\1" * 6)

    def test_an_annotation_keeps_the_area_and_the_box_that_it_is_judged_by(self):
        common = {"image_id": 1, "category_id": 1, "height": 2, "width": 3}
        stated = {"area": 4.75, "bbox": [0.25, 0, 2.5, 1.9]}
        annotations = [
            {"id": 1, **common, **stated, "segmentation": [[0, 0, 3, 0, 3, 2, 0, 2]]},
            {"id": 2, **common, "segmentation": rle_of(MASK), **stated},
            {"id": 3, **common, "segmentation": [[0, 0, 3, 0, 3, 2, 0, 2]]},
        ]
        written = json.loads(self.streak("convert --to coco --annotations", json.dumps({"annotations": annotations})))
        measures = [{name: row[name] for name in stated} for row in written["annotations"]]
        self.assertEqual(measures, [stated, stated, {"area": 6, "bbox": [0, 0, 3, 2]}])

    def test_bad_json_is_named_by_its_line(self):
        for mask, message in (
            ('"size": [2, 3], "counts": [1, 6]', "mask 1: its runs overflow the shape 2x3"),
            ('"size": [2, 3], "counts": [1, 4]', "mask 1: its runs end 1 pixels short"),
            ('"size": [2, 3], "counts": [7, -1]', "mask 1: one of its counts is not a whole number"),
            ('"size": [2, 3], "counts": "1 4"', "mask 1: its counts hold ' '"),
            ('"size": [2, 3], "counts": "1P"', "mask 1: its counts are cut short"),
            ('"size": [2, 3], "counts": null', "mask 1: it has no counts"),
            ('"size": [2, 3], "counts": [NaN, 6]', "mask 1: one of its counts is not"),
            ('"counts": "141"', "mask 1: its size is not"),
            ('"size": [2, 3000000], "counts": ""', "mask 1: a mask of 2x3000000 has an axis over the limit"),
            ('"size": [2, 3],, ', "this is not JSON"),
            ('"a": ' + "[" * 300, "the JSON is nested over 256 deep"),
        ):
            self.refused("decode -o out", f'[\n{{"segmentation": {{{mask}}}}}]', f"line 2: {message}")

    def test_damage(self):
        self.assert_survives_damage("coco", results("a", 2).encode())

    def test_a_huge_mask_is_converted_as_runs(self):
        length = 1 << 20
        stripe = json.dumps({"size": [length, length], "counts": [length * 9, length * (length - 9)]})
        self.assertIn(f",{length * 9 + 1} {length * (length - 9)},", self.streak("convert --to csv", stripe).decode())
        self.refused("decode --max-output 1M -o out", stripe, "would pass the limit")
        self.write("dots.json", '{"size": [1, 1], "counts": [1]}' * 2)
        self.refused("decode dots.json --max-output 257 -O out", b"", "would pass the limit")
        self.streak("decode dots.json --max-output 258 -O out")


class OutputTest(Case):
    def test_ids_stay_in_the_folder_and_never_collide(self):
        ids = ["../../evil", "/abs", 7, "7_1", 7, "A", "a", "", ".", "-rf", "new\nline", "x" * 300, "x" * 301, "é"]
        self.streak(["decode", "-O", "out", self.write("r.json", results(*ids)), self.write("s.json", results("é"))])
        sizes = {name[:12]: np.load(self.folder / "out" / name).size for name in self.names("out") if name[0] != "x"}
        expected = {
            "_.._.._evil.": 1,
            "_abs.npy": 2,
            "7_2.npy": 3,
            "7_1.npy": 4,
            "7_3.npy": 5,
            "A_1.npy": 6,
            "a_2.npy": 7,
        }
        expected |= {"r.npy": 8, "_..npy": 9, "_-rf.npy": 10, "new_x0aline.": 11, "é.npy": 14, "é_1.npy": 1}
        self.assertEqual(sizes, expected)
        self.assertEqual((len(self.names("out")), self.names()), (15, ["out", "r.json", "s.json"]))

    def test_mask_files_follow_the_rules_for_outputs(self):
        self.write("r.json", results("a", "b"))
        self.refused("decode r.json", b"", "it holds 2 masks; -O DIR")
        self.write("b.npy", "old")
        self.refused("decode r.json -O .", b"", "b.npy already exists")
        self.streak("decode r.json -O . --skip-existing")
        self.assertEqual((np.load(self.folder / "a.npy").tolist(), (self.folder / "b.npy").read_text()), ([[1]], "old"))
        self.refused("decode r.json --rm -O out", b"", "--rm is refused with foreign formats")
        self.refused("encode b.npy --rm --to csv", b"", "--rm is refused with foreign formats", status=2)
        self.refused("-d r.json -c", b"", "not a .strk file")

    def test_the_name_of_the_output_chooses_its_header(self):
        stack = np.stack([MASK, OTHER])
        self.write("m.npy", npy(stack))
        self.streak("convert m.npy -o m.csv")
        for name in ("back.npy", "back.pgm", "back.ppm"):
            self.streak(f"decode m.csv -o {name}")
        self.assertEqual(np.load(self.folder / "back.npy").tolist(), stack.tolist())
        self.assertEqual(
            (self.folder / "back.pgm").read_bytes(), b"".join(b"P5\n3 2\n1\n" + m.tobytes() for m in stack)
        )
        self.assertTrue((self.folder / "back.ppm").read_bytes().startswith(b"P6\n3 2\n1\n" + MASK.repeat(3).tobytes()))
        self.refused("decode -o out.npy", results("a", "b"), "masks of 1x1 and of 1x2 cannot share one array")

    def test_text_stays_text(self):
        ids = ["=1+1", "+x", "-x", "@x", "'=x", 'a,"b"', "a;=b", "a\nb", "back\\slash", "007"]
        table = self.streak("convert --to csv", results(*ids))
        cells = [row[0] for row in csv.reader(io.StringIO(table.decode()))][1:]
        self.assertEqual(cells, ["'" + name for name in ids[:5]] + ids[5:])
        self.assertEqual(
            [row["image_id"] for row in json.loads(self.streak("convert --to coco", table, "score 1"))], ids
        )


class CsvTest(Case):
    def test_tables_as_people_save_them(self):
        clean = "ImageId,EncodedPixels\nmask,\na,2 4\nb,1 1 3 1\n"
        for table in (
            clean,
            "\ufeff" + clean.replace("\n", "\r\n").replace(",", ";"),
            clean.replace("\n", "\r").replace(",", "\t").upper().rstrip(),
            ("sep=|\n" + clean.replace(",", "|")).encode("utf-16"),
            "Masks, all; 2024\n\nSegmentation,\n" + clean.replace("\na", "\n,\n \na"),
            clean.split("\n", 1)[1],
            "Export,2024 01\nResults, mask, run 3\n"
            + clean.replace("mask,", "mask,NA").replace("2 4", "2\xa04")
            + "\x1a",
            "Unnamed: 0,class,record_id,w,h,bbox,rle_str\n0,x,mask,9,9,1 2,\n1,x,a,9,9,1 2,2.0 4.0\n2,x,b,9,9,,1 1 3 1",
            "picture,shapes\nmask,-1\na, 4 2  2 2 \nb,3 1 1 1 5 0\n",
            ',"rle_mask",note,ID\n0,"",1 2,mask\n1,"2 4","two\nlines, ""quoted""",a\n,rle_mask,note,ID\n2,"[1, 1, 3, 1]",,b\n',
            "id,Width,height,rle\nmask,3.0,2.0,\na,,,2 4\nb,3,2,1 1 3 1\n",
        ):
            with self.subTest(table):
                words = ["convert", "--to", "csv", "--shape", "2x3", "-c", self.write("t.csv", table)]
                written = self.streak(words, warning="starts are out of order" if table[:7] == "picture" else "")
                rows = [",".join(row[:4]) for row in csv.reader(io.StringIO(written.decode().lower()))]
                self.assertEqual(rows[1:], ["mask,,2,3", "a,2 4,2,3", "b,1 1 3 1,2,3"])
        self.assertEqual(self.streak("decode --shape 2x3", clean), bytes(6) + MASK.tobytes() + OTHER.tobytes())

    def test_no_row_or_column_is_passed_over_in_silence(self):
        self.refused("decode --from csv --shape 2x3", "id,output\na,1 2 7x 2\nb,1 3", "line 2: a start is not")
        self.refused("decode --from csv --shape 2x3", "a,1 2 7x 2\nb,1 3", "line 1: a start is not")
        self.refused("decode --from csv --shape 2x3", "id,x,y\na,1 2,1 3\nb,1 2,1 3x", "line 3: a length is not")
        self.refused("test --shape 2x3", "id,segmentation,predicted\na,1 2,1 3", "and 'predicted' both hold masks")
        self.streak("test --shape 9x9", "rle,height,width\n1 2,2,3", warning="override --shape")
        self.streak("test --shape 2x3", "id,rle\na,1 2\nTotal,", warning="Total is taken for an empty mask")
        self.assertEqual(self.streak("decode --from csv --shape 2x3", 'rle\n""\n2 4'), bytes(6) + MASK.tobytes())

    def test_a_very_long_cell(self):
        mask = np.indices((700, 900)).sum(0).astype(np.uint8) % 2
        self.assertEqual(self.streak("decode", f"id,rle,height,width\na,{pairs_of(mask, 'F')},700,900"), mask.tobytes())

    def test_bad_rows_are_named_by_their_line(self):
        for row, message in (
            ("b,1 3 3 1", "the run at 3 overlaps"),
            ("b,6 2", "the run at 6 overflows the shape 2x3"),
            ("b,0 2", "a run starts at 0"),
            ("b,1 2 3", "the last start, 3, has no length"),
            ("b,1 2.5", "a length is not a whole number: '2.5'"),
            ("b,1 2,3 4", "it has 3 cells"),
            ("footer", "it has 1 cells"),
            ('b,"1 2', "a quote is never closed"),
        ):
            self.refused("decode --shape 2x3 -o out", f"id,rle\r\n\r\na,1 1\r\n{row}", f"line 4: {message}")
        self.refused("decode", "id,rle\na,1 1\n", "line 2: it gives no height and width")
        self.refused("decode --from csv", "a,b\n1,2\n", "no column holds")

    def test_damage(self):
        self.assert_survives_damage("csv", b'id,rle,height,width\n"a",2 4,2,3\n')


class BinvoxTest(Case):
    def test_what_is_written_is_the_grid(self):
        grid = (np.random.default_rng(1).random((5, 6, 700)) < 0.002).astype(np.uint8)
        data = self.streak("encode --to binvox", npy(grid))
        header, body = data.split(b"data\n", 1)
        self.assertEqual(header, b"#binvox 1\ndim 5 6 700\ntranslate 0 0 0\nscale 1\n")
        self.assertEqual(np.repeat(list(body[::2]), list(body[1::2])).tolist(), grid.ravel().tolist())
        self.streak("decode -o grid.npy", data)
        self.assertEqual(np.load(self.folder / "grid.npy").tolist(), grid.tolist())
        self.refused("encode --to binvox -o out", npy(MASK), "three axes")

    def test_a_grid_in_fortran_order_or_in_a_batch(self):
        grid = np.random.default_rng(1).random((3, 4, 5)) < 0.5
        expected = self.streak("encode --to binvox", npy(grid))
        for array in (np.asfortranarray(grid), grid[None, None], np.where(grid, 1, -0.0)[..., None]):
            self.assertEqual(self.streak("encode --to binvox", npy(array)), expected)

    def test_version_2_has_labels(self):
        self.assertEqual(self.streak("decode", b"#binvox 2\ndim 1 2 2\ndata\n\0\1\2\1\xff\2"), b"\0\2\xff\xff")

    def test_bent_and_broken_files(self):
        header = b"#binvox 1\r\n# data\r\n scale 1 # why\r\ndim 1 2 3\t\r\ndata\r\n"
        self.assertEqual(self.streak("decode", header + b"\0\1\1\0\7\5\0\0\n"), b"\0\1\1\1\1\1")
        self.refused("decode -o out", header + b"\0\5", "cut short")
        self.refused("decode -o out", header + b"\0\6\1\1", "more voxels than 1x2x3")
        self.assert_survives_damage("binvox", header + b"\0\1\1\5")


class LargeTableTest(Case):
    def test_rows_cross_the_pieces_that_are_read(self):
        """The second column of masks shows only in the last row."""
        count = 9000
        rows = [f'{row},"{"x" * (row % 97)}\r\n""",2\xa04,\r\n' for row in range(count)]
        text = "id,note,liver,lung\r\n" + "".join(rows) + f"z,{'y' * 300_000},2 4,2 4\r\n"
        expected = (MASK.tobytes() + bytes(6)) * count + MASK.tobytes() * 2
        for encoding in ("utf-8", "utf-16"):
            with self.subTest(encoding):
                data = text.encode(encoding)
                self.assertEqual(self.streak(f"decode -cq --shape 2x3 {self.write('a.csv', data)}"), expected)
                self.assertEqual(self.streak("decode -q --shape 2x3 --from csv", data), expected)
        name = self.write("a.csv", text + "bad,,1 x,\r\n")
        self.refused(f"decode -c --shape 2x3 {name}", b"", f"line {2 * count + 3}: a length is not")

    def test_the_text_is_not_held(self):
        name = self.write("a.csv", "id,picture,rle\n" + f"a,{'A' * 50_000},2 4\n" * 1000)
        self.assertLess(self.peak_memory(f"test -q --shape 2x3 {name}"), 16 << 20)


if __name__ == "__main__":
    unittest.main()
