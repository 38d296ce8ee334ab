find_package(doctest REQUIRED)
# doctest uses __COUNTER__, which Clang calls an extension from version 22 on.
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 22)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-c2y-extensions>)
endif()

add_library(test_main OBJECT helpers/main.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest)

add_library(test_helpers STATIC
  helpers/array.cpp helpers/codec.cpp helpers/device.cpp helpers/files.cpp helpers/frames.cpp helpers/linked.cpp
  helpers/operations.cpp helpers/samples.cpp)
target_link_libraries(test_helpers PUBLIC doctest::doctest streak_array)
target_include_directories(test_helpers PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

set(command_folder $<TARGET_FILE_DIR:streak>)
if(CMAKE_CROSSCOMPILING_EMULATOR)
  set(command_folder ${CMAKE_CURRENT_BINARY_DIR}/emulated)
  list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "' '" emulator)
  file(GENERATE OUTPUT ${command_folder}/streak CONTENT "#!/bin/sh\nexec '${emulator}' '$<TARGET_FILE:streak>' \"$@\"\n"
       FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endif()

# A test that finds streak on its PATH, and exits with 77 to be skipped.
function(add_streak_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT TSAN_OPTIONS=atexit_sleep_ms=0  # Or it waits a second for the thread that watches for signals.
    SKIP_RETURN_CODE 77 TIMEOUT 900 ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${command_folder})
endfunction()

# Their time goes into the library, and into compiling them, which is much quicker so.
set(quick_to_compile $<$<COMPILE_LANGUAGE:CXX>:-O0>)

function(add_suite name)
  add_executable(${name}_test ${ARGN})
  target_compile_options(${name}_test PRIVATE ${quick_to_compile})
  target_link_libraries(${name}_test PRIVATE test_main test_helpers)
  add_streak_test(${name} ${name}_test)
endfunction()

add_suite(support support/scheduler_test.cpp support/support_test.cpp)
add_suite(io io/io_test.cpp)
add_suite(codec
  codec/bitpacked_test.cpp codec/detect_layout_test.cpp codec/detect_stride_test.cpp codec/frame_test.cpp
  codec/linked_test.cpp codec/select_test.cpp)
add_suite(container container/damage_test.cpp container/salvage_test.cpp container/strk_test.cpp)
add_suite(engine engine/engine_test.cpp)
add_suite(pipeline
  pipeline/cache_test.cpp pipeline/convert_test.cpp pipeline/device_test.cpp pipeline/holes_test.cpp
  pipeline/pipeline_test.cpp pipeline/range_test.cpp pipeline/verify_test.cpp)
add_suite(array
  array/box_test.cpp array/header_test.cpp array/labels_test.cpp array/operations_test.cpp array/stream_test.cpp)
add_suite(api api/api_test.cpp api/context_test.cpp)
add_suite(runs api/masks_test.cpp api/runs_test.cpp)
target_link_libraries(runs_test PRIVATE streak_masks)
add_suite(entries formats/entries_test.cpp)
target_link_libraries(entries_test PRIVATE streak_formats)
add_suite(c c/c_test.cpp)
target_link_libraries(c_test PRIVATE streak_c)
add_suite(cli cli/batch_test.cpp cli/report_test.cpp cli/safety_test.cpp cli/stream_test.cpp cli/transcode_test.cpp)
add_streak_test(terminal ${CMAKE_CURRENT_SOURCE_DIR}/cli/terminal_test.py)
foreach(kind IN ITEMS arrays attributes fields masks nifti operations outputs pictures png samples streams table
    tiff volumes zip)
  add_streak_test(formats_${kind} ${CMAKE_CURRENT_SOURCE_DIR}/formats/${kind}_test.py)
endforeach()
add_streak_test(golden ${CMAKE_CURRENT_SOURCE_DIR}/golden/golden_test.py)
add_streak_test(manual ${CMAKE_CURRENT_SOURCE_DIR}/cli/manual_test.py)
if(NOT STREAK_SANITIZE)
  add_streak_test(install ${CMAKE_CURRENT_SOURCE_DIR}/cli/install.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}
    -DSTREAK_WERROR=${STREAK_WERROR} -DSTREAK_CUDA=${STREAK_HAS_CUDA} -DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER})
  add_streak_test(package ${CMAKE_CURRENT_SOURCE_DIR}/package/package.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  add_streak_test(python ${CMAKE_CURRENT_SOURCE_DIR}/python/run.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  add_streak_test(wheel ${CMAKE_CURRENT_SOURCE_DIR}/package/wheel.sh ${PROJECT_SOURCE_DIR})
  # pip is to build as this build does, one after the other, so that ccache can serve it.
  string(REPLACE ";" "\\;" architectures "${CMAKE_CUDA_ARCHITECTURES}")
  set_property(TEST python wheel APPEND PROPERTY ENVIRONMENT CXX=${CMAKE_CXX_COMPILER} "CUDAARCHS=${architectures}"
    "CMAKE_ARGS=-DSTREAK_WERROR=${STREAK_WERROR} -DSTREAK_CUDA=${STREAK_HAS_CUDA} -DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER}")
  set_tests_properties(python PROPERTIES RESOURCE_LOCK gpu COST 1000)
  set_tests_properties(wheel PROPERTIES DEPENDS python COST 999)
  # These replace malloc or fork beside running threads, which the sanitizers cannot follow.
  add_suite(process api/process_test.cpp)
  add_library(lying_file_system MODULE faults/lying_file_system.cpp)
  add_streak_test(false_holes ${CMAKE_CURRENT_SOURCE_DIR}/faults/false_holes.sh $<TARGET_FILE:lying_file_system>)
  add_library(failing_allocator MODULE faults/failing_allocator.cpp)
  add_streak_test(faults ${CMAKE_CURRENT_SOURCE_DIR}/faults/faults_test.py $<TARGET_FILE:failing_allocator>)
  add_streak_test(claims ${CMAKE_CURRENT_SOURCE_DIR}/faults/claims_test.py)
endif()

# Compiled by every build, so that it is checked and linted; but only Clang has libFuzzer to link it with.
add_library(fuzz_targets OBJECT
  fuzz/array_target.cpp fuzz/attributes_target.cpp fuzz/command_target.cpp fuzz/foreign_targets.cpp fuzz/forgery.cpp fuzz/main.cpp
  fuzz/round_trip_target.cpp fuzz/strk_target.cpp)
target_link_libraries(fuzz_targets PUBLIC streak_app streak_formats streak_pipeline)
target_include_directories(fuzz_targets PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
if(NOT STREAK_SANITIZE MATCHES fuzzer-no-link)
  target_compile_options(fuzz_targets PRIVATE ${quick_to_compile})
else()
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
  add_streak_test(fuzz ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/run.py $<TARGET_FILE:fuzzer>)
endif()

add_streak_test(corpus_cpu ${CMAKE_CURRENT_SOURCE_DIR}/cli/corpus.sh cpu)

if(STREAK_HAS_CUDA)
  add_library(gpu_test_main OBJECT helpers/gpu_main.cpp)
  target_link_libraries(gpu_test_main PUBLIC doctest::doctest CUDA::cudart_static)
  target_include_directories(gpu_test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

  # A suite that needs a GPU, and is skipped without one.
  function(add_gpu_suite name)
    add_executable(${name}_test ${ARGN})
    target_compile_options(${name}_test PRIVATE ${quick_to_compile})
    target_link_libraries(${name}_test PRIVATE gpu_test_main)
    add_streak_test(${name} ${name}_test)
    set_tests_properties(${name} PROPERTIES LABELS gpu RESOURCE_LOCK gpu)
  endfunction()

  add_gpu_suite(gpu_engine gpu/engine_test.cpp gpu/cuda_context_test.cpp)
  target_link_libraries(gpu_engine_test PRIVATE test_helpers)
  add_gpu_suite(gpu_linked gpu/cuda_decoder_test.cpp gpu/linked_test.cpp fuzz/forgery.cpp)
  target_link_libraries(gpu_linked_test PRIVATE test_helpers streak_formats)
  set_tests_properties(gpu_linked PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  add_gpu_suite(gpu_bitpacked gpu/bitpacked_test.cpp)
  target_link_libraries(gpu_bitpacked_test PRIVATE test_helpers)
  add_gpu_suite(gpu_array gpu/cuda_array_test.cpp gpu/operations_test.cpp)
  target_link_libraries(gpu_array_test PRIVATE test_helpers)
  add_gpu_suite(gpu_faults gpu/faults_test.cpp)
  target_link_libraries(gpu_faults_test PRIVATE test_helpers)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS gpu/faults_test.cpp)
  file(STRINGS gpu/faults_test.cpp wrapped REGEX "^(FAIL_|WRAP)")
  list(TRANSFORM wrapped REPLACE "^[A-Z_]+\\(([A-Za-z0-9_]+).*" "LINKER:--wrap=\\1")
  target_link_options(gpu_faults_test PRIVATE ${wrapped})
  add_streak_test(gpu_shared ${CMAKE_CURRENT_SOURCE_DIR}/gpu/two_processes.sh $<TARGET_FILE:gpu_engine_test>)
  add_streak_test(corpus_gpu ${CMAKE_CURRENT_SOURCE_DIR}/cli/corpus.sh gpu)
  set_tests_properties(corpus_gpu gpu_shared PROPERTIES LABELS gpu RESOURCE_LOCK gpu)
  add_streak_test(toolkit ${CMAKE_CURRENT_SOURCE_DIR}/package/toolkit.sh ${PROJECT_SOURCE_DIR} ${CMAKE_CUDA_COMPILER}
    ${CMAKE_CUDA_HOST_COMPILER})
  add_subdirectory(device)
endif()
