#include "io/file_source.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/statfs.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <tuple>

#include <streak/error.hpp>

namespace streak::io {
namespace {

Descriptor open_for_reading(const std::string& path) {
  Descriptor file{retry([&] { return open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY); })};
  if (!file) throw_errno("open");
  return file;
}

uint64_t seek(const Descriptor& file, uint64_t offset, int whence) {
  const off_t position = lseek(file.get(), static_cast<off_t>(offset), whence);
  if (position == -1) throw_errno("seek");
  return static_cast<uint64_t>(position);
}

}  // namespace

FileSource::FileSource(const std::string& path) : FileSource{open_for_reading(path)} {}

FileSource::FileSource(Descriptor file) : file_{std::move(file)} {
  const struct stat status = file_.status();
  if (S_ISDIR(status.st_mode)) throw Error{"is a directory"};
  // Files under /proc and /sys claim to be regular, and to be empty or one page long, whatever they hold.
  const bool true_size = S_ISREG(status.st_mode) && (status.st_blocks > 0 || status.st_size > sysconf(_SC_PAGESIZE));
  if (true_size || S_ISBLK(status.st_mode)) {
    start_ = seek(file_, 0, SEEK_CUR);
    size_ = std::max(seek(file_, 0, SEEK_END), start_) - start_;
    seek(file_, start_, SEEK_SET);
  } else {
    interrupted_ = Descriptor{eventfd(0, EFD_CLOEXEC)};
    if (!interrupted_) throw_errno("create an event");
    file_.widen_pipe();
  }
}

Claim FileSource::claim(std::span<std::byte> room) {
  Claim claim{.offset = claimed_, .size = room.size()};
  const uint64_t known = size_.value_or(0) - std::min(claimed_, size_.value_or(0));
  if (known > 0 && known < room.size() && !has_grown()) {
    claim.size = known;
    ended_ = true;
  }
  if (known > 0 && claim.size <= known) {
    seek(file_, claim.size, SEEK_CUR);
  } else {
    claim.size = read_next(room);
    claim.fetched = true;
  }
  claimed_ += claim.size;
  return claim;
}

std::span<const std::byte> FileSource::fetch(const Claim& claim, std::span<std::byte> room) const {
  for (size_t done = 0; !claim.fetched && done < claim.size;) {
    const auto at = static_cast<off_t>(start_ + claim.offset + done);
    const ssize_t got = retry([&] { return pread(file_.get(), &room[done], claim.size - done, at); });
    if (got == -1) throw_errno("read");
    if (got == 0) throw Error{fmt::format("offset {}: the file shrank while it was being read", at)};
    done += static_cast<size_t>(got);
  }
  return room.first(claim.size);
}

bool FileSource::is_at_hand(const Claim& claim) const {
  std::byte last{};
  const iovec room{.iov_base = &last, .iov_len = 1};
  if (preadv2(file_.get(), &room, 1, static_cast<off_t>(start_ + claim.offset + claim.size - 1), RWF_NOWAIT) == 1) {
    return true;
  }
  // These two cannot say what is cached, but they are never remote.
  struct statfs system{};
  return errno == EOPNOTSUPP && fstatfs(file_.get(), &system) == 0 &&
         (system.f_type == TMPFS_MAGIC || system.f_type == OVERLAYFS_SUPER_MAGIC);
}

void FileSource::interrupt() noexcept {
  if (interrupted_) std::ignore = eventfd_write(interrupted_.get(), 1);  // Fails only if it is signalled already.
}

bool FileSource::has_grown() const {
  std::byte beyond{};
  const ssize_t got =
      retry([&] { return pread(file_.get(), &beyond, 1, static_cast<off_t>(start_ + size_.value_or(0))); });
  if (got == -1) throw_errno("read");
  return got == 1;
}

size_t FileSource::read_next(std::span<std::byte> room) {
  size_t done = 0;
  while (done < room.size() && !ended_) {
    if (interrupted_) wait_for_input();
    const ssize_t got = retry([&] { return ::read(file_.get(), &room[done], room.size() - done); });
    if (got == -1 && errno == EAGAIN) continue;
    if (got == -1) throw_errno("read");
    ended_ = got == 0;
    done += static_cast<size_t>(got);
  }
  return done;
}

void FileSource::wait_for_input() const {
  std::array<pollfd, 2> events{{{.fd = file_.get(), .events = POLLIN}, {.fd = interrupted_.get(), .events = POLLIN}}};
  if (retry([&] { return poll(events.data(), events.size(), -1); }) == -1) throw_errno("wait for input");
  if (events[1].revents != 0) throw Error{"interrupted"};
}

}  // namespace streak::io
