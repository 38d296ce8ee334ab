#include "io/limited_sink.hpp"

#include <fmt/core.h>

#include <streak/error.hpp>

#include "io/range.hpp"

namespace streak::io {

void check_limit(uint64_t offset, uint64_t size, uint64_t limit) {
  if (!fits(offset, size, limit)) {
    throw Error{fmt::format("the output would pass the limit of {} bytes", limit)};
  }
}

void LimitedSink::write(std::span<const std::byte> bytes) {
  check_limit(written_, bytes.size(), limit_);
  inner_->write(bytes);
  written_ += bytes.size();
}

bool LimitedSink::take_repeated(std::span<const std::byte> pattern, uint64_t total) {
  check_limit(written_, total, limit_);
  const bool taken = inner_->take_repeated(pattern, total);
  if (taken) written_ += total;
  return taken;
}

std::span<std::byte> LimitedSink::place(uint64_t offset, uint64_t size) const {
  check_limit(offset, size, limit_);
  return inner_->place(offset, size);
}

}  // namespace streak::io
