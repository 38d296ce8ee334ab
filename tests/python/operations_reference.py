"""What the operations should answer, by NumPy, SciPy and scikit-image on dense items."""

import numpy as np
from scipy import ndimage
from skimage import measure


def overlap(a, b):
    values_a, rows = np.unique(a, return_inverse=True)
    values_b, columns = np.unique(b, return_inverse=True)
    pairs, counts = np.unique(rows.ravel() * len(values_b) + columns.ravel(), return_counts=True)
    return values_a[pairs // max(len(values_b), 1)], values_b[pairs % max(len(values_b), 1)], counts


def components(a, connectivity=None):
    # scikit-image casts its input to int64, and swaps an axis of length 1 with the first.
    ranks = np.unique(a, return_inverse=True)[1].reshape(a.shape) + 1
    items = np.where(a == 0, 0, ranks).reshape(sorted(a.shape, key=lambda length: length != 1))
    return measure.label(items, connectivity=connectivity).astype(np.int32).reshape(a.shape)


def keep_largest(a, connectivity=None):
    numbers = components(a, connectivity)
    kept = [np.bincount(numbers[a == label]).argmax() for label in np.unique(a[a != 0])]
    return np.where(np.isin(numbers, kept), a, np.zeros_like(a))


def remove_small(a, min_size, connectivity=None):
    numbers = components(a, connectivity)
    return np.where(np.bincount(numbers.ravel())[numbers] < min_size, np.zeros_like(a), a)


def fill_holes(a):
    filled = a.copy()
    numbers, count = ndimage.label(a == 0)
    inner = ndimage.binary_erosion(np.ones(a.shape, bool))
    for number in range(1, count + 1):
        hole = numbers == number
        around = np.unique(a[ndimage.binary_dilation(hole) & ~hole])
        if inner[hole].all() and len(around) == 1:
            filled[hole] = around[0]
    return filled


def resize(a, shape):
    return a[
        np.ix_(*[(2 * np.arange(new) + 1) * old // max(2 * new, 1) for old, new in zip(a.shape, shape, strict=True)])
    ]


def surface_scores(truth, prediction, tolerance, spacing):
    if not (truth.any() and prediction.any()):
        return [np.inf, np.inf, np.inf, 0] if truth.any() or prediction.any() else [np.nan] * 4
    edges = [mask & ~ndimage.binary_erosion(mask) for mask in (truth, prediction)]
    there, back = (ndimage.distance_transform_edt(~to, spacing)[start] for start, to in (edges, edges[::-1]))
    both = np.concatenate([there, back])
    within = both.astype(np.float32) <= np.float32(tolerance)
    return [both.max(), max(np.percentile(there, 95), np.percentile(back, 95)), both.mean(), within.mean()]


def compare(truth, prediction, labels=None, tolerance=1.0, spacing=None):
    if labels is None:
        labels = sorted({int(value) for array in (truth, prediction) for value in np.unique(array)} - {0})
    rows = []
    for label in labels:
        first, second = (array.astype(np.longdouble) == np.longdouble(label) for array in (truth, prediction))
        size, both = first.sum() + second.sum(), (first & second).sum()
        scores = [2 * both / size, both / (size - both)] if size else [np.nan] * 2
        rows.append(
            [label, first.sum(), second.sum(), both, *scores, *surface_scores(first, second, tolerance, spacing)]
        )
    names = ["label", "truth", "prediction", "both", "dice", "iou", "hd", "hd95", "assd", "nsd"]
    return {name: [row[column] for row in rows] for column, name in enumerate(names)}
