#include "io/file_source.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/statfs.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <tuple>

#include <streak/error.hpp>

namespace streak::io {
namespace {

// Holes are looked for this far apart. Asking where each one ends would slow a file that has many small ones.
constexpr size_t hole_probe_bytes = 256 << 10;

// So little stays in the core's cache as a whole, and one read of it is cheaper than many of its parts.
constexpr size_t one_read_bytes = 1 << 20;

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
  if (S_ISDIR(status_.st_mode)) throw Error{"is a directory"};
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
  if (file_ && shares_position_ && size_)
    std::ignore = lseek(file_.get(), static_cast<off_t>(start_ + claimed_), SEEK_SET);
}

FileSource FileSource::from_start(const Descriptor& file) {
  seek(file, SEEK_SET);
  return {Descriptor::duplicate(file.get(), "the file"), false};
}

Claim FileSource::claim(std::span<std::byte> room) {
  Claim claim{.offset = claimed_, .size = room.size()};
  const uint64_t known = known_ahead();
  if (std::byte beyond{}; known > 0 && known < room.size() && read_at(claimed_ + known, {&beyond, 1}) == 0) {
    claim.size = known;
    ended_ = true;
  }
  if (claim.size > known) {
    claim.size = read_next(room);
    claim.fetched = true;
  }
  claimed_ += claim.size;
  return claim;
}

std::vector<std::byte> FileSource::peek(size_t size) {
  std::vector<std::byte> start(size);
  start.resize(read_next(start));
  if (size_) {
    ended_ = false;
  } else {
    peeked_ = start;
  }
  return start;
}

uint64_t FileSource::skip(uint64_t size) {
  const uint64_t known = std::min(size, known_ahead());
  claimed_ += known;
  return known + Source::skip(size - known);
}

std::span<const std::byte> FileSource::fetch(const Claim& claim, std::span<std::byte> room) const {
  for (auto rest = room.first(claim.size); !claim.fetched && !rest.empty();) {
    const uint64_t at = claim.offset + claim.size - rest.size();
    size_t got = std::min<uint64_t>(zeros_at(at), rest.size());
    if (got > 0) {
      std::ranges::fill(rest.first(got), std::byte{0});
    } else {
      got = read_at(at, has_holes_ ? rest.first(std::min(rest.size(), hole_probe_bytes)) : rest);
      if (got == 0) throw Error{fmt::format("offset {}: the file shrank while it was being read", start_ + at)};
    }
    rest = rest.subspan(got);
  }
  return room.first(claim.size);
}

bool FileSource::is_at_hand(const Claim& claim) const {
  if (claim.size <= one_read_bytes) return false;
  const uint64_t last = claim.offset + claim.size - 1;
  if (zeros_at(last) > 0) return false;  // Asking the cache would fill it with the hole's zeros.
  std::byte byte{};
  const iovec room{.iov_base = &byte, .iov_len = 1};
  if (preadv2(file_.get(), &room, 1, static_cast<off_t>(start_ + last), RWF_NOWAIT) == 1) return true;
  // These two cannot say what is cached, but they are never remote.
  struct statfs system{};
  return errno == EOPNOTSUPP && fstatfs(file_.get(), &system) == 0 &&
         (system.f_type == TMPFS_MAGIC || system.f_type == OVERLAYFS_SUPER_MAGIC);
}

void FileSource::interrupt() noexcept {
  if (interrupted_) std::ignore = eventfd_write(interrupted_.get(), 1);  // Fails only if it is signalled already.
}

uint64_t FileSource::zeros_at(uint64_t offset) const {
  if (!has_holes_ || offset >= size_) return 0;
  const auto at = static_cast<off_t>(start_ + offset);
  off_t data = lseek(file_.get(), at, SEEK_DATA);
  // No more data: a hole to the end, which is nearer if the file has shrunk. After any other failure, it is read.
  if (data == -1 && errno == ENXIO) data = file_.status().st_size;
  return data > at ? std::min(static_cast<uint64_t>(data - at), size_.value_or(0) - offset) : 0;
}

size_t FileSource::read_at(uint64_t offset, std::span<std::byte> room) const {
  const ssize_t got =
      retry([&] { return pread(file_.get(), room.data(), room.size(), static_cast<off_t>(start_ + offset)); });
  if (got == -1) throw_errno("read");
  return static_cast<size_t>(got);
}

size_t FileSource::read_next(std::span<std::byte> room) {
  size_t done = std::min(room.size(), peeked_.size());
  std::copy_n(peeked_.begin(), done, room.begin());
  peeked_.erase(peeked_.begin(), peeked_.begin() + static_cast<ptrdiff_t>(done));
  while (done < room.size() && !ended_) {
    const size_t got = size_ ? read_at(claimed_ + done, room.subspan(done)) : read_stream(room.subspan(done));
    ended_ = got == 0;
    done += got;
  }
  return done;
}

size_t FileSource::read_stream(std::span<std::byte> room) const {
  std::array<pollfd, 2> events{{{.fd = file_.get(), .events = POLLIN}, {.fd = interrupted_.get(), .events = POLLIN}}};
  while (true) {
    if (retry([&] { return poll(events.data(), events.size(), -1); }) == -1) throw_errno("wait for input");
    if (events[1].revents != 0) throw Error{"interrupted"};
    const ssize_t got = retry([&] { return ::read(file_.get(), room.data(), room.size()); });
    if (got != -1) return static_cast<size_t>(got);
    if (errno != EAGAIN) throw_errno("read");
  }
}

}  // namespace streak::io
