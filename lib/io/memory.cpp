#include "io/memory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include <streak/error.hpp>

#include "io/range.hpp"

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
  if (!fits(claim.offset, claim.size, bytes_.size())) {
    throw std::out_of_range{"bytes were fetched from outside their source"};
  }
  return bytes_.subspan(claim.offset, claim.size);
}

void check_fit(uint64_t offset, uint64_t size, size_t buffer_size) {
  if (!fits(offset, size, buffer_size)) {
    throw Error{fmt::format("the output does not fit in a buffer of {} bytes", buffer_size)};
  }
}

void SpanSink::write(std::span<const std::byte> bytes) {
  const auto target = book(bytes.size());
  if (target.data() != bytes.data()) std::ranges::copy(bytes, target.begin());
}

std::span<std::byte> SpanSink::place(uint64_t offset, uint64_t size) const {
  check_fit(offset, size, buffer_.size());
  return buffer_.subspan(offset, size);
}

std::span<std::byte> SpanSink::book(size_t size) {
  const auto target = place(written_, size);
  written_ += size;
  return target;
}

}  // namespace streak::io
