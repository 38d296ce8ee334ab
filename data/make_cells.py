#!/usr/bin/env python3
"""Writes cells.u16, a label volume of 96 x 64 x 24 little-endian items: a ball of cells on a background of zeros."""

import itertools
import math
import random
import struct
from pathlib import Path

SHAPE = (24, 64, 96)


def main() -> None:
    generator = random.Random(1)
    centres = {1000 + label: [generator.random() * side for side in SHAPE] for label in range(30)}

    def label_at(voxel: tuple[int, ...]) -> int:
        if math.hypot(*(2 * place / side - 1 for place, side in zip(voxel, SHAPE, strict=True))) > 1:
            return 0
        return min(centres, key=lambda label: math.dist(centres[label], voxel))

    voxels = itertools.product(*map(range, SHAPE))
    Path(__file__).with_name("cells.u16").write_bytes(b"".join(struct.pack("<H", label_at(v)) for v in voxels))


if __name__ == "__main__":
    main()
