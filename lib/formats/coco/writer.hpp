#pragma once

#include "formats/masks/mask.hpp"

namespace streak::formats {

// Of an annotation file, or a results list, or one object for one mask that has no id and no fields.
std::unique_ptr<FormatWriter> make_coco_writer(Destination& file);

}  // namespace streak::formats
