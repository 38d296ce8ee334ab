#!/usr/bin/env python3
"""What a file says beside its items comes back from .strk, and from its own format."""

import io
import json
import struct
import unittest

import pictures_test as pictures
from arrays_test import ArrayCase, np, volume
from masks_test import MASK, OTHER, rle_of
from nifti_test import nibabel
from png_test import GREY, PALETTE, RGB, Image, chunk, png
from streams_test import DONT_CARE, FILL, RAW, sparse_image

LABELS = volume((6, 7)) % 2
WHITE_FIRST = png(LABELS, PALETTE, 8, colours=b"\xff\xff\xff\0\0\0")


class AttributesTest(ArrayCase):
    def ways_back(self, name, file, *options):
        """Directly, by way of .strk, and by way of .strk twice."""
        stored = self.streak(["convert", "--from", name, "--to", "strk"], file)
        for source in (file, stored, self.streak("convert --to strk -5", stored)):
            yield self.streak(["convert", "--to", name, *options], source)

    def test_a_png_looks_the_same(self):
        notes = (
            chunk(b"gAMA", b"\0\1\0\0")
            + chunk(b"tEXt", b"Title\0cells")
            + chunk(b"pHYs", bytes([0, 0, 1, 0] * 2 + [1]))
        )
        for file in (
            WHITE_FIRST,
            png(LABELS, PALETTE, 2, chunks=chunk(b"tRNS", b"\x80") + notes),
            png(LABELS, GREY, 1),
            png(LABELS * 3, GREY, 4, chunks=chunk(b"tRNS", b"\0\3")),
            png(volume((6, 7, 3)), RGB, chunks=chunk(b"tRNS", bytes(6)) + notes),
        ):
            source = Image.open(io.BytesIO(file))
            for back in map(Image.open, map(io.BytesIO, self.ways_back("png", file))):
                self.assertEqual((back.mode, back.info), (source.mode, source.info))
                self.assert_same(np.array(back), np.array(source))
                self.assert_same(np.array(back.convert("RGBA")), np.array(source.convert("RGBA")))

    def test_a_palette_still_says_what_is_set(self):
        stored = self.streak("convert --to strk", WHITE_FIRST)
        self.assertEqual(json.loads(self.streak("convert --to coco", stored)), rle_of(1 - LABELS))

    def test_results_keep_their_members(self):
        results = [
            {"image_id": "a", "category_id": 2, "score": 0.5, "keypoints": [1, 2, 2], "segmentation": rle_of(MASK)},
            {"image_id": "b", "category_id": 3, "score": 1, "keypoints": [], "segmentation": rle_of(OTHER.T)},
        ]
        for some in (results, results[:1]):
            for back in self.ways_back("coco", json.dumps(some).encode()):
                self.assertEqual(json.loads(back), some)

    def test_an_annotation_file_keeps_all_that_it_says(self):
        mask = {"image_id": 5, "category_id": 2, "area": 4, "bbox": [0, 0, 3, 2], "iscrowd": 1}
        document = {
            "info": {"year": 2020},
            "licenses": [{"id": 1, "name": "free"}],
            "images": [{"id": 5, "height": 2, "width": 3, "license": 1, "file_name": "a.jpg"}],
            "categories": [{"id": 2, "name": "cat", "skeleton": [[1, 2]]}],
            "annotations": [{"id": number, **mask, "segmentation": rle_of(MASK)} for number in (8, 9)],
        }
        for back in self.ways_back("coco", json.dumps(document).encode(), "--annotations"):
            self.assertEqual(json.loads(back), document)
        self.streak("convert --to coco", json.dumps(document), warning="no images and categories; --annotations")

    def test_a_table_keeps_its_columns(self):
        table = b"ImageId,EncodedPixels,Height,Width,ClassId,site\na,2 4,2,3,7,north\nb,,2,3,8,south\n"
        self.assertEqual(list(self.ways_back("csv", table)), [table] * 3)

    def test_a_voxel_grid_stays_in_its_place(self):
        for version, voxels in ((b"1", b"\0\1\1\5"), (b"2", b"\7\1\2\5")):
            file = b"#binvox %b\ndim 1 2 3\ntranslate -1.5 0 0.1\nscale 41.25\ndata\n%b" % (version, voxels)
            self.assertEqual(list(self.ways_back("binvox", file)), [file] * 3)
        box = self.streak("convert --to binvox --box :,:1,: -c", file, warning="'translate' is not true of a box")
        self.assertTrue(box.startswith(b"#binvox 2\n") and box.endswith(b"\7\1\2\2"))
        short = self.streak("convert --to binvox -c", b"#binvox 1\ndim 1 1 1\ntranslate 1 2\nscale\ndata\n\1\1")
        self.assertIn(b"translate 1 2 0\nscale 1\n", short)

    def test_a_sparse_image_flashes_the_same_blocks(self):
        chunks = [(DONT_CARE, 2, b""), (FILL, 1, bytes(4)), (DONT_CARE, 1, b""), (RAW, 1, bytes(range(16)))]
        file = sparse_image(5, chunks, block_size=16)
        self.assertEqual(list(self.ways_back("simg", file)), [file] * 3)

    def test_a_rescale_and_a_spacing_reach_nifti(self):
        tags = {0x280030: b"0.5\\0.75", 0x281052: b"-1024 ", 0x281053: b"2 "}
        more = b"".join(pictures.element(tag, b"DS", value) for tag, value in tags.items())
        scan = pictures.dicom(pictures.frame(b"\xfb\3"), more=more)
        self.streak("convert -o a.strk", scan)
        self.streak("convert -o b.nii.strk", scan)
        for name in ("a.strk", "b.nii.strk"):
            self.streak(["decode", "-f", name, "-o", "a.nii"])
            image = nibabel.load(self.folder / "a.nii")
            self.assertEqual((set(image.get_fdata().flat), image.header.get_zooms()), ({-1018}, (0.5, 0.75)))

    def test_info_shows_them(self):
        for file in (WHITE_FIRST, self.streak("convert --to strk", WHITE_FIRST)):
            self.assertIn(b"palette  2 colours", self.streak("info", file))
            self.assertEqual(self.lines("info --json", file)[0]["attributes"], {"palette": [[255] * 4, [0, 0, 0, 255]]})

    def test_they_cost_nothing_or_little(self):
        plain = self.streak("convert --to strk", png(LABELS))
        self.assertEqual(plain, self.streak("encode", self.streak("decode", plain)))
        voc = self.streak("convert --to png --palette", plain)
        self.assertLess(len(self.streak("convert --to strk", voc)), len(plain) + 64)

    def test_no_input_is_removed_with_attributes_that_the_output_lacks(self):
        self.write("m.npy.strk", self.streak("convert --to strk", WHITE_FIRST))
        self.streak("decode --rm m.npy.strk", warning="attributes")
        self.assertEqual(self.names(), ["m.npy", "m.npy.strk"])

    def test_damage_to_them_is_found_and_the_items_are_salvaged(self):
        stored = self.streak("convert --to strk", WHITE_FIRST)
        (size,) = struct.unpack_from("<I", stored, 24)
        for at in range(48 + size):
            damaged = stored[:at] + bytes([stored[at] ^ 4]) + stored[at + 1 :]
            self.refused("test", damaged, "offset")
            self.refused("convert --from strk -o a.png", damaged, "offset")
            ran = self.run_streak("decode --from strk --salvage", damaged)
            self.assertEqual((ran.returncode, ran.stdout), (1, self.streak("decode", stored)))
        self.refused("test", stored[48 + size :], "offset")

    def test_joined_files_decode_in_order(self):
        stored = self.streak("convert --to strk", WHITE_FIRST)
        plain = self.streak("decode", stored)
        self.write("both.strk", stored * 2)
        self.assertEqual(self.streak("decode -c both.strk"), plain * 2)
        self.assertEqual(self.streak("decode -c --range 100:100 both.strk"), (plain * 2)[100:200])


if __name__ == "__main__":
    unittest.main()
