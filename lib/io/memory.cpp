#include "io/memory.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <streak/error.hpp>

namespace streak::io {

Claim MemorySource::claim(std::span<std::byte> room) {
  const Claim claim{.offset = claimed_, .size = std::min(room.size(), bytes_.size() - claimed_)};
  claimed_ += claim.size;
  return claim;
}

uint64_t MemorySource::skip(uint64_t size) {
  const size_t skipped = std::min<uint64_t>(size, bytes_.size() - claimed_);
  claimed_ += skipped;
  return skipped;
}

std::span<const std::byte> MemorySource::fetch(const Claim& claim, std::span<std::byte> /*room*/) const {
  return bytes_.subspan(claim.offset, claim.size);
}

void SpanSink::write(std::span<const std::byte> bytes) {
  const auto target = place(written_, bytes.size());
  if (target.data() != bytes.data()) std::ranges::copy(bytes, target.begin());
  written_ += bytes.size();
}

std::span<std::byte> SpanSink::place(uint64_t offset, uint64_t size) const {
  if (offset > buffer_.size() || size > buffer_.size() - offset) {
    throw Error{fmt::format("the output does not fit in a buffer of {} bytes", buffer_.size())};
  }
  return buffer_.subspan(offset, size);
}

}  // namespace streak::io
