#pragma once

#include "io/range.hpp"
#include "io/source.hpp"

namespace streak::io {

// A range of another source, as if it were all there is.
class RangeSource final : public Source {
 public:
  RangeSource(Source& whole, Range range);

  Claim claim(std::span<std::byte> room) override;
  uint64_t skip(uint64_t size) override;
  uint64_t zeros_ahead() const override { return std::min(whole_->zeros_ahead(), left_); }
  std::span<const std::byte> fetch(const Claim& claim, std::span<std::byte> room) const override {
    return whole_->fetch(in_whole(claim), room);
  }
  bool is_at_hand(const Claim& claim) const override { return whole_->is_at_hand(in_whole(claim)); }
  std::optional<uint64_t> size() const override;
  void interrupt() noexcept override { whole_->interrupt(); }

 private:
  Claim in_whole(Claim claim) const;

  Source* whole_;
  Range range_;
  uint64_t left_;
};

}  // namespace streak::io
