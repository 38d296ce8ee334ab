#!/usr/bin/env python3
"""Fails each system call, thread start and allocation of some jobs in turn. Usage: faults_test.py ALLOCATOR

Every run must end in a result or a message, leave only whole outputs, and keep each input or an output that stands for it.
"""

import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from collections import Counter
from pathlib import Path

ALLOCATOR = sys.argv.pop(1)

# strace counts each thread's calls apart, so the Nth of every thread fails.
FAULTS = {
    "read,pread64,write,fsync,ftruncate,lseek,close,newfstatat,fstat,getdents64": "EIO",
    "openat,linkat,renameat,renameat2,mkdir,mkdirat,unlink,unlinkat": "ENOSPC",
    "dup,fcntl,eventfd2": "EMFILE",
    "clone,clone3": "EAGAIN",
}

# Most allocations are the option parser's, and one job is enough for those.
PAST_THE_PARSER = 1700

CELLS = (Path(__file__).resolve().parents[2] / "data/cells.u16").read_bytes()
LARGE = CELLS * 5 + bytes(8 << 20) + CELLS + bytes(1 << 20)
MASKS = b'[{"id": 1, "segmentation": {"size": [2, 3], "counts": "141"}}, {"id": 2, "size": [1, 1], "counts": [1]}]'


def encoded(data):
    return subprocess.run(["streak"], input=data, stdout=subprocess.PIPE, check=True).stdout


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class FaultsTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder, self.mark = Path(scratch.name, "job"), Path(scratch.name, "mark")

    def run_afresh(self, before, command, **environment):
        shutil.rmtree(self.folder, ignore_errors=True)
        self.mark.unlink(missing_ok=True)
        for name, data in before.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(data)
        ran = subprocess.run(
            command, cwd=self.folder, env=os.environ | environment, capture_output=True, timeout=60, check=False
        )
        return ran, contents(self.folder)

    def check(self, fault, ran, left, before, after, outputs):
        """Returns how it ended."""
        story = f"{fault}: status {ran.returncode}, {ran.stderr}, {sorted(left)}"
        if ran.returncode == 127 and left == before:
            return "not started"  # By the dynamic loader.
        if ran.returncode == 0:
            self.assertTrue(left == after, story)
            return "done"
        self.assertEqual(ran.returncode, 1, story)
        self.assertTrue(ran.stderr.startswith(b"streak: "), story)
        for name, data in left.items():
            self.assertTrue(data in (before.get(name), after.get(name)), story)
        for name in before.keys() - left.keys():
            self.assertTrue(name in outputs and left.get(outputs[name]) == after[outputs[name]], story)
        return "refused"

    def try_every_fault(self, words, before, outputs=None, first_allocation=PAST_THE_PARSER):
        """`outputs` gives the output of each input that may be removed."""
        command = ["streak", *words.split()]
        ran, after = self.run_afresh(before, command)
        self.assertEqual((ran.returncode, ran.stderr), (0, b""))
        endings = Counter()
        for calls, error in FAULTS.items():
            for call in calls.split(","):
                for number in itertools.count(1):
                    injection = f"inject=?{call}:error={error}:when={number}"
                    traced = ["strace", "--quiet=all", "-fo", self.mark, "-e", f"trace=?{call}", "-e", injection]
                    ran, left = self.run_afresh(before, traced + command)
                    if "INJECTED" not in self.mark.read_text(errors="replace"):
                        break
                    endings[self.check(injection, ran, left, before, after, outputs or {})] += 1
        for number in itertools.count(first_allocation):
            fault = {"STREAK_FAILING_ALLOCATION": str(number), "STREAK_FAULT_MARK": str(self.mark)}
            ran, left = self.run_afresh(before, command, LD_PRELOAD=ALLOCATOR, **fault)
            if not self.mark.exists():
                break
            endings[self.check(f"allocation {number}", ran, left, before, after, outputs or {})] += 1
        self.assertGreater(number, first_allocation + 100)
        print(f"{words}: {dict(endings)}")
        self.assertGreater(endings["refused"], 20)

    def test_replacing_a_file_on_several_threads(self):
        self.try_every_fault("encode -f -T3 a", {"a": LARGE, "a.strk": b"old"})
        self.try_every_fault("decode -T3 --rm a.strk", {"a.strk": encoded(LARGE)}, {"a.strk": "a"})

    def test_a_batch_that_removes_its_inputs(self):
        before = {"in/a": CELLS, "in/sub/b": b"b" * 99, "out/in/a.strk": b"old"}
        self.try_every_fault(
            "encode -rf -T2 --rm in -O out", before, {"in/a": "out/in/a.strk", "in/sub/b": "out/in/sub/b.strk"}
        )

    def test_foreign_files(self):
        self.try_every_fault("decode m.json -O out", {"m.json": MASKS}, first_allocation=1)
        self.try_every_fault("convert a.strk --to simg", {"a.strk": encoded(CELLS)})


if __name__ == "__main__":
    unittest.main()
