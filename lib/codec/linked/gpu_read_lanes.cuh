// The first step of unpacking on a GPU: a block reads a span of a frame's lanes into tokens and numbers.
#pragma once

#include "codec/linked/gpu_lanes.cuh"
#include "codec/linked/reader.hpp"

namespace streak::codec::linked {

// RansReader, in a GPU's words of 32 bits. It loads aligned ones, and so touches up to 7 bytes more on either side.
class DeviceRansReader {
 public:
  static constexpr uint32_t bits_per_refill = 32;

  __device__ DeviceRansReader(const std::byte* bytes, uint32_t end)
      : lead_{static_cast<int32_t>(reinterpret_cast<uintptr_t>(bytes) % sizeof(uint32_t))},
        words_{reinterpret_cast<const uint32_t*>(bytes - lead_)},
        position_{8 * lead_ + static_cast<int32_t>(bits_up_to_mark(bytes, end))},
        index_{position_ >> 5},
        high_{word(0)},
        low_{word(1)} {
    refill();
    shift_in({0, state_bits});
  }

  __device__ void refill() {
    if (std::exchange(index_, position_ >> 5) != position_ >> 5) {
      high_ = low_;
      low_ = word(1);
    }
    bits_ = __funnelshift_r(low_, high_, position_);
  }

  __device__ uint32_t state() const { return state_; }
  __device__ int32_t position() const { return position_ - 8 * lead_; }

  __device__ void shift_in(DecodeEntry::Kept kept) {
    state_ = __funnelshift_l(bits_, kept.state, kept.missing_bits);
    bits_ <<= kept.missing_bits;
    position_ -= static_cast<int32_t>(kept.missing_bits);
  }

  __device__ uint32_t take_last_bits(uint32_t count) {
    position_ -= static_cast<int32_t>(count);
    return __funnelshift_l(bits_, 0, count);
  }

 private:
  __device__ uint32_t word(int32_t back) const { return __ldg(words_ + max(index_, 0) - back); }

  int32_t lead_;  // Bytes from `words_` to the payload.
  const uint32_t* words_;
  int32_t position_;  // In bits from `words_`.
  int32_t index_;     // Of `high_`.
  uint32_t high_;
  uint32_t low_;
  uint32_t bits_ = 0;  // The next ones, at its top.
  uint32_t state_ = 0;
};

// A slot's symbol is the number of symbols, but the first, that start there or earlier. A warp adds those up.
__device__ inline void fill_slots(uint32_t table, uint32_t thread, DecodeTables& tables) {
  constexpr uint32_t ones = 0x01010101;
  constexpr uint32_t vectors = slot_count / sizeof(uint4) / ThreadBlock::warp_size;
  auto* words = reinterpret_cast<uint32_t*>(&tables.symbols[table * slot_count]);
  uint4* own = reinterpret_cast<uint4*>(words) + thread;
  unrolled<vectors>([&](uint32_t at) { own[at * ThreadBlock::warp_size] = {}; });
  __syncwarp();
  for (uint32_t symbol = 1 + thread; symbol < tables.weights[table].size; symbol += ThreadBlock::warp_size) {
    const uint32_t slot = tables.entries[table][symbol].first_slot;
    if (slot < slot_count) atomicAdd(&words[slot / 4], 1U << slot % 4 * 8);
  }
  __syncwarp();
  std::array<std::array<uint32_t, 4>, vectors> sums;
  uint32_t in_vectors = 0;  // A byte for each.
  unrolled<vectors>([&](uint32_t at) {
    const uint4 starts = own[at * ThreadBlock::warp_size];
    sums[at] = {starts.x, starts.y, starts.z, starts.w};
    unrolled<4>(
        [&](uint32_t word) { sums[at][word] = (sums[at][word] + (word > 0 ? sums[at][word - 1] >> 24 : 0)) * ones; });
    in_vectors |= sums[at].back() >> 24 << 8 * at;
  });
  const uint32_t before = ThreadBlock::warp_exclusive_sum(in_vectors) + (ThreadBlock::warp_sum(in_vectors) * ones << 8);
  unrolled<vectors>([&](uint32_t at) {
    const uint32_t earlier = (before >> 8 * at & UINT8_MAX) * ones;
    own[at * ThreadBlock::warp_size] = {sums[at][0] + earlier, sums[at][1] + earlier, sums[at][2] + earlier,
                                        sums[at][3] + earlier};
  });
}

// A warp finds where each lane of a span starts, and where the last ends.
__device__ inline void find_bounds(BitSource source, const Outline& outline, IndexRange span, uint32_t thread,
                                   uint32_t* bounds) {
  const auto size_of = [&](uint32_t lane) {
    return source.from(outline.lane_size_at(lane)).peek(outline.lane_size_bits);
  };
  uint32_t start = 0;
  for (uint32_t lane = thread; lane < span.first; lane += ThreadBlock::warp_size) start += size_of(lane);
  start = outline.size + ThreadBlock::warp_sum(start);
  for (uint32_t lane = span.first + thread; lane - thread <= span.last; lane += ThreadBlock::warp_size) {
    const uint32_t size = lane < span.last ? size_of(lane) : 0;
    const uint32_t before = ThreadBlock::warp_exclusive_sum(size);
    if (lane <= span.last) bounds[lane - span.first] = start + before;
    start += ThreadBlock::warp_sum(size);
  }
}

// Fills in whether each is whole. `source` has 16 bytes that can be read on either side.
__device__ inline void read_span(BitSource source, const Outline& outline, uint32_t runs, IndexRange span,
                                 const UnpackMemory& memory, DecodeTables& tables) {
  __shared__ std::array<uint32_t, most_span_lanes + 1> bounds;
  const uint32_t count = span.last - span.first;
  const uint32_t warp = ThreadBlock::rank() / ThreadBlock::warp_size;
  const uint32_t thread = ThreadBlock::rank() % ThreadBlock::warp_size;
  // While the first warp reads the weights.
  if (warp == 1) find_bounds(source, outline, span, thread, bounds.data());
  if (warp == 2) prefetch(source.bytes, outline.lane_sizes_at / 8, thread, ThreadBlock::warp_size);
  const bool has_tables = read_entries<ThreadBlock>(source, outline, with_address_kept(tables));
  if (warp >= table_count && bounds[0] < source.size) {
    prefetch(source.bytes + bounds[0], min_of(bounds[count], source.size) - bounds[0],
             ThreadBlock::rank() - table_count * ThreadBlock::warp_size,
             ThreadBlock::size - table_count * ThreadBlock::warp_size);
  }
  ThreadBlock::for_each_by_warp(table_count,
                                [&](uint32_t table, uint32_t thread) { fill_slots(table, thread, tables); });

  const uint32_t own = own_lane_in_span();
  if (own >= count) return;
  const uint32_t lane = span.first + own;
  const bool is_last = lane == lane_count(runs) - 1;
  bool is_intact =
      has_tables && is_lane(source, bounds[own], bounds[own + 1]) && (!is_last || bounds[own + 1] == source.size);
  if (is_intact) {
    LaneReader<DeviceRansReader> reader{tables, source.bytes, bounds[own + 1]};
    const NumberCounts counts = reader.read_tokens(min_of(runs - lane * lane_runs, lane_runs), memory.tokens_of(lane));
    reader.read_numbers(counts, memory.numbers_of(lane));
    is_intact = reader.ends_well(bounds[own]);
  }
  memory.is_lane_intact[lane] = is_intact;
}

}  // namespace streak::codec::linked
