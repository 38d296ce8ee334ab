#pragma once

#include <optional>

#include "format/format.hpp"

namespace streak::pipeline {

// Does an engine's work again with the reference engine. Where the two differ, it throws an Error that names the first
// wrong offset in the plain data; `offset` is that of the bytes given.
class Verifier {
 public:
  void check_found(const std::optional<RunList>& found, ByteView items, size_t width, size_t capacity, uint64_t offset);
  // Of a fill, `plain` may be only the start.
  void check_plain(ByteView plain, const Frame& frame, uint64_t offset);
  // For some of the frame's bytes, from `start` on.
  void check_part(ByteView plain, const Frame& frame, uint64_t frame_offset, uint64_t start);
  void check_packed(format::Packer& packer, ByteView plain, uint64_t offset);

 private:
  ByteView plain_of(const Frame& frame, size_t size);

  Buffer expected_;
  Buffer read_back_;
};

}  // namespace streak::pipeline
