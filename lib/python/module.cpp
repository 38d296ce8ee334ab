// streak._core: the public headers for the package's own use. streak/_core.pyi has the types.
#include "call.hpp"

namespace streak::python {
namespace {

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const char* kind = error.code() == Error::Code::io ? "FileError" : "Error";
    if (error.code() == Error::Code::invalid_argument) kind = "ArgumentError";
    const nb::module_ errors = nb::module_::import_("streak._errors");
    // As bytes, since it may quote a file's name or contents.
    const nb::object raised =
        errors.attr("from_library")(errors.attr(kind), nb::bytes{error.what()}, error.cause().value());
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
  }
}

void bind(nb::module_& module) {
  nb::register_exception_translator(translate);
  module.attr("VERSION") = STREAK_VERSION;
  module.attr("HAS_CUDA") = STREAK_HAS_CUDA != 0;
  bind_codec(module);
  bind_array(module);
  bind_batch(module);
  bind_entries(module);
  bind_files(module);
  bind_chunks(module);
  bind_runs(module);
  bind_masks(module);
#if STREAK_HAS_CUDA
  bind_gpu_view(module);
  bind_gpu_codec(module);
  bind_gpu_runs(module);
  bind_gpu_masks(module);
#endif
}

}  // namespace
}  // namespace streak::python

NB_MODULE(_core, module) {                       // NOLINT: nanobind's macro.
  streak::python::nb::set_leak_warnings(false);  // Daemon threads and other modules may keep arrays to the end.
  streak::python::bind(module);
}
