"""CUDA graphs and side streams. Each test is skipped without a GPU."""

import gc

import numpy as np
import pytest
from samples import assert_same, expected_crops, labels

import streak


@pytest.mark.parametrize("count", [128, 129, 1000])
def test_a_graph_replays_crops_after_all_else_is_gone(torch, count):
    array = labels(dtype="u1")
    corners, others = np.random.default_rng(count).integers(-3, 40, (2, count, 3))
    volume = streak.Array(array).to("cuda")
    out = torch.empty((count, 3, 5, 7), dtype=torch.uint8, device="cuda")
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        volume.crops(corners, (3, 5, 7), out=out)
    del volume
    gc.collect()
    streak.Array(array[::-1]).to("cuda").crops(others, (3, 5, 7), out=out)
    graph.replay()
    assert_same(out.cpu().numpy(), expected_crops(array, corners, (3, 5, 7), 0))


def test_other_calls_refuse_a_capture_and_leave_it_usable(torch):
    masks = labels((3, 40, 56)) > 0
    blob, rles = streak.encode(masks), streak.coco.encode(masks)
    tensor, volume = torch.from_numpy(masks).cuda(), streak.Array(masks).to("cuda")
    counts, floats = torch.ones(5, dtype=torch.int64, device="cuda"), tensor.float()
    box, corners, other_order = volume[0], counts[None, :3], tensor.permute(2, 1, 0).contiguous().permute(2, 1, 0)
    calls = [
        lambda: streak.encode(tensor),
        lambda: streak.compress(tensor),
        lambda: streak.decode(blob, tensor),
        lambda: streak.decode(blob, other_order),
        lambda: streak.decode_batch([blob], tensor[None]),
        lambda: streak.runs(tensor),
        lambda: streak.repeat(counts, counts),
        lambda: streak.repeat(counts, counts, output_size=5),
        lambda: streak.coco.encode(tensor),
        lambda: streak.coco.area(floats),
        lambda: streak.coco.iou(tensor, rles),
        lambda: streak.coco.decode(rles, tensor),
        lambda: volume[1],
        lambda: volume.to("cpu").to("cuda"),
        lambda: volume.crops([[0, 0, 0]], (1, 2, 3)),
        lambda: volume.crops(corners, (1, 2, 3)),
        lambda: torch.from_dlpack(box),
    ]
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        for call in calls:
            with pytest.raises(ValueError, match="cannot be captured"):
                call()
        counts += 1
    graph.replay()
    assert counts.tolist() == [2] * 5


def test_cupys_capture_is_refused_too(cupy):
    volume = streak.Array(labels()).to("cuda")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        with pytest.raises(ValueError, match="cannot be captured"):
            volume[0]
        stream.end_capture()


@pytest.mark.parametrize("side_length", [1024, 12000])
def test_a_box_outlives_the_work_of_a_side_stream(torch, side_length):
    volume = streak.Array(np.arange(2, dtype="u1").repeat(side_length**2).reshape(2, side_length, -1)).to("cuda")
    side = torch.cuda.Stream()
    copy = torch.empty(volume.shape[1:], dtype=torch.uint8, device="cuda")
    for _ in range(2):  # The first time loads the kernels, which waits.
        box = torch.from_dlpack(volume[1])
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            torch.cuda._sleep(1 << 28)
            copy.copy_(box)
        box.record_stream(side)
        del box
        for _ in range(300):
            volume[0, :1024, :1024]
        torch.cuda.synchronize()
        assert bool((copy == 1).all())
