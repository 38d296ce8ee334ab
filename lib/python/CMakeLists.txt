# The extension module streak._core, and what else a wheel holds. pip builds this, by way of pyproject.toml.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

# nanobind's own code is in the package nanobind-backend, so that one build serves every Python.
nanobind_add_module(streak_python NOMINSIZE NB_SUPPRESS_WARNINGS BACKEND_MODULE nanobind_backend
  array.cpp attributes.cpp batch.cpp call.cpp chunks.cpp codec.cpp entries.cpp files.cpp gil.cpp masks.cpp module.cpp
  runs.cpp)
set_target_properties(streak_python PROPERTIES OUTPUT_NAME _core)
target_compile_definitions(streak_python PRIVATE
  STREAK_VERSION="${PROJECT_VERSION}" STREAK_HAS_CUDA=$<BOOL:${STREAK_HAS_CUDA}>)
target_link_libraries(streak_python PRIVATE streak_formats streak_array streak_masks)
target_link_options(streak_python PRIVATE LINKER:--wrap=stderr)  # See entries.cpp.
export_only(streak_python PyInit_*)

if(STREAK_HAS_CUDA)
  target_sources(streak_python PRIVATE gpu/batch.cpp gpu/codec.cpp gpu/masks.cpp gpu/runs.cpp gpu/view.cpp)
  target_link_libraries(streak_python PRIVATE CUDA::cudart_static)
endif()

install(TARGETS streak_python DESTINATION streak COMPONENT python)
install(TARGETS streak_hdf5 DESTINATION streak/lib/hdf5/plugin COMPONENT python)
# A wheel can hold no links.
install(FILES $<TARGET_FILE:streak_c> RENAME $<TARGET_SONAME_FILE_NAME:streak_c> DESTINATION streak/lib COMPONENT python)
install(PROGRAMS $<TARGET_FILE:streak> DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
if(STREAK_LICENCES)  # A folder with those of the libraries inside.
  install(DIRECTORY ${STREAK_LICENCES}/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses COMPONENT python)
endif()
