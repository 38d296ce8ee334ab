#pragma once

#include "formats/input_file.hpp"

namespace streak::formats {

// For a file whose pixels have several channels: an array with the label of each pixel, as a MaskCutter finds them.
Array label_array_of_colours(InputFile& file, const Options& options, std::vector<std::string>& warnings);

}  // namespace streak::formats
