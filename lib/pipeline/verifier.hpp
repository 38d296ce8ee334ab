#pragma once

#include <optional>

#include "frame/buffer.hpp"

namespace streak::pipeline {

// Does an engine's work again with the reference engine. Where the two differ, it throws an Error that names the first
// wrong offset in the plain data; `offset` is that of `items`.
class Verifier {
 public:
  void check_found(const std::optional<RunList>& found, ByteView items, size_t width, size_t capacity, uint64_t offset);
  void check_expanded(ByteView items, const RunList& runs, uint64_t offset);

 private:
  Buffer expected_;
};

}  // namespace streak::pipeline
