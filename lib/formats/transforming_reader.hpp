#pragma once

#include "formats/format.hpp"

namespace streak::formats {

using Transform = std::function<Array(const Array&)>;

// Of what the function makes of each of a file's arrays. The file must outlive it.
std::unique_ptr<FormatReader> reader_of(FormatReader& file, Transform transform, const Options& options);

}  // namespace streak::formats
