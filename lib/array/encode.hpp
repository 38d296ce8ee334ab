// From a source of runs to .strk data.
#pragma once

#include "array/stored_array.hpp"

namespace streak::array {

// Writes a source as .strk data. `header` says where the dtype and the shape go.
void write_strk(RunSourcePtr source, HeaderKind header, io::Sink& sink, pipeline::Pass& pass);
// In memory: an array, with a NIfTI header if it has one and is in Fortran order; and plain bytes as they are.
Array encode_array(RunSourcePtr source, const Options& options);
Reader encode_bytes(RunSource& plain, pipeline::Pass& pass, const Options& options);
// The items alone, as they are stored, to be read more than once. Only the threads and `poll` are the options'.
Array encode_for_rereading(RunSourcePtr source, const Options& options);
HeaderKind usual_header(const ArraySpec& spec);
// The one that a .strk file of this name must have, or else `usual`. Throws if the name says another kind of file.
HeaderKind header_for_name(std::string_view name, HeaderKind usual);

}  // namespace streak::array
