#include "io/file_source.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/statfs.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "io/file_kinds.hpp"

namespace streak::io {
namespace {

// Holes are looked for this far apart. Asking where each one ends would slow a file that has many small ones.
constexpr size_t hole_probe_bytes = 256 * KiB;

// So little stays in the core's cache as a whole, and one read of it is cheaper than many of its parts.
constexpr size_t one_read_bytes = 1 * MiB;

Descriptor open_for_reading(const std::string& path, Links links) {
  const int flags = O_RDONLY | O_CLOEXEC | O_NOCTTY | (links == Links::refuse ? O_NOFOLLOW : 0);
  Descriptor file{retry([&] { return open(path.c_str(), flags); })};
  if (!file) throw_errno("open");
  return file;
}

uint64_t seek(const Descriptor& file, int whence) {
  const off_t position = lseek(file.get(), 0, whence);
  if (position == -1) throw_errno("seek");
  return static_cast<uint64_t>(position);
}

}  // namespace

FileSource::FileSource(const std::string& path, Links links) : FileSource{open_for_reading(path, links), false} {}

FileSource::FileSource(Descriptor file, bool shares_position)
    : file_{std::move(file)}, status_{file_.status()}, shares_position_{shares_position} {
  if (S_ISDIR(status_.st_mode))
    throw Error{ErrorCode::io, "is a directory", std::make_error_code(std::errc::is_a_directory)};
  // Files under /proc and /sys claim to be regular, and to be empty or one page long, whatever they hold.
  const bool true_size = S_ISREG(status_.st_mode) && (status_.st_blocks > 0 || status_.st_size > sysconf(_SC_PAGESIZE));
  if (true_size || S_ISBLK(status_.st_mode)) {
    if (shares_position) start_ = seek(file_, SEEK_CUR);
    size_ = std::max(true_size ? static_cast<uint64_t>(status_.st_size) : seek(file_, SEEK_END), start_) - start_;
    has_holes_ = true_size && status_.st_blocks * S_BLKSIZE + off_t{hole_probe_bytes} <= status_.st_size;
  } else {
    interrupted_ = Descriptor{eventfd(0, EFD_CLOEXEC)};
    if (!interrupted_) throw_errno("create an event");
    file_.widen_pipe();
  }
}

FileSource::~FileSource() {
  if (shares_position_ && size_) std::ignore = lseek(file_.get(), static_cast<off_t>(start_ + read_end_), SEEK_SET);
}

FileSource FileSource::from_start(const Descriptor& file) {
  seek(file, SEEK_SET);
  return {Descriptor::duplicate(file.get(), "the file"), false};
}

ByteView FileSource::read(uint64_t offset, std::span<std::byte> buffer) {
  size_t done = 0;
  while (done < buffer.size()) {
    const auto rest = buffer.subspan(done);
    const size_t got = size_ ? read_file(offset + done, rest) : read_stream(offset + done, rest);
    if (got == 0) break;
    done += got;
  }
  for (uint64_t end = read_end_; end < offset + done && !read_end_.compare_exchange_weak(end, offset + done);) {
  }
  if (refuses_changes_ && was_written(status_, file_.status()))
    fail(ErrorCode::corrupt, "the file has changed since it was opened");
  return buffer.first(done);
}

uint64_t FileSource::hole_size(uint64_t offset) const {
  if (!has_holes_ || offset >= size_) return 0;
  const auto at = static_cast<off_t>(start_ + offset);
  off_t data = lseek(file_.get(), at, SEEK_DATA);
  // No more data: a hole to the end, which is nearer if the file has shrunk. After any other failure, it is read.
  if (data == -1 && errno == ENXIO) data = file_.status().st_size;
  return data > at ? std::min(static_cast<uint64_t>(data - at), size_.value_or(0) - offset) : 0;
}

bool FileSource::is_cached(uint64_t offset, size_t size) const {
  if (size <= one_read_bytes) return false;
  const uint64_t last = offset + size - 1;
  if (hole_size(last) > 0) return false;  // Asking the cache would fill it with the hole's zeros.
  std::byte byte{};
  const iovec buffer{.iov_base = &byte, .iov_len = 1};
  if (preadv2(file_.get(), &buffer, 1, static_cast<off_t>(start_ + last), RWF_NOWAIT) == 1) return true;
  // These two cannot say what is cached, but they are never remote.
  struct statfs system{};
  return errno == EOPNOTSUPP && fstatfs(file_.get(), &system) == 0 &&
         (system.f_type == TMPFS_MAGIC || system.f_type == OVERLAYFS_SUPER_MAGIC);
}

void FileSource::interrupt() noexcept {
  if (interrupted_) std::ignore = eventfd_write(interrupted_.get(), 1);  // Fails only if it is signalled already.
}

std::vector<std::byte> FileSource::peek(size_t size) {
  std::vector<std::byte> start(size);
  start.resize(read(0, start).size());
  read_end_ = 0;
  if (!size_ && start.size() > peeked_.size()) peeked_ = start;
  return start;
}

// Holes are read, unless that would be slow. They are then believed if the file is on the disk, and the data
// between them accounts for its blocks.
void FileSource::distrust_holes() {
  constexpr uint64_t most_read = 64 * MiB;
  constexpr off_t index_bytes_per_extent = 1 * KiB;
  if (!has_holes_) return;
  has_holes_ = size_ > most_read && fsync(file_.get()) == 0;
  off_t unexplained = file_.status().st_blocks * S_BLKSIZE;
  for (off_t data = 0, hole = 0; has_holes_ && (data = lseek(file_.get(), hole, SEEK_DATA)) != -1;) {
    hole = lseek(file_.get(), data, SEEK_HOLE);
    has_holes_ = hole > data;
    unexplained -= static_cast<off_t>(round_up(static_cast<size_t>(hole - data), 4 * KiB)) + index_bytes_per_extent;
  }
  if (unexplained > 0) has_holes_ = false;
}

void FileSource::check_unchanged() const {
  if (is_named_and_regular() && size_ && has_changed(status_, file_.status())) {
    fail(ErrorCode::io, "it changed while it was being read");
  }
}

size_t FileSource::read_file(uint64_t offset, std::span<std::byte> buffer) const {
  if (const size_t zeros = std::min<uint64_t>(hole_size(offset), buffer.size()); zeros > 0) {
    std::memset(buffer.data(), 0, zeros);
    return zeros;
  }
  const size_t size = has_holes_ ? std::min(buffer.size(), hole_probe_bytes) : buffer.size();
  const ssize_t got =
      retry([&] { return pread(file_.get(), buffer.data(), size, static_cast<off_t>(start_ + offset)); });
  if (got == -1) throw_errno("read");
  return static_cast<size_t>(got);
}

size_t FileSource::read_stream(uint64_t offset, std::span<std::byte> buffer) {
  if (offset < peeked_.size()) {
    return copy_into(buffer, ByteView{peeked_}.subspan(offset, std::min(buffer.size(), peeked_.size() - offset)))
        .size();
  }
  std::array<pollfd, 2> events{{{.fd = file_.get(), .events = POLLIN}, {.fd = interrupted_.get(), .events = POLLIN}}};
  while (!has_ended_) {  // A terminal would go on after its end.
    if (retry([&] { return poll(events.data(), events.size(), -1); }) == -1) throw_errno("wait for input");
    if (events[1].revents != 0) fail(ErrorCode::io, "interrupted");
    const ssize_t got = retry([&] { return ::read(file_.get(), buffer.data(), buffer.size()); });
    if (got > 0) return static_cast<size_t>(got);
    if (got == -1 && errno != EAGAIN) throw_errno("read");
    has_ended_ = got == 0;
  }
  return 0;
}

bool is_archive(const std::string& path) try {
  if (!is_archive_name(path)) return false;
  refuse_special_file(path);
  return kind_of_file(FileSource{path}.peek(4)) == kind_of_suffix(".zip");
} catch (const Error&) {
  return false;
}

void refuse_special_file(const std::string& path) {
  if (struct stat status{}; stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode))
    fail(ErrorCode::io, "it is not a regular file");
}

}  // namespace streak::io
