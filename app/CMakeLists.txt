find_package(CLI11 2 REQUIRED)

# Apart from main, so that the fuzzer can reach its parsers.
add_library(streak_app STATIC
  archives.cpp
  attributes.cpp
  batch.cpp
  bench.cpp
  compare.cpp
  completion.cpp
  console.cpp
  existing.cpp
  files.cpp
  help.cpp
  info.cpp
  inputs.cpp
  join.cpp
  json.cpp
  labels.cpp
  mask_files.cpp
  option_table.cpp
  options.cpp
  output.cpp
  pairs.cpp
  plan.cpp
  progress.cpp
  remove.cpp
  validate.cpp
  transcode.cpp)
target_compile_definitions(streak_app PRIVATE STREAK_VERSION="${PROJECT_VERSION}" STREAK_HAS_CUDA=$<BOOL:${STREAK_HAS_CUDA}>)
target_include_directories(streak_app PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
# Of the layers, it can include only these two, support and cuda.
target_link_libraries(streak_app
  PUBLIC streak::formats streak_spec streak_io PRIVATE CLI11::CLI11 )
if(STREAK_HAS_CUDA)
  target_link_libraries(streak_app PRIVATE streak_cuda CUDA::cudart_static)
endif()

add_executable(streak main.cpp)
target_link_libraries(streak PRIVATE streak_app)
set_target_properties(streak PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT STREAK_SANITIZE)
  target_link_options(streak PRIVATE -static-libstdc++ -static-libgcc)  # For a quick start.
endif()
install(TARGETS streak)

function(add_completion shell name)
  add_custom_command(TARGET streak POST_BUILD COMMAND streak --completion ${shell} > script.${shell}
                     BYPRODUCTS script.${shell})
  foreach(folder IN LISTS ARGN)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/script.${shell} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder}
            RENAME ${name})
  endforeach()
endfunction()

# Debian's zsh looks in the first under /usr/local, and in the second under /usr.
set(zsh_folders zsh/site-functions zsh/vendor-completions)

if(NOT CMAKE_CROSSCOMPILING)
  add_completion(bash streak bash-completion/completions)
  add_completion(zsh _streak ${zsh_folders})
  add_completion(fish streak.fish fish/vendor_completions.d)
endif()
