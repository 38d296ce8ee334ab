// How the stride is detected from a frame's runs, on the host and on a GPU alike.
#pragma once

#include "runs/items.hpp"
#include "support/thread_group.hpp"

namespace streak::codec {

// The end of a run.
struct Boundary {
  uint32_t position;  // In items, from any place before its window.
  uint32_t sides;     // A hash of the values before and after it.
};

constexpr uint32_t hash_sides(uint64_t value_hash_before, uint64_t value_hash_after) {
  return static_cast<uint32_t>((value_hash_before + 3 * value_hash_after) >> 32);
}

// The most boundaries that are looked at.
constexpr size_t widest_window(size_t runs) { return max_of(runs / 8, 4096); }
constexpr size_t stride_scratch_bytes(size_t runs) { return 20 * widest_window(runs) + 1 * KiB; }

struct StrideFit {
  static constexpr uint32_t full_score = 1 << 16;

  uint32_t stride = 0;
  uint32_t score = 0;  // The fraction of boundaries within one item of a boundary one stride earlier.
  bool is_sure = false;
};

// Of the distances that get the most votes.
using CandidateFits = std::array<StrideFit, 4>;

// Scratch that a GPU has in shared memory.
struct NearScratch {
  using Tables = std::array<uint32_t, 10 * KiB + 8>;
  static constexpr size_t first_look_bytes = 48 * KiB;

  Tables* tables;
  std::span<std::byte> windows;  // Any amount.
};

// Looks at the boundaries in a few windows. `fill(first, count, share, boundaries)` gives its share of a window's.
template <class Group, class FillWindow>
class StrideFinder {
 public:
  STREAK_HOST_DEVICE StrideFinder(uint32_t runs, const FillWindow& fill, Scratch scratch, NearScratch near)
      : runs_{runs}, fill_{fill}, scratch_{scratch}, near_{near} {}

  // Several groups can share the first look: each does this for one candidate, and then any one of them `find`s.
  STREAK_HOST_DEVICE StrideFit fit_candidate(uint32_t index) {
    if (runs_ < fewest_runs) return {};
    look_first();
    return leaders_[index] > 0 ? fit_near(leaders_[index]) : StrideFit{};
  }

  // Items per row: the distance at which run boundaries come again. 0 if there is none.
  STREAK_HOST_DEVICE StrideFit find(const CandidateFits* fitted = nullptr) {
    constexpr uint32_t convincing = full_score * 30 / 100;
    constexpr uint32_t useful = full_score * 12 / 100;
    if (runs_ < fewest_runs) return {};
    if (fitted == nullptr) look_first();
    StrideFit best = best_fit(fitted);
    if (best.score < convincing && runs_ > most_probes_) {
      // A row may hold more runs than a window.
      look(1, static_cast<uint32_t>(widest_window(runs_)), most_windows * window_size);
      if (const StrideFit fit = best_fit(nullptr); fit.score > best.score) best = fit;
    }
    if (best.score < useful) return {};
    // Black letters on white also come again at short distances, though less well than rows do; and slices at long
    // ones.
    const bool may_be_letters =
        runs_ >= 2 * KiB && best.stride < 128 && 2 * best.score < full_score && has_two_values();
    best.is_sure = !may_be_letters && best.stride < 128 * KiB;
    return best;
  }

 private:
  static constexpr uint32_t fewest_runs = 16;
  static constexpr uint32_t window_size = 512;
  static constexpr uint32_t most_windows = 8;
  static constexpr uint32_t full_score = StrideFit::full_score;
  // A counter holds a distance less one, and below it the votes. So there are fewer votes than this.
  static constexpr uint32_t vote_limit = 4096;

  // It is in proportion to the frame, or it would take longer than packing a small one.
  STREAK_HOST_DEVICE void look_first() {
    look(min_of(max_of(runs_ / (16 * window_size), 1), most_windows), window_size, max_of(runs_ / 256, 128));
  }

  // Finds the candidates.
  STREAK_HOST_DEVICE void look(uint32_t windows, uint32_t size, uint32_t most_probes) {
    const uint32_t all = runs_ - 1;
    windows_ = all <= windows * size ? 1 : windows;
    size_ = all <= windows * size ? all : size;
    most_probes_ = most_probes;
    Scratch scratch = scratch_;
    const uint32_t count = windows_ * size_;
    const bool is_near = count * (sizeof(Boundary) + sizeof(uint32_t)) <= near_.windows.size();
    boundaries_ = is_near ? reinterpret_cast<Boundary*>(near_.windows.data()) : scratch.take<Boundary>(count);
    uint32_t* earlier = is_near ? reinterpret_cast<uint32_t*>(boundaries_ + count) : scratch.take<uint32_t>(count);
    Group::share_each(windows_, [&, spacing = all / windows_](uint32_t window, Share share) {
      const uint32_t first = window * spacing + (spacing - size_) / 2;
      fill_(first, size_, share, boundaries_ + size_t{window} * size_);
    });
    count_votes(earlier, scratch);
    leaders_ = {};
    for (uint32_t at = 0, last = 0; at < leaders_.size() && (last = next_leader(last)) > 0; ++at) leaders_[at] = last;
  }

  STREAK_HOST_DEVICE StrideFit best_fit(const CandidateFits* fitted) const {
    StrideFit best;
    STREAK_UNROLL(1)
    for (uint32_t at = 0; at < leaders_.size() && leaders_[at] > 0; ++at) {
      // A longer distance is some multiple of a row, unless it is clearly better.
      const bool longer = leaders_[at] > best.stride;
      if (longer && 5 * best.score > 3 * full_score) continue;
      const StrideFit fit = fitted != nullptr ? (*fitted)[at] : fit_near(leaders_[at]);
      if (longer ? 5 * fit.score > 7 * best.score : 7 * fit.score > 5 * best.score) best = fit;
    }
    return best;
  }

  // In the first window.
  STREAK_HOST_DEVICE bool has_two_values() const {
    uint32_t others = 0;
    Group::for_each(size_,
                    [&](uint32_t at) { others += boundaries_[at].sides != boundaries_[at % 2].sides ? 1U : 0U; });
    return Group::sum(others) == 0;
  }

  // Of the run that a boundary ends, with its neighbours' values. The first of a window has a wrong length.
  STREAK_HOST_DEVICE uint64_t run_hash(uint32_t index) const {
    const uint32_t length = boundaries_[index].position - boundaries_[max_of(index, 1) - 1].position;
    return scramble(uint64_t{boundaries_[index].sides} << 32 | length);
  }

  // Each run votes for the distance to the last one of the same length between the same values.
  STREAK_HOST_DEVICE void count_votes(uint32_t* earlier, Scratch scratch) {
    const uint32_t count = windows_ * size_;
    const uint32_t bucket_bits = bit_width(size_ - 1);
    const uint32_t buckets = windows_ << bucket_bits;
    uint32_t* last_seen = buckets <= near_.tables->size() ? near_.tables->data() : scratch.take<uint32_t>(buckets);
    Group::for_each(buckets, [&](uint32_t bucket) { last_seen[bucket] = 0; });
    Group::share_each(windows_, [&](uint32_t window, Share share) {
      for (uint32_t index = window * size_ + share.index; index < (window + 1) * size_; index += share.count)
        earlier[index] = window << bucket_bits | static_cast<uint32_t>(run_hash(index) >> (64 - bucket_bits));
    });
    Group::exchange_in_order(earlier, windows_, size_, last_seen);

    const uint32_t step = (count + vote_limit - 1) / vote_limit;
    const uint32_t voters = count / step - 1;
    const uint32_t counter_bits = bit_width(voters + voters / 2);
    static_assert(2 * vote_limit + 1 + vote_limit / 2 <= std::tuple_size_v<NearScratch::Tables>);
    counters_ = near_.tables->data();
    candidates_ = counters_ + (1U << counter_bits);
    Group::for_each((1U << counter_bits) + 1, [&](uint32_t counter) { counters_[counter] = 0; });
    Group::for_each(voters, [&](uint32_t voter) {
      const uint32_t index = (voter + 1) * step;
      const uint32_t distance = boundaries_[index].position - boundaries_[earlier[index]].position;
      const bool is_alike = run_hash(index) == run_hash(earlier[index]);
      if (is_alike && earlier[index] != 0 && distance >= 2 && distance <= max_stride) vote(distance, counter_bits);
    });
  }

  // Distances with two votes or more become candidates. The first word of those is their number.
  STREAK_HOST_DEVICE void vote(uint32_t distance, uint32_t counter_bits) {
    auto counter = static_cast<uint32_t>(scramble(distance) >> (64 - counter_bits));
    uint32_t old = 0;
    for (;; counter = (counter + 1) & ((1U << counter_bits) - 1)) {
      old = Group::atomic_fill_zero(counters_[counter], (distance - 1) * vote_limit);
      if (old == 0 || old / vote_limit == distance - 1) break;
    }
    // Most votes go to one counter, and a GPU adds them at once only if nobody asks for the sums.
    if (old % vote_limit >= 2) {
      Group::atomic_add(counters_[counter], 1);
    } else if (Group::atomic_add(counters_[counter], 1) % vote_limit == 1) {
      candidates_[1 + Group::atomic_add(candidates_[0], 1)] = counter;
    }
  }

  // The distance with the most votes, and of equals the shortest, once those near `last` are out. 0 if there is none.
  STREAK_HOST_DEVICE uint32_t next_leader(uint32_t last) {
    constexpr uint32_t longest = max_stride;
    uint32_t best = 0;
    Group::for_each(candidates_[0], [&](uint32_t candidate) {
      uint32_t& counter = counters_[candidates_[1 + candidate]];
      const uint32_t distance = counter / vote_limit + 1;
      if (last > 0 && distance + 2 >= last && distance <= last + 2) counter = 0;
      if (counter != 0) best = max_of(best, counter % vote_limit * longest + (longest - distance));
    });
    best = Group::max(best);
    return best == 0 ? 0 : longest - best % longest;
  }

  // The first boundary at `position` or later.
  STREAK_HOST_DEVICE uint32_t lower_bound(const Boundary* window, uint32_t position) const {
    uint32_t first = 0;
    for (uint32_t left = size_; left > 1; left -= left / 2)
      first += window[first + left / 2 - 1].position < position ? left / 2 : 0;
    return first + (window[first].position < position ? 1 : 0);
  }

  // The best stride near `rough`: the one that leaves the most boundaries exactly where they were.
  STREAK_HOST_DEVICE StrideFit fit_near(uint32_t rough) const {
    constexpr uint32_t reach = 4;
    const uint32_t farthest = rough + reach;
    std::array<uint32_t, 2 * reach + 2> hits{};  // At each distance, and last the number of probes.
    Group::share_each(windows_, [&](uint32_t index, Share share) {
      const Boundary* window = boundaries_ + size_t{index} * size_;
      const uint32_t start = lower_bound(window, window[0].position + farthest);
      const uint32_t end = start + min_of(size_ - start, most_probes_);
      const Boundary* above = window;
      for (const Boundary* here = window + start + share.index; here < window + end; here += share.count) {
        ++hits.back();
        if (share.count > 1) above = window + lower_bound(window, here->position - farthest);
        while (here->position - above->position > farthest) ++above;
        for (const Boundary* near = above; near < here && here->position - near->position + reach >= rough; ++near) {
          hits[farthest - (here->position - near->position)] += near->sides == here->sides ? 1 : 0;
        }
      }
    });
    Group::sum_each(hits);
    const uint32_t probes = 1 + hits.back();
    uint32_t best = 1;
    for (uint32_t other = 2; other < 2 * reach; ++other) best = hits[other] > hits[best] ? other : best;
    const uint32_t stride = farthest - best;
    if (stride < 2 || stride > max_stride || hits[best] < 4) return {};
    // At a short distance, boundaries are one item off by chance.
    const uint32_t close = hits[best] + (stride >= 16 ? hits[best - 1] + hits[best + 1] : 0);
    return {.stride = stride, .score = close * full_score / probes};
  }

  uint32_t runs_;
  FillWindow fill_;
  Scratch scratch_;
  NearScratch near_;
  uint32_t windows_ = 0;
  uint32_t size_ = 0;  // Of each window, in boundaries.
  uint32_t most_probes_ = 0;
  Boundary* boundaries_ = nullptr;
  uint32_t* counters_ = nullptr;
  uint32_t* candidates_ = nullptr;
  std::array<uint32_t, std::tuple_size_v<CandidateFits>> leaders_{};
};

}  // namespace streak::codec
