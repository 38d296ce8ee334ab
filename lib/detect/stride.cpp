#include "detect/stride.hpp"

#include <array>
#include <numeric>
#include <ranges>
#include <tuple>
#include <utility>
#include <vector>

#include "frame/by_width.hpp"
#include "frame/value_hash.hpp"

namespace streak::detect {
namespace {

// The end of a run, within a window of runs.
struct Boundary {
  uint32_t position;
  uint32_t sides;  // A hash of the values before and after it.
};

using Window = std::vector<Boundary>;

Window window_at(const RunList& runs, size_t first, size_t count) {
  Window window(count);
  by_width(runs.width, [&](auto width) {
    const std::byte* value = &runs.values[first * width];
    uint32_t position = 0;
    for (size_t i = 0; i < count; ++i, value += width) {
      position += runs.lengths[first + i];
      const uint64_t sides = value_hash<width()>(value) + 3 * value_hash<width()>(value + width);
      window[i] = {.position = position, .sides = static_cast<uint32_t>(sides >> 32)};
    }
  });
  return window;
}

std::vector<Window> spread_windows(const RunList& runs, size_t count, size_t size) {
  const size_t boundaries = runs.count() - 1;
  if (boundaries <= count * size) return {window_at(runs, 0, boundaries)};
  std::vector<Window> windows(count);
  const size_t spacing = boundaries / count;
  for (size_t i = 0; i < count; ++i) windows[i] = window_at(runs, i * spacing + (spacing - size) / 2, size);
  return windows;
}

// Counts distances. Two that share a cell wear each other down, so a frequent one keeps it.
class Ballot {
 public:
  void vote(uint32_t distance) {
    Cell& cell = cells_[distance % cells_.size()];
    cell.distance = cell.votes == 0 ? distance : cell.distance;
    cell.votes += cell.distance == distance ? 1 : -1;
  }

  // The most frequent distances that are not each other's neighbours.
  std::vector<size_t> leaders(size_t count) {
    std::vector<size_t> found;
    std::vector<Cell> rest;
    std::ranges::copy_if(cells_, std::back_inserter(rest), [](const Cell& cell) {
      return cell.votes >= 2 && cell.distance >= 2 && cell.distance <= max_stride;
    });
    while (found.size() < count && !rest.empty()) {
      const uint32_t best = std::ranges::max(rest, {}, &Cell::votes).distance;
      found.push_back(best);
      std::erase_if(rest, [&](const Cell& cell) { return cell.distance + 2 >= best && cell.distance <= best + 2; });
    }
    return found;
  }

 private:
  struct Cell {
    uint32_t distance = 0;
    int votes = 0;
  };

  std::array<Cell, 1024> cells_{};
};

// Each run votes for the distance to the last one of the same length between the same values.
void collect_votes(const Window& window, Ballot& ballot) {
  const int bits = std::max(static_cast<int>(std::bit_width(window.size())), 4);
  std::vector<Boundary> last_seen(size_t{1} << bits);
  for (size_t i = 1; i < window.size(); ++i) {
    const uint32_t length = window[i].position - window[i - 1].position;
    const uint64_t hash = scramble(uint64_t{window[i].sides} << 32 | length);
    const Boundary run{.position = window[i].position, .sides = static_cast<uint32_t>(hash >> 24)};
    const Boundary earlier = std::exchange(last_seen[hash >> (64 - bits)], run);
    ballot.vote(earlier.sides == run.sides ? run.position - earlier.position : 0);
  }
}

struct Fit {
  size_t stride = 0;
  double share = 0;  // Of the boundaries, those that lie at most one item from one a stride earlier.
};

// The best stride near `rough`: the one that leaves the most boundaries exactly where they were.
Fit fit_near(std::span<const Window> windows, size_t rough, size_t most_probes) {
  constexpr uint32_t reach = 4;
  std::array<size_t, 2 * reach + 1> hits{};
  size_t probes = 1;
  const auto farthest = static_cast<uint32_t>(rough + reach);
  for (const Window& window : windows) {
    const auto first = std::ranges::lower_bound(window, window[0].position + farthest, {}, &Boundary::position);
    const auto probed = std::span{first, window.end()};
    auto above = window.begin();
    for (const Boundary& here : probed.first(std::min(probed.size(), most_probes))) {
      while (here.position - above->position > farthest) ++above;
      for (auto near = above; near->position < here.position && here.position - near->position + reach >= rough;
           ++near) {
        hits[farthest - (here.position - near->position)] += near->sides == here.sides ? 1 : 0;
      }
      ++probes;
    }
  }
  const auto best = static_cast<size_t>(std::max_element(hits.begin() + 1, hits.end() - 1) - hits.begin());
  const size_t stride = farthest - best;
  // At a short distance, boundaries are one item off by chance.
  const size_t close = hits[best] + (stride >= 16 ? hits[best - 1] + hits[best + 1] : 0);
  if (stride < 2 || stride > max_stride || hits[best] < 4) return {};
  return {.stride = stride, .share = static_cast<double>(close) / static_cast<double>(probes)};
}

// `most_probes` is for each window.
Fit best_fit(std::span<const Window> windows, size_t most_probes) {
  Ballot ballot;
  for (const Window& window : windows) collect_votes(window, ballot);
  Fit best;
  for (const size_t rough : ballot.leaders(4)) {
    // A longer distance is some multiple of a row, unless it is clearly better.
    const bool longer = rough > best.stride;
    if (longer && best.share > 0.6) continue;
    const Fit fit = fit_near(windows, rough, most_probes);
    if (longer ? fit.share > 1.4 * best.share : 1.4 * fit.share > best.share) best = fit;
  }
  return best;
}

// A byte for each item, which is mostly different where the items differ.
std::vector<uint8_t> sketch_items(const RunList& runs) {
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

}  // namespace

size_t find_stride(const RunList& runs) {
  constexpr size_t fewest_runs = 16;
  constexpr double convincing = 0.3;
  constexpr double useful = 0.12;
  constexpr size_t most_windows = 8;
  constexpr size_t window_runs = 512;
  constexpr size_t wide_runs = most_windows * window_runs;
  if (runs.count() < fewest_runs) return 0;
  // The first look is in proportion to the frame, or it would take longer than packing a small one.
  const size_t windows = std::clamp<size_t>(runs.count() / (16 * window_runs), 1, most_windows);
  const size_t probes = std::max<size_t>(runs.count() / 256, 128);
  Fit fit = best_fit(spread_windows(runs, windows, window_runs), probes);
  if (fit.share < convincing && runs.count() > probes) {  // A row may hold more runs than a window.
    const Fit wide = best_fit(spread_windows(runs, 1, std::max(wide_runs, runs.count() / 8)), wide_runs);
    if (wide.share > fit.share) fit = wide;
  }
  return fit.share >= useful ? fit.stride : 0;
}

size_t find_slice_rows(const RunList& runs, size_t stride) {
  constexpr size_t most_rows = 8192;
  constexpr size_t doubt = 8;
  const std::vector<uint8_t> items = sketch_items(runs);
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
  const auto around = std::views::iota(std::max(peak, doubt + 2) - doubt, std::min(peak + doubt, last) + 1);
  return std::ranges::max(around, {}, [&](size_t rows) { return share_alike(items, many, rows * stride); });
}

}  // namespace streak::detect
