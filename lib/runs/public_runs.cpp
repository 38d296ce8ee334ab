// <streak/runs.hpp>. The kernels count in 32 bits, so they get the items in pieces.
#include <vector>

#include <streak/runs.hpp>

#include "runs/kernels.hpp"
#include "support/error.hpp"

namespace streak {
namespace {

// A piece's runs stay in the cache.
constexpr size_t piece_items = 16 * KiB;

void check_sizes(size_t item_bytes, size_t width, size_t value_bytes, size_t counts) {
  constexpr ErrorCode invalid = ErrorCode::invalid_argument;
  if (width == 0 || item_bytes % width != 0) fail(invalid, "{} bytes are not whole items of {}", item_bytes, width);
  if (value_bytes % width != 0 || value_bytes / width != counts)
    fail(invalid, "{} counts need as many values of {} bytes, but those have {} in all", counts, width, value_bytes);
}

// Calls `poll` once in every few MiB.
class Poller {
 public:
  static constexpr size_t interval_bytes = 4 * MiB;

  explicit Poller(void (*poll)()) : poll_{poll} {}

  void advance(size_t bytes) {
    since_poll_ += bytes;
    if (poll_ == nullptr || since_poll_ < interval_bytes) return;
    since_poll_ = 0;
    poll_();
  }

 private:
  void (*poll_)();
  size_t since_poll_ = 0;
};

}  // namespace

size_t find_runs(ByteView items, size_t width, std::span<std::byte> values, std::span<uint64_t> counts,
                 void (*poll)()) {
  check_sizes(items.size(), width, values.size(), counts.size());
  const size_t step = std::min({piece_items, items.size() / width, divide_up(Poller::interval_bytes, width)}) * width;
  Buffer buffer;
  const RunStorage storage{buffer, width, step / width};
  Poller poller{poll};
  size_t runs = 0;
  for (size_t at = 0; at < items.size(); at += step, poller.advance(step)) {
    const ByteView piece = items.subspan(at, std::min(step, items.size() - at));
    RunList found = storage.first(kernels_for_width(width).find(piece, storage).value_or(0));
    if (at > 0 && std::memcmp(&items[at], &items[at - width], width) == 0) {
      if (runs <= counts.size()) counts[runs - 1] += found.lengths[0];
      found = found.part(1, found.count() - 1);
    }
    if (runs < counts.size()) {
      const RunList kept = found.part(0, std::min(found.count(), counts.size() - runs));
      copy_into(values.subspan(runs * width), kept.values);
      std::ranges::copy(kept.lengths, &counts[runs]);
    }
    runs += found.count();
  }
  return runs;
}

void expand_runs(ByteView values, size_t width, std::span<const uint64_t> counts, std::span<std::byte> items,
                 void (*poll)()) {
  check_sizes(items.size(), width, values.size(), counts.size());
  const uint64_t most_items = divide_up(Poller::interval_bytes, width);
  std::vector<uint32_t> lengths(std::min(piece_items, counts.size()));
  Poller poller{poll};
  uint64_t written_of_run = 0;  // Of one that is longer than a piece.
  for (size_t run = 0; run < counts.size();) {
    const size_t first = run;
    size_t count = 0;
    uint64_t room = most_items;
    while (room > 0 && count < lengths.size() && run < counts.size()) {
      const uint64_t rest = counts[run] - written_of_run;
      const uint64_t taken = std::min(rest, room);
      lengths[count++] = static_cast<uint32_t>(taken);
      room -= taken;
      if (taken < rest) {
        written_of_run += taken;
        break;
      }
      written_of_run = 0;
      ++run;
    }
    const size_t size = (most_items - room) * width;
    if (size > items.size()) fail(ErrorCode::buffer_too_small, "the counts add up to more items than the output holds");
    kernels_for_width(width).expand(
        {width, values.subspan(first * width, count * width), std::span{lengths}.first(count)}, items);
    items = items.subspan(size);
    poller.advance(size);
  }
  if (!items.empty()) fail(ErrorCode::invalid_argument, "the counts add up to fewer items than the output holds");
}

}  // namespace streak
