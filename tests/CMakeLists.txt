find_package(doctest REQUIRED)

add_library(test_main OBJECT support/main.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest)
target_include_directories(test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

if(STREAK_HAS_CUDA)
  add_library(gpu_test_main OBJECT support/gpu_main.cpp)
  target_link_libraries(gpu_test_main PUBLIC doctest::doctest CUDA::cudart_static)
  target_include_directories(gpu_test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

  # A suite that needs a GPU, and is skipped without one.
  function(add_gpu_suite name)
    add_executable(${name}_test ${ARGN})
    target_link_libraries(${name}_test PRIVATE gpu_test_main)
    add_test(NAME ${name} COMMAND ${name}_test)
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS gpu)
  endfunction()

  add_subdirectory(device)
endif()
