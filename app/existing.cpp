#include "existing.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include "support/error.hpp"

namespace streak::app {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

nanoseconds since_epoch(const timespec& time) {
  constexpr time_t limit = time_t{1} << 32;  // Differences of later or earlier times would overflow.
  return std::chrono::seconds{std::clamp(time.tv_sec, -limit, limit)} + nanoseconds{time.tv_nsec};
}

// A file system rounds a time that it is given: FAT to 2 s, exFAT to 10 ms, NTFS to 100 ns.
bool is_rounded_from(nanoseconds stored, nanoseconds given) {
  return std::ranges::any_of(std::to_array<nanoseconds>({2s, 1s, 10ms, 1ms, 1us, 100ns, 1ns}),
                             [&](nanoseconds step) { return stored % step == 0ns && abs(stored - given) < step; });
}

}  // namespace

bool is_done(const std::string& output, const struct stat& input, bool force, bool is_join) {
  struct stat status{};
  if (lstat(output.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
  if (!S_ISREG(input.st_mode)) return true;
  const nanoseconds written = since_epoch(status.st_mtim);
  const nanoseconds changed = since_epoch(is_join ? input.st_ctim : input.st_mtim);
  if (written > changed || (!is_join && is_rounded_from(written, changed))) return true;
  if (force) return false;
  throw Error{ErrorCode::io, output + " already exists, but the input has changed since; -f overwrites it"};
}

}  // namespace streak::app
