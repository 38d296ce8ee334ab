"""The gpu engine beside the bus, and `--device auto` beside both engines."""

import subprocess
from collections.abc import Iterator

from cpu import THREADS, Row
from harness import DIRECTIONS, GIB, MIB, Command, Corpus, Profile, print_table, profile, race, seconds

LARGE_FILES = ("connectome.u32", "landmask.u8")
GPU_STAGES = ("upload", "kernels", "download")
THREAD_STAGES = ("read", "detect", "unpack", "engine", "pack")


def busiest_stage(run: Profile) -> tuple[str, float]:
    """The GPU's units and the writer each work alone. The other stages share the threads; waiting is not work."""
    busy = {stage: run.stages.get(stage, 0) for stage in (*GPU_STAGES, "write")}
    busy["threads"] = sum(run.stages.get(stage, 0) for stage in THREAD_STAGES) / run.threads
    return max(busy.items(), key=lambda stage: stage[1])


def peak_device_memory(command: Command) -> int:
    """In MiB, with CUDA's own context: how far the card's use rises while the command runs."""
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits", "--id=0"]
    used = [int(subprocess.check_output(query))]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            used.append(int(subprocess.check_output(query)))
    return max(used) - used[0]


def bus(corpus: Corpus) -> None:
    bus_rates = dict(zip(DIRECTIONS, map(float, subprocess.check_output(["copy_rate"]).split()), strict=True))

    def rows() -> Iterator[Row]:
        for name in LARGE_FILES:
            data = corpus.input(name, corpus.large_size)
            for direction, bus_rate in bus_rates.items():
                runs = [profile(data.streak(direction, "--device", "gpu")) for _ in range(5)]
                run = sorted(runs, key=lambda each: each.stages["wall"])[len(runs) // 2]
                wall, (stage, busy) = run.stages["wall"], busiest_stage(run)
                rate = data.size / wall / 1e9
                yield [name, direction, run.stages["start-up"], rate, bus_rate, rate / bus_rate, stage, wall / busy]

    columns = ["file", "", "start-up s", "GB/s", "bus GB/s", "of the bus", "busiest", "wall / busiest"]
    print_table("The gpu engine at -1 (targets: 0.70 of the bus; 1.15 of the busiest stage)", columns, rows())
    command = corpus.input(LARGE_FILES[0], corpus.large_size).streak("encode", "--device", "gpu")
    print(f"\n{profile(command).detail}; {peak_device_memory(command)} MiB with CUDA's context (targets: 128; 1024)")


def auto(corpus: Corpus) -> None:
    def rows() -> Iterator[Row]:
        for size in (MIB, GIB, corpus.large_size):
            for name in LARGE_FILES if size == corpus.large_size else LARGE_FILES[:1]:
                for threads in (1, THREADS):
                    for direction in DIRECTIONS:
                        data = corpus.input(name, size)
                        on_cpu, on_gpu, chosen = (
                            data.streak(direction, "--device", device, f"-T{threads}")
                            for device in ("cpu", "gpu", "auto")
                        )
                        gpu_time = seconds(on_gpu)
                        cpu_time, auto_time = race([on_cpu, chosen], 0.3 if size == MIB else 1.5)
                        times = [time * 1000 for time in (cpu_time, gpu_time, auto_time)]
                        yield [name, size // MIB, threads, direction, *times, auto_time / min(cpu_time, gpu_time)]

    columns = ["file", "MiB", "threads", "", "cpu ms", "gpu ms", "auto ms", "auto / better"]
    print_table("--device auto, whole process (target: 1.10)", columns, rows())
