"""torch on the host."""

import numpy as np
import pytest
from samples import assert_same, labels

import streak

torch = pytest.importorskip("torch")


def test_tensors_in_and_out():
    array = labels(dtype="f4")
    tensor = torch.from_numpy(array).requires_grad_()
    blob = streak.encode(tensor)
    assert blob == streak.encode(array)
    out = torch.zeros(array.shape)
    assert streak.decode(blob, out) is out and torch.equal(out, tensor)
    for wrong in [tensor, out.double(), torch.zeros(24, 40, 112)[..., ::2], out[:1].expand(array.shape)]:
        with pytest.raises(ValueError, match="out"):
            streak.decode(blob, wrong)
    assert_same(streak.decode(streak.encode(torch.tensor([1j]).conj())), np.array([1j], "c8").conj())


def test_results_are_tensors():
    tensor = torch.from_numpy(labels(dtype="i4"))
    values, counts = streak.runs(tensor)
    assert all(map(torch.equal, (values, counts), tensor.unique_consecutive(return_counts=True)))
    assert torch.equal(streak.repeat(values, counts), tensor.flatten())
    assert torch.equal(streak.coco.area(list(tensor)), tensor.count_nonzero((1, 2)))
    array = streak.Array(tensor)
    assert torch.equal(array.crops(torch.tensor([[1, 2, 3]]), (2, 2, 2))[0], tensor[1:3, 2:4, 3:5])
    assert array[torch.tensor(2), 0, 0] == tensor[2, 0, 0]
    assert_same(array.mask(torch.tensor(2)), tensor == 2)


@pytest.mark.filterwarnings("ignore:.*fork", "ignore:This DataLoader")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_data_loader_workers(method):
    array = labels((8, 600, 600), "i4")
    streak.save("a.strk", array)
    slices = streak.Array("a.strk")
    assert_same(slices, array)
    loader = torch.utils.data.DataLoader(slices, batch_size=2, num_workers=2, multiprocessing_context=method)
    assert_same(torch.cat(list(loader)), array)


def test_autograd_learns_that_out_was_written():
    blob = streak.encode(np.full((1, 3), 5, "f4"))
    for write in (
        lambda out: streak.decode(blob, out),
        lambda out: streak.decode_batch([blob], out[None]),
        lambda out: streak.Array(blob).crops([[0, 0]], (1, 3), out[None]),
    ):
        batch = torch.ones(1, 3)
        loss = (torch.ones(3, requires_grad=True) * batch).sum()
        write(batch)
        with pytest.raises(RuntimeError, match="inplace"):
            loss.backward()
        with torch.inference_mode():
            write(batch := torch.ones(1, 3))
        assert batch.tolist() == [[5, 5, 5]]


def test_big_endian_items_reach_a_tensor():
    array = labels(dtype=">i2")
    assert streak.decode(streak.encode(array), torch.zeros(array.shape, dtype=torch.int16)).tolist() == array.tolist()
    corners, out = torch.tensor([[1, 2, 3]]), torch.zeros((1, 4, 5, 6), dtype=torch.int16)
    for crops in (streak.Array(array).crops(corners, (4, 5, 6)), streak.Array(array).crops(corners, (4, 5, 6), out)):
        assert crops[0].tolist() == array[1:5, 2:7, 3:9].tolist()


def test_bfloat16_is_taken_by_its_bits():
    tensor = torch.tensor([1.5, 1.5, -2, 0], dtype=torch.bfloat16)
    values, counts = streak.runs(tensor)
    assert values.dtype == torch.bfloat16 and torch.equal(streak.repeat(values, counts), tensor)
    assert streak.decompress(streak.compress(tensor)) == tensor.view(torch.int16).numpy().tobytes()
    assert streak.coco.area(tensor.clamp(min=0)[None]) == 2
    with pytest.raises(ValueError, match="threshold"):
        streak.coco.area(tensor[None])
