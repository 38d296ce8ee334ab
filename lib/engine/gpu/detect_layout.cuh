// codec/detect_layout.cpp for one block of threads, of which each counts the changes in one block of the samples.
#pragma once

#include "engine/gpu/find_runs.cuh"

namespace streak::engine::gpu {

class Samples {
 public:
  // For shared memory. The odd number of words keeps the threads on different banks.
  using Blocks = std::array<std::array<uint32_t, (max_width + block_bytes) / 4 + 1>, codec::max_sampled_blocks>;

  // `start_of(block)` is its place in the frame.
  template <class StartOf>
  __device__ Samples(ByteView plain, uint32_t count, const StartOf& start_of, Blocks& blocks)
      : count_{count}, own_{ThreadBlock::rank() < count ? blocks[ThreadBlock::rank()].data() : nullptr} {
    constexpr uint32_t words = (max_width + block_bytes) / 4;
    // The spare word holds the place.
    ThreadBlock::for_each(count,
                          [&](uint32_t block) { blocks[block][words] = static_cast<uint32_t>(start_of(block)); });
    ThreadBlock::for_each(count * words, [&](uint32_t word) {
      auto& block = blocks[word / words];
      memcpy(&block[word % words], plain.data() + block[words] - max_width + 4 * (word % words), 4);
    });
    start_ = own_ != nullptr ? own_[words] : 0;
  }

  __device__ size_t best_width(size_t unit) const {
    const size_t best = codec::choose_width(unit, [&](size_t width, size_t /*enough*/) {
      return ThreadBlock::sum<uint32_t>(__popcll(changes(static_cast<uint32_t>(width))));
    });
    return best == 1 && codec::has_constant_alpha(count_changes_by_byte()) ? 4 : best;
  }

  __device__ codec::SampleCounts best_phase(size_t width, uint64_t offset) const {
    const uint64_t changed = changes(static_cast<uint32_t>(width));
    std::array<uint32_t, max_width> boundaries;
    for (uint32_t phase = 0; phase < width; ++phase) {
      const uint32_t shift = (width - start_ % static_cast<uint32_t>(width) + phase) % static_cast<uint32_t>(width);
      boundaries[phase] = ThreadBlock::sum<uint32_t>(
          changed == 0 ? 0 : __popcll(changed_items(changed, codec::counted_ends(width, shift))));
    }
    codec::SampleCounts counts;
    counts.layout = {width, codec::choose_phase(width, offset, boundaries.data())};
    counts.boundaries = boundaries[counts.layout.phase];
    counts.blocks = count_;
    counts.mixed_blocks = ThreadBlock::sum<uint32_t>(is_mixed() ? 1 : 0);
    return counts;
  }

 private:
  __device__ uint64_t changes(uint32_t width) const {
    if (own_ == nullptr) return 0;
    const uint32_t* before = own_ + (max_width - width) / 4;
    uint64_t bits = 0;
    unrolled<block_bytes / 4>([&](uint32_t word) {
      const uint32_t earlier = __funnelshift_r(before[word], before[word + 1], 8 * ((max_width - width) % 4));
      bits |= uint64_t{nonzero_bytes_of(own_[max_width / 4 + word] ^ earlier)} << 4 * word;
    });
    return bits;
  }

  __device__ std::array<uint32_t, 4> count_changes_by_byte() const {
    const uint64_t changed = changes(4);
    uint64_t all = 0;  // For one sum.
    unrolled<4>([&](uint32_t byte) {
      all |= static_cast<uint64_t>(__popcll(changed & codec::every_fourth(start_, byte))) << 16 * byte;
    });
    all = ThreadBlock::sum(all);
    std::array<uint32_t, 4> counts;
    unrolled<4>([&](uint32_t byte) { counts[byte] = static_cast<uint16_t>(all >> 16 * byte); });
    return counts;
  }

  __device__ bool is_mixed() const {
    if (own_ == nullptr) return false;
    uint32_t differences = 0;
    unrolled<(max_width + block_bytes) / 4>(
        [&](uint32_t word) { differences |= own_[word] ^ (own_[0] & UINT8_MAX) * 0x01010101; });
    return differences != 0;
  }

  uint32_t count_;
  const uint32_t* own_;
  uint32_t start_;
};

__device__ inline codec::Guess guess_layout(const EncodeJob& job, const codec::Level& level, Samples::Blocks& blocks) {
  const codec::SamplePlaces places{job.plain.size()};
  if (places.samples() == 0) return codec::guess_without_samples(job.plain.size(), job.options.width);
  const auto each = static_cast<uint32_t>(places.blocks_each());
  const auto start_of = [&](uint32_t block) { return places.start(block / each) + block % each * block_bytes; };
  const Samples samples{job.plain, static_cast<uint32_t>(places.samples()) * each, start_of, blocks};
  return guess_from(samples.best_phase(job.options.width != 0 ? job.options.width : samples.best_width(1), job.offset),
                    level);
}

__device__ inline Layout refine_layout(const EncodeJob& job, Layout first, const codec::linked::WordRuns& found,
                                       Samples::Blocks& blocks) {
  if (found.count < codec::fewest_runs_to_refine) return first;
  const auto step = static_cast<uint32_t>(codec::runs_per_boundary_sample(found.count));
  const auto start_of = [&](uint32_t block) {
    return codec::block_around(first.phase + found.ends[(block + 1) * step - 1] * first.width, job.plain.size());
  };
  const Samples samples{job.plain, (found.count - 1) / step, start_of, blocks};
  return samples.best_phase(job.options.width != 0 ? job.options.width : samples.best_width(first.width), job.offset)
      .layout;
}

}  // namespace streak::engine::gpu
