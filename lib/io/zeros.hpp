#pragma once

#include <cstddef>
#include <cstring>
#include <span>

namespace streak::io {

inline bool is_all_zeros(std::span<const std::byte> bytes) {
  return bytes.empty() ||
         (bytes[0] == std::byte{0} && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0);
}

}  // namespace streak::io
