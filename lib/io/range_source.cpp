#include "io/range_source.hpp"

namespace streak::io {

RangeSource::RangeSource(Source& whole, Range range) : whole_{&whole}, range_{range}, left_{range.length} {
  range.check_against(whole.skip(range.start));
}

Claim RangeSource::claim(std::span<std::byte> room) {
  Claim claim = whole_->claim(room.first(std::min<uint64_t>(room.size(), left_)));
  claim.offset -= range_.start;
  left_ -= claim.size;
  return claim;
}

uint64_t RangeSource::skip(uint64_t size) {
  const uint64_t skipped = whole_->skip(std::min(size, left_));
  left_ -= skipped;
  return skipped;
}

std::optional<uint64_t> RangeSource::size() const {
  const auto whole_size = whole_->size();
  return whole_size ? std::optional{range_.size_within(*whole_size)} : std::nullopt;
}

Claim RangeSource::in_whole(Claim claim) const {
  claim.offset += range_.start;
  return claim;
}

}  // namespace streak::io
