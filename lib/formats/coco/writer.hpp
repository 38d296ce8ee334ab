#pragma once

#include "formats/masks.hpp"

namespace streak::formats {

// Of an annotation file, or a results list, or one object for one mask that has no id and no fields.
std::unique_ptr<MaskWriter> make_coco_writer(Output& out, const Settings& settings);

}  // namespace streak::formats
