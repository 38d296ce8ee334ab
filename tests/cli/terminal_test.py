#!/usr/bin/env python3
"""The command in a pseudo-terminal of 80 by 24."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import tempfile
import termios
import time
import unittest


class Terminal:
    def __init__(self, script, folder, **environment):
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}
        streams = {"stdin": slave, "stdout": slave, "stderr": slave}
        self.process = subprocess.Popen(["bash", "-c", script], cwd=folder, env=environment, **streams)
        os.close(slave)
        self.shown = b""

    def read_until(self, pattern):
        """Or until the script ends."""
        while not re.search(pattern, self.shown):
            assert select.select([self.master], [], [], 120)[0], f"stuck after {self.shown}"
            try:
                self.shown += os.read(self.master, 4096)
            except OSError:
                break

    def finish(self):
        self.read_until(b"(?!)")
        os.close(self.master)
        return self.process.wait()


class TerminalTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = folder.name
        subprocess.run("truncate -s 64M mask; streak mask; mkfifo gate", shell=True, cwd=self.folder, check=True)

    def run_script(self, script):
        terminal = Terminal(script, self.folder)
        return terminal.finish(), terminal.shown

    def held_up(self, options, until, **environment):
        """What a decode shows whose reader waits halfway: for a pattern, or else for longer than the bar does."""
        script = f"streak decode -c {options} mask.strk | {{ head -c 32M; cat gate -; }} >/dev/null"
        terminal = Terminal(script, self.folder, **environment)
        if until:
            terminal.read_until(until)
        else:
            time.sleep(1.5)
        os.close(os.open(f"{self.folder}/gate", os.O_WRONLY))
        self.assertEqual(terminal.finish(), 0)
        return terminal.shown

    def test_a_bare_streak_shows_help_that_fits_the_screen(self):
        status, shown = self.run_script("streak")
        lines = shown.decode().splitlines()
        self.assertEqual(status, 0)
        self.assertIn("Examples", shown.decode())
        self.assertLess(len(lines), 24)
        self.assertLessEqual(max(map(len, lines)), 80)

    def test_encoded_data_stays_off_the_terminal_unless_forced(self):
        for script in ("streak -c mask", "streak <mask", "streak mask -o /dev/stdout", "streak -d"):
            status, shown = self.run_script(script)
            self.assertEqual(status, 1)
            self.assertRegex(shown, b"^streak: .* a terminal")
        self.assertIn(b"TRK", self.run_script("streak -cf mask")[1])

    def test_short_work_is_silent(self):
        self.assertEqual(self.run_script("streak test mask.strk"), (0, b""))

    def test_long_work_shows_a_bar_and_wipes_it(self):
        shown = self.held_up("", until=rb" 5\d% .* left")
        self.assertRegex(shown, rb"\[\x1b\[32m=+ +\x1b\[0m\] +5\d% +3\d\.\d\d MiB +[\d.]+ MiB/s +0:\d\d left")
        self.assertRegex(shown, rb"\r +\r$")
        self.assertNotIn(b"\n", shown)

    def test_no_color_is_honoured(self):
        shown = self.held_up("", until=b"left", NO_COLOR="1")
        self.assertNotIn(b"\x1b", shown)
        self.assertLess(max(map(len, shown.split(b"\r"))), 80)

    def test_progress_is_off_when_asked_or_redirected(self):
        for options in ("-q", "--no-progress", "2> >(cat)"):
            self.assertEqual(self.held_up(options, until=None), b"")

    def test_forced_progress_ends_in_a_line(self):
        self.assertRegex(self.run_script("streak test --progress mask.strk 2>&1 | cat")[1], rb"100% +64.00 MiB .*\n$")


if __name__ == "__main__":
    unittest.main()
