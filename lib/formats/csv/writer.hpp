#pragma once

#include "formats/masks.hpp"

namespace streak::formats {

// A row for each mask. The first input decides which fields have a column.
std::unique_ptr<MaskWriter> make_csv_writer(Output& out, const Settings& settings);

}  // namespace streak::formats
