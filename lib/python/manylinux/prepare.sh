#!/usr/bin/env bash
# Readies the conda environment that `./dev wheel` builds in. Usage: prepare.sh TOOLS
#
# Every library is linked from an archive. If auditwheel had to graft a shared one, it would put a Python script in
# front of the command, which then starts ten times slower.
set -euo pipefail
tools=$1
toolchain=$(dirname "$(readlink -f "$0")")/toolchain.cmake
readonly cc=$tools/bin/x86_64-conda-linux-gnu-gcc licences=$tools/licences
export PATH=$PATH:$tools/bin PKG_CONFIG_LIBDIR=$tools/lib/pkgconfig # The first is for nasm.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

adapt_toolchain() {
  local gcc_folder
  gcc_folder=$(dirname "$("$cc" -print-libgcc-file-name)")
  sed -i 's/%{!static:-rpath [^}]*}//' "$gcc_folder/specs"
  # An old system's libstdc++ lacks much, so shared objects get their own. But the state of exceptions must be the
  # system's: nanobind's backend catches what the module throws, and std::uncaught_exceptions would only ever grow.
  cp "$gcc_folder/libstdc++.a" "$gcc_folder/libstdc++-private.a"
  ar d "$gcc_folder/libstdc++-private.a" eh_globals.o
  rm "$gcc_folder/libstdc++.so"
  echo 'INPUT(libstdc++-private.a libstdc++.so.6)' >"$gcc_folder/libstdc++.so"
  rm -f "$tools"/lib/lib{expat,lzma,png,png16,stdc++,xxhash,z,zstd}.so
}

# For what conda-forge has no archive of. These are the versions that the tests run with, and have Debian's fixes.
fetch_sources() {
  local package apt=(apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=/dev/null
    -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work" -o APT::Sandbox::User="$(id -un)")
  # shellcheck disable=SC2016 # These are apt's variables.
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' "Origin: $(dpkg-vendor --query Vendor)" |
    sort -u >sources.list
  mkdir lists
  "${apt[@]}" update
  for package; do
    "${apt[@]}" source --download-only "lib$package-dev"
    dpkg-source --no-check --extract ./*.dsc "$package"
    rm ./*.dsc
    find "$package" -maxdepth 1 -regex '.*/\(COPYING\|LICENSE.*\|NOTICE\|PATENTS\|README.ijg\)' -exec cat {} + |
      cat - "$package/debian/copyright" >"$licences/$package.txt"
  done
}

# install_archive NAME SOURCE...
install_archive() {
  "$cc" -O2 -fPIC -fvisibility=hidden -DNDEBUG -I"$tools/include" -Ideflate -c "${@:2}"
  ar rcs "$tools/lib/lib$1.a" ./*.o
  rm ./*.o
}

# install_pkg_config NAME SOURCE_FOLDER LIBRARY...
install_pkg_config() {
  printf '%s\n' "Name: $1" "Description: $1" "Version: $(dpkg-parsechangelog -l "$2/debian/changelog" -S Version)" \
    "Cflags: -I$tools/include -I$tools/include/minizip" "Libs: -L$tools/lib ${*:3}" >"$tools/lib/pkgconfig/$1.pc"
}

# install_with_cmake FOLDER OPTION...
install_with_cmake() {
  cmake -G Ninja -S "$1" -B "$1/out" --toolchain "$toolchain" --install-prefix "$tools" -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_INSTALL_LIBDIR:PATH=lib -DBUILD_SHARED_LIBS=OFF -DCMAKE_POSITION_INDEPENDENT_CODE=ON "${@:2}"
  cmake --build "$1/out" --parallel "$(nproc)" --target install
}

install_isal() {
  make -C isal -f Makefile.unx -j "$(nproc)" CC="$cc -fPIC" DEBUG= units='crc igzip' lib
  cp isal/bin/isa-l.a "$tools/lib/libisal.a"
  install -D -m 644 -t "$tools/include/isa-l" isal/include/{crc,igzip_lib,types}.h
  install_pkg_config libisal isal -lisal
}

install_minizip() {
  local folder
  folder=$(dirname "$(find minizip -name unzip.c -not -path '*/.pc/*')") # In newer releases it is part of zlib.
  install_archive minizip "$folder"/{ioapi,unzip,zip}.c
  install -D -m 644 -t "$tools/include/minizip" "$folder"/{ioapi,unzip,zip}.h
  install_pkg_config minizip minizip -lminizip -lz
}

install_tiff() {
  install_archive deflate deflate/lib/{.,x86}/*.c
  cp deflate/libdeflate.h "$tools/include"
  install_with_cmake jpeg62-turbo -D{ENABLE_SHARED,WITH_TURBOJPEG}=OFF
  install_with_cmake lerc
  install_with_cmake webp -DWEBP_BUILD_{ANIM_UTILS,CWEBP,DWEBP,EXTRAS,GIF2WEBP,IMG2WEBP,VWEBP,WEBPINFO,WEBPMUX}=OFF
  # JBIG's library is under the GPL.
  install_with_cmake tiff -D{jbig,cxx,tiff-{contrib,docs,tests,tools}}=OFF -D{jpeg,lerc,libdeflate,lzma,webp,zstd}=ON
  # Its own file lacks some of these.
  install_pkg_config libtiff-4 tiff -ltiff -ldeflate -ljpeg -lLerc -llzma -lz -lzstd \
    "$(pkg-config --static --libs-only-l libwebp)"
}

# conda keeps them in its cache of packages.
copy_licences() {
  local package folder
  for package; do
    folder=$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' "$tools/conda-meta/$package"-[0-9]*.json)
    cat "$folder"/info/licenses/* >"$licences/${package%-static*}.txt"
  done
  cp "$tools"/lib/python3.10/site-packages/nanobind-*/licenses/LICENSE "$licences/nanobind.txt"
  cp "$tools/share/licenses/libstdc++/RUNTIME.LIBRARY.EXCEPTION" "$licences/gcc-runtime.txt"
}

mkdir -p "$licences"
adapt_toolchain
fetch_sources deflate isal jpeg62-turbo lerc minizip tiff webp
install_isal
install_minizip
install_tiff
copy_licences cccl cli11 cuda-cudart-static_linux-64 expat fmt libhwy liblzma-static libpng rapidjson xxhash zlib \
  zstd-static
