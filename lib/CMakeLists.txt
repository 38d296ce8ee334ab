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
# With a prefix, since the installed package defines the same targets in other projects.
pkg_check_modules(streak_zstd REQUIRED IMPORTED_TARGET libzstd>=1.4)
pkg_check_modules(streak_xxhash REQUIRED IMPORTED_TARGET libxxhash>=0.8)
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)

add_library(streak_core STATIC
  api/cuda.cpp
  api/output_file.cpp
  api/reader.cpp
  api/streak.cpp
  detect/layout.cpp
  detect/stride.cpp
  engine/cpu/simd.cpp
  engine/host_engine.cpp
  engine/reference.cpp
  format/strk/checksum.cpp
  format/strk/choice.cpp
  format/strk/directory.cpp
  format/strk/ledger.cpp
  format/strk/masking.cpp
  format/strk/mixed_coding.cpp
  format/strk/palette.cpp
  format/strk/reader.cpp
  format/strk/record.cpp
  format/strk/record_finder.cpp
  format/strk/rows_coding.cpp
  format/strk/runs_coding.cpp
  format/strk/salvager.cpp
  format/strk/scanner.cpp
  format/strk/section.cpp
  format/strk/sparse_coding.cpp
  format/strk/surroundings.cpp
  format/strk/survey.cpp
  format/strk/unpack.cpp
  format/strk/writer.cpp
  format/strk/zstd.cpp
  frame/buffer.cpp
  frame/fill.cpp
  frame/frame.cpp
  frame/run_cursor.cpp
  frame/uncached_copy.cpp
  io/attributes.cpp
  io/comparing_sink.cpp
  io/descriptor.cpp
  io/file_sink.cpp
  io/file_source.cpp
  io/limited_sink.cpp
  io/memory.cpp
  io/new_file.cpp
  io/range.cpp
  io/range_source.cpp
  io/source.cpp
  io/stream.cpp
  io/temporary_name.cpp
  io/text.cpp
  pipeline/batch_slot.cpp
  pipeline/cell.cpp
  pipeline/cell_search.cpp
  pipeline/check.cpp
  pipeline/codec.cpp
  pipeline/convert.cpp
  pipeline/crew.cpp
  pipeline/decode.cpp
  pipeline/encode.cpp
  pipeline/engine_choice.cpp
  pipeline/framer.cpp
  pipeline/lane_slot.cpp
  pipeline/plain_size.cpp
  pipeline/processors.cpp
  pipeline/range_filter.cpp
  pipeline/resident_codec.cpp
  pipeline/resident_decode.cpp
  pipeline/resident_encode.cpp
  pipeline/scheduler.cpp
  pipeline/timed_slot.cpp
  pipeline/trial.cpp
  pipeline/verifier.cpp)
# It can be linked into a shared object, which then exports none of it.
set_target_properties(streak_core PROPERTIES
  OUTPUT_NAME streak POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
target_include_directories(streak_core PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}> $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_include_directories(streak_core SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
# fmt from its headers: libfmt would load the shared libstdc++, which takes as long as encoding a small file.
set(fmt_target fmt::fmt-header-only)
if(STREAK_SANITIZE)
  set(fmt_target fmt::fmt)  # These load it anyway, and compile far sooner so.
endif()
target_link_libraries(streak_core PUBLIC
  $<BUILD_INTERFACE:${fmt_target}> Threads::Threads PkgConfig::streak_zstd PkgConfig::streak_xxhash)
include(CheckCXXSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::streak_xxhash)
check_cxx_symbol_exists(XXH3_64bits_dispatch xxh_x86dispatch.h STREAK_XXHASH_DISPATCH)
if(STREAK_XXHASH_DISPATCH)
  set_source_files_properties(format/strk/checksum.cpp PROPERTIES COMPILE_DEFINITIONS STREAK_XXHASH_DISPATCH)
endif()
# SSSE3 would add a copy of the cpu engine for processors that the baseline serves.
set_source_files_properties(engine/cpu/simd.cpp PROPERTIES COMPILE_DEFINITIONS HWY_DISABLED_TARGETS=HWY_SSSE3)

if(STREAK_SANITIZE MATCHES fuzzer-no-link)
  # Tracing comparisons leads a fuzzer through a parser. In the loops over items it only halves the speed.
  get_target_property(not_parsers streak_core SOURCES)
  list(FILTER not_parsers EXCLUDE REGEX "^format/|^io/text")
  set_source_files_properties(${not_parsers} PROPERTIES COMPILE_OPTIONS -fno-sanitize-coverage=trace-cmp)
endif()
if(STREAK_HAS_CUDA)
  target_sources(streak_core PRIVATE
    engine/gpu/engine.cpp
    engine/gpu/expander.cpp
    engine/gpu/finder.cpp
    engine/gpu/intake.cpp
    engine/gpu/kernels.cu
    engine/gpu/lane.cpp
    engine/gpu/resident.cpp
    engine/gpu/resources.cpp
    engine/gpu/start.cpp)
  # The static runtime looks for the driver only when it is first called, so the command starts without one.
  target_link_libraries(streak_core PRIVATE $<BUILD_INTERFACE:streak::device> CUDA::cudart_static)
else()
  target_sources(streak_core PRIVATE engine/gpu/absent.cpp)
endif()

# What other projects see of it: the public headers, and neither ours nor those of what it uses.
add_library(streak_public INTERFACE)
add_library(streak::streak ALIAS streak_public)
target_include_directories(streak_public INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(streak_public INTERFACE cxx_std_20)
target_compile_options(streak_public INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
target_link_libraries(streak_public INTERFACE $<LINK_ONLY:streak_core>)
