#include "pipeline/cell.hpp"

namespace streak::pipeline {

ByteView Cell::whole() {
  if (!whole_) whole_ = source_->fetch(claim_, room_);
  return *whole_;
}

ByteView Cell::part(size_t at, std::span<std::byte> room) {
  if (whole_ || claim_.fetched) return whole().subspan(at, room.size());
  return source_->fetch({.offset = claim_.offset + at, .size = room.size()}, room);
}

}  // namespace streak::pipeline
