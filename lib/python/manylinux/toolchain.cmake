# The compilers and the glibc 2.28 that `./dev wheel` installs. Nothing may be found among this system's own libraries.
cmake_path(SET tools NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../../build/manylinux)
set(CMAKE_C_COMPILER ${tools}/bin/x86_64-conda-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER ${tools}/bin/x86_64-conda-linux-gnu-g++)
set(CMAKE_CUDA_COMPILER ${tools}/bin/nvcc)
set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER})

set(CMAKE_FIND_ROOT_PATH ${tools} ${tools}/x86_64-conda-linux-gnu/sysroot)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(ENV{PKG_CONFIG_LIBDIR} ${tools}/lib/pkgconfig)
