"""The manual's examples run. Each page's blocks follow on from each other."""

import re
from pathlib import Path

import pytest
from samples import run_python

ROOT = Path(__file__).resolve().parents[2]


def blocks_of(page):
    return re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def blocks_with(*words):
    """The first one, and for each word the one that has it."""
    blocks = blocks_of("man/streak-python.3.md")
    return blocks[0] + "".join(next(block for block in blocks if word in block) for word in words)


@pytest.mark.parametrize("page", ["README.md", "man/streak-masks.3.md", "man/streak-operations.3.md"])
def test_a_whole_page(page):
    assert blocks_of(page)
    run_python("".join(blocks_of(page)))


def test_the_page_on_dask():
    pytest.importorskip("distributed")
    run_python("".join(blocks_of("man/streak-dask.3.md")))


EXAMPLES = {
    "numpy": ["like=", "Archive", "entries", "bounding_boxes"],
    "torch": ["DataLoader"],
    "h5py": ["h5py"],
    "nibabel": ["nibabel"],
    "SimpleITK": ["nibabel", "SimpleITK"],
    "monai": ["nibabel", "monai"],
}
ON_A_GPU = ["bounding_boxes", "DataLoader", "cuda"]


@pytest.mark.parametrize("needed", EXAMPLES)
def test_an_example(needed):
    pytest.importorskip(needed)
    run_python(blocks_with(*EXAMPLES[needed]))


def test_the_example_on_a_gpu(torch):
    run_python(blocks_with(*ON_A_GPU))


def test_no_example_is_left_out():
    tested = "".join(blocks_with(*words) for words in [*EXAMPLES.values(), ON_A_GPU])
    assert [block for block in blocks_of("man/streak-python.3.md") if block not in tested] == []
