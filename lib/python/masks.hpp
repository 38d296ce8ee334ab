// COCO's dictionaries, to and from masks on the host.
#pragma once

#include <streak/masks.hpp>

#include "call.hpp"

namespace streak::python {

// {"size": [height, width], "counts": text}
nb::dict make_rle(MaskSize size, std::string_view text);

}  // namespace streak::python
