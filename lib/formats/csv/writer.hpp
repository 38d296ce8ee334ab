#pragma once

#include "formats/masks/mask.hpp"

namespace streak::formats {

// A row for each mask. The first input decides which fields have a column.
std::unique_ptr<FormatWriter> make_csv_writer(Destination& file);

}  // namespace streak::formats
