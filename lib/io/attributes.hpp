#pragma once

#include "io/descriptor.hpp"

namespace streak::io {

// Gives `copy` the mode and the access list of the original, and its owner where that is allowed. Never lets anyone
// read the copy who could not read the original. `status` is the original's.
void copy_rights(const Descriptor& original, const struct stat& status, const Descriptor& copy);

// The rights and the times. `status` is from before the original was read.
void copy_attributes(const Descriptor& original, const struct stat& status, const Descriptor& copy);

}  // namespace streak::io
