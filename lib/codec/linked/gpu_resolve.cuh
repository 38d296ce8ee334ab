// The second step of unpacking on a GPU: a block turns a tile of tokens and numbers into runs. Together the steps
// refuse just what cpu_unpack.cpp refuses, but cannot say why.
#pragma once

#include "codec/linked/pointer_jumping.cuh"
#include "codec/linked/reader.hpp"

namespace streak::codec::linked {

// For shared memory.
union alignas(16) ResolveTile {
  struct {
    std::array<TagLink, tile_runs> tags;
    std::array<uint32_t, tile_runs> amounts;
  } steps;
  std::array<EndLink, tile_runs> ends;
  std::array<uint32_t, 1 + tile_runs> bounds;
};

// What a token means, in the form that takes the fewest instructions.
struct alignas(8) TokenMeaning {
  enum Flag : uint8_t {
    takes_move = 1,
    takes_length = 2,
    takes_link = 4,
    has_parent = 8,
    is_root = 16,
    is_new = 32,
    follows = 64,  // Its end is coded from its parent's.
  };

  // After a frame's last run, and in a damaged lane: a root that depends on no other run.
  static constexpr uint32_t filler = token_count;

  static constexpr TokenMeaning of(uint32_t token) {
    if (token == filler) return {{0}, is_root | follows};
    const Step step = meaning_of(token);
    const NumberCounts taken = NumberCounts::of(step);
    const uint32_t takes = taken[moves] * takes_move | taken[lengths] * takes_length | taken[links] * takes_link;
    const uint32_t kind = (linked::has_parent(step.kind) ? has_parent : 0) |
                          (linked::is_root(step.kind) ? is_root : 0) | (step.kind == Kind::new_label ? is_new : 0) |
                          (step.kind == Kind::follows_parent ? follows : 0);
    return {taken, takes | kind | step.link << 8 | step.amount << 16};
  }

  constexpr bool has(Flag flag) const { return (word & flag) != 0; }
  constexpr uint32_t link() const { return word >> 8 & UINT8_MAX; }
  constexpr uint32_t amount() const { return word >> 16; }

  NumberCounts numbers;
  uint32_t word;
};

static __device__ constexpr auto token_meanings = [] {
  std::array<TokenMeaning, TokenMeaning::filler + 1> all{};
  for (uint32_t token = 0; token < all.size(); ++token) all[token] = TokenMeaning::of(token);
  return all;
}();

// A wrong run counts as a fault and becomes a harmless one, since later tiles wait for this one and follow its links.
// A thread's loads of one kind come together, and without branches between them, so that they are under way at once.
class TileResolver {
 public:
  __device__ TileResolver(const FrameHeader& header, uint32_t label_count, const UnpackMemory& memory, uint32_t index,
                          ResolveTile& tile)
      : header_{&header}, label_count_{label_count}, index_{index}, memory_{&memory}, tile_{&tile} {}

  // Adds to the frame's totals. Returns where the tile's first run starts and where each ends, which is in order unless
  // the frame is damaged.
  __device__ std::span<const uint32_t> resolve() const {
    link_steps(read_steps());
    PerRun<uint32_t> parents;
    const PerRun<TagLink> tags = resolve_tags(parents);
    const PerRun<EndLink> ends = resolve_ends(parents, tags);
    check_runs(ends, tags);
    return {tile_->bounds.data(), 1 + min_of(runs_left(), tile_runs)};
  }

 private:
  static constexpr uint32_t follows = 1U << 31;  // Beside an amount.

  // Of a thread's runs. In the first two steps those lie in a row, and later one in each of its warp's groups.
  struct Steps {
    PerRun<TokenMeaning> tokens;
    PerRun<uint32_t> links;
    PerRun<uint32_t> amounts;
  };

  __device__ uint32_t first() const { return index_ * tile_runs; }
  __device__ uint32_t runs_left() const { return header_->runs - first(); }
  __device__ bool is_last() const { return runs_left() <= tile_runs; }
  __device__ uint32_t first_in_row() const { return first() + ThreadBlock::rank() * runs_per_thread; }
  __device__ void refuse_if(bool is_wrong) const {
    if (is_wrong) atomicOr(&memory_->totals->faults, 1);
  }

  __device__ PerRun<TokenMeaning> read_tokens() const {
    static_assert(runs_per_thread == sizeof(uint32_t));
    const uint32_t run = first_in_row();
    uint32_t word = TokenMeaning::filler * 0x01010101;
    if (run < header_->runs) {
      const bool is_intact = memory_->is_lane_intact[run / lane_runs];
      refuse_if(!is_intact);
      const uint32_t kept = __funnelshift_lc(UINT32_MAX, 0, 8 * min_of(header_->runs - run, runs_per_thread));
      if (is_intact) word = (word & ~kept) | (memory_->tokens_of(run / lane_runs)[run % lane_runs / 4] & kept);
    }
    PerRun<TokenMeaning> tokens;
    unrolled<runs_per_thread>([&](uint32_t at) { tokens[at] = token_meanings[word >> 8 * at & UINT8_MAX]; });
    return tokens;
  }

  __device__ static NumberCounts taken_before_in_lane(uint32_t own) {
    constexpr uint32_t warps_per_lane = lane_runs / runs_per_warp;
    __shared__ std::array<uint32_t, ThreadBlock::size / ThreadBlock::warp_size> by_warp;
    const uint32_t warp = ThreadBlock::rank() / ThreadBlock::warp_size;
    const uint32_t thread = ThreadBlock::rank() % ThreadBlock::warp_size;
    const uint32_t before = ThreadBlock::warp_exclusive_sum(own);
    if (thread == ThreadBlock::warp_size - 1) by_warp[warp] = before + own;
    __syncthreads();
    return {before + ThreadBlock::warp_sum(thread < warp % warps_per_lane ? by_warp[warp - 1 - thread] : 0)};
  }

  __device__ Steps read_steps() const {
    Steps steps{read_tokens()};
    uint32_t own = 0;
    unrolled<runs_per_thread>([&](uint32_t at) { own += steps.tokens[at].numbers.word; });
    const NumberCounts before = taken_before_in_lane(own);
    const uint32_t* numbers = in_global_memory(memory_->numbers_of(first_in_row() / lane_runs).words);
    uint32_t next_move = before[moves];
    uint32_t next_length = lane_runs - 1 - before[lengths];
    uint32_t next_link = lane_runs + before[links];
    unrolled<runs_per_thread>([&](uint32_t at) {
      const TokenMeaning token = steps.tokens[at];
      const uint32_t place = token.has(TokenMeaning::takes_move) ? next_move : next_length;
      const bool takes_amount = (token.word & (TokenMeaning::takes_move | TokenMeaning::takes_length)) != 0;
      steps.amounts[at] = takes_amount ? numbers[place] : 0;
      steps.links[at] = token.has(TokenMeaning::takes_link) ? numbers[next_link] : 0;
      next_move += token.has(TokenMeaning::takes_move) ? 1 : 0;
      next_length -= token.has(TokenMeaning::takes_length) ? 1 : 0;
      next_link += token.has(TokenMeaning::takes_link) ? 1 : 0;
    });
    unrolled<runs_per_thread>([&](uint32_t at) {
      steps.links[at] += steps.tokens[at].link();
      steps.amounts[at] += steps.tokens[at].amount();
    });
    return steps;
  }

  // Finds each run's parent, or a root's label, and leaves the steps in shared memory.
  __device__ void link_steps(const Steps& steps) const {
    // Sums of skips wrap round as on the host.
    PerRun<uint32_t> advanced;
    uint32_t new_labels = 0;
    unrolled<runs_per_thread>([&](uint32_t at) {
      const uint32_t advance = static_cast<uint32_t>(unzigzag(steps.links[at])) + 1;
      advanced[at] = (at > 0 ? advanced[at - 1] : 0) + (steps.tokens[at].has(TokenMeaning::has_parent) ? advance : 0);
      new_labels += steps.tokens[at].has(TokenMeaning::is_new) ? 1 : 0;
    });
    const auto sums = ThreadBlock::scan(uint64_t{advanced.back()} << 32 | new_labels);
    const uint64_t earlier = sum_of_earlier_tiles(index_, sums.total, memory_->tile_sums);
    const auto last_parent = static_cast<uint32_t>((earlier + sums.before) >> 32) - 1;
    auto next_label = static_cast<uint32_t>(earlier + sums.before);
    uint32_t faults = is_last() ? static_cast<uint32_t>(earlier + sums.total) ^ label_count_ : 0;
    PerRun<uint32_t> tags;
    PerRun<uint32_t> amounts;
    unrolled<runs_per_thread>([&](uint32_t at) {
      const TokenMeaning token = steps.tokens[at];
      const uint32_t run = first_in_row() + at;
      const bool is_root = token.has(TokenMeaning::is_root);
      uint32_t target = is_root ? steps.links[at] : run - 2;
      target = token.has(TokenMeaning::has_parent) ? last_parent + advanced[at] : target;
      target = token.has(TokenMeaning::is_new) ? next_label++ : target;
      const uint32_t is_follower = token.has(TokenMeaning::follows) ? follows : 0;
      const uint32_t turn = steps.amounts[at] * TaggedRun::goes_left & is_follower;
      const uint32_t is_wrong = target < (is_root ? label_count_ : run) ? 0 : UINT32_MAX;
      faults |= is_wrong;
      tags[at] = (target | turn | (is_root ? 0 : is_link)) & ~is_wrong;
      amounts[at] = steps.amounts[at] | is_follower;
    });
    refuse_if(faults != 0);
    reinterpret_cast<uint4*>(&tile_->steps.tags)[ThreadBlock::rank()] = {tags[0], tags[1], tags[2], tags[3]};
    reinterpret_cast<uint4*>(&tile_->steps.amounts)[ThreadBlock::rank()] = {amounts[0], amounts[1], amounts[2],
                                                                            amounts[3]};
    __syncwarp();
  }

  // Stores a thread's links, as `stored(at)` gives them, and follows them through the earlier tiles'.
  template <class Link, class Stored>
  __device__ void jump_across_tiles(PerRun<Link>& own, uint32_t step, Link* all, const Stored& stored) const {
    all = in_global_memory(all);
    Link* const places = all + first() + place_in_tile(0);
    const auto store = [&](uint32_t at) { store_link(places[at * ThreadBlock::warp_size], stored(at)); };
    unrolled<runs_per_thread>(store);
    wait_for_earlier_tiles(index_, step, memory_->tile_steps);
    jump_to_ends(own, all, store);
  }

  __device__ PerRun<TagLink> resolve_tags(PerRun<uint32_t>& parents) const {
    PerRun<TagLink> tags;
    unrolled<runs_per_thread>([&](uint32_t at) {
      tags[at] = tile_->steps.tags[place_in_tile(at)];
      parents[at] = tags[at].target();
    });
    jump_in_tile(tags, first(), tile_->steps.tags);
    jump_across_tiles(tags, 1, reinterpret_cast<TagLink*>(memory_->tags), [&](uint32_t at) { return tags[at]; });
    return tags;
  }

  // Stores the runs.
  __device__ PerRun<EndLink> resolve_ends(const PerRun<uint32_t>& parents, const PerRun<TagLink>& tags) const {
    PerRun<EndLink> ends;
    const uint32_t stride = header_->stride;
    unrolled<runs_per_thread>([&](uint32_t at) {
      const uint32_t amount = tile_->steps.amounts[place_in_tile(at)];
      const uint32_t run = first() + place_in_tile(at);
      const uint32_t move = stride + move_for(amount % follows, tags[at].word >= TaggedRun::goes_left);
      const uint32_t run_before = at == 0 && run == 0 ? 0 : is_link + run - 1;
      ends[at] = {amount >= follows ? move : amount + 1, amount >= follows ? parents[at] : run_before};
    });
    __syncthreads();
    jump_in_tile(ends, first(), tile_->ends);
    jump_across_tiles(ends, 2, reinterpret_cast<EndLink*>(memory_->runs), [&](uint32_t at) {
      return EndLink{ends[at].sum, is_known(ends[at]) ? tags[at].word : ends[at].other};
    });
    return ends;
  }

  __device__ void check_runs(const PerRun<EndLink>& ends, const PerRun<TagLink>& tags) const {
    auto& bounds = tile_->bounds;
    PerRun<uint64_t> keys;
    unrolled<runs_per_thread>([&](uint32_t at) {
      keys[at] = __ldg(memory_->keys + tags[at].target());
      bounds[1 + place_in_tile(at)] = ends[at].sum;
    });
    if (ThreadBlock::rank() == 0) {
      std::array start{index_ > 0 ? EndLink::to(first() - 1) : EndLink{0, 0}};
      jump_to_ends(start, reinterpret_cast<EndLink*>(memory_->runs), [](uint32_t /*at*/) {});
      bounds[0] = start[0].sum;
    }
    __syncthreads();
    const uint32_t count = runs_left();
    uint64_t check = 0;
    uint32_t faults = 0;
    unrolled<runs_per_thread>([&](uint32_t at) {
      const bool is_inside = place_in_tile(at) < count;
      // Its top bit is set if the run is empty, or its end has wrapped round.
      const uint32_t both = ends[at].sum | (ends[at].sum - bounds[place_in_tile(at)] - 1);
      faults |= is_inside ? both : 0;
      const uint64_t own = run_check(keys[at], ends[at].sum);
      check += is_inside ? own : 0;
    });
    refuse_if(faults > INT32_MAX);
    if (is_last() && ThreadBlock::rank() == 0) {
      const auto size = static_cast<uint32_t>(header_->size - header_->layout.phase);
      refuse_if(bounds[count] != size / static_cast<uint32_t>(header_->layout.width));
    }
    check = ThreadBlock::warp_sum(check);
    if (ThreadBlock::rank() % ThreadBlock::warp_size == 0)
      DeviceAtomic<uint64_t>{memory_->totals->check}.fetch_add(check, cuda::memory_order_relaxed);
  }

  const FrameHeader* header_;
  uint32_t label_count_;
  uint32_t index_;
  const UnpackMemory* memory_;
  ResolveTile* tile_;
};

// Before any tile is resolved: reads the palette, and starts the totals. `source` follows the head and the tail.
__device__ inline void begin_frame(const FrameHeader& header, const std::byte* payload, BitSource source,
                                   const Outline& outline, const UnpackMemory& memory) {
  const auto width = static_cast<uint32_t>(header.layout.width);
  read_palette<ThreadBlock>(source, outline, width, memory.palette);
  ThreadBlock::for_each(outline.last_label + 1,
                        [&](uint32_t label) { memory.keys[label] = value_key(memory.palette + label * width, width); });
  ThreadBlock::for_each(tile_count(header.runs),
                        [&](uint32_t tile) { memory.tile_sums[tile] = memory.tile_steps[tile] = 0; });
  const std::byte* tail = payload + header.layout.phase;
  if (ThreadBlock::rank() == 0) {
    *memory.totals = {
        .check = odd_bytes_check(payload, header.layout.phase, tail, static_cast<size_t>(source.bytes - tail)) -
                 header.content_check};
  }
}

}  // namespace streak::codec::linked
