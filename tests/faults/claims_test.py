#!/usr/bin/env python3
"""Tiny files that claim huge sizes, under a memory cap of 256 MiB and a limit on processor time."""

import json
import resource
import struct
import subprocess
import sys
import unittest
import zipfile
import zlib
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "formats"))

import pictures_test as pictures
import streams_test as streams
from fixture import Case, need
from tiff_files import tiff
from volume_files import mha, nrrd
from zip_test import zipped

xxhash = need("xxhash")
SIDE = 1 << 20


def strk_frame(kind, size, payload, width=1, runs=1, stride=0, payload_size=None, content=b""):
    fields = (1, kind, width, 0, 0, size, payload_size or len(payload), runs, stride, xxhash.xxh3_64_intdigest(content))
    header = b"\xd3TRK" + struct.pack("<4B2Q3IQ", *fields)
    return header + struct.pack("<I", xxhash.xxh3_64_intdigest(header) & 0xFFFFFFFF) + payload


def patched(data, at, code, *values):
    return data[:at] + struct.pack(code, *values) + data[at + struct.calcsize(code) :]


CLAIMS = {
    "fill.strk": (strk_frame(2, 1 << 62, b"x", content=b"x"), "would pass the limit"),
    "payload.strk": (strk_frame(3, 1 << 26, b"x", runs=0, payload_size=1 << 26), "cut short"),
    "sparse.strk": (strk_frame(4, 1 << 26, bytes(4), runs=13_000_000), "offset|out of memory"),
    **{
        f"{kind}.strk": (
            strk_frame(kind, 1 << 26, bytes(99), runs=13_000_000, stride=2 * (kind > 6)),
            "offset|out of memory",
        )
        for kind in (5, 6, 7, 8)
    },
    "a.json": (
        json.dumps({"size": [SIDE, SIDE], "counts": [SIDE, SIDE, SIDE * (SIDE - 2)]}).encode(),
        "would pass the limit",
    ),
    "deep.json": (b"[" * 9999, "nested over"),
    "a.csv": (f"rle,height,width\n5 {SIDE},{SIDE},{SIDE}".encode(), "would pass the limit"),
    "a.simg": (streams.sparse_image(2**32 - 1, [(streams.FILL, 2**32 - 1, b"abcd")], 1 << 30), "would pass the limit"),
    "raw.simg": (
        patched(streams.sparse_image(SIDE, [(streams.RAW, SIDE, b"")], 1024), 36, "<I", 12 + (1 << 30)),
        "cut short",
    ),
    "a.binvox": (f"#binvox 1\ndim {SIDE} {SIDE} {SIDE}\ndata\n\1\7".encode(), "cut short"),
    "a.tga": (patched(pictures.tga(10, 32, b"\xffabcd"), 12, "<HH", 65535, 65535), "cut short"),
    "a.bmp": (patched(pictures.bmp(b"\0\1"), 18, "<ii", SIDE, SIDE), "would pass the limit"),
    "a.dcm": (pictures.dicom(pictures.frame(b"\xfba"), frames=b"999999999 "), "ends after 1 of"),
    "a.nrrd": (nrrd(b"abc", "encoding: raw", sizes=f"{SIDE} {SIDE}"), "holds less than"),
    "layers.nrrd": (nrrd(b"1 " * 999, "encoding: text", "kinds: list domain", sizes="99 9999"), "holds less than"),
    "a.mha": (mha(zlib.compress(b"abc"), "CompressedData = True", sizes=f"{SIDE} {SIDE}"), "holds less than"),
    "a.tif": (tiff(SIDE, SIDE, b"abc"), "cut short|too few"),
    "strip.tif": (tiff(SIDE, SIDE, zlib.compress(b"abc"), {259: 8}), "cannot decode strip 0"),
    "strips.tif": (tiff(1 << 31, 8, b"abcdefgh", {278: 1}), "cannot read the TIFF header"),
    "row.tif": (tiff(1, 1 << 31, b"abc"), "passes the limit"),
    "tile.tif": (tiff(2, 2, b"abc", {322: SIDE, 323: SIDE}), "passes the limit"),
    "item.dcm": (pictures.dicom()[:-8] + pictures.element(0xFFFEE000, b"", b"ab", 0xFFFFFFF0), "cut short"),
}


class ClaimsTest(Case):
    def run_capped(self, words):
        script = f"ulimit -v {256 << 10} -t 5; streak {words}"
        return subprocess.run(["bash", "-c", script], cwd=self.folder, capture_output=True, check=False)

    def test_each_is_refused_or_streamed(self):
        for name, (data, message) in CLAIMS.items():
            with self.subTest(name):
                ran = self.run_capped(f"decode -c --max-output 64M {self.write(name, data)}")
                self.assertRegex(ran.stderr.decode(), f"^streak: {name}: .*({message})")
                self.assertEqual(ran.returncode, 1)
                self.assertLessEqual(len(ran.stdout), 64 << 20)

    def test_without_a_cap_a_false_claim_is_found_out_in_little_memory(self):
        for name in (name for name, (_, message) in CLAIMS.items() if "out of memory" in message):
            with self.subTest(name):
                self.refused("decode -o out", CLAIMS[name][0], "offset")
        self.assertLess(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, 256 << 10)

    def test_each_is_tested_without_a_limit(self):
        for name, (data, message) in CLAIMS.items():
            with self.subTest(name):
                ran = self.run_capped(f"test {self.write(name, data)}")
                is_whole = message == "would pass the limit" and name != "fill.strk"
                self.assertRegex(ran.stderr.decode(), "^$" if is_whole else f"^streak: {name}: ")
                self.assertEqual(ran.returncode, 0 if is_whole else 1)

    def test_a_zip_may_state_any_size_and_any_number_of_members(self):
        whole = zipped([("a.npy", bytes(99))], zipfile.ZIP_DEFLATED)
        for file, message in [
            (patched(patched(whole, 22, "<I", 2**32 - 2), whole.index(b"PK\1\2") + 24, "<I", 2**32 - 2), "holds less"),
            (patched(whole, len(whole) - 14, "<HH", 60_000, 60_000), "the zip file is damaged"),
        ]:
            self.assertIn(message, self.run_capped(f"convert {self.write('a.zip', file)} -o b.zip").stderr.decode())

    def test_a_large_mask_is_converted_under_the_cap(self):
        side = 50_000
        pairs = " ".join(f"{column * side + 1 + column // 2} {side // 3}" for column in range(side))
        self.write("a.csv", f"ImageId,EncodedPixels,Height,Width\na,{pairs},{side},{side}\n")
        for words in ("convert a.csv -o b.json", "convert b.json -o c.csv", "test a.csv", "info b.json"):
            self.assertEqual(self.run_capped(words).returncode, 0, words)
        self.assertIn(f"a,{pairs},", (self.folder / "c.csv").read_text())


if __name__ == "__main__":
    unittest.main()
