#pragma once

#include <string>

#include "io/descriptor.hpp"
#include "io/source.hpp"

namespace streak::io {

// A file, device or pipe, from its current position on. Files are read with pread and never mapped, since a mapped
// file that shrinks kills the process.
class FileSource final : public Source {
 public:
  explicit FileSource(Descriptor file);
  explicit FileSource(const std::string& path);

  Claim claim(std::span<std::byte> room) override;
  std::span<const std::byte> fetch(const Claim& claim, std::span<std::byte> room) const override;
  bool is_at_hand(const Claim& claim) const override;
  std::optional<uint64_t> size() const override { return size_; }
  void interrupt() noexcept override;

  const Descriptor& file() const { return file_; }

 private:
  bool has_grown() const;
  size_t read_next(std::span<std::byte> room);
  void wait_for_input() const;

  Descriptor file_;
  Descriptor interrupted_;  // An eventfd; only for files whose reads can block.
  uint64_t start_ = 0;
  std::optional<uint64_t> size_;
  uint64_t claimed_ = 0;
  bool ended_ = false;
};

}  // namespace streak::io
