#pragma once

#include <cstddef>

namespace streak::pipeline {

// How many processors this process may use, by its affinity mask and its container's quota.
size_t usable_processors();

}  // namespace streak::pipeline
