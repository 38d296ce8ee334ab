#pragma once

#include "formats/format.hpp"

namespace streak::formats {

// As EntryReader::draw_label_maps. The file must outlive it.
std::unique_ptr<FormatReader> label_maps_of(FormatReader& file);

}  // namespace streak::formats
