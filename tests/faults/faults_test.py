#!/usr/bin/env python3
"""Fails each system call, thread start and allocation of some jobs in turn. Usage: faults_test.py ALLOCATOR

Every run must end in a result or a message, leave only whole outputs, and keep each input or an output that stands for it.
"""

import bisect
import itertools
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from collections import Counter
from pathlib import Path

ALLOCATOR = sys.argv.pop(1)

# Every other call that a job makes fails in turn.
CANNOT_FAIL = "arch_prctl execve exit exit_group futex getpid gettid rseq sched_yield set_robust_list set_tid_address"
SIGNALS = "rt_sigaction rt_sigprocmask rt_sigtimedwait"  # Only for a bad signal number.
MEMORY = "brk mmap mprotect munmap"  # These fail as allocations and thread starts. The dynamic loader would crash.
ERRORS = {
    **dict.fromkeys(["openat", "linkat", "renameat", "renameat2", "mkdir", "mkdirat"], "ENOSPC"),
    **dict.fromkeys(["dup", "fcntl", "eventfd2"], "EMFILE"),
    **dict.fromkeys(["clone", "clone3"], "EAGAIN"),
}
STREAM = "-"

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
        self.piped = b""

    def run_afresh(self, before, command, **environment):
        """Also returns the files that are left, with any standard output as one of them."""
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        self.mark.unlink(missing_ok=True)
        for name, data in before.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(data)
        options = {"cwd": self.folder, "env": os.environ | environment, "input": self.piped, "timeout": 60}
        ran = subprocess.run(command, capture_output=True, check=False, **options)
        return ran, contents(self.folder) | ({STREAM: ran.stdout} if ran.stdout else {})

    def strace(self, *options):
        return ["strace", "--quiet=all", "-fo", self.mark, *options]

    def with_each_call_failing(self, before, command):
        self.run_afresh(before, self.strace() + command)
        calls = set(re.findall(r"(?m)^\d+ +(\w+)\(", self.mark.read_text(errors="replace")))
        for call in sorted(calls - set(f"{CANNOT_FAIL} {SIGNALS} {MEMORY}".split())):
            # strace counts each thread's calls apart, so the Nth of every thread fails.
            for number in itertools.count(1):
                injection = f"inject={call}:error={ERRORS.get(call, 'EIO')}:when={number}"
                ran, left = self.run_afresh(before, self.strace("-e", f"trace={call}", "-e", injection) + command)
                if "INJECTED" not in self.mark.read_text(errors="replace"):
                    break
                yield injection, ran, left

    def fail_allocation(self, number, before, command):
        """None if the job makes fewer."""
        fault = {"STREAK_FAILING_ALLOCATION": str(number), "STREAK_FAULT_MARK": str(self.mark)}
        result = self.run_afresh(before, command, LD_PRELOAD=ALLOCATOR, **fault)
        return result if self.mark.exists() else None

    def with_each_allocation_failing(self, before, command, with_the_parser):
        # Most allocations build the option parser, and one job is enough for those.
        parser = bisect.bisect(
            range(1, 1 << 14), False, key=lambda n: not self.fail_allocation(n, {}, ["streak", "-V"])
        )
        for number in itertools.count(1 if with_the_parser else parser - 50):
            if not (result := self.fail_allocation(number, before, command)):
                return
            yield f"allocation {number}", *result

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
        self.assertTrue(after.get(STREAM, b"").startswith(left.pop(STREAM, b"")), story)
        for name, data in left.items():
            self.assertTrue(data in (before.get(name), after.get(name)), story)
        for name in before.keys() - left.keys():
            self.assertTrue(name in outputs and left.get(outputs[name]) == after[outputs[name]], story)
        return "refused in the job" if re.match(rb"streak: .*: .", ran.stderr) else "refused"

    def try_every_fault(self, words, before, outputs=None, with_the_parser=False):
        """`outputs` gives the output of each input that may be removed."""
        command = ["streak", *words.split()]
        ran, after = self.run_afresh(before, command)
        self.assertEqual((ran.returncode, ran.stderr), (0, b""))
        kinds = {
            "calls": self.with_each_call_failing(before, command),
            "allocations": self.with_each_allocation_failing(before, command, with_the_parser),
        }
        for kind, runs in kinds.items():
            endings = Counter(self.check(*run, before, after, outputs or {}) for run in runs)
            print(f"{words}, {kind}: {dict(endings)}")
            self.assertGreater(endings["refused in the job"], 5)

    def test_replacing_a_file_on_several_threads(self):
        self.try_every_fault("encode -f -T3 a", {"a": LARGE, "a.strk": b"old"})
        self.try_every_fault("decode -T3 --rm a.strk", {"a.strk": encoded(LARGE)}, {"a.strk": "a"})

    def test_a_batch_that_removes_its_inputs(self):
        before = {"in/a": CELLS, "in/sub/b": b"b" * 99, "out/in/a.strk": b"old"}
        self.try_every_fault(
            "encode -rf -T2 --rm in -O out", before, {"in/a": "out/in/a.strk", "in/sub/b": "out/in/sub/b.strk"}
        )

    def test_pipes(self):
        self.piped = encoded(CELLS)
        self.try_every_fault("decode -T1", {})

    def test_foreign_files(self):
        self.try_every_fault("decode m.json -O out", {"m.json": MASKS}, with_the_parser=True)
        self.try_every_fault("convert a.strk --to simg", {"a.strk": encoded(CELLS)})


if __name__ == "__main__":
    unittest.main()
