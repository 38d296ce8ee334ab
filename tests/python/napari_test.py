"""napari finds the reader by itself, and shows slices. Its model of a viewer needs no screen."""

import tracemalloc

import numpy as np
import pytest
from samples import assert_same, labels

import streak

components = pytest.importorskip("napari.components")
nibabel = pytest.importorskip("nibabel")
pytest.importorskip("npe2").PluginManager.instance().discover()  # As napari does when it starts.


def opened(path):
    viewer = components.ViewerModel()
    (layer,) = viewer.open(path, plugin=None)
    return viewer, layer


def shown(viewer, layer, index):
    viewer.dims.set_current_step(0, index)
    return layer._slice.image.raw


def save_nifti(items, spacing=(1, 1, 1), stored_as=None):
    image = nibabel.Nifti1Image(items, np.diag([*spacing, 1]), dtype=stored_as)
    streak.Array(image.to_bytes()).save("a.nii.strk")
    return "a.nii.strk"


@pytest.mark.parametrize(
    ("dtype", "label_dtype"), [("u2", "u2"), (">i4", "i4"), ("u8", "u8"), ("?", "u1"), ("f2", "i4"), ("f8", "i4")]
)
def test_whole_numbers_are_labels(dtype, label_dtype):
    items = labels(dtype=dtype)
    streak.save("a.npy.strk", items)
    viewer, layer = opened("a.npy.strk")
    assert type(layer).__name__ == "Labels"
    assert_same(shown(viewer, layer, 5), items[5].astype(label_dtype))
    assert layer.get_value((5, 30, 20)) == items[5, 30, 20]
    viewer.dims.ndisplay = 3
    assert_same(layer._slice.image.raw, items.astype(label_dtype))


def test_a_volume_in_space_has_its_scale_and_steps_along_z():
    items = labels()
    viewer, layer = opened(save_nifti(items, spacing=(0.5, 2, 3)))
    assert layer.scale.tolist() == [3, 2, 0.5]
    assert_same(shown(viewer, layer, 50), items[:, :, 50].T)


def test_three_slices_are_not_colours():
    _, layer = opened(save_nifti(labels((40, 40, 3), "u1")))
    assert type(layer).__name__ == "Labels"


@pytest.mark.parametrize("stored_as", ["u1", "i2"])
@pytest.mark.parametrize("count", [4, 7])
def test_scaled_labels_are_rounded(stored_as, count):
    items = labels() % count
    _, layer = opened(save_nifti(items.astype("f8"), stored_as=stored_as))
    assert_same(layer.data, items.T.astype("i4"))


@pytest.mark.parametrize("odd", [0.5, 7.7, np.nan, np.inf, 2.0**40])
def test_one_value_that_is_no_label_makes_an_image(odd):
    items = labels(dtype="f4")
    items[1, 2, 3] = odd
    streak.save("a.npy.strk", items)
    viewer, layer = opened("a.npy.strk")
    assert type(layer).__name__ == "Image"
    assert_same(shown(viewer, layer, 1), items[1])


def test_a_colour_picture_is_an_image():
    picture = labels((20, 50, 3), "u1")
    streak.save("a.npy.strk", picture)
    _, layer = opened("a.npy.strk")
    assert layer.rgb
    assert_same(layer._slice.image.raw, picture)


@pytest.mark.parametrize("value", [np.uint8(7), np.True_, np.float32(7), np.float32(0.5)], ids=repr)
def test_the_volume_is_not_decoded(value):
    items = np.zeros((512, 256, 256), value.dtype)
    items[100:300, 50:90, 60:200] = value
    streak.save("large.npy.strk", items)
    opened("large.npy.strk")  # What napari imports on first use is not counted.
    tracemalloc.start()
    try:
        viewer, layer = opened("large.npy.strk")
        assert (shown(viewer, layer, 120) == items[120]).all()
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < items.nbytes / 4


def test_decoded_labels_can_be_painted():
    streak.save("a.npy.strk", labels())
    _, layer = opened("a.npy.strk")
    layer.data = np.asarray(layer.data)
    layer.paint((5, 6, 7), 99)
    assert layer.data[5, 6, 7] == 99
