find_package(CLI11 2 REQUIRED)

add_executable(streak
  bench.cpp
  command_line.cpp
  files.cpp
  info.cpp
  main.cpp
  messages.cpp
  summary.cpp
  text.cpp
  transcode.cpp)
target_compile_definitions(streak PRIVATE STREAK_VERSION="${PROJECT_VERSION}")
target_link_libraries(streak PRIVATE streak_core CLI11::CLI11)
set_target_properties(streak PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT STREAK_SANITIZE)
  target_link_options(streak PRIVATE -static-libstdc++ -static-libgcc)  # For a quick start.
endif()
install(TARGETS streak)
