add_library(streak_device INTERFACE)
add_library(streak::device ALIAS streak_device)
target_include_directories(streak_device INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
# By hand: CMake before 3.25.2 silently compiles CUDA as C++17.
target_compile_options(streak_device INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
if(STREAK_DEVICE_ONLY)
  return()
endif()

find_package(fmt 8 REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
if(SKBUILD)  # A wheel brings them along.
  list(PREPEND CMAKE_FIND_LIBRARY_SUFFIXES .a)
endif()
# With a prefix, since the installed package defines the same targets in other projects.
pkg_check_modules(streak_zstd REQUIRED IMPORTED_TARGET libzstd>=1.4)
pkg_check_modules(streak_xxhash REQUIRED IMPORTED_TARGET libxxhash>=0.8)
if(SKBUILD)
  list(POP_FRONT CMAKE_FIND_LIBRARY_SUFFIXES)
endif()

# Its headers alone: see support/instruction_set.hpp. Its assertions would need its library too.
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)
add_library(streak_highway INTERFACE)
target_include_directories(streak_highway SYSTEM INTERFACE ${HIGHWAY_INCLUDE_DIR})
target_compile_definitions(streak_highway INTERFACE HWY_IS_DEBUG_BUILD=0)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)  # NEON alone: the targets above it, such as SVE, lack the operators.
  target_compile_definitions(streak_highway INTERFACE HWY_COMPILE_ONLY_STATIC "HWY_BROKEN_TARGETS=(HWY_NEON-1)")
endif()

# Makes the target streak_NAME of the sources in the folder NAME. A layer can include and call only those that it links:
# its include path is a folder that holds nothing but a link to its own. Its folder gpu/ needs the CUDA Toolkit, and its
# absent.cpp stands in for that without one.
function(add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp ${name}/*.cu)
  if(STREAK_HAS_CUDA)
    list(FILTER sources EXCLUDE REGEX "/absent\\.cpp$")
  else()
    file(GLOB_RECURSE gpu_sources ${name}/gpu/*)
    list(REMOVE_ITEM sources "" ${gpu_sources})
  endif()
  add_library(streak_${name} STATIC ${sources})
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${folder}/${name} SYMBOLIC)
  target_include_directories(streak_${name} PUBLIC ${folder})
  # It can be linked into a shared object, which then exports none of it.
  set_target_properties(streak_${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
endfunction()

add_layer(support)
target_include_directories(streak_support PUBLIC include)
get_target_property(fmt_headers fmt::fmt-header-only INTERFACE_INCLUDE_DIRECTORIES)  # See support/fmt.cpp.
target_include_directories(streak_support SYSTEM PUBLIC ${fmt_headers})
target_link_libraries(streak_support PUBLIC Threads::Threads PRIVATE streak_highway)

add_layer(io)
target_link_libraries(streak_io PUBLIC streak_support)

add_layer(cuda)
target_link_libraries(streak_cuda PUBLIC streak_support)

add_layer(spec)
# A fused multiply-add would give other values than NumPy's.
set_source_files_properties(spec/values.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
target_link_libraries(streak_spec PUBLIC streak_support)

add_layer(runs)
target_link_libraries(streak_runs PUBLIC streak_spec PRIVATE streak_cuda streak_highway)

add_layer(codec)
target_link_libraries(streak_codec
  PUBLIC streak_runs PkgConfig::streak_zstd PRIVATE PkgConfig::streak_xxhash streak_highway)

add_layer(container)
target_link_libraries(streak_container PUBLIC streak_codec streak_io)

add_layer(engine)
target_link_libraries(streak_engine PUBLIC streak_codec streak_cuda)

add_layer(pipeline)
target_link_libraries(streak_pipeline PUBLIC streak_container streak_engine)

add_layer(array)
# Without fused multiply-adds, every processor and a GPU find the same distances and centroids.
set_source_files_properties(array/host_operations.cpp array/ops/tallies.cpp array/statistics.cpp
  PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
target_link_libraries(streak_array PUBLIC streak_pipeline)

add_layer(masks)
# The C library's base64. Its archive, where there is one: each shared library adds to the command's start.
find_library(RESOLV_LIBRARY NAMES libresolv.a resolv REQUIRED)
target_link_libraries(streak_masks PUBLIC streak_support PRIVATE streak_cuda streak_runs ${RESOLV_LIBRARY})

if(STREAK_HAS_CUDA)
  # The static runtime looks for the driver only when it is first called, so the command starts without one.
  set(gpu_libraries CUDA::cudart_static)
  foreach(layer IN ITEMS cuda runs engine array masks)
    target_link_libraries(streak_${layer} PRIVATE streak::device ${gpu_libraries})
    # The rules that the host and the kernels share are constexpr functions.
    target_compile_options(streak_${layer} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
  endforeach()
  target_compile_options(streak_array PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
  set_source_files_properties(array/gpu/operations.cu PROPERTIES COMPILE_OPTIONS --fmad=false)
endif()

if(PROJECT_IS_TOP_LEVEL OR STREAK_WITH_FORMATS)
  add_layer(formats)
  find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)  # It has only headers.
  target_include_directories(streak_formats SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
  # A fused multiply-add would round some edges to other pixels.
  set_source_files_properties(formats/coco/polygons.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
  # Their archives, where there are any: each shared library adds to the command's start.
  find_library(ZLIB_LIBRARY NAMES libz.a z)
  find_library(PNG_LIBRARY NAMES libpng16.a png16)
  find_package(PNG 1.6 REQUIRED)
  list(PREPEND CMAKE_FIND_LIBRARY_SUFFIXES .a)
  pkg_check_modules(streak_isal REQUIRED IMPORTED_TARGET libisal>=2.30)
  pkg_check_modules(streak_minizip REQUIRED IMPORTED_TARGET minizip)
  pkg_check_modules(streak_expat REQUIRED IMPORTED_TARGET expat)
  list(POP_FRONT CMAKE_FIND_LIBRARY_SUFFIXES)
  set(format_libraries PkgConfig::streak_isal PkgConfig::streak_minizip PkgConfig::streak_expat PNG::PNG ZLIB::ZLIB)
  # libtiff brings eight more libraries along, so by default it is loaded only for a TIFF file.
  pkg_check_modules(streak_tiff REQUIRED IMPORTED_TARGET libtiff-4>=4.3)
  target_include_directories(streak_formats SYSTEM PRIVATE ${streak_tiff_INCLUDE_DIRS})
  set_source_files_properties(formats/tiff/libtiff.cpp PROPERTIES
    COMPILE_DEFINITIONS STREAK_LINK_TIFF=$<BOOL:${STREAK_LINK_TIFF}>)
  if(STREAK_LINK_TIFF)
    list(PREPEND format_libraries PkgConfig::streak_tiff)
  else()
    list(APPEND format_libraries ${CMAKE_DL_LIBS})
  endif()
  target_compile_definitions(streak_formats PRIVATE ZLIB_CONST)
  target_link_libraries(streak_formats PUBLIC streak_array streak_masks PRIVATE ${format_libraries})
endif()

# No code for instruction sets that are never chosen.
set_source_files_properties(
  codec/linked/cpu_decode_lanes.cpp codec/linked/cpu_encode_lanes.cpp codec/linked/cpu_resolve.cpp
  codec/linked/cpu_tokenise.cpp codec/mixed/mixer.cpp codec/mixed/neighbourhood.cpp codec/bitpacked/cpu_tile.cpp
  PROPERTIES COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4)")
set_source_files_properties(runs/simd_kernels.cpp PROPERTIES COMPILE_DEFINITIONS HWY_DISABLED_TARGETS=HWY_SSSE3)
set_source_files_properties(support/simd.cpp PROPERTIES COMPILE_DEFINITIONS "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3)")
if(STREAK_SANITIZE MATCHES fuzzer-no-link)
  # Tracing comparisons leads a fuzzer through a parser. In the loops over items it only halves the speed.
  target_compile_options(streak_runs PRIVATE -fno-sanitize-coverage=trace-cmp)
  set_source_files_properties(codec/detect_layout.cpp codec/detect_stride.cpp runs/frame.cpp support/simd.cpp
    PROPERTIES COMPILE_OPTIONS -fno-sanitize-coverage=trace-cmp)
endif()

# libstreak.a: all the layers in one archive.
set(objects support io cuda spec runs codec container engine pipeline array masks)
list(TRANSFORM objects REPLACE .+ $<TARGET_OBJECTS:streak_\\0>)
add_library(streak_core STATIC ${objects})
set_target_properties(streak_core PROPERTIES OUTPUT_NAME streak LINKER_LANGUAGE CXX)
target_link_libraries(streak_core PRIVATE
  Threads::Threads PkgConfig::streak_zstd PkgConfig::streak_xxhash ${gpu_libraries}
  $<BUILD_INTERFACE:${RESOLV_LIBRARY}> $<INSTALL_INTERFACE:resolv>)

# What other projects see of it: the public headers, and neither ours nor those of what it uses.
add_library(streak_public INTERFACE)
add_library(streak::streak ALIAS streak_public)
target_include_directories(streak_public INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(streak_public INTERFACE cxx_std_20)
target_compile_options(streak_public INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
target_link_libraries(streak_public INTERFACE $<LINK_ONLY:streak_core>)

if(TARGET streak_formats)  # libstreak-formats.a is apart, since only it needs the formats' libraries.
  add_library(streak_public_formats STATIC $<TARGET_OBJECTS:streak_formats>)
  add_library(streak::formats ALIAS streak_public_formats)
  set_target_properties(streak_public_formats PROPERTIES OUTPUT_NAME streak-formats LINKER_LANGUAGE CXX)
  target_link_libraries(streak_public_formats PUBLIC streak_public PRIVATE ${format_libraries})
endif()

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(c)
endif()
if(SKBUILD)
  add_subdirectory(python)
endif()
