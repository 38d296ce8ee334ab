#!/usr/bin/env bash
# Installs the libraries, and uses them from projects outside the tree. Usage: package.sh SOURCE BUILD
set -euo pipefail
source=$1 build=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() { echo "$*" >&2 && exit 1; }

configure() {
  local project=$1 folder=$2
  shift 2
  cmake -G Ninja -S "$source/$project" -B "$folder" -DCMAKE_PREFIX_PATH="$work/moved" \
    -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCMAKE_DISABLE_FIND_PACKAGE_{CLI11,doctest}=ON --no-warn-unused-cli "$@"
}

# Of streak's own flags and folders, only the public headers' may reach a user's compiler.
check_flags() {
  local command
  command=$(grep '"command".*mask.cpp' "$1/compile_commands.json")
  if grep -E -- ' -W| -fvisibility| -DFMT|/lib ' <<<"$command"; then fail "streak's flags leak into $1"; fi
}

has_cuda() { grep -q 'HAS_CUDA ON' moved/lib*/cmake/streak/streak-config.cmake; }

cmake --install "$build" --prefix installed
mv installed moved

configure man/examples examples -DCMAKE_CUDA_ARCHITECTURES=75
cmake --build examples
c++ -std=c++20 -fsyntax-only -Wall -Wextra -Werror -I moved/include "$source/man/examples/mask.cpp"
check_flags examples
[[ $(examples/mask) == "1000 pixels are set in row 1000" ]]
[[ $(examples/boxes) == "900 items, in 3 rows" ]]
examples/clean_up volume.npy.strk clean.nii.gz
[[ $(moved/bin/streak compare --json volume.npy.strk clean.nii.gz) == *'"both": 900'* ]]
[[ $(examples/scores) == "label 1: Dice 0.983051, Hausdorff 1" ]]
[[ $(examples/entries 2>/dev/null) == *'"image_id": "a.jpg", "category_id": 3,'*'"counts": "141"}}'$'\n]' ]]
if nvidia-smi -L >/dev/null 2>&1 && has_cuda; then
  [[ $(examples/labels) == "the labels end with 899" ]]
fi

libraries=$(dirname moved/lib*/libstreak.a)
read -ra flags < <(PKG_CONFIG_PATH=$work/$libraries/pkgconfig pkg-config --cflags --libs streak)
cc -std=c99 -Wall -Wextra -Wpedantic -Werror "$source/man/examples/round_trip.c" "${flags[@]}" -o round_trip
[[ $(LD_LIBRARY_PATH=$libraries ./round_trip) == "262144 bytes are back" ]]
readelf -d round_trip | grep -q 'libstreak-c\.so\.0'
if nm -D --defined-only "$libraries/libstreak-c.so" | grep -v ' streak_'; then fail "libstreak-c.so exports those too"; fi
if grep -c libcuda "$libraries/libstreak-c.so"; then fail "libstreak-c.so holds CUDA"; fi
if ldd "$libraries/hdf5/plugin/libh5streak.so" | grep 'not found'; then fail "the HDF5 filter cannot be loaded"; fi
[[ ! -e $libraries/libstreak.so ]] || fail "-lstreak would not find the archive"

for example in "$source"/man/examples/*.{c,cpp,cu}; do
  [[ $(cat "$source"/man/*.3.md) == *"$(<"$example")"* ]] || fail "the manual does not show $example as it is"
done

configure tests/package shared -DROUTE=shared -DCMAKE_DISABLE_FIND_PACKAGE_{PNG,ZLIB}=ON
cmake --build shared

if has_cuda; then
  mkdir mock
  cat >mock/FindCUDAToolkit.cmake <<'END'
include(FindPackageHandleStandardArgs)
set(version 99.0)
find_package_handle_standard_args(CUDAToolkit REQUIRED_VARS version VERSION_VAR version)
END
  refusal=$(configure tests/package later -DROUTE=shared -DCMAKE_MODULE_PATH="$work/mock" 2>&1) || true
  [[ $refusal == *unsuitable* ]] || fail "the package takes a later major version of CUDA"
fi

configure tests/package device -DROUTE=device -DCMAKE_DISABLE_FIND_PACKAGE_{PkgConfig,Threads,CUDAToolkit}=ON

# The library itself is not built again: that takes minutes, and is the same target as above.
configure tests/package subdirectory -DROUTE=subdirectory -DBUILD_TESTING=ON -DSTREAK_CUDA=OFF \
  -DCMAKE_DISABLE_FIND_PACKAGE_{PNG,ZLIB}=ON
check_flags subdirectory
ninja -C subdirectory "$source/man/examples/mask.cpp^"
grep -q 'LINK_LIBRARIES.*libstreak\.a' subdirectory/build.ninja

configure tests/package with-formats -DROUTE=subdirectory -DSTREAK_CUDA=OFF -DSTREAK_WITH_FORMATS=ON
grep -q 'libstreak-formats\.a' with-formats/build.ninja
