"""Imports, threads, signals, forks and the exit."""

import importlib.resources
import inspect
import multiprocessing
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from samples import assert_same, labels, run_python

import streak


def test_importing_takes_no_framework_and_no_cuda():
    script = """import sys, streak
streak.decode(streak.encode([1, 2]))
print({"torch", "cupy", "jax", "zarr", "h5py", "numcodecs"} & set(sys.modules), "libcuda" in open("/proc/self/maps").read())"""
    assert run_python(script) == "set() False\n"


def test_all_is_typed_and_documented():
    assert (importlib.resources.files("streak") / "py.typed").is_file()
    methods = [value for name, value in vars(streak.Array).items() if inspect.isfunction(value) and name[0] != "_"]
    for public in [getattr(streak, name) for name in streak.__all__] + methods:
        assert public.__doc__, public
    stub = (importlib.resources.files("streak") / "_core.pyi").read_text()
    assert [name for name in dir(streak._core) if name[0] != "_" and name not in stub] == []


NOISE = np.random.default_rng(0).integers(0, 4, 1 << 20, "u1")


@pytest.mark.parametrize(
    "call",
    [
        lambda blob, array: streak.compress(NOISE),
        lambda blob, array: streak.encode(NOISE),
        lambda blob, array: streak.decompress(blob),
        lambda blob, array: streak.decode(blob),
        lambda blob, array: array[::2],
        lambda blob, array: array.mask(1),
        lambda blob, array: streak.repeat(NOISE[:9], 1 << 20),
        lambda blob, array: streak.coco.encode(NOISE.reshape(1024, -1)),
    ],
)
def test_calls_release_the_gil(call):
    """No thread is ever made to give up the GIL here, so the other one runs only if the call lets it."""
    blob = streak.encode(NOISE)
    array = streak.Array(blob)
    steps, stop = [], threading.Event()

    def count():
        while not stop.is_set():
            steps.append(time.sleep(0.0001))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    other = threading.Thread(target=count)
    other.start()
    try:
        # A busy machine may give the other thread no core for many calls.
        before, deadline = len(steps), time.monotonic() + 10
        while len(steps) == before and time.monotonic() < deadline:
            call(blob, array)
        assert len(steps) > before
    finally:
        stop.set()
        sys.setswitchinterval(interval)
        other.join()


# Slow to decode, even on many cores: 16,000 frames whose runs are long enough for the mixed coding.
SLOW = """
import io, numpy, os, signal, streak
noise = numpy.random.default_rng(0).integers(0, 4, 1 << 20, "u1").repeat(2)
header = io.BytesIO()
numpy.lib.format.write_array_header_1_0(header, {"descr": "u1", "fortran_order": False, "shape": (1000, noise.size)})
blob = streak.compress(header.getvalue()) + streak.compress(noise[:1 << 15].repeat(4), level=9) * 16000
"""


@pytest.mark.parametrize(
    "call",
    [
        "streak.decompress(blob)",
        "streak.decode(blob, threads=1)",
        "streak.Array(blob).counts()",
        "streak.Array(blob)[:, ::9999]",
        "streak.open(io.BytesIO(blob)).read()",
        "streak.save('a.strk', numpy.tile(noise, 100), level=9, frame_size=1 << 16, threads=1)",
    ],
)
def test_ctrl_c(call):
    """Signals that wait for a call's end are handled only once. So a third one shows that the call looked for them."""
    script = f"""{SLOW}
handled = []
def handle(*_):
    handled.append(streak.compress(b"a call within the call"))
    if len(handled) == 3: raise KeyboardInterrupt
signal.signal(signal.SIGALRM, handle)
signal.setitimer(signal.ITIMER_REAL, 0.2, 0.02)
try:
    {call}
except KeyboardInterrupt:
    print(os.listdir(), streak.decompress(streak.compress(b"usable")))
signal.setitimer(signal.ITIMER_REAL, 0)"""
    assert run_python(script) == "[] b'usable'\n"


def test_exiting_beside_daemon_threads():
    script = """import streak, threading, time
def work():
    while True: streak.decompress(streak.compress(bytes(99999)))
for _ in range(4): threading.Thread(target=work, daemon=True).start()
time.sleep(0.1)"""
    assert run_python(script) == ""


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_children_share_an_open_file():
    Path("a.strk").write_bytes(streak.compress(NOISE.repeat(4), frame_size=4096))

    def read_at_random():
        for offset in np.random.default_rng(os.getpid()).integers(0, len(NOISE), 300):
            assert file.seek(4 * offset) == 4 * offset and file.read(1)[0] == NOISE[offset]

    with streak.open("a.strk") as file:
        children = [multiprocessing.get_context("fork").Process(target=read_at_random) for _ in range(3)]
        for step in ["start", "join"]:
            for child in children:
                getattr(child, step)()
    assert [child.exitcode for child in children] == [0, 0, 0]


def test_threads_share_an_array():
    array = labels((64, 200, 200))
    shared = streak.Array(array, frame_size=1 << 16)
    with ThreadPoolExecutor(8) as pool:
        assert_same(list(pool.map(shared.__getitem__, range(64))), array)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_other_processes(method):
    array = labels((128, 200, 200))
    shared = streak.Array(array)
    assert_same(shared, array)  # On several threads.
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert_same(pool.apply(np.asarray, [shared]), array)
