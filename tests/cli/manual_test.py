#!/usr/bin/env python3
"""The documentation against the command: its examples run, and it names every option. Also the completions."""

import re
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

SUBCOMMANDS = ["encode", "convert", "decode", "test", "info", "bench", "compare"]  # Their examples follow on.

# What the examples take for granted. ./dev and sbatch stand in for the real ones.
SET_UP = r"""
mkdir data masks; cp "$1/data/cells.u16" data; cp data/cells.u16 labels.u32
split -b 100K labels.u32 masks/; cp labels.u32 disk.img; truncate -s 2500M disk.img
streak encode data/cells.u16 -o cells.u16.strk
streak convert --to nifti --shape 24x64x96 --dtype u2 cells.u16.strk -o scan.nii.gz
echo '{"size": [2, 3], "counts": [1, 4, 1]}' >results.json
printf '#!/bin/sh\n[ "$1" = run ] || exit 0\nshift; exec streak "$@"\n' >dev
cat >sbatch <<'END'
#!/bin/bash -e
for id in $(seq $(tr - ' ' <<<"${2#*=}")); do SLURM_ARRAY_TASK_ID=$id sh -c "$4"; done
END
chmod +x dev sbatch; PATH=$PATH:$PWD; export PARALLEL_HOME=$PWD
"""


def output_of(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, **options).stdout


def examples_in(page):
    """The sh blocks, but for those that build streak: the install test does that."""
    blocks = re.findall(r"^```sh\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
    return [block for block in blocks if "cmake" not in block]


class ManualTest(unittest.TestCase):
    def setUp(self):
        script = output_of("streak", "--completion", "fish")
        found = re.findall(r" -([sl]) (\S+)", script)
        self.options = {("-" if kind == "s" else "--") + name for kind, name in found}
        self.assertGreater(len(self.options), 50)

    def test_the_examples_run(self):
        helps = [output_of("streak", *words, "--help") for words in [[], *([each] for each in SUBCOMMANDS)]]
        from_help = [each.split("Examples")[1].split("\n", 1)[1] for each in helps]
        examples = [
            *examples_in("README.md"),
            *examples_in("man/streak.1.md"),
            *examples_in("man/streak-arrays.7.md"),
            from_help[0],
            "".join(from_help[1:]),
        ]
        self.assertGreater(len(examples), 5)
        for example in examples:
            with self.subTest(example), tempfile.TemporaryDirectory() as folder:
                script = SET_UP + example.replace("/tmp/", "./")
                output_of("bash", "-e", "-o", "pipefail", "-c", script, "bash", ROOT, cwd=folder)

    def test_the_manual_has_every_option_and_no_other(self):
        terms = re.findall(r"^(`-.*)\n: ", (ROOT / "man/streak.1.md").read_text(), re.MULTILINE)
        documented = set(re.findall(r"`(--?\w[\w-]*)", " ".join(terms))) | {f"-{level}" for level in range(10)}
        self.assertEqual(documented, self.options)

    def test_the_help_has_real_options_only(self):
        self.assertLessEqual(set(re.findall(r" (--[\w-]+)", output_of("streak", "--help"))), self.options)

    def test_a_subcommands_help_fits_80_columns(self):
        for subcommand in SUBCOMMANDS:
            self.assertLessEqual(max(map(len, output_of("streak", subcommand, "--help").splitlines())), 80, subcommand)

    def test_bash_completes(self):
        script = """source <(streak --completion bash); compopt() { :; }
            offer() { COMP_CWORD=$1; _streak streak "$3" "$2"; echo "${COMPREPLY[@]}"; }
            offer 1 streak dec; offer 2 encode --skip; offer 3 --device c"""
        self.assertEqual(output_of("bash", "-c", script), "decode\n--skip-existing\ncpu\n")

    def test_fish_completes(self):
        script = "streak --completion fish | source; complete -C 'streak dec'; complete -C 'streak -d --device cp'"
        with tempfile.TemporaryDirectory() as folder:
            self.assertEqual(
                re.findall(r"(?m)^\w+", output_of("fish", "-N", "-c", script, cwd=folder)), ["decode", "cpu"]
            )

    def test_zsh_completes(self):
        script = r"""streak --completion zsh >_streak; zmodload zsh/zpty; zpty shell TERM=dumb zsh -f
            zpty -w shell 'fpath=($PWD $fpath); autoload compinit; compinit -u -D; streak() { echo "[$*]"; }'
            zpty -w shell $'streak dec\t--skip\t--device=c\t'; zpty -w shell exit; zpty -r shell"""
        with tempfile.TemporaryDirectory() as folder:
            shown = output_of("zsh", "-fc", script, cwd=folder, timeout=120)
        self.assertIn("[decode --skip-existing --device=cpu]", shown)


if __name__ == "__main__":
    unittest.main()
