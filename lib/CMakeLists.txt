if(STREAK_HAS_CUDA)
  add_library(streak_device INTERFACE)
  add_library(streak::device ALIAS streak_device)
  target_include_directories(streak_device INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  # By hand: CMake before 3.25.2 silently compiles CUDA as C++17.
  target_compile_options(streak_device INTERFACE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
endif()
