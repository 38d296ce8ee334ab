#!/usr/bin/env python3
"""Measures the streak command against its targets, with the peers in the same run, and prints Markdown tables.

Needs streak, lz4, zstd and xz on the PATH. `bus` and `auto` need a GPU and copy_rate. `device-memory-level-0` needs
device_memory_rates. `device-memory` and `device-memory-large` need that, the Python package, torch and nibabel, and
read volumes from $STREAK_ARRAYS and $STREAK_PAIRS. `small-calls` needs small_calls.
`arrays` needs array_times, NumPy, blosc2 and crackle; `crops` a GPU, crop_times and NumPy.
`formats` needs pycocotools, pydicom, simg2img and GNU time, and `formats-memory` Pillow;
 `claims` needs xxhash.
`binding`, `zarr` and `coco` need the Python package and their peers; `tensors` and `coco-gpu` torch and CuPy too.
`coco` and `coco-gpu` read their masks from $STREAK_FORMATS, and `known-formats` its files from $STREAK_ARRAYS.
`plain-zstd` needs NumPy. `operations` needs the Python package, SciPy, cc3d, fastremap and fastmorph; `operations-gpu`
torch, CuPy and cuCIM; and `compare` nibabel. All three read $STREAK_PAIRS.
`loading` needs the Python package, nibabel, tifffile, imagecodecs, SimpleITK and Pillow, and reads $STREAK_ARRAYS,
$STREAK_PAIRS and $STREAK_VOLUMES. `zip` needs the package and Pillow.
`dask` needs the package, Zarr, distributed, dask-image, and for that Dask 2025.2 in the folder $STREAK_OLDER_DASK.
`cache` needs the package, and `many-labels` fastremap too.
`every-feature` needs feature_times, zstandard, and all that `loading` and `operations` do.
"""

import argparse
import os
import tempfile
from pathlib import Path

import arrays
import cluster
import cpu
import device_memory
import features
import files
import foreign
import hostile
import limits
import loading
import masks
import operations
import package
import plain_zstd
import sizes
from harness import GIB, Corpus

import gpu

SECTIONS = {
    "every-feature": features.every_feature,
    "every-codec": sizes.every_codec,
    "default-level": sizes.default_level,
    "plain-zstd": plain_zstd.plain_zstd,
    "known-formats": sizes.known_formats,
    "detection": sizes.detection,
    "small-files": sizes.small_files,
    "one-thread": cpu.one_thread,
    "in-memory": cpu.in_memory,
    "small-calls": cpu.small_calls,
    "start-up": cpu.start_up,
    "scaling": cpu.scaling,
    "to-file": limits.to_file,
    "batch": files.batch,
    "holes": files.holes,
    "ranges": files.ranges,
    "arrays": arrays.arrays,
    "nifti": arrays.nifti,
    "formats": foreign.formats,
    "formats-memory": foreign.memory,
    "loading": loading.label_files,
    "zip": loading.many_masks,
    "slow-inputs": hostile.proportion,
    "claims": hostile.claims,
    "bus": gpu.bus,
    "auto": gpu.auto,
    "device-memory": device_memory.own_size,
    "device-memory-large": device_memory.repeated,
    "device-memory-level-0": device_memory.level_0,
    "crops": arrays.crops,
    "binding": package.binding,
    "zarr": package.zarr_chunks,
    "tensors": package.tensors,
    "coco": masks.on_the_host,
    "coco-gpu": masks.on_a_gpu,
    "operations": operations.on_the_host,
    "operations-gpu": operations.on_a_gpu,
    "compare": operations.folders,
    "dask": cluster.on_dask,
    "cache": cluster.past_the_cache,
    "many-labels": cluster.many_labels,
    "memory": limits.memory,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"of {', '.join(SECTIONS)}; default: all")
    parser.add_argument("--corpus", type=Path, default=os.environ.get("STREAK_CORPUS"), help="default: $STREAK_CORPUS")
    parser.add_argument("--large", type=int, default=16, metavar="GIB", help="size of the large inputs; default: 16")
    parser.add_argument("--charts", type=Path, metavar="DIR", help="where to draw cpu.svg and gpu.svg")
    arguments = parser.parse_args()
    if arguments.corpus is None:
        parser.error("name the corpus with --corpus or STREAK_CORPUS")
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {', '.join(unknown)}")
    with tempfile.TemporaryDirectory(prefix="streak-bench-") as work:
        corpus = Corpus(arguments.corpus, Path(work), arguments.large * GIB, arguments.charts)
        for name in arguments.sections or SECTIONS:
            SECTIONS[name](corpus)


if __name__ == "__main__":
    main()
