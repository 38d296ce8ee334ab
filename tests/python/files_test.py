"""Files that are cut short, changed, damaged, replaced or falsely named."""

import contextlib
import errno
import io
import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from samples import assert_same, damaged, labels, run_python

import streak


class FullDisk(io.BytesIO):
    is_full = False

    def write(self, data):
        if self.is_full:
            raise OSError(errno.ENOSPC, "full")
        return super().write(data)


def is_whole(data):
    try:
        streak.decompress(data)
    except streak.Error:
        return False
    return True


def test_a_file_passes_for_whole_only_if_it_holds_all_that_was_written():
    with streak.open("a.strk", "wb") as file:
        for size in (1, (64 << 20) - 1, 1, 70 << 20):
            file.write(bytes(size))
            assert not is_whole(Path("a.strk").read_bytes())
        file.flush()
        assert len(streak.decompress(Path("a.strk").read_bytes())) == file.tell()
        file.write(b"more")
        shutil.copyfile("a.strk", "killed.strk")
    assert streak.decompress(Path("a.strk").read_bytes()).endswith(b"\0more")
    for mode in ("rb", "ab"):
        with pytest.raises(streak.Error, match=r"killed\.strk: .*cut short"):
            streak.open("killed.strk", mode)


@pytest.mark.parametrize(("mode", "data"), [("wb", b"abc"), ("wt", "abc"), ("wb", b"")])
def test_an_exception_leaves_a_file_that_is_cut_short(mode, data):
    file = io.BytesIO()
    with contextlib.suppress(KeyboardInterrupt), streak.open(file, mode) as writer:
        writer.write(data)
        raise KeyboardInterrupt
    with pytest.raises(streak.Error):
        streak.decompress(file.getvalue())
    assert streak.decompress(file.getvalue()[:-4]) == b"abc"[: len(data)]


@pytest.mark.parametrize(
    ("mode", "end", "is_whole"),
    [("wt", "1 / 0", False), ("wt", "os._exit(0)", False), ("wt", "pass", True), ("at", "1 / 0", True)],
)
def test_a_program_that_fails_leaves_a_file_that_is_cut_short(tmp_path, mode, end, is_whole):
    path = tmp_path / "a.strk"
    writes = f"import os, streak; f = streak.open({str(path)!r}, {mode!r}); f.write('a'); f.flush(); f.write('b')"
    subprocess.run([sys.executable, "-c", f"{writes}; {end}"], check=False, capture_output=True)
    with contextlib.nullcontext() if is_whole else pytest.raises(streak.Error):
        assert streak.decompress(path.read_bytes()) == b"ab"


def test_after_a_failed_write_every_call_fails():
    file = streak.open(disk := FullDisk(), "wb")
    file.write(b"lost")
    disk.is_full = True
    with pytest.raises(OSError, match="full"):
        file.flush()
    disk.is_full = False
    for call in (file.flush, lambda: file.write(b"more"), file.close):
        with pytest.raises(OSError, match="a write has failed"):
            call()
    assert file.closed and not is_whole(disk.getvalue())


def test_a_full_pipe_that_does_not_block_is_an_error():
    reading, writing = os.pipe2(os.O_NONBLOCK)
    with open(reading), open(writing, "wb", buffering=0) as pipe:
        file = streak.open(pipe, "wb")
        file.write(np.random.default_rng(0).bytes(1 << 20))
        with pytest.raises(BlockingIOError):
            file.close()


def test_a_file_that_is_rewritten_under_a_reader_is_an_error():
    old = labels((64, 256, 256))
    streak.save("a.strk", old)
    streak.save("b.strk", old[::-1])
    os.utime("a.strk", (0, 0))
    array = streak.Array("a.strk")
    with streak.open("a.strk") as file, open("a.strk", "rb") as raw, streak.open(raw) as wrapped:
        assert_same(array[0], old[0])
        shutil.copyfile("b.strk", "a.strk")
        for read in (lambda: np.asarray(array), array.labels, lambda: array.save("c.strk"), file.read, wrapped.read):
            with pytest.raises(streak.Error, match="has changed since it was opened"):
                read()


def test_saving_over_an_open_file_does_no_harm():
    streak.save("a.strk", labels())
    array = streak.Array("a.strk")
    array.mask(0).save("a.strk")
    assert_same(np.asarray(array), labels())


def test_damage_is_never_saved_over_a_good_file():
    streak.save("backup.strk", labels())
    blob = Path("backup.strk").read_bytes()
    Path("bad.strk").write_bytes(damaged(blob, len(blob) // 2))
    with pytest.raises(streak.Error, match=r"^bad\.strk: offset"):
        streak.Array("bad.strk").save("backup.strk")
    assert Path("backup.strk").read_bytes() == blob


def test_a_file_that_is_replaced_keeps_its_rights():
    streak.save("a.strk", labels())
    os.chmod("a.strk", 0o666)
    streak.save("a.strk", labels())
    assert os.stat("a.strk").st_mode & 0o777 == 0o666
    entries = (1, 6, -1), (2, 4, 1234), (4, 0, -1), (16, 4, -1), (32, 0, -1)  # Only the user 1234 may also read it.
    access_list = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    os.setxattr("a.strk", "system.posix_acl_access", access_list)
    if os.geteuid() == 0:
        os.chown("a.strk", 1111, 4321)
    before = os.stat("a.strk")
    streak.save("a.strk", labels())
    after = os.stat("a.strk")
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)
    assert os.getxattr("a.strk", "system.posix_acl_access") == access_list


@pytest.mark.parametrize("name", ["a.jpg", "a.gz", "a.png.strk", "a.tif.strk"])
def test_a_name_that_says_another_kind_is_refused(name):
    for save in (lambda: streak.save(name, labels()), lambda: streak.Array(labels()).save(name)):
        with pytest.raises(ValueError, match="choose another name"):
            save()
    if not name.endswith(".strk"):
        with pytest.raises(ValueError, match="choose another name"):
            streak.open(name, "wb")
    assert not os.listdir()


def test_small_results_take_little_memory():
    run_python("""
        import resource, numpy as np, streak
        y, x = np.ogrid[:217, :181]
        source = streak.Array((np.hypot(y - 100, x - 90) // 9).astype("u1"))
        source.remap({1: 2})
        size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (size + (32 << 20),) * 2)
        kept = [source.remap({1: 2}) for _ in range(2000)]
    """)
