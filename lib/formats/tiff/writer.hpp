#pragma once

#include "formats/format.hpp"

namespace streak::formats {

void write_tiff(RunSourcePtr array, Destination& file);

}  // namespace streak::formats
