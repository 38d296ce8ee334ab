#pragma once

#include <optional>

#include "runs/frame.hpp"

namespace streak::engine {

// Does an engine's work again with the reference engine. Where the two differ, it throws an Error that names the first
// wrong offset in the plain data; `offset` is the frame's.
class Verifier {
 public:
  void check_found(const std::optional<RunList>& found, size_t most_runs, ByteView plain, Layout layout,
                   uint64_t offset);
  // For some of the frame's bytes, from `start` on.
  void check_plain(ByteView plain, const Frame& frame, uint64_t offset, uint64_t start);

 private:
  ByteView expected_part(const Frame& frame, uint64_t start, size_t size);

  Buffer expected_;
};

}  // namespace streak::engine
