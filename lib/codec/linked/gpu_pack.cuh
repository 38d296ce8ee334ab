// Packs a frame's runs as `linked` with one block of threads. It writes the bytes that cpu_pack.cpp writes.
#pragma once

#include "codec/linked/pointer_jumping.cuh"
#include "codec/linked/writer.hpp"

namespace streak::codec::linked {

// Runs as a GPU finds them.
struct WordRuns {
  static constexpr uint32_t margin = 8;

  __device__ uint32_t words() const { return (width + 3) / 4; }
  __device__ int32_t end(int32_t run) const { return ends[run]; }
  __device__ uint32_t length(int32_t run) const { return static_cast<uint32_t>(ends[run] - ends[run - 1]); }
  __device__ uint32_t value_byte(uint32_t run, uint32_t byte) const {
    return values[run * words() + byte / 4] >> byte % 4 * 8 & UINT8_MAX;
  }
  // Bytes 0 to 7, or 8 to 15.
  __device__ uint64_t value_half(uint32_t run, uint32_t half) const {
    const auto word = [&](uint32_t at) { return at < words() ? values[run * words() + at] : 0; };
    return uint64_t{word(2 * half + 1)} << 32 | word(2 * half);
  }
  __device__ uint64_t key(uint32_t run) const { return value_key(value_half(run, 0), value_half(run, 1)); }
  __device__ bool alike(int32_t other, int32_t run) const {
    if (other < 0) return false;
    uint32_t differences = 0;
    for (uint32_t at = 0; at < words(); ++at) differences |= values[other * words() + at] ^ values[run * words() + at];
    return differences == 0;
  }

  int32_t* ends;     // In items, after `margin` zeros. One more can be read.
  uint32_t* values;  // Each in whole words, filled up with zeros. Likewise.
  uint32_t width;
  uint32_t count;
};

// The same for values of one word, without branches.
struct NarrowRuns {
  __device__ int32_t end(int32_t run) const { return ends[run]; }
  __device__ uint64_t key(uint32_t run) const { return value_key(values[run], 0); }
  __device__ bool alike(int32_t other, int32_t run) const {
    const bool is_same = values[other] == values[run];
    return is_same && other >= 0;
  }

  const int32_t* ends;
  const uint32_t* values;
};

// For shared memory.
union PackTables {
  LinkTile tile;
  std::array<uint64_t, token_count> next_contexts;
  EncodeTables lanes;
};

// A run's match, in one word. A root has its label in place of a parent, once that is known.
struct PackedMatch {
  static constexpr PackedMatch of(Kind kind, uint32_t parent, int32_t move) {
    return {parent << 5 | (move != 0 ? 16U : 0U) | (move < 0 ? 8U : 0U) | static_cast<uint32_t>(kind)};
  }
  constexpr Kind kind() const { return static_cast<Kind>(word & 7); }
  constexpr uint32_t goes_left() const { return word >> 3 & 1; }
  constexpr bool has_moved() const { return (word & 16) != 0; }
  constexpr uint32_t parent() const { return word >> 5; }

  uint32_t word;
};

// Turns runs into tokens and numbers. In most steps a warp takes a lane, 32 runs at a time.
class BlockTokeniser {
 public:
  static constexpr size_t scratch_bytes(uint32_t runs) {
    return size_t{lane_count(runs)} * (5 * lane_runs + sizeof(uint32_t)) + 4 * Scratch::alignment;
  }

  // `first_runs` gets the first run of each label.
  __device__ BlockTokeniser(const WordRuns& runs, uint32_t stride, const LaneSymbols& symbols, uint32_t* first_runs,
                            Scratch scratch)
      : runs_{runs},
        stride_{static_cast<int32_t>(stride)},
        symbols_{symbols},
        first_runs_{first_runs},
        matches_{scratch.take<PackedMatch>(size_t{lane_count(runs.count)} * lane_runs)},
        goes_left_{scratch.take<uint8_t>(size_t{lane_count(runs.count)} * lane_runs)},
        expected_after_{scratch.take<uint32_t>(lane_count(runs.count))} {}

  // False if there are too many roots, or their values are too hard to tell apart.
  __device__ bool run(PackTables& tables) {
    if (runs_.words() == 1) {
      match_runs(NarrowRuns{runs_.ends, runs_.values});
    } else {
      match_runs(runs_);
    }
    if (!has_few_roots(runs_.count, roots_) || !label_roots()) return false;
    for (uint32_t first = 0; first < runs_.count; first += tile_runs) find_directions(first, tables.tile);
    ThreadBlock::for_each(token_count, [&](uint32_t token) {
      tables.next_contexts[token] = runs_.count >= runs_for_contexts ? contexts_after(token) : 0;
    });
    ThreadBlock::for_each_by_warp(lane_count(runs_.count), [&](uint32_t lane, uint32_t thread) {
      write_symbols(lane, thread, tables.next_contexts.data());
    });
    return true;
  }

  __device__ uint32_t roots() const { return roots_; }
  __device__ uint32_t label_count() const { return label_count_; }
  // Without the head and the tail.
  __device__ uint64_t check() const { return check_; }

 private:
  static constexpr uint32_t warp_size = ThreadBlock::warp_size;

  __device__ static uint32_t below(uint32_t bits, uint32_t bit) { return bits & ((1U << bit) - 1); }

  // Until the numbers are written, their memory holds a list of the roots, and then what labels them.
  __device__ uint32_t* root_list() const { return symbols_.numbers; }

  // The first run from `low` to `high` that ends at `target` or later. Run `high` does.
  __device__ int32_t find_above(int32_t target, int32_t low, int32_t high) const {
    for (int32_t step = 1 << floor_log2((high - low) | 1); step > 0; step /= 2) {
      low += runs_.end(min(low + step - 1, high)) < target ? step : 0;
    }
    return low;
  }

  template <class Runs>
  __device__ void match_runs(const Runs runs) {
    __shared__ uint32_t roots;
    ThreadBlock::once([&] { roots = 0; });
    uint64_t check = 0;
    ThreadBlock::for_each_by_warp(lane_count(runs_.count), [&](uint32_t lane, uint32_t thread) {
      const uint32_t first = lane * lane_runs;
      const uint32_t last = min_of(runs_.count, first + lane_runs);
      // These loads wait for nothing, and bring the lane into the cache for those that do.
#pragma unroll 8
      for (uint32_t run = first + thread; run < last; run += warp_size) {
        check += run_check(runs.key(run), static_cast<uint32_t>(runs.ends[run]));
      }
      // One long search for each 32 runs brackets their short ones.
      const auto probe = static_cast<int32_t>(min_of(first + thread * warp_size, last - 1));
      const int32_t bracket = find_above(runs_.end(probe) - stride_, 0, probe);
      uint32_t expected = 0;
      for (uint32_t step = 0; first + step * warp_size < last; ++step) {
        const int32_t low = ThreadBlock::shuffle(bracket, step);
        const int32_t high = ThreadBlock::shuffle(bracket, step + 1);
        const auto run = static_cast<int32_t>(first + step * warp_size + thread);
        Match match{Kind::listed_label, 0, 0};
        if (std::cmp_less(run, last)) {
          match = match_run(runs, run, find_above(runs_.end(run) - stride_, low, high), stride_);
          matches_[run] = PackedMatch::of(match.kind, static_cast<uint32_t>(match.parent), match.move);
          if (is_root(match.kind)) root_list()[atomicAdd(&roots, 1)] = static_cast<uint32_t>(run);
        }
        const uint32_t with_parents = ThreadBlock::ballot(has_parent(match.kind));
        if (with_parents != 0) expected = ThreadBlock::shuffle(match.parent, floor_log2(with_parents)) + 1;
      }
      if (thread == 0) expected_after_[lane] = expected;
    });
    roots_ = roots;
    check_ = ThreadBlock::sum(check);
  }

  // Labels count the values in the order of their first runs, which are roots. A hash table finds those.
  __device__ bool label_roots() {
    Scratch scratch{reinterpret_cast<std::byte*>(root_list())};
    const uint32_t* roots = scratch.take<uint32_t>(roots_);
    const uint32_t bits = bit_width(2 * roots_);
    const uint32_t words = (runs_.count + 31) / 32;
    auto* firsts = scratch.take<uint32_t>(1U << bits);
    auto* is_first = scratch.take<uint32_t>(words);
    auto* labels_before = scratch.take<uint32_t>(words);
    ThreadBlock::for_each(1U << bits, [&](uint32_t bucket) { firsts[bucket] = UINT32_MAX; });
    ThreadBlock::for_each(words, [&](uint32_t word) { is_first[word] = 0; });
    bool is_crowded = false;
    ThreadBlock::for_each(roots_, [&](uint32_t root) {
      const uint32_t bucket = insert(roots[root], firsts, bits);
      is_crowded = is_crowded || bucket == UINT32_MAX;
      matches_[roots[root]].word = bucket;
    });
    if (ThreadBlock::any(is_crowded)) return false;
    ThreadBlock::for_each(1U << bits, [&](uint32_t bucket) {
      if (const uint32_t run = firsts[bucket]; run != UINT32_MAX) atomicOr(&is_first[run / 32], 1U << run % 32);
    });
    ThreadBlock::for_each(words, [&](uint32_t word) { labels_before[word] = __popc(is_first[word]); });
    label_count_ = ThreadBlock::exclusive_sum(labels_before, words);
    ThreadBlock::for_each(roots_, [&](uint32_t root) {
      const uint32_t run = roots[root];
      const uint32_t first = firsts[matches_[run].word];
      const uint32_t label = labels_before[first / 32] + __popc(below(is_first[first / 32], first % 32));
      matches_[run] = PackedMatch::of(first == run ? Kind::new_label : Kind::listed_label, label, 0);
      if (first == run) first_runs_[label] = run;
    });
    return true;
  }

  // Returns the bucket of the run's value, which keeps the earliest such run; UINT32_MAX if too many values collide.
  __device__ uint32_t insert(uint32_t run, uint32_t* firsts, uint32_t bits) const {
    constexpr uint32_t most_probes = 128;
    const auto home = static_cast<uint32_t>(runs_.key(run) >> (64 - bits));
    for (uint32_t probe = 0; probe < most_probes; ++probe) {
      const uint32_t bucket = (home + probe) & ((1U << bits) - 1);
      const uint32_t other = atomicCAS(&firsts[bucket], UINT32_MAX, run);
      if (other != UINT32_MAX && !runs_.alike(static_cast<int32_t>(other), static_cast<int32_t>(run))) continue;
      if (other != UINT32_MAX && run < other) atomicMin(&firsts[bucket], run);
      return bucket;
    }
    return UINT32_MAX;
  }

  // An edge that has not moved goes the way that its parent's did.
  __device__ void find_directions(uint32_t tile_first, LinkTile& tile) const {
    const uint32_t first = tile_first + ThreadBlock::rank() * runs_per_thread;
    PerRun<PackedMatch> matches;
    unrolled<runs_per_thread>([&](uint32_t at) {
      matches[at] = first + at < runs_.count ? matches_[first + at] : PackedMatch::of(Kind::new_label, 0, 0);
    });
    PerRun<Link> own;
    unrolled<runs_per_thread>([&](uint32_t at) {
      const PackedMatch match = matches[at];
      const bool is_known = match.has_moved() || is_root(match.kind());
      const bool is_earlier = !is_known && match.parent() < tile_first;
      const uint32_t goes_left = is_earlier ? goes_left_[match.parent()] : match.goes_left();
      own[at] = is_known || is_earlier ? Link::known(goes_left) : Link::to(match.parent(), 0);
    });
    const PerRun<uint32_t> go_left = tile.resolve(own);
    uint64_t bytes = 0;
    unrolled<runs_per_thread>([&](uint32_t at) { bytes |= uint64_t{go_left[at]} << 8 * at; });
    if (first < runs_.count) *reinterpret_cast<uint64_t*>(goes_left_ + first) = bytes;
    __syncthreads();
  }

  __device__ uint32_t amount_of(int32_t run, PackedMatch match) const {
    const bool follows = match.kind() == Kind::follows_parent;
    const int32_t other = follows ? static_cast<int32_t>(match.parent()) : run - 1;
    const bool went_left = follows && goes_left_[other] != 0;
    const int32_t distance = runs_.end(run) - runs_.end(other);
    return follows ? zigzag(went_left ? stride_ - distance : distance - stride_) : distance - 1;
  }

  // `tokens` has each thread's last two.
  __device__ static uint32_t context_of(uint32_t tokens, uint32_t thread, const uint64_t* next_contexts) {
    uint32_t context = 0;
    for (uint32_t back = context_depth; back > 0; --back) {
      const uint32_t other = ThreadBlock::shuffle(tokens, (thread - back) % warp_size);
      context = context_in(next_contexts[other >> (thread < back ? 8 : 0) & UINT8_MAX], context);
    }
    return context;
  }

  __device__ void write_symbols(uint32_t lane, uint32_t thread, const uint64_t* next_contexts) const {
    uint32_t expected = 0;
    for (uint32_t earlier = lane; earlier > 0 && expected == 0; --earlier) expected = expected_after_[earlier - 1];
    const uint32_t last = min_of(runs_.count, (lane + 1) * lane_runs);
    const NumberLists lists = symbols_.numbers_of(lane);
    NumberCounts written{0};
    uint32_t tokens = most_move_in_line;  // This thread's last two. The lane starts as if after far moves.
    const auto match_at = [&](uint32_t run) {
      return run < last ? matches_[run] : PackedMatch::of(Kind::new_label, 0, 0);
    };
    const auto amount_at = [&](uint32_t run, PackedMatch match) {
      return run < last ? amount_of(static_cast<int32_t>(run), match) : 0;
    };
    // An amount's loads wait for its match, so they are one and two turns ahead.
    PackedMatch next_match = match_at(lane * lane_runs + thread);
    PackedMatch later_match = match_at(lane * lane_runs + warp_size + thread);
    uint32_t next_amount = amount_at(lane * lane_runs + thread, next_match);
    for (uint32_t first = lane * lane_runs; first < last; first += warp_size) {
      const uint32_t run = first + thread;
      const PackedMatch match = std::exchange(next_match, later_match);
      later_match = match_at(run + 2 * warp_size);
      const uint32_t amount = std::exchange(next_amount, amount_at(run + warp_size, next_match));
      const uint32_t with_parents = ThreadBlock::ballot(has_parent(match.kind()));
      const auto expected_after = [&](uint32_t threads) {
        const uint32_t after = ThreadBlock::shuffle(match.parent(), floor_log2(threads | 1)) + 1;
        return threads != 0 ? after : expected;
      };
      const uint32_t own_expected = expected_after(below(with_parents, thread));
      expected = expected_after(with_parents);
      const bool is_listed = match.kind() == Kind::listed_label;
      const uint32_t skip = has_parent(match.kind()) ? zigzag(static_cast<int32_t>(match.parent() - own_expected)) : 0;
      const Step step{run < last ? match.kind() : Kind::follows_parent, is_listed ? match.parent() : skip, amount};
      const uint32_t token = token_for(step);

      const auto put_number = [&](uint32_t table, bool takes, uint32_t number) {
        const uint32_t takers = ThreadBlock::ballot(takes);
        if (takes) lists.at(table, written[table] + __popc(below(takers, thread))) = number;
        written.add(table, __popc(takers));
      };
      const uint32_t most = most_move(step.link);
      put_number(moves, step.kind == Kind::follows_parent && step.amount >= most, step.amount - most);
      put_number(lengths, takes_length(step), step.amount);
      put_number(links, is_listed || step.link >= most_skip, step.link - (is_listed ? 0 : most_skip));

      tokens = tokens << 8 | token;
      symbols_.tokens[run] = static_cast<uint8_t>(token);
      symbols_.contexts[run] = static_cast<uint8_t>(context_of(tokens, thread, next_contexts));
    }
    if (thread == 0) symbols_.counts[lane] = written;
  }

  WordRuns runs_;
  int32_t stride_;
  LaneSymbols symbols_;
  uint32_t* first_runs_;
  PackedMatch* matches_;
  uint8_t* goes_left_;
  uint32_t* expected_after_;  // Each lane: the run after its last parent, or 0 if it has none.
  uint32_t roots_ = 0;
  uint32_t label_count_ = 0;
  uint64_t check_ = 0;
};

constexpr size_t gpu_pack_bytes(uint32_t runs) {
  const size_t in_turn =
      max_of(max_of(BlockTokeniser::scratch_bytes(runs), repeat_scratch_bytes(runs)), lane_scratch_bytes(runs));
  return LaneSymbols::bytes_for(runs) + runs + 8 * Scratch::alignment + in_turn;
}

struct GpuPayload {
  const std::byte* bytes = nullptr;  // In the scratch memory.
  uint32_t size = 0;
  uint64_t content_check = 0;
};

// No bytes unless the payload `is_final`, and has no repeats. The host must then choose the coding.
__device__ inline GpuPayload pack_on_gpu(const WordRuns& runs, uint32_t stride, ByteView head, ByteView tail,
                                         Scratch scratch, PackTables& tables) {
  const LaneSymbols symbols{scratch, runs.count};
  auto* first_runs = scratch.take<uint32_t>(runs.count / 4);
  BlockTokeniser tokeniser{runs, stride, symbols, first_runs, scratch};
  if (!tokeniser.run(tables) || has_repeats<ThreadBlock>(symbols.tokens, runs.count, scratch) ||
      starts_with_repeats<ThreadBlock>(symbols.tokens, runs.count, scratch)) {
    return {};
  }

  const auto palette = [runs, first_runs](uint32_t label, uint32_t byte) {
    return runs.value_byte(first_runs[label], byte);
  };
  PayloadEncoder<ThreadBlock, decltype(palette)> encoder{tables.lanes, runs.count, runs.width, palette, scratch};
  const uint32_t size = encoder.encode(symbols, tokeniser.label_count(), [](const LaneWriter& lanes) {
    ThreadBlock::for_each(lane_count(lanes.runs), [&](uint32_t lane) { lanes.encode(lane); });
  });
  const auto odd_size = static_cast<uint32_t>(head.size() + tail.size());
  // The payload takes the place of the numbers.
  const uint32_t words = (odd_size + size) / 4 + 4;
  const bool fits = words <= NumberLists::words_for(lane_count(runs.count) * lane_runs);
  if (size == 0 || !fits || !is_final(runs.count, runs.width, tokeniser.roots(), size)) return {};
  ThreadBlock::for_each(words, [&](uint32_t word) { symbols.numbers[word] = 0; });
  encoder.write(symbols.numbers, odd_size);
  auto* bytes = reinterpret_cast<std::byte*>(symbols.numbers);
  ThreadBlock::for_each(odd_size, [&](uint32_t at) {
    bytes[at] = at < head.size() ? *(head.data() + at) : *(tail.data() + (at - head.size()));
  });
  return {bytes, odd_size + size,
          tokeniser.check() + odd_bytes_check(head.data(), head.size(), tail.data(), tail.size())};
}

}  // namespace streak::codec::linked
