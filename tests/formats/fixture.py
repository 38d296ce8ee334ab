"""What the tests of the foreign formats share. They are in Python, where those formats' own tools are."""

import importlib
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SKIPPED = 77


def skip(reason):
    print(f"skipped: {reason}")
    sys.exit(SKIPPED)


def need(module):
    try:
        return importlib.import_module(module)
    except ImportError:
        skip(f"Python has no {module}")


class Case(unittest.TestCase):
    """Runs streak in an empty folder."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def names(self, under="."):
        return sorted(path.name for path in (self.folder / under).iterdir())

    def run_streak(self, words, data=b""):
        words = words.split() if isinstance(words, str) else words
        return subprocess.run(
            ["streak", *words], cwd=self.folder, input=data, capture_output=True, check=False, timeout=120
        )

    def streak(self, words, data=b"", warning=""):
        """Its output. It must succeed, with no message but the warning."""
        ran = self.run_streak(words, data.encode() if isinstance(data, str) else data)
        self.assertRegex(ran.stderr.decode(), warning or "^$")
        self.assertEqual(ran.returncode, 0)
        return ran.stdout

    def peak_memory(self, words):
        """In bytes. It must succeed."""
        if not shutil.which("time") or b"__sanitizer_" in Path(shutil.which("streak")).read_bytes():
            self.skipTest("it needs GNU time, and a build without sanitizers")
        command = ["time", "-f%M", "streak", *words.split()]
        ran = subprocess.run(command, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
        return int(ran.stderr) << 10

    def refused(self, words, data, message, status=1):
        """It must fail so, and leave no file."""
        before = self.names()
        ran = self.run_streak(words, data.encode() if isinstance(data, str) else data)
        self.assertIn(message, ran.stderr.decode())
        self.assertEqual(ran.returncode, status)
        self.assertEqual(self.names(), before)

    def assert_survives_damage(self, name, data):
        """Every cut, and a change of every byte, ends in a result or a message."""
        (self.folder / "damaged").mkdir()
        for at in range(len(data)):
            for kind, byte in enumerate((b"", bytes([data[at] ^ 1]), bytes([data[at] ^ 0xFF]))):
                self.write(f"damaged/{at}-{kind}", data[:at] + (byte and byte + data[at + 1 :]))
        inputs = [f"damaged/{each}" for each in self.names("damaged")]
        ran = self.run_streak(["decode", "-cq", "--from", name, "--max-output", "1M", *inputs])
        self.assertEqual(ran.returncode, 1)
        for line in ran.stderr.decode().splitlines():
            self.assertRegex(line, r"^streak: damaged/[-\d]+: (?!out of memory|std::|basic_|vector)\w")
