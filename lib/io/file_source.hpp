#pragma once

#include <atomic>
#include <string>

#include "io/descriptor.hpp"
#include "io/source.hpp"

namespace streak::io {

enum class Links : uint8_t { follow, refuse };

// Whether it is a regular file named .zip or .npz that starts as a zip does. False if it cannot be read.
bool is_archive(const std::string& path);
// Throws if it is there, and is no regular file. Opening a FIFO would wait, and a device could be any disk.
void refuse_special_file(const std::string& path);

// A file, device or pipe. Files are read with pread and never mapped: a mapped file that shrinks kills the process, and
// mapping is no faster.
class FileSource final : public Source {
 public:
  // Reads from the descriptor's position, and leaves that after the last byte read.
  explicit FileSource(Descriptor file) : FileSource{std::move(file), true} {}
  explicit FileSource(const std::string& path, Links links = Links::follow);
  FileSource(const FileSource&) = delete;
  FileSource& operator=(const FileSource&) = delete;
  ~FileSource() override;

  // All of a regular file that is open already, whatever its position.
  static FileSource from_start(const Descriptor& file);

  std::optional<uint64_t> size() const override { return size_; }
  ByteView read(uint64_t offset, std::span<std::byte> buffer) override;
  uint64_t hole_size(uint64_t offset) const override;
  bool is_cached(uint64_t offset, size_t size) const override;
  void interrupt() noexcept override;

  // Before any read: the first `size` bytes, or all if they are fewer. A pipe will give them again.
  std::vector<std::byte> peek(size_t size);
  // For a file that stays open: from now on, a read throws if it was written since it was opened. Renaming it,
  // replacing it or changing its mode does no harm.
  void refuse_changes() { refuses_changes_ = is_named_and_regular() && size_; }

  // For a proof of what the file holds. File systems have been known to report holes over fresh data.
  void distrust_holes();

  const Descriptor& file() const { return file_; }
  // As it was when the file was opened.
  const struct stat& status() const { return status_; }
  // Only such a file has attributes that are the data's own.
  bool is_named_and_regular() const { return !shares_position_ && S_ISREG(status_.st_mode); }
  // Throws if such a file was written meanwhile: what was read could be part old and part new.
  void check_unchanged() const;

 private:
  FileSource(Descriptor file, bool shares_position);

  size_t read_file(uint64_t offset, std::span<std::byte> buffer) const;
  size_t read_stream(uint64_t offset, std::span<std::byte> buffer);

  Descriptor file_;
  struct stat status_;
  bool shares_position_;
  bool has_holes_ = false;
  bool refuses_changes_ = false;
  uint64_t start_ = 0;
  std::optional<uint64_t> size_;
  std::atomic<uint64_t> read_end_ = 0;

  // For a stream.
  Descriptor interrupted_;  // An eventfd.
  std::vector<std::byte> peeked_;
  bool has_ended_ = false;
};

}  // namespace streak::io
