# A project of its own, for an installed streak.
cmake_minimum_required(VERSION 3.22)
project(streak_examples LANGUAGES CXX)

find_package(streak REQUIRED COMPONENTS formats)

add_executable(mask mask.cpp)
target_link_libraries(mask PRIVATE streak::streak)

add_executable(boxes boxes.cpp)
target_link_libraries(boxes PRIVATE streak::streak)

add_executable(scores scores.cpp)
target_link_libraries(scores PRIVATE streak::streak)

add_executable(clean_up clean_up.cpp)
target_link_libraries(clean_up PRIVATE streak::formats)

add_executable(entries entries.cpp)
target_link_libraries(entries PRIVATE streak::formats)

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  add_executable(labels labels.cu)
  target_link_libraries(labels PRIVATE streak::streak streak::device)
endif()
