#pragma once

#include <cstddef>

namespace streak::pipeline {

// How many processors this process may use, by its affinity mask, its container's quota and its address space.
size_t usable_processors();

}  // namespace streak::pipeline
