#!/usr/bin/env python3
"""Runs the fuzz targets, from seeds made here and from the past findings in findings/TARGET.

Without --seconds it is a test: each target gets 1500 trials, with a fixed seed.
With --keep, a later run starts from all that an earlier one has reached.
"""

import argparse
import gzip
import io
import os
import random
import subprocess
import sys
import tempfile
import zipfile
import zlib
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path += [str(HERE.parent / "formats"), str(HERE.parent / "golden")]

import arrays_test as arrays
import decoder
import masks_test as masks
import nifti_test as nifti
import pictures_test as pictures
import png_test as png
import streams_test as streams
from tiff_files import tiff
from volume_files import mha, nrrd
from zip_test import zipped


def attributes_and_items(path):
    file = decoder.Cursor(path.read_bytes())
    plain = b"".join(decoder.decode(decoder.read_streams(file.data)))[:255]
    return bytes([len(plain)]) + plain + decoder.read_attributes(decoder.read_header(file), file)


def tiff_seeds():
    def by_pillow(mode, **options):
        file, picture = io.BytesIO(), png.Image.fromarray(arrays.volume((5, 9))).convert(mode)
        picture.save(file, "tiff", save_all=True, append_images=[picture], **options)
        return file.getvalue()

    sizes = 'SizeX="9" SizeY="5" SizeZ="2" SizeC="1" SizeT="1" PhysicalSizeX="2" PhysicalSizeZUnit="nm"'
    pages = '<TiffData IFD="1" FirstZ="0"/><TiffData IFD="0" FirstZ="1"/>'
    ome = f'<OME><Image><Pixels DimensionOrder="XYZCT" Type="uint8" {sizes}>{pages}</Pixels></Image></OME>'
    return [
        by_pillow("L", compression="tiff_lzw", description=ome),
        by_pillow("1", compression="group4", dpi=(3, 4), description="ImageJ=1\nslices=2\nunit=um\n"),
        by_pillow("RGB", compression="tiff_adobe_deflate"),
        by_pillow("P", compression="packbits"),
        tiff(2, 3, bytes(range(18)), {270: '{"shape": [3, 2, 3], "truncated": true, "spacing": [1, 2, 3]}'}),
        tiff(2, 3, bytes(range(10)), {33550: [1.0, 2, 0], 33922: [0.0, 0, 0, 4, 5, 0], 42113: "-1.00"}, 12, 2),
        tiff(2, 3, bytes(range(32)), {322: 16, 323: 16, 284: 2}, 1),
    ]


def seeds():
    rle = pictures.frame(b"\2abc\xfed", b"\xfba")
    nested = pictures.element(0x880200, b"SQ", pictures.items(b"ab"), pictures.UNDEFINED)
    private = pictures.element(0x280101, b"US", b"\5\0") + b"".join(
        pictures.element(0x191001, kind, value + pictures.items(), pictures.UNDEFINED)
        for kind, value in ((b"OB", b"ab"), (b"UN", pictures.items(b"cd")[:-8]))
    )
    chunks = [
        (streams.DONT_CARE, 1, b""),
        (streams.RAW, 1, b"12345678"),
        (streams.CRC, 0, b"...."),
        (streams.FILL, 900, b"abcd"),
    ]
    plain_counts = b'{"annotations": [{"id": 1, "score": NaN, "segmentation": {"size": [2, 3], "counts": [1, 4, 1]}}]}'
    voxels = nifti.nifti(arrays.volume((3, 4, 2), ">i2"), note=b"words")
    layers = ["space directions: none (1,0,0) (0,2,1)", "space origin: (1,2,3)", "Segment0_Layer:=1"]
    members = [("a/b.npy", masks.npy(masks.MASK)), ("a/b.mhd", mha(b"", data="c")), ("a\\c", b"abcdef")]
    return {
        "strk": [
            path.read_bytes()
            for path in sorted((HERE.parents[1] / "data/golden").glob("*/*.strk"))
            if path.stat().st_size < 4096
        ],
        "round_trip": [random.Random(seed).randbytes(120) for seed in range(16)],
        "writers": [
            masks.npy(masks.MASK),
            masks.npy(masks.MASK.T > 0),
            masks.npy(masks.MASK[None]),
            b"P5 #\n3 2 1\n\0\1\1\1\1\0",
            b"P1 3 2 100 001 P2 2 1 300 0 7 P4 3 2\n\x9f\x20P6 1 1 9 abc",
            masks.npy(arrays.volume((2, 2, 3), ">f4", "F")),
            voxels,
            bytes(4096),
            bytes(range(256)) * 16 + bytes(4096),
        ],
        "array": [
            b"1:,::-2\n" + arrays.npy(arrays.volume((3, 4), "<f4", "F")),
            b"..,\n" + arrays.npy(arrays.volume((3, 4), "<i8")),
            b"-1,...\n" + voxels,
            b"0\n" + nifti.nifti(arrays.volume((3, 4)), nifti.nibabel.Nifti2Image),
        ],
        "attributes": list(map(attributes_and_items, sorted(HERE.parents[1].glob("data/golden/*/attributes-*")))),
        "command": [
            b"decode --box 1:2,...,-3 --dtype >f4 --shape 2x3 --frame-size 64K in -o out.nii.gz",
            b"encode -9 --width 4 --stride=7 --range 1K:2MiB -T4 --device gpu:1 --rm -o out -- -in",
            b"convert --from csv --to pairs --shape 2x3 --order row --count-type u16be --count-bias 1 -rfO out in",
            b"decode --salvage --max-output 1G --files-from - --null --no-sparse -cq",
            b"convert --labels --annotations --polygons -r in -o out.json",
            b"convert --device reference in -o out.json",
            b"-dkv --completion zsh",
            b"encdoe \xef\xbb\xbfa\r\n-\n",
        ],
        "pairs": [b"\3a\0b\xffc", bytes(range(32))],
        "packbits": [b"\x80\x81a\1bc\x80\0"],
        "coco": [
            masks.results("a", 2).encode(),
            plain_counts,
            b'{"images": [{"id": 1, "height": 7, "width": 3}], "image_id": 1, "segmentation": [[0, 0, 2.5, 1, -1, 9]]}',
            b'{"a.jpg": {"video_id": 1, "labels": [1, 2, "c"], "segmentations": [null, {"size": [2, 3], "counts": "MTQx"}, []]}}',
            b'{"a": [null, true], "size": [3, 2], "counts": [1, 0, 0, 2, 3]}',
            '[{"segmentation": [[1.5, 2]], "id": "\\ud83d"}]'.encode("utf-16"),
        ],
        "csv": [
            b'Title\nImageId;rle;Height;Width\r\n"a""";2 4;2;3\nb;[1, 1];3;2.0\n',
            b"a,\nb,1 2 5 1\n",
            b"id,class,score,x,h,w,a,b\n1,2.0,.5,0,2,3,1 1,None\n2,c,5%,0,2,3.E+00,,2 2\n",
        ],
        "simg": [streams.sparse_image(902, chunks), streams.sparse_image(902, chunks, extra=b"more")],
        "binvox": [b"#binvox 1\n# a\ndim 1 2 3\nscale 1\ndata\n\0\1\1\5", b"#binvox 2\ndim 1 2 3\ndata\n\7\1\2\5"],
        "dicom": [
            pictures.dicom(rle, rle, bits=16, frames=b"2 ", more=nested),
            pictures.dicom(pictures.frame(b"\xfba"), signed=1, more=private),
            pictures.dicom(pictures.frame(b"\0\x29"), bits=1)[132:],
        ],
        "tga": [pictures.tga(9, 8, b"\1\0\1\x83\0", colours=b"...bgr"), pictures.tga(10, 16, b"\x85ab", 0x10)],
        "nifti": [voxels, gzip.compress(voxels, mtime=0)],
        "png": [png.png(arrays.volume((9, 9)), png.PALETTE, 4, True), png.png(arrays.volume((2, 3, 3)), png.RGB, 16)],
        "tiff": tiff_seeds(),
        "nrrd": [
            nrrd(gzip.compress(bytes(12), mtime=0), "encoding: gz", "space: RAS", *layers, sizes="2 3 2"),
            nrrd(b"1 2 3 4 5 -6e1", "encoding: text", "spacings: nan 2", "kinds: list domain", "a:=b\\n", kind="float"),
            nrrd(b"a\n..abcdefghijkl", "encoding: raw", "endian: big", "line skip: 1", "byte skip: -1", kind="short"),
        ],
        "mha": [
            mha(zlib.compress(bytes(12)), "CompressedData = True", "ElementNumberOfChannels = 2", "Offset = 1 2"),
            mha(b"abcdef", "TransformMatrix = 0 1 1 0", "ElementSpacing = 1 2", "HeaderSize = -1", "Segment0_Name = a"),
        ],
        "zip": [zipped(members, method) for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)],
        "bmp": [pictures.bmp(b"\1\1\0\2\1\1\0\3\2\1\2\0\0\1"), pictures.bmp(b"\3\x12\0\0\0\3\x20\x10", compression=2)],
    }


def fuzz(fuzzer, target, target_seeds, corpus, effort):
    findings = HERE / "findings" / target
    corpus.mkdir(parents=True, exist_ok=True)
    assert target_seeds, f"{target} has no seeds"
    for number, seed in enumerate([*target_seeds, *map(Path.read_bytes, sorted(findings.glob("*")))]):
        (corpus / f"seed-{number}").write_bytes(seed)
    limits = ["-max_len=8192", "-timeout=60", "-malloc_limit_mb=1024", f"-artifact_prefix={target}-"]
    environment = {**os.environ, "STREAK_FUZZ_TARGET": target}
    command = [fuzzer.resolve(), *effort, *limits, corpus]
    ran = subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    log = ran.stderr.decode(errors="replace")
    if ran.returncode != 0:
        sys.exit(f"{log[-6000:]}\n{target} failed; once that is mended, keep the input in {findings}")
    print(target, *(line for line in log.splitlines() if "DONE" in line), flush=True)


def main():
    all_seeds = seeds()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fuzzer", type=Path)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"of {', '.join(all_seeds)}; default: all")
    parser.add_argument("--seconds", type=int, help="for each target")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="where the inputs that reach new code stay")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.targets) - set(all_seeds):
        parser.error(f"there is no target {', '.join(unknown)}")
    # Slow inputs are drawn less often, which takes a clock and so cannot be repeated.
    timed = [f"-max_total_time={arguments.seconds}", "-entropic_scale_per_exec_time=1", "-len_control=20"]
    effort = timed if arguments.seconds else ["-seed=1", "-runs=1500"]
    with tempfile.TemporaryDirectory() as scratch:
        for target in arguments.targets or all_seeds:
            fuzz(arguments.fuzzer, target, all_seeds[target], Path(arguments.keep or scratch, target), effort)


if __name__ == "__main__":
    main()
