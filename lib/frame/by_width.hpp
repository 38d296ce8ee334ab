#pragma once

#include <type_traits>

#include "frame/limits.hpp"

namespace streak {

// Calls `action` with `width` as a compile-time constant.
template <size_t Candidate = 1, class Action>
decltype(auto) by_width(size_t width, const Action& action) {
  if constexpr (Candidate < max_width) {
    if (width != Candidate) return by_width<Candidate + 1>(width, action);
  }
  return action(std::integral_constant<size_t, Candidate>{});
}

}  // namespace streak
