# Makes a shared object export the names that match the pattern, and no others.
function(export_only target pattern)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "{ global: ${pattern}; local: *; };\n")
  target_link_options(${target} PRIVATE LINKER:--version-script=${script},--gc-sections,--as-needed)
endfunction()

# With the stand-in for the gpu engine linked first, the real one is never taken from its archive.
add_library(streak_without_gpu OBJECT ../engine/absent.cpp)
target_link_libraries(streak_without_gpu PRIVATE streak_engine)
set_target_properties(streak_without_gpu PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_library(streak_c SHARED streak.cpp)
target_link_libraries(streak_c PRIVATE streak_without_gpu streak::streak)
target_include_directories(streak_c INTERFACE ../include)
set_target_properties(streak_c PROPERTIES OUTPUT_NAME streak-c VERSION ${PROJECT_VERSION} SOVERSION 0)
export_only(streak_c streak_*)

add_library(streak_hdf5 MODULE hdf5_filter.cpp)
target_link_libraries(streak_hdf5 PRIVATE streak_c ${CMAKE_DL_LIBS})
set_target_properties(streak_hdf5 PROPERTIES OUTPUT_NAME h5streak INSTALL_RPATH $ORIGIN/../..)
target_link_options(streak_hdf5 PRIVATE LINKER:-z,nodelete)  # It keeps a context, and HDF5 may load it many times.
export_only(streak_hdf5 H5PLget_*)
