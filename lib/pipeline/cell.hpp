#pragma once

#include <optional>

#include "frame/limits.hpp"
#include "io/source.hpp"

namespace streak::pipeline {

// One cell of the encoder's grid. Its bytes are fetched only when asked for, whole or in parts.
class Cell {
 public:
  Cell() = default;
  // Claims the source's next bytes, as many as `room` holds.
  Cell(io::Source& source, std::span<std::byte> room) : source_{&source}, room_{room}, claim_{source.claim(room)} {}
  // Of bytes that are in memory already.
  Cell(ByteView plain, uint64_t offset)
      : claim_{.offset = offset, .size = plain.size(), .fetched = true}, whole_{plain} {}

  uint64_t offset() const { return claim_.offset; }
  size_t size() const { return claim_.size; }
  bool is_at_hand() const { return claim_.fetched || source_->is_at_hand(claim_); }

  ByteView whole();

  // The bytes from `at` on, as many as `room` holds: there, or where they lie already.
  ByteView part(size_t at, std::span<std::byte> room);

 private:
  const io::Source* source_ = nullptr;
  std::span<std::byte> room_;
  io::Claim claim_;
  std::optional<ByteView> whole_;
};

}  // namespace streak::pipeline
