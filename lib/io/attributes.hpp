#pragma once

#include "io/descriptor.hpp"

namespace streak::io {

// Gives `copy` the mode, the access list and the times of the original, and its owner where that is allowed. Never lets
// anyone read the copy who could not read the original. `status` is the original's from before it was read.
void copy_attributes(const Descriptor& original, const struct stat& status, const Descriptor& copy);

}  // namespace streak::io
