import io
import json
from pathlib import Path

import numpy as np
import pytest

import streak

MASK = np.array([[0, 1, 0], [1, 1, 0]], np.uint8)
RLE = {"size": [2, 3], "counts": [1, 3, 2]}


def test_a_mask_has_its_id_its_fields_and_its_runs():
    path = Path("results.json")
    path.write_text(json.dumps([{"image_id": "é.jpg", "category_id": 7, "score": 0.25, "segmentation": RLE}, RLE]))
    for source in (path, str(path), path.read_bytes(), memoryview(path.read_bytes())):
        named, bare = streak.entries(source)
        assert (named.id, named.fields) == ("é.jpg", {"image_id": "é.jpg", "category_id": 7, "score": 0.25})
        assert (bare.id, bare.fields) == (None, {})
        assert (named.dtype, named.shape, named.order) == (np.uint8, (2, 3), "F")
        assert [part.tolist() for part in named.runs] == [[0, 1, 0], [1, 3, 2]]
        assert np.array_equal(named, MASK)


@pytest.mark.parametrize("array", [MASK > 0, np.asfortranarray(MASK * 300.5, ">f4"), np.int16(5), np.zeros((0, 2))])
def test_an_array_is_one_entry(array):
    np.save(file := io.BytesIO(), array)
    for source in (file.getvalue(), streak.compress(file.getvalue())):
        (entry,) = streak.entries(source)
        assert (entry.dtype, entry.shape) == (array.dtype, array.shape)
        assert np.array_equal(np.asarray(entry), array)


def test_keywords_settle_a_table():
    (entry,) = streak.entries(b"id,rle,mask\na,1 1,1 3\n", shape=(2, 3), column="mask", offsets=True)
    assert np.array_equal(entry, MASK)


def test_a_colour_picture_has_runs_of_pixels():
    (entry,) = streak.entries(b"P6 3 1 255 abcabcdef")
    assert (entry.runs[0].shape, entry.runs[1].tolist()) == ((2, 3), [2, 1])
    assert np.asarray(entry).tobytes() == b"abcabcdef"


def test_keywords_say_what_a_file_does_not():
    (row,) = streak.entries(b"id,rle\n\xe9,2 1 4 2", shape=(2, 3), by_rows=True)
    assert row.id == "\udce9"
    assert np.array_equal(row, MASK)
    (pairs,) = streak.entries(
        b"\1\2\0\3", format="pairs", dtype="<u2", count_type="u16be", value_first=True, count_bias=1
    )
    assert np.asarray(pairs).tolist() == [0x201] * 4


def test_what_is_skipped_is_a_warning():
    data = json.dumps([RLE, {"height": 2, "width": 3, "segmentation": [[0, 0, 3, 0, 3, 2, 0, 2]]}]).encode()
    with pytest.warns(UserWarning, match="skipped 1 polygon"):
        assert len(streak.entries(data, polygons=False)) == 1
    assert np.asarray(streak.entries(data)[1]).all()


def test_errors_name_the_file_and_the_cause():
    with pytest.raises(FileNotFoundError):
        streak.entries("missing.json")
    Path("a.csv").write_text("id,rle\na,1 1")
    with pytest.raises(streak.Error, match=r"a\.csv: line 2: .* the keyword shape"):
        streak.entries("a.csv")
    for wrong in ({"format": "tiff"}, {"shape": (-1, 2)}, {"count_type": "i8"}, {"dtype": "U3"}):
        with pytest.raises(streak.Error):
            streak.entries("a.csv", **wrong)
