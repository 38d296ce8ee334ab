#pragma once

#include <string>

#include "io/descriptor.hpp"
#include "io/source.hpp"

namespace streak::io {

enum class Links : uint8_t { follow, refuse };

// A file, device or pipe. Files are read with pread and never mapped, since a mapped file that shrinks kills the
// process.
class FileSource final : public Source {
 public:
  // Reads from the descriptor's position, and leaves that after the last byte taken.
  explicit FileSource(Descriptor file) : FileSource{std::move(file), true} {}
  explicit FileSource(const std::string& path, Links links = Links::follow);
  FileSource(FileSource&&) = default;
  FileSource& operator=(FileSource&&) = delete;
  ~FileSource() override;

  // All of a regular file that is open already, whatever its position.
  static FileSource from_start(const Descriptor& file);

  Claim claim(std::span<std::byte> room) override;
  uint64_t skip(uint64_t size) override;
  uint64_t zeros_ahead() const override { return zeros_at(claimed_); }
  std::span<const std::byte> fetch(const Claim& claim, std::span<std::byte> room) const override;
  bool is_at_hand(const Claim& claim) const override;
  std::optional<uint64_t> size() const override { return size_; }
  uint64_t data_size() const override {
    return has_holes_ ? static_cast<uint64_t>(status_.st_blocks) * S_BLKSIZE : size_.value_or(0);
  }
  void interrupt() noexcept override;

  // Before any claim: the first `size` bytes, or all if they are fewer. They are still to be claimed.
  std::vector<std::byte> peek(size_t size);

  const Descriptor& file() const { return file_; }
  // As it was when the file was opened.
  const struct stat& status() const { return status_; }

 private:
  FileSource(Descriptor file, bool shares_position);

  uint64_t known_ahead() const { return size_.value_or(0) - std::min(claimed_, size_.value_or(0)); }
  uint64_t zeros_at(uint64_t offset) const;
  size_t read_at(uint64_t offset, std::span<std::byte> room) const;
  size_t read_next(std::span<std::byte> room);
  size_t read_stream(std::span<std::byte> room) const;

  Descriptor file_;
  struct stat status_;
  bool shares_position_;
  bool has_holes_ = false;
  Descriptor interrupted_;  // An eventfd; only for files whose reads can block.
  uint64_t start_ = 0;
  std::optional<uint64_t> size_;
  std::vector<std::byte> peeked_;  // From a stream, and not yet claimed.
  uint64_t claimed_ = 0;
  bool ended_ = false;
};

}  // namespace streak::io
