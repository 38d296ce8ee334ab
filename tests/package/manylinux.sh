#!/usr/bin/env bash
# Tests the wheel that `./dev wheel` has made, with no compiler at hand. Usage: manylinux.sh BUILD TEST_TOOL...
set -euo pipefail
build=$1
source=$(dirname "$(readlink -f "$0")")/../..
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$build/python-3.10/bin/python" -m venv clean
env PATH="$work/clean/bin" pip install --quiet --only-binary :all: \
  "$build"/dist/*-cp310-abi3-manylinux_2_28_x86_64.whl "${@:2}"
if compgen -G 'clean/lib/*/site-packages/streak_codec.libs'; then
  echo "auditwheel has grafted these libraries, which slows the command's start" >&2
  exit 1
fi
[[ -s $(echo clean/lib/python3.10/site-packages/streak_codec-*.dist-info/licenses/tiff.txt) ]]

# With the C and C++ libraries of 2018, and none of this system's.
on_old_system() {
  local glibc=$build/manylinux/x86_64-conda-linux-gnu/sysroot/lib64 gcc=$build/libstdc++-7/lib
  # Preloaded, since Python would prefer those of its own environment, which has the zlib that h5py needs.
  env -i LD_PRELOAD="$gcc/libgcc_s.so.1:$gcc/libstdc++.so.6" "$glibc/ld-linux-x86-64.so.2" --inhibit-cache \
    --library-path "$glibc:$build/python-3.10/lib" "$work/clean/bin/$1" "${@:2}"
}
on_old_system python - <<'END'
import ctypes, os
import h5py, numpy, streak, streak.hdf5

assert os.confstr("CS_GNU_LIBC_VERSION") == "glibc 2.28"
labels = numpy.eye(50, dtype="u2")
for name in "a.npy.strk", "a.nii.gz", "a.png", "a.tif":
    streak.save(name, labels)
    assert (streak.load(name) == labels).all()
with h5py.File("a.h5", "w") as file:
    file.create_dataset("a", data=labels, compression=streak.hdf5.Streak())
assert (h5py.File("a.h5")["a"][...] == labels).all()

# The module and nanobind's backend share one count of exceptions.
try:
    streak.decode(b"damaged")
except streak.Error:
    assert ctypes.CDLL("libstdc++.so.6")._ZSt19uncaught_exceptionsv() == 0
END
on_old_system streak convert a.png -o b.npy
on_old_system streak decode -c a.npy.strk | cmp - b.npy

env -i PATH="$work/clean/bin" PYTHONDONTWRITEBYTECODE=1 pytest --quiet "$source/tests/python"
