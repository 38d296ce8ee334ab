"""Arrays on a GPU. Each test is skipped without one."""

import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from samples import NUMBERS, assert_same, damaged, expected_crops, labels, run_python

import streak

BUSY_CYCLES = 200_000_000  # A tenth of a second.


def samples():
    yield from (labels(dtype=dtype) for dtype in NUMBERS)
    yield from (np.array(5, "i4"), np.zeros((0, 3), "u1"), labels((90, 200, 300), "i4"))


def test_the_bytes_are_the_hosts(gpu):
    for array in samples():
        assert streak.encode(gpu.put(array)) == streak.encode(array)
        assert streak.compress(gpu.put(array), level=1) == streak.compress(array, level=1)
    streak.save("a.strk", gpu.put(labels()), level=5)
    assert_same(streak.load("a.strk"), labels())
    assert_same(streak.Array(gpu.put(labels())), labels())


def test_decoding(gpu):
    if not gpu.takes_out:
        with pytest.raises(ValueError, match="JAX"):
            streak.decode(streak.encode(labels()), gpu.put(labels()))
        return
    big_endian = labels(dtype=">i2")
    for array in [*samples(), labels().T, big_endian]:
        for order in "CF":
            native = array.astype(array.dtype.newbyteorder("="))
            out = gpu.put(np.zeros_like(native, order=order))
            assert streak.decode(streak.encode(array), out) is out
            assert_same(gpu.get(out), native)


def test_batches(torch, cupy):
    stack = labels((50, 32, 32, 32), "i4")
    arrays = [*torch.from_numpy(stack[:40]).cuda(), *cupy.asarray(stack[40:45]), *stack[45:]]
    blobs = streak.encode_batch(arrays)
    assert blobs == streak.encode_batch(stack)
    out = torch.zeros(stack.shape, dtype=torch.int32, device="cuda")
    assert_same(streak.decode_batch(blobs, out).cpu(), stack)
    blobs[7] = damaged(blobs[7], len(blobs[7]) - 100)
    with pytest.raises(streak.Error, match="array 7: "):
        streak.decode_batch(blobs, out)


@pytest.mark.parametrize("is_stacked", [True, False])
def test_a_batch_of_one_kind_takes_no_python_for_each_array(torch, is_stacked):
    def count_calls(count):
        stack = labels((count, 20, 30), "i4")
        source, out = (torch.from_numpy(each).cuda() for each in (stack, 0 * stack))
        arrays, outs = (each if is_stacked else list(each) for each in (source, out))
        calls = []
        sys.setprofile(
            lambda frame, event, _: calls.append(event == "call" and "streak" in frame.f_globals["__name__"])
        )
        try:
            blobs = streak.encode_batch(arrays)
            streak.decode_batch(blobs, outs)
        finally:
            sys.setprofile(None)
        assert blobs == streak.encode_batch(stack)
        assert_same(out.cpu(), stack)
        return sum(calls)

    assert count_calls(3) == count_calls(40) > 0


def test_batches_of_any_layout(gpu):
    stack = labels((6, 20, 30), "i2")
    blobs = streak.encode_batch(stack)
    assert streak.encode_batch(gpu.put(stack)) == streak.encode_batch([gpu.put(each) for each in stack]) == blobs
    if not gpu.takes_out:
        return
    others = [streak.encode(np.asfortranarray(stack[0])), bytearray(blobs[1]), streak.encode(stack[2].astype(">i2"))]
    for given in (blobs, [*others, *blobs[3:]], [memoryview(blob) for blob in blobs]):
        outs = [gpu.put(0 * each) for each in stack]
        assert_same(np.stack([gpu.get(each) for each in streak.decode_batch(given, outs)]), stack)


def test_a_stacked_out_is_checked_and_may_be_strided(torch):
    stack = labels((6, 20, 30), "i2")
    blobs = streak.encode_batch(stack)
    wide = torch.zeros(12, 20, 30, dtype=torch.int16, device="cuda")
    for wrong in (wide, wide[:6].int(), wide[:6].reshape(6, 30, 20), wide[:6, :, ::2]):
        with pytest.raises(ValueError, match="out has"):
            streak.decode_batch(blobs, wrong)
    with pytest.raises(streak.Error, match="array 4: "):
        streak.decode_batch([*blobs[:4], blobs[4][:-1], blobs[5]], wide[:6])
    assert not wide.any()
    streak.decode_batch(blobs, wide[::2])
    assert_same(wide[::2].cpu(), stack)
    assert not wide[1::2].any()


SPIN = """extern "C" __global__ void spin(volatile int* flags) {
  if (threadIdx.x == 0) {
    atomicAdd((int*)flags, 1);
    const long long start = clock64();
    while (flags[1] == 0 && clock64() - start < 20000000000) __nanosleep(10000);
    if (flags[1] == 0) flags[2] = 1;
  }
  __syncthreads();
}"""


def test_the_codec_needs_only_one_block_at_a_time(cupy):
    array = labels((90, 200, 300), "i4")
    blob = streak.encode(array)
    card = cupy.cuda.Device().attributes
    blocks = card["MultiProcessorCount"] * card["MaxThreadsPerMultiProcessor"] // 512 - 1
    spin = cupy.RawKernel(SPIN, "spin")
    spin.preferred_shared_memory_carveout = 100
    with cupy.cuda.Stream(non_blocking=True) as stream:
        source, out, flags = cupy.asarray(array), cupy.zeros(array.shape, "i4"), cupy.zeros(3, "i4")
        streak.decode(streak.encode(source), source)  # Allocating would wait for the whole card.
        other = cupy.cuda.Stream(non_blocking=True)
        spin((blocks,), (512,), (flags,), stream=other)
        while flags.get()[0] < blocks:
            pass
        assert streak.encode(source) == blob
        streak.decode(blob, out)
        flags[1:2].set(np.ones(1, "i4"), stream)
        other.synchronize()
        assert flags.get()[2] == 0
        assert_same(out.get(), array)


def test_strided_inputs_and_wrong_outputs(torch):
    array = labels(dtype="i2")
    tensor = torch.from_numpy(array).cuda()
    assert_same(streak.decode(streak.encode(tensor.permute(2, 1, 0))), array.T)
    assert_same(streak.decode(streak.encode(tensor[1:, ::2, 3])), array[1:, ::2, 3])
    blob = streak.encode(array)
    wide = torch.zeros(24, 40, 112, dtype=torch.int16, device="cuda")
    for wrong in [wide, wide[..., ::2], wide[..., :56], tensor.int(), tensor[:1].expand(array.shape)]:
        with pytest.raises(ValueError, match="out"):
            streak.decode(blob, wrong)
    assert not wide.any()
    with pytest.raises(TypeError, match="bfloat16"):
        streak.encode(tensor.bfloat16())
    with pytest.raises(ValueError, match="cuda:0"):
        streak.Array(blob).crops([[0, 0, 0]], array.shape, tensor[None])
    with pytest.raises(ValueError, match="cpu"):
        streak.Array(blob).to("cuda").crops([[0, 0, 0]], array.shape, array[None])


def test_an_array_on_the_gpu(torch, cupy):
    array = labels(dtype="i2")
    found = pickle.loads(pickle.dumps(streak.Array(array.T.copy().T).to(torch.device("cuda", 0))))
    assert found.device == "cuda:0" and found.to("cuda") is found and found.to("cpu").device == "cpu"
    for key in [..., 3, (1, 2, 3), (slice(None, None, -3), None, 7), slice(0, 0)]:
        assert_same(torch.from_dlpack(found[key]).cpu(), array[key])
        assert_same(cupy.asarray(found[key]).get(), array[key])
    assert_same(cupy.from_dlpack(found.mask(2)[:]).get(), array == 2)
    assert_same(found, array)
    assert_same(found.labels(), np.unique(array))
    assert found._repr_png_() == found.to("cpu")._repr_png_()


def test_an_array_that_stays_on_the_gpu(gpu, torch):
    for array in samples():
        found = streak.Array.on_gpu(gpu.put(array), level=1)
        assert (found.device, found.shape, found.dtype) == ("cuda:0", array.shape, array.dtype)
        assert_same(torch.from_dlpack(found[...]).cpu(), array)
        found.save("a.strk")
        assert Path("a.strk").read_bytes() == streak.encode(array, level=1)
    array = labels()
    assert streak.Array(gpu.put(array)).device == "cpu"
    for source in (gpu.put(array), array):
        found = streak.Array.on_gpu(source)
        assert found.to("cuda") is found and pickle.loads(pickle.dumps(found)).device == "cuda:0"
        assert_same(streak.Array.on_gpu(source).to("cpu")[3], array[3])
        assert_same(torch.from_dlpack(streak.Array.on_gpu(source).mask(2)[:]).cpu(), array == 2)
    with pytest.raises(ValueError, match="level"):
        streak.Array.on_gpu(gpu.put(array), level=99)


@pytest.mark.parametrize("dtype", [">i2", ">f4", ">u8", ">c16"])
def test_a_big_endian_array_arrives_in_the_gpus_order(torch, dtype):
    array = labels().astype(dtype)
    native = array.astype(array.dtype.newbyteorder("="))
    found = streak.Array(array).to("cuda")
    corners, shape = np.array([[-2, 3, 50]]), (5, 6, 9)
    assert_same(torch.from_dlpack(found.crops(corners, shape, fill=3)).cpu(), expected_crops(native, corners, shape, 3))
    assert_same(found, array)


def test_crops(gpu):
    array = labels(dtype="i4")
    corners = np.random.default_rng(0).integers(-9, 50, (300, 3))
    expected = expected_crops(array, corners, (9, 8, 17), -1)
    found = streak.Array(array).to("cuda")
    assert_same(gpu.get(found.crops(gpu.put(corners), (9, 8, 17), fill=-1)), expected)
    if gpu.takes_out:
        assert_same(gpu.get(found.crops(corners, (9, 8, 17), gpu.put(np.zeros_like(expected)), -1)), expected)


class TorchSideStream:
    def __init__(self, torch):
        self.torch, self.stream = torch, torch.cuda.Stream()

    def current(self):
        return self.torch.cuda.stream(self.stream)

    def own(self, tensor):
        return tensor

    def late(self, array):
        """A copy whose items come only after a slow kernel. Until then they are zeros."""
        ready = self.torch.from_numpy(array).cuda()
        copy = self.torch.zeros_like(ready)
        self.torch.cuda.synchronize()
        with self.torch.cuda.stream(self.stream):
            self.torch.cuda._sleep(BUSY_CYCLES)
            copy.copy_(ready)
        self.kept = ready, copy
        return self.own(copy)


class CuPySideStream(TorchSideStream):
    def __init__(self, torch, cupy):
        self.torch, self.cupy, self.cupy_stream = torch, cupy, cupy.cuda.Stream(non_blocking=True)
        self.stream = torch.cuda.ExternalStream(self.cupy_stream.ptr)

    def current(self):
        return self.cupy_stream

    def own(self, tensor):
        memory = self.cupy.cuda.UnownedMemory(tensor.data_ptr(), tensor.nbytes, tensor)  # With no waiting.
        return self.cupy.ndarray(tensor.shape, "i4", self.cupy.cuda.MemoryPointer(memory, 0))


@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_calls_follow_a_slow_kernel_on_a_side_stream(name, torch, cupy):
    side = TorchSideStream(torch) if name == "torch" else CuPySideStream(torch, cupy)
    array = labels(dtype="i4")
    blob, on_gpu, flat = streak.encode(array), streak.Array(array).to("cuda"), array.reshape(-1)
    # The first round may wait for kernels to load, which would hide a fault.
    for _ in range(2):
        with side.current():
            assert streak.encode(side.late(array)) == blob
            assert streak.runs(side.late(array))[1].tolist() == streak.runs(array)[1].tolist()
            counts = side.late(flat)
            assert streak.repeat(counts, counts).tolist() == flat.repeat(flat).tolist()
            assert streak.decode(blob, side.late(array + 1)).tolist() == array.tolist()
            assert on_gpu.crops([[0, 0, 0]], array.shape, side.late(array[None] + 1)).tolist() == [array.tolist()]


def test_jax_is_waited_for(torch):
    jax = pytest.importorskip("jax")
    slow = jax.jit(lambda x: jax.lax.fori_loop(0, 2000, lambda _, y: y + 1, x))
    for _ in range(2):
        assert streak.runs(slow(jax.numpy.zeros(1 << 24, "i4")))[0].tolist() == [2000]


def test_a_consumers_stream_waits_for_a_box(torch):
    array = labels(dtype="i4")
    found, side = streak.Array(array).to("cuda"), torch.cuda.Stream()
    for index in range(3):
        torch.cuda._sleep(BUSY_CYCLES)  # On the default stream, before the box.
        box = found[index]
        with torch.cuda.stream(side):
            assert_same(torch.from_dlpack(box).cpu(), array[index])


def test_threads(torch):
    def round_trip(seed):
        with torch.cuda.stream(torch.cuda.Stream()):
            tensor = torch.from_numpy(labels((40, 200, 200), "i4", seed)).cuda()
            return torch.equal(streak.decode(streak.encode(tensor), torch.empty_like(tensor)), tensor)

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(round_trip, range(16)))


def test_host_data_through_the_gpu(torch):
    array = labels((90, 200, 300))
    assert streak.encode(array, device="gpu") == streak.encode(array)
    assert_same(streak.decode(streak.encode(array), device="gpu"), array)


def test_a_sharded_jax_array_is_gathered():
    pytest.importorskip("jax")
    run_python("""
        import os
        os.environ.update(XLA_FLAGS="--xla_force_host_platform_device_count=2", JAX_PLATFORMS="cpu")
        import jax, numpy as np, streak
        array = jax.device_put(np.arange(8), jax.NamedSharding(jax.make_mesh((2,), ("a",)), jax.P("a")))
        assert streak.decode(streak.encode(array)).tolist() == streak.runs(array)[0].tolist() == list(range(8))
    """)
