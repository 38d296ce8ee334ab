#include "io/range.hpp"

#include <fmt/core.h>

#include <streak/error.hpp>

namespace streak::io {

void Range::check_against(uint64_t size) const {
  if (start > size) throw Error{fmt::format("the range starts at {}, but there are only {} plain bytes", start, size)};
}

}  // namespace streak::io
