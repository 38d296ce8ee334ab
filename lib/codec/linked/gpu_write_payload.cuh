// The last steps of packing on a GPU, from tokens and numbers to the bytes that cpu_pack.cpp writes.
#pragma once

#include "codec/gpu_runs.cuh"
#include "codec/linked/gpu_lanes.cuh"
#include "codec/linked/gpu_pack_memory.cuh"

namespace streak::codec::linked {

// Each step is a kernel's, and waits for nothing.
class PayloadWriter {
 public:
  __device__ PayloadWriter(const WordRuns& runs, ByteView head, ByteView tail, const PackMemory& memory)
      : runs_{runs}, head_{head}, tail_{tail}, memory_{memory} {}

  // For shared memory.
  union LaneTables {
    struct {
      ByTableAndSymbol<EncodeEntry> entries;
      TableWeights weights;
    } coding;
    std::array<std::byte, repeat_scratch_bytes(4 * trial_runs)> scratch;
  };

  __device__ void encode_lanes(Share share, LaneTables& tables) const {
    auto& [entries, weights] = tables.coding;
    const uint32_t lanes = lane_count(runs_.count);
    const uint32_t span = min_of(max_of((lanes - 1) / share.count + 1, lane_warps), most_span_lanes);
    if (share.index * span >= lanes) return;
    weigh_symbols<ThreadBlock>(memory_.totals->counts, weights);
    make_entries<ThreadBlock>(weights, entries);
    const LaneWriter writer{memory_.symbols, &entries, runs_.count, memory_.lanes.words, memory_.lanes.sizes};
    if (own_lane_in_span() >= span) return;
    for (uint32_t lane = share.index * span + own_lane_in_span(); lane < lanes; lane += share.count * span)
      writer.encode(lane);
  }

  // While other blocks `encode_lanes`, so many each do their part of this.
  static constexpr uint32_t measuring_blocks = 3;
  __device__ void measure(uint32_t part, LaneTables& tables) const {
    PackTotals& totals = *memory_.totals;
    if (part == 0) {
      measure_palette<ThreadBlock>(totals.outline, totals.label_count, runs_.width, palette());
      return;
    }
    const uint8_t* tokens = memory_.symbols.tokens;
    const Scratch near{tables.scratch.data()};
    const Scratch scratch = repeat_scratch_bytes(runs_.count) <= tables.scratch.size() ? near : memory_.rest;
    const bool repeats = part == 1 ? count_repeats<ThreadBlock>(tokens, runs_.count, scratch).are_some()
                                   : starts_with_repeats<ThreadBlock>(tokens, runs_.count, near);
    if (repeats && ThreadBlock::rank() == 0) totals.has_repeats = true;
  }

  // One block writes all that comes before the lanes. Returns the payload's size; 0 unless it `is_final`, and has no
  // repeats. The host must then choose the coding.
  __device__ uint32_t write_start() const {
    __shared__ TableWeights weights;
    __shared__ Outline outline;
    PackTotals& totals = *memory_.totals;
    if (totals.label_count == 0 || totals.has_repeats) return 0;
    if (ThreadBlock::rank() == ThreadBlock::size - 1) outline = totals.outline;
    weigh_symbols<ThreadBlock>(totals.counts, weights);
    const uint32_t size = lay_out_payload<ThreadBlock>(outline, weights, runs_.count, runs_.width, memory_.lanes);
    const bool fits = (odd_size() + size) / 4 + 4 <= NumberLists::words_for(lane_count(runs_.count) * lane_runs);
    if (size == 0 || !fits || !is_final(runs_.count, runs_.width, totals.roots, size)) return 0;
    if (ThreadBlock::rank() == 0) totals.outline.size = outline.size;
    ThreadBlock::for_each((odd_size() + outline.size) / 4 + 2, [&](uint32_t word) { words()[word] = 0; });
    if (const uint32_t at = ThreadBlock::rank(); at < odd_size()) {
      const std::byte byte = at < head_.size() ? *(head_.data() + at) : *(tail_.data() + (at - head_.size()));
      BitSink<ThreadBlock>{words(), 8 * at}.put(std::to_integer<uint32_t>(byte), 8);
    }
    write_preamble(BitSink<ThreadBlock>{words(), 8 * odd_size()}, outline, weights, runs_.count, runs_.width,
                   memory_.lanes, palette());
    return odd_size() + size;
  }

  __device__ uint64_t content_check() const {
    return memory_.totals->check + odd_bytes_check(head_.data(), head_.size(), tail_.data(), tail_.size());
  }

  // Where the payload starts. Each word that `word_at` gives may be stored there.
  __device__ uint32_t* words() const { return memory_.symbols.numbers; }

  // Of a payload of `size` bytes, with zeros after them.
  __device__ uint32_t word_at(uint32_t index, uint32_t size) const {
    const uint32_t lanes_at = odd_size() + memory_.totals->outline.size;
    const LaneBytes& lanes = memory_.lanes;
    const uint32_t last_lane = lane_count(runs_.count) - 1;
    uint32_t word = 4 * index < lanes_at ? words()[index] : 0;
    const uint32_t first = max_of(4 * index, lanes_at) - lanes_at;
    uint32_t lane = 0;
    for (uint32_t step = 1U << floor_log2(last_lane | 1); step > 0; step /= 2)
      lane += lanes.starts[min_of(lane + step, last_lane)] <= first && lane + step <= last_lane ? step : 0;
    unrolled<4>([&](uint32_t byte) {
      if (4 * index + byte < lanes_at || 4 * index + byte >= size) return;
      const uint32_t place = 4 * index + byte - lanes_at;
      lane += lane < last_lane && lanes.starts[lane + 1] == place ? 1 : 0;
      word |= uint32_t{lanes.of(lane)[place - lanes.starts[lane]]} << 8 * byte;
    });
    return word;
  }

 private:
  struct Palette {
    __device__ uint32_t operator()(uint32_t label, uint32_t byte) const {
      return runs.value_byte(first_runs[label], byte);
    }

    WordRuns runs;
    const uint32_t* first_runs;
  };

  __device__ Palette palette() const { return {runs_, memory_.first_runs}; }
  __device__ uint32_t odd_size() const { return static_cast<uint32_t>(head_.size() + tail_.size()); }

  WordRuns runs_;
  ByteView head_;
  ByteView tail_;
  PackMemory memory_;
};

}  // namespace streak::codec::linked
