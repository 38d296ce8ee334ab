#!/usr/bin/env python3
"""TIFF files, as tifffile and GDAL write and read them."""

import io
import itertools
import json
import unittest

from arrays_test import ArrayCase, np, npy, volume
from fixture import need
from tiff_files import IMAGE_LENGTH, STRIP_BYTE_COUNTS, tiff

tifffile = need("tifffile")
rasterio = need("rasterio")
need("imagecodecs")

LABELS = volume((5, 37, 50), "u2")
DTYPES = ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8", "c8", "c16"]
NORTH_UP = rasterio.Affine(30, 0, 500_000, 0, -20, 4_000_000)


def saved(array, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, array, **options)
    return file.getvalue()


def saved_pages(*pages, **file_options):
    file = io.BytesIO()
    with tifffile.TiffWriter(file, **file_options) as writer:
        for array, options in pages:
            writer.write(array, **options)
    return file.getvalue()


def opened(file):
    return tifffile.TiffFile(io.BytesIO(file))


class TiffCase(ArrayCase):
    def read(self, file, warning=""):
        return np.load(io.BytesIO(self.streak("convert --to npy", file, warning)))

    def attributes(self, file):
        return json.loads(self.streak("info --json", file))["attributes"]

    def by_way_of_strk(self, file, words=""):
        return self.streak(f"convert --to tiff {words}", self.streak("convert --to strk", file))


class ReadingTest(TiffCase):
    def test_each_dtype_in_each_byte_order_and_layout(self):
        layouts = [{}, {"rowsperstrip": 8, "compression": "zlib"}, {"tile": (16, 32), "bigtiff": True}]
        for dtype, order, layout in itertools.product(DTYPES, "<>", layouts):
            with self.subTest(dtype=dtype, order=order, **layout):
                array = LABELS.astype(dtype)
                self.assert_same(self.read(saved(array, byteorder=order, **layout)), array)

    def test_each_lossless_compression(self):
        for name, tile in itertools.product(["packbits", "lzw", "zlib", "zstd", "lzma", "lerc"], [None, (16, 16)]):
            with self.subTest(name, tile=tile):
                predictor = name not in ("packbits", "lerc")
                self.assert_same(self.read(saved(LABELS, compression=name, tile=tile, predictor=predictor)), LABELS)

    def test_odd_numbers_of_bits_come_back(self):
        for bits in (2, 4, 7, 12, 20, 31):
            with self.subTest(bits=bits):
                array = (
                    np.random.default_rng(bits).integers(0, 1 << bits, (9, 13)).astype(np.min_scalar_type(1 << bits))
                )
                rows = np.unpackbits(array.astype(">u4").view("u1").reshape(9, 13, 4), axis=-1)[..., -bits:]
                file = tiff(9, 13, np.packbits(rows.reshape(9, -1), axis=-1).tobytes(), bits=bits)
                self.assert_same(self.read(file), array)
                back = self.by_way_of_strk(file)
                self.assertEqual(opened(back).pages[0].bitspersample, bits)
                self.assert_same(self.read(back), array)
        signed = tiff(1, 2, bytes([0xFE, 0xFF, 0xFF, 1, 2, 3]), bits=24, sample_format=2)
        self.assert_same(self.read(self.by_way_of_strk(signed)), np.array([[-2, 0x030201]], "i4"))

    def test_samples_stay_where_they_are(self):
        for shape, options in [
            ((37, 50, 3), {"photometric": "rgb"}),
            ((2, 37, 50, 4), {"photometric": "rgb", "tile": (16, 16)}),
            ((37, 50, 11), {"planarconfig": "contig"}),
            ((5, 37, 50), {"planarconfig": "separate", "compression": "lzw", "rowsperstrip": 5}),
            ((3, 37, 50), {"photometric": "rgb", "planarconfig": "separate", "tile": (16, 16)}),
            ((7, 37, 3), {"photometric": "minisblack"}),
        ]:
            with self.subTest(shape=shape, **options):
                file = saved(volume(shape, "u2"), metadata=None, **options)
                self.assert_same(self.read(file), volume(shape, "u2"))
                before, after = opened(file), opened(self.by_way_of_strk(file))
                self.assert_same(after.asarray(), before.asarray())
                for name in ("shape", "photometric", "planarconfig", "extrasamples", "is_tiled"):
                    self.assertEqual(getattr(after.pages[0], name), getattr(before.pages[0], name), name)

    def test_the_shapes_of_tifffile_imagej_and_ome(self):
        series = volume((2, 3, 4, 9, 10), "u1")
        for options in [
            {"photometric": "minisblack"},
            {"truncate": True, "photometric": "minisblack"},
            {"imagej": True},
            {"imagej": True, "truncate": True},
            {"ome": True, "photometric": "minisblack", "metadata": {"axes": "CTZYX"}},
        ]:
            with self.subTest(**options):
                file = saved(series, **options)
                self.assert_same(self.read(file), series)
                for compression in ("none", "deflate"):
                    back = opened(self.by_way_of_strk(file, f"--compression {compression}")).series[0]
                    self.assert_same(back.asarray(), series)
                    self.assertEqual((back.kind, back.axes), (opened(file).series[0].kind, opened(file).series[0].axes))

    def test_ome_may_list_its_pages_in_any_order(self):
        data = "".join(f'<TiffData IFD="{page}" FirstZ="{(page + 1) % 5}"/>' for page in range(5))
        size = 'SizeX="50" SizeY="37" SizeZ="5" SizeC="1" SizeT="1"'
        xml = f'<OME><Image><Pixels DimensionOrder="XYZCT" Type="uint16" {size}>{data}</Pixels></Image></OME>'
        file = saved(LABELS, description=xml, metadata=None)
        self.assert_same(self.read(file), np.roll(LABELS, 1, 0))
        self.assert_same(opened(self.by_way_of_strk(file)).asarray(), np.roll(LABELS, 1, 0))

    def test_the_spacing_of_imagej_and_ome_follows_a_box(self):
        in_two_units = {"axes": "ZYX", "spacing": 2000, "zunit": "nm", "unit": "micron"}
        sizes = {"PhysicalSizeX": 0.65, "PhysicalSizeY": 0.25, "PhysicalSizeZ": 2000, "PhysicalSizeZUnit": "nm"}
        for file in [
            saved(LABELS, imagej=True, resolution=(1 / 0.65, 4), metadata={"axes": "ZYX", "spacing": 2, "unit": "um"}),
            saved(LABELS, imagej=True, resolution=(1 / 0.65, 4), metadata=in_two_units),
            saved(LABELS, ome=True, metadata={"axes": "ZYX", **sizes}),
        ]:
            np.testing.assert_allclose(self.attributes(file)["spacing"], [2, 0.25, 0.65])
            self.assertIn(b"spacings: 0.002 0.00025 0.00065", self.streak("convert --to nrrd", file))
            part = opened(self.streak("convert --to tiff --box 1:4,::2", file))
            self.assert_same(part.asarray(), LABELS[1:4, ::2])
            self.assertEqual([part.imagej_metadata[name] for name in ("spacing", "unit", "slices")], [2, "um", 3])
            np.testing.assert_allclose(part.pages[0].resolution, [1 / 0.65, 2], 1e-6)

    def test_a_pyramid_gives_its_full_level(self):
        full = volume((64, 96), "u1")
        half = full[::2, ::2]
        self.assert_same(self.read(saved_pages((full, {"subifds": 1}), (half, {"subfiletype": 1}))), full)
        self.assert_same(self.read(saved_pages((full, {}), (half, {"subfiletype": 1}))), full)
        self.assert_same(self.read(saved_pages((full, {}), (half, {})), "smaller pages are left out"), full)
        self.refused("convert --to npy -o a.npy", saved_pages((full, {}), (full[:, :9], {})), "page 2 is 64x9 of")

    def test_ome_of_several_images_is_not_written_for_one(self):
        file = saved_pages((LABELS, {"tile": (16, 16)}), (LABELS[0, 1:, 1:], {}), ome=True)
        self.assertFalse(opened(self.streak("convert --to tiff", file, "smaller pages are left out")).is_ome)

    def test_no_page_is_lost_to_a_false_description(self):
        appended = saved_pages(*[(page, {}) for page in LABELS])
        self.assert_same(self.read(appended, "read as 5x37x50"), LABELS)
        for text in ('{"shape": [9, 37, 50]}', "ImageJ=1.5\nimages=9\nslices=9\n"):
            self.assert_same(self.read(saved(LABELS, description=text, metadata=None), "does not fit"), LABELS)

    def test_a_strip_and_a_row_of_tiles_may_pass_what_is_held(self):
        wide = np.kron(volume((60, 800), "u1"), np.ones((10, 100), "u1"))
        wide[:256, :256] = np.random.default_rng(0).integers(0, 256, (256, 256))
        for layout in ({"rowsperstrip": 600}, {"tile": (256, 256)}):
            self.assert_same(self.read(self.by_way_of_strk(saved(wide, compression="zstd", **layout))), wide)

    def test_a_continent_converts_in_little_memory(self):
        tiles = (np.full((512, 512), number % 7, "u2") for number in range(4 * 400))
        shape = (4 * 512, 400 * 512)
        self.write("a.tif", saved(tiles, shape=shape, dtype="u2", tile=(512, 512), compression="zstd"))
        for words in ("convert -T1 a.tif -o a.strk", "convert -T1 --compression zstd a.strk -o b.tif"):
            self.assertLess(self.peak_memory(words), 64 << 20)
        self.assertEqual(self.streak("decode -c --box -1,-1 b.tif"), np.uint16(1599 % 7).tobytes())

    def test_damage(self):
        self.refused("convert -o a.npy", tiff(2, 3, b"abcdef", {IMAGE_LENGTH: 3, 278: 2}), "Incorrect count")
        self.refused("convert -o a.npy", tiff(2, 3, b"\xfba", {259: 32773, STRIP_BYTE_COUNTS: 9}), "cut short")
        self.refused("convert -o a.npy", tiff(2, 3, b"\xfda", {259: 32773}), "cannot decode strip 0")
        self.refused("convert -o a.npy", tiff(2, 3, b"\xf0a", {259: 32773}), "cannot decode strip 0")
        self.refused("convert -o a.npy", tiff(2, 3, b"abcdef", {259: 12345}), "Compression 12345 is not read")
        self.refused("convert -o a.npy", saved(LABELS)[:-200], "cannot read page")
        self.assert_survives_damage("tiff", saved(LABELS[:2, :3, :4], compression="lzw", photometric="minisblack"))


class WritingTest(TiffCase):
    def test_each_dtype_and_shape(self):
        shapes = [(7,), (1, 1), (1, 5, 6), (5, 6, 1), (5, 6, 3), (2, 1, 5, 6), (2, 3, 2, 2, 5, 6)]
        for dtype, shape in [*((each, (3, 5, 11)) for each in [*DTYPES, ">i4"]), *(("u1", each) for each in shapes)]:
            for order in "CF":
                with self.subTest(dtype=dtype, shape=shape, order=order):
                    array = np.asarray(volume(shape).astype(dtype), order=order)
                    file = self.streak("convert --to tiff", npy(array))
                    for back in (opened(file).asarray(), self.read(file)):
                        self.assert_same(back, array.astype(array.dtype.newbyteorder("=")))

    def test_each_compression(self):
        codes = {"none": 1, "packbits": 32773, "lzw": 5, "deflate": 8, "zstd": 50000, "lzma": 34925, "lerc": 34887}
        cases = [(name, code, LABELS) for name, code in codes.items()]
        cases += [("fax3", 3, LABELS > 2), ("fax4", 4, LABELS > 2), ("webp", 50001, volume((9, 8, 3), "u1"))]
        for name, code, array in cases:
            with self.subTest(name):
                self.streak(f"convert -f --compression {name} -o a.tif", npy(array))
                with tifffile.TiffFile(self.folder / "a.tif") as file:
                    self.assertEqual(file.pages[0].compression, code)
                    self.assert_same(file.asarray(), array)
                self.assert_same(self.read((self.folder / "a.tif").read_bytes()), array)
        self.refused("convert --compression fax4 -o b.tif", npy(LABELS), "only for masks of 0s and 1s")
        self.refused("convert --compression jpeg -o b.tif", npy(LABELS), "--compression is deflate|none|packbits")
        self.refused("convert --compression none -o b.png", npy(LABELS[0]), "png takes no --compression")

    def test_a_large_array_becomes_bigtiff(self):
        with (self.folder / "zeros").open("wb") as file:
            file.truncate(1 << 31)
        self.streak("convert --shape 32768x65536 --dtype u1 --compression zstd zeros -o a.tif")
        with tifffile.TiffFile(self.folder / "a.tif") as file:
            self.assertEqual((file.is_bigtiff, file.pages[0].shape), (True, (32768, 65536)))
        self.assertFalse(opened(self.streak("convert --to tiff", npy(LABELS))).is_bigtiff)

    def test_tags_come_back(self):
        colours = np.random.default_rng(1).integers(0, 1 << 16, (3, 256), "u2")
        options = {"colormap": colours, "resolution": (300, 150), "resolutionunit": "centimeter", "software": "a tool"}
        file = saved(LABELS[0].astype("u1"), description="a note\nof two lines", metadata=None, **options)
        before, after = opened(file).pages[0], opened(self.by_way_of_strk(file)).pages[0]
        for name in ("description", "software", "resolution", "resolutionunit", "photometric"):
            self.assertEqual(getattr(after, name), getattr(before, name))
        self.assert_same(after.colormap, colours)
        as_png = self.attributes(self.streak("convert --to png", file))
        self.assertEqual([colour[:3] for colour in as_png["palette"]], (colours >> 8).T.tolist())

    def test_an_encoded_file_is_exact(self):
        file = saved(LABELS)
        self.streak("decode -o a.tif", self.streak("encode", file))
        self.assertEqual((self.folder / "a.tif").read_bytes(), file)
        self.assert_same(self.read(self.streak("encode", file)), LABELS)


class MapTest(TiffCase):
    def map_file(self, array, transform=NORTH_UP, point=False, **options):
        count, height, width = array.shape
        profile = {"driver": "GTiff", "crs": "EPSG:32633", "dtype": array.dtype, "transform": transform}
        with rasterio.open(
            self.folder / "a.tif", "w", **profile, **options, count=count, height=height, width=width
        ) as file:
            file.update_tags(AREA_OR_POINT="Point" if point else "Area", source="a survey")
            file.write(array)

    def test_its_place_follows_a_box_and_a_resize(self):
        turned = NORTH_UP @ rasterio.Affine.rotation(20)
        steps = {
            "": rasterio.Affine.identity(),
            "--box 3:,5:20": rasterio.Affine.translation(5, 3),
            "--box ::-1": rasterio.Affine(1, 0, 0, 0, -1, 37),
            "--resize 74x25": rasterio.Affine.scale(2, 0.5),
        }
        for transform, point, (words, move) in itertools.product([NORTH_UP, turned], [False, True], steps.items()):
            with self.subTest(transform=transform, point=point, words=words):
                self.map_file(LABELS[:1], transform, point, nodata=9)
                self.streak(f"convert -f {words} a.tif -o a.strk")
                self.streak("convert -f a.strk -o b.tif")
                with rasterio.open(self.folder / "b.tif") as file:
                    self.assertEqual((file.crs.to_epsg(), file.nodata, file.tags()["source"]), (32633, 9, "a survey"))
                    np.testing.assert_allclose(file.transform[:6], (transform @ move)[:6], atol=1e-6)

    def test_bands_stay_bands(self):
        for interleave, box in (("band", "2,1:"), ("pixel", "1:,:,2")):
            self.map_file(LABELS, interleave=interleave, tiled=True, blockxsize=16, blockysize=16)
            self.streak("convert -f a.tif -o b.tif")
            self.streak(f"convert -f --box {box} a.tif -o c.tif")
            with rasterio.open(self.folder / "b.tif") as whole, rasterio.open(self.folder / "c.tif") as part:
                self.assert_same(whole.read(), LABELS)
                self.assert_same(part.read(), LABELS[2:3, 1:])
                self.assertEqual((whole.transform, part.transform), (NORTH_UP, NORTH_UP @ NORTH_UP.translation(0, 1)))

    def test_each_band_keeps_its_own_name_and_scale(self):
        self.map_file(LABELS, interleave="band")
        with rasterio.open(self.folder / "a.tif", "r+") as file:
            file.descriptions, file.scales = tuple("abcde"), (1, 2, 3, 4, 5)
            file.update_tags(1, STATISTICS_MAXIMUM=99)
        for words, names, scales in [("::-2", "eca", (5, 3, 1)), ("3", "d", (4,)), ("1:3,:,5:6", "bc", (2, 3))]:
            self.streak(f"convert -f --box {words} a.tif -o b.tif")
            with rasterio.open(self.folder / "b.tif") as file:
                self.assertEqual((file.descriptions, file.scales, file.res), (tuple(names), scales, (30, 20)))
                self.assertEqual(file.tags(file.count), {})
        self.streak("convert -f --box 3 --components a.tif -o b.tif")
        with rasterio.open(self.folder / "b.tif", "r+") as file:
            self.assertEqual((file.scales, file.tags()["source"]), ((1,), "a survey"))
            file.write_mask(LABELS[0] > 0)
        self.streak("convert b.tif -o b.strk", warning="its mask of valid pixels is left out")

    def test_what_a_sparse_file_leaves_out_has_no_data(self):
        array = np.full((1, 64, 64), np.nan, "f4")
        array[0, 20, 20] = 3
        for layout in ({"tiled": True, "blockxsize": 16}, {}):
            self.map_file(array, nodata=np.nan, sparse_ok=True, blockysize=16, compress="deflate", **layout)
            self.assertIn(0, opened((self.folder / "a.tif").read_bytes()).pages[0].databytecounts)
            self.streak("convert -f a.tif -o b.tif")
            with rasterio.open(self.folder / "b.tif") as file:
                np.testing.assert_array_equal(file.read(), array)
                self.assertTrue(np.isnan(file.nodata))

    def test_maps_of_other_places_are_not_compared(self):
        self.map_file(LABELS[:1])
        (self.folder / "a.tif").rename(self.folder / "b.tif")
        self.map_file(LABELS[:1], NORTH_UP @ NORTH_UP.translation(1, 0))
        self.refused("compare a.tif b.tif", b"", "the affines differ")


if __name__ == "__main__":
    unittest.main()
