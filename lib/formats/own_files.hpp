// The two formats that need no parser: .strk, and plain bytes.
#pragma once

#include "formats/input_file.hpp"

namespace streak::formats {

std::unique_ptr<InputFile> make_strk_file(io::Source& source, const Settings& settings);
std::unique_ptr<InputFile> make_raw_file(io::Source& source, const Settings& settings);

}  // namespace streak::formats
