#!/usr/bin/env python3
"""Times PyTorch's and CuPy's run-length functions on the large rows of bench_primitives, and checks their results."""

import math
import statistics
from collections.abc import Callable
from functools import partial

import cupy
import torch

FULL_BYTES = 1 << 30
COUNT_BYTES = 4
# As in workload.cuh: the mean length, or a lower bound on it.
LAWS = {
    "ones": 1,
    "mean-4": 4,
    "mean-32": 32,
    "mean-1024": 1024,
    "mean-100000": 100000,
    "pareto-0.8": 4,
    "giant": 100,
    "zeros-90%": 1,
}


def scramble(size: int) -> cupy.ndarray:
    """SplitMix64 of 0, 1, 2, ..."""
    x = cupy.arange(1, size + 1, dtype=cupy.uint64) * cupy.uint64(0x9E3779B97F4A7C15)
    x = (x ^ x >> 30) * cupy.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> 27) * cupy.uint64(0x94D049BB133111EB)
    return x ^ x >> 31


def draw_lengths(law: str, runs: int, items: int) -> cupy.ndarray:
    if law in ("ones", "giant"):
        lengths = cupy.ones(runs, dtype=cupy.int32)
        if law == "giant":
            lengths[items // 2000] = items - items // 1000
        return lengths
    bits = scramble(runs)
    uniform = ((bits >> 11) + 1) * 2.0**-53
    if law == "pareto-0.8":
        return cupy.minimum(uniform ** (-1 / 0.8), items / 8)
    if law == "zeros-90%":
        return (1 + cupy.log(uniform) / math.log(1 - 1 / 10)) * (bits % 10 == 0)
    return 1 + cupy.log(uniform) / math.log(1 - 1 / LAWS[law])


def draw_counts(law: str, items: int) -> torch.Tensor:
    """The counts of workload.cuh's draw_workload: they add up to `items`."""
    drawn = int(1.05 * items / LAWS[law]) + 10_000
    counts = torch.from_dlpack(draw_lengths(law, drawn, items).astype(cupy.int32))
    ends = counts.cumsum(0)
    last = int(torch.searchsorted(ends, items))
    counts[last] -= ends[last] - items
    return counts[: last + 1].clone()


def seconds(call: Callable[[], object]) -> float:
    """The median of a few calls, or the time of the only one if it is very slow."""
    samples = []
    for _ in range(5):
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        call()
        stop.record()
        stop.synchronize()
        samples.append(float(start.elapsed_time(stop)) / 1e3)
        if samples[-1] > 0.2:
            break
    return statistics.median(samples)


def free_memory() -> None:
    """Each library keeps what it has freed, and the other cannot use it."""
    cupy.get_default_memory_pool().free_all_blocks()
    torch.cuda.empty_cache()


def compare(law: str, dtype: torch.dtype, copy_rate: float) -> None:
    size = FULL_BYTES // dtype.itemsize
    free_memory()
    counts = draw_counts(law, size)
    free_memory()
    values = torch.arange(len(counts), dtype=torch.int32, device="cuda").to(dtype)

    def report(method: str, runs: int, call: Callable[[], object]) -> None:
        free_memory()
        call()  # Fills the pool again, outside the timing.
        taken = seconds(call)
        floor = (FULL_BYTES + runs * (dtype.itemsize + COUNT_BYTES)) / copy_rate
        print(f"{method:25} {dtype.itemsize:5} {law:12} {taken * 1e6:12.1f} {floor / taken:6.1%}", flush=True)

    torch_decode = partial(torch.repeat_interleave, values, counts, output_size=size)
    cupy_decode = partial(cupy.repeat, cupy.from_dlpack(values), cupy.from_dlpack(counts))
    items = torch.from_dlpack(cupy_decode())
    free_memory()
    torch_encode = partial(torch.unique_consecutive, items, return_counts=True)
    found_values, found_counts = torch_encode()
    free_memory()
    again = cupy.repeat(cupy.from_dlpack(found_values), cupy.from_dlpack(found_counts))
    free_memory()
    if not torch.equal(torch_decode(), items) or not torch.equal(torch.from_dlpack(again), items):
        raise SystemExit(f"peers.py: the results differ for {law}, {dtype}")
    report("torch.repeat_interleave", len(counts), torch_decode)
    report("cupy.repeat", len(counts), cupy_decode)
    report("torch.unique_consecutive", len(found_counts), torch_encode)


def measure_copy_rate() -> float:
    source = torch.randint(256, (FULL_BYTES,), dtype=torch.uint8, device="cuda")
    return 2 * FULL_BYTES / seconds(partial(torch.empty_like(source).copy_, source))


def main() -> None:
    copy_rate = measure_copy_rate()
    versions = f"PyTorch {torch.__version__}, CuPy {cupy.__version__}"
    print(f"{torch.cuda.get_device_name()}, {versions}, copy rate {copy_rate / 1e9:.0f} GB/s")
    print(f"{'method':25} bytes {'lengths':12} microseconds  floor")
    for dtype in (torch.uint8, torch.int32, torch.int64):
        for law in LAWS:
            compare(law, dtype, copy_rate)


if __name__ == "__main__":
    main()
