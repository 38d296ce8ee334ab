#include "codec/detect_stride.hpp"

#include <numeric>
#include <ranges>
#include <tuple>
#include <utility>
#include <vector>

#include "codec/stride_rules.hpp"

namespace streak::codec {
namespace {

void fill_window(const RunList& runs, size_t first, std::span<Boundary> window) {
  by_width(runs.width, [&](auto width) {
    const std::byte* value = &runs.values[first * width];
    uint32_t position = 0;
    for (size_t i = 0; i < window.size(); ++i, value += width) {
      position += runs.lengths[first + i];
      window[i] = {.position = position,
                   .sides = hash_sides(value_hash<width()>(value), value_hash<width()>(value + width))};
    }
  });
}

// A byte for each item, which is mostly different where the items differ.
std::vector<uint8_t> hash_items(const RunList& runs) {
  std::vector<uint8_t> items;
  items.reserve(std::accumulate(runs.lengths.begin(), runs.lengths.end(), size_t{0}));
  by_width(runs.width, [&](auto width) {
    for (size_t run = 0; run < runs.count(); ++run) {
      const auto mark = static_cast<uint8_t>(value_hash<width()>(&runs.values[run * width]) >> 56);
      items.insert(items.end(), runs.lengths[run], mark);
    }
  });
  return items;
}

// The first and last items of about `count` runs that start at `from` or later: the items that a shift changes first.
std::vector<size_t> run_edges(const RunList& runs, size_t from, size_t count) {
  std::vector<size_t> edges;
  const size_t step = (runs.count() / count) | 1;
  for (size_t run = 0, start = 0; run < runs.count(); start += runs.lengths[run++]) {
    if (start >= from && run % step == 0) edges.insert(edges.end(), {start, start + runs.lengths[run] - 1});
  }
  return edges;
}

// How many of the probed items have the same value `distance` earlier.
double share_alike(std::span<const uint8_t> items, std::span<const size_t> probes, size_t distance) {
  const auto reachable = std::span{std::ranges::lower_bound(probes, distance), probes.end()};
  const auto alike = std::ranges::count_if(reachable, [&](size_t at) { return items[at] == items[at - distance]; });
  return static_cast<double>(alike) / static_cast<double>(reachable.size() + 16);
}

// The distance that comes most often, if that is `fewest_votes` times or more and it can be a stride. Else 0.
size_t most_common(std::span<uint32_t> distances, size_t fewest_votes) {
  std::ranges::sort(distances);
  std::span<uint32_t> most;
  for (auto rest = distances; !rest.empty();) {
    const std::span<uint32_t> equal{rest.begin(), std::ranges::upper_bound(rest, rest.front())};
    most = equal.size() > most.size() ? equal : most;
    rest = rest.subspan(equal.size());
  }
  return most.size() >= std::max<size_t>(fewest_votes, 8) && most.front() <= max_stride ? most.front() : 0;
}

// The shortest distance at which each of the last few `ends` follows another, over a few columns at most. Else 0.
uint32_t even_step(std::span<const uint32_t> ends) {
  constexpr size_t most_columns = 4;
  if (ends.size() < 2 * most_columns) return 0;
  for (size_t columns = 1; columns <= most_columns; ++columns) {
    const auto above = ends.first(ends.size() - columns);
    const uint32_t step = ends.back() - above.back();
    const auto is_a_step = [step](uint32_t from, uint32_t to) { return to - from == step; };
    if (std::ranges::equal(above.last(most_columns), ends.last(most_columns), is_a_step)) return step;
  }
  return 0;
}

}  // namespace

Stride find_stride(const RunList& runs, Buffer& scratch) {
  const auto fill = [&](uint32_t first, uint32_t count, Share /*all*/, Boundary* window) {
    fill_window(runs, first, {window, count});
  };
  Scratch memory{scratch.reserve(sizeof(NearScratch::Tables) + stride_scratch_bytes(runs.count())).data()};
  const NearScratch near{memory.take<NearScratch::Tables>(1)};
  const StrideFit fit =
      StrideFinder<SingleThread, decltype(fill)>{static_cast<uint32_t>(runs.count()), fill, memory, near}.find();
  if (fit.is_sure) return {fit.stride, Certainty::sure};
  // A GPU leaves such a frame to the host, so it need not know of the margins.
  const size_t by_margins = find_stride_by_margins(runs);
  return {by_margins != 0 ? by_margins : fit.stride, Certainty::doubtful};
}

size_t find_stride_by_margins(const RunList& runs) {
  constexpr uint32_t least_margin = 128;  // In items.
  std::array<uint32_t, 512> ends;
  size_t count = 0;
  uint32_t end = 0;
  for (size_t run = 0; run < runs.count() && count < ends.size(); ++run) {
    end += runs.lengths[run];
    if (runs.lengths[run] >= least_margin) ends[count++] = end;
  }
  // Gaps between columns are long runs too, but only rows follow each other at even steps.
  std::array<uint32_t, ends.size()> distances;
  size_t votes = 0;
  for (size_t last = 1; last <= count; ++last) {
    if (const uint32_t step = even_step(std::span{ends}.first(last)); step != 0) distances[votes++] = step;
  }
  if (const size_t step = most_common(std::span{distances}.first(votes), count / 8); step != 0) return step;
  // A ragged margin seldom takes one step so many times in a row.
  std::adjacent_difference(ends.begin(), ends.begin() + count, distances.begin());
  return most_common(std::span{distances}.first(count), count / 8);
}

FarRepeats find_far_repeats(const RunList& runs, size_t stride) {
  struct Seen {
    uint32_t hash = 0;
    uint32_t position = 0;
  };
  constexpr int anchor_bits = 6;  // Only one sequence in 64 is looked up, but each time that it comes.
  std::array<Seen, 2048> table{};
  std::array<uint32_t, 512> distances;
  size_t count = 0;
  size_t anchors = 0;
  size_t cuts = 0;
  bool was_repeat = false;
  uint32_t position = 0;
  uint64_t sequence = 0;  // The low bits of the last 16 lengths.
  for (size_t run = 0; run < runs.count() && count < distances.size(); ++run) {
    position += runs.lengths[run];
    sequence = (sequence << 4) + runs.lengths[run];
    const uint64_t hash = scramble(sequence);
    if (hash >> (64 - anchor_bits) != 1) continue;
    const Seen now{.hash = static_cast<uint32_t>(hash >> 16), .position = position};
    const Seen earlier = std::exchange(table[(hash >> 44) % table.size()], now);
    const bool is_repeat = earlier.hash == now.hash && position - earlier.position > 2 * stride;
    if (is_repeat) distances[count++] = position - earlier.position;
    cuts += std::exchange(was_repeat, is_repeat) && !is_repeat ? 1U : 0U;
    ++anchors;
  }
  const size_t slice = 8 * cuts > count ? most_common(std::span{distances}.first(count), anchors / 8) : 0;
  return {.are_many = 8 * count > anchors, .slice = slice};
}

size_t find_slice_rows(const RunList& runs, size_t stride) {
  constexpr size_t most_rows = 8192;
  constexpr size_t margin = 8;
  const std::vector<uint8_t> items = hash_items(runs);
  const size_t last = std::min({most_rows, max_slice_items / stride, items.size() * 2 / 3 / stride});

  // Likeness falls with distance, and rises again at the slice before.
  const std::vector<size_t> few = run_edges(runs, 0, 512);
  size_t peak = 0;
  double peak_rise = 0.1;
  double lowest = 1;
  for (size_t rows = 1; rows <= last; ++rows) {
    const double share = share_alike(items, few, rows * stride);
    lowest = std::min(lowest, share);
    const bool same_hill = rows < peak + peak / 2;
    if (share - lowest > (same_hill || peak == 0 ? 1 : 1.3) * peak_rise)
      std::tie(peak, peak_rise) = std::pair{rows, share - lowest};
  }
  if (peak == 0) return 0;

  const std::vector<size_t> many = run_edges(runs, peak * stride, 32768);
  const auto around = std::views::iota(std::max(peak, margin + 2) - margin, std::min(peak + margin, last) + 1);
  return std::ranges::max(around, {}, [&](size_t rows) { return share_alike(items, many, rows * stride); });
}

}  // namespace streak::codec
