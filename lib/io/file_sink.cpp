#include "io/file_sink.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

namespace streak::io {
namespace {

constexpr size_t page_bytes = 4 * KiB;
// A smaller hole costs more in system calls and extents than its zeros would.
constexpr size_t least_hole_bytes = 64 * KiB;

constexpr size_t buffer_size = 32 * KiB;

struct Hole {
  size_t start;
  size_t end;
};

// The first hole in `bytes`, which go to `position`; or an empty one at their end. Its ends lie on the file's pages.
Hole find_hole(ByteView bytes, uint64_t position) {
  const auto is_zero = [&](size_t at, size_t size) { return is_all_zeros(bytes.subspan(at, size)); };
  // Only whole aligned blocks are tried, since most are ruled out by their first bytes.
  size_t start = (least_hole_bytes - position % least_hole_bytes) % least_hole_bytes;
  while (start + least_hole_bytes <= bytes.size() && !is_zero(start, least_hole_bytes)) start += least_hole_bytes;
  size_t end = start + least_hole_bytes;
  if (end > bytes.size()) return {bytes.size(), bytes.size()};
  while (start >= page_bytes && is_zero(start - page_bytes, page_bytes)) start -= page_bytes;
  while (end + page_bytes <= bytes.size() && is_zero(end, page_bytes)) end += page_bytes;
  return {start, is_zero(end, bytes.size() - end) ? bytes.size() : end};
}

}  // namespace

void FileSink::make_holes() {
  const struct stat status = file_.status();
  const off_t position = lseek(file_.get(), 0, SEEK_CUR);
  makes_holes_ = S_ISREG(status.st_mode) && position >= status.st_size && (fcntl(file_.get(), F_GETFL) & O_APPEND) == 0;
  if (makes_holes_) position_ = static_cast<uint64_t>(position);
}

void FileSink::buffer_small_writes() { buffer_.reserve(buffer_size); }

void FileSink::write(ByteView bytes) {
  while (!bytes.empty()) {
    const Hole hole = makes_holes_ ? find_hole(bytes, position_) : Hole{bytes.size(), bytes.size()};
    write_data(bytes.first(hole.start));
    open_hole_ += hole.end - hole.start;
    position_ += hole.end;
    bytes = bytes.subspan(hole.end);
  }
}

bool FileSink::write_repeated(ByteView pattern, uint64_t size) {
  if (!makes_holes_ || !is_all_zeros(pattern)) return false;
  open_hole_ += size;
  position_ += size;
  return true;
}

void FileSink::check_for_reader() const {
  pollfd event{.fd = file_.get()};
  if (poll(&event, 1, 0) != 1 || (event.revents & POLLERR) == 0) return;
  errno = EPIPE;
  fail_to_write();
}

void FileSink::flush() {
  write_buffer();
  if (open_hole_ == 0) return;
  const off_t size = pass_hole();
  if (retry([&] { return ftruncate(file_.get(), size); }) != 0) fail_to_write();
}

void FileSink::finish() {
  flush();
  // Closing any copy of the descriptor flushes, and the file stays open to be given its name.
  const int copy = dup(file_.get());
  if (copy == -1 || (close(copy) != 0 && errno != EINTR)) fail_to_write();
}

void FileSink::overwrite(uint64_t offset, ByteView bytes) {
  flush();
  while (!bytes.empty()) {
    const ssize_t put =
        retry([&] { return pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)); });
    if (put < 0) fail_to_write();
    offset += static_cast<size_t>(put);
    bytes = bytes.subspan(static_cast<size_t>(put));
  }
}

void FileSink::read_back(uint64_t offset, std::span<std::byte> out) {
  flush();
  while (!out.empty()) {
    const ssize_t got = retry([&] { return pread(file_.get(), out.data(), out.size(), static_cast<off_t>(offset)); });
    if (got == 0) errno = EIO;
    if (got <= 0) throw_errno("read back", name_);
    offset += static_cast<size_t>(got);
    out = out.subspan(static_cast<size_t>(got));
  }
}

void FileSink::write_data(ByteView bytes) {
  if (bytes.empty()) return;
  if (open_hole_ > 0 || bytes.size() > buffer_.capacity() - buffer_.size()) write_buffer();
  if (open_hole_ > 0) pass_hole();
  if (bytes.size() <= buffer_.capacity()) {
    buffer_.insert(buffer_.end(), bytes.begin(), bytes.end());
  } else {
    write_now(bytes);
  }
}

void FileSink::write_buffer() {
  write_now(buffer_);
  buffer_.clear();
}

void FileSink::write_now(ByteView bytes) {
  while (!bytes.empty()) {
    const ssize_t put = retry([&] { return ::write(file_.get(), bytes.data(), bytes.size()); });
    if (put >= 0) {
      bytes = bytes.subspan(static_cast<size_t>(put));
    } else if (errno == EAGAIN) {
      wait_until_writable();
    } else {
      fail_to_write();
    }
  }
}

off_t FileSink::pass_hole() {
  const off_t position = lseek(file_.get(), static_cast<off_t>(std::exchange(open_hole_, 0)), SEEK_CUR);
  if (position != -1) return position;
  if (errno == EINVAL) errno = EFBIG;  // What lseek says past the file system's largest size.
  fail_to_write();
}

void FileSink::wait_until_writable() const {
  pollfd event{.fd = file_.get(), .events = POLLOUT};
  if (retry([&] { return poll(&event, 1, -1); }) == -1) fail_to_write();
}

void FileSink::fail_to_write() const {
  if (errno == EPIPE)
    throw ClosedPipe{ErrorCode::io, "cannot write " + name_ + ": its reader has gone",
                     std::make_error_code(std::errc::broken_pipe)};
  throw_errno("write", name_);
}

}  // namespace streak::io
