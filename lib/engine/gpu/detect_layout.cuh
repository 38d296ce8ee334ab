// codec/detect_layout.cpp for one block of threads, of which two count the changes in one block of the samples.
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
      : count_{count}, own_{block() < count ? blocks[block()].data() : nullptr} {
    constexpr uint32_t words = (max_width + block_bytes) / 4;
    // The spare word holds the place.
    ThreadBlock::for_each(count, [&](uint32_t at) { blocks[at][words] = static_cast<uint32_t>(start_of(at)); });
    // All loads come first, so that they are under way together.
    constexpr uint32_t each = words * codec::max_sampled_blocks / ThreadBlock::size;
    std::array<uint32_t, each> loaded;
    unrolled<each>([&](uint32_t at) {
      const uint32_t word = min_of(at * ThreadBlock::size + ThreadBlock::rank(), count * words - 1);
      memcpy(&loaded[at], plain.data() + blocks[word / words][words] - max_width + 4 * (word % words), 4);
    });
    unrolled<each>([&](uint32_t at) {
      const uint32_t word = at * ThreadBlock::size + ThreadBlock::rank();
      blocks[word / words][word % words] = loaded[at];
    });
    __syncthreads();
    start_ = own_ != nullptr ? own_[words] : 0;
    is_mixed_ = is_mixed();
  }

  __device__ size_t best_width(size_t unit) const {
    const auto step = static_cast<uint32_t>(unit);
    const Sums& changed = add_up(max_width / step, [&](uint32_t at) { return count_changes((at + 1) * step); });
    const size_t best = codec::choose_width(
        unit, [&](size_t width, size_t /*enough*/) { return changed[static_cast<uint32_t>(width) / step - 1]; });
    return best > 1 ? best : width_of_grey_pixels();
  }

  __device__ codec::SampleCounts best_phase(size_t item_width, uint64_t offset) const {
    const auto width = static_cast<uint32_t>(item_width);
    const uint64_t changed = changes(width);
    const Sums& sums = add_up(width + 2, [&](uint32_t phase) -> uint32_t {
      if (phase >= width) return phase == width ? 1 : __popcll(changed);
      return __popcll(changed_items(changed, codec::counted_ends(width, (width - start_ % width + phase) % width)));
    });
    const size_t phase = codec::choose_phase(width, offset, sums.data());
    return {.layout = {width, phase},
            .boundaries = sums[phase],
            .changed_bytes = sums[width + 1],
            .blocks = count_,
            .mixed_blocks = sums[width]};
  }

 private:
  using Sums = std::array<uint32_t, max_width + 2>;

  __device__ static uint32_t block() { return ThreadBlock::rank() % codec::max_sampled_blocks; }

  // For each of so many indices, the sum of `part(index)` over the blocks that are mixed. It lasts until the next call.
  template <class Part>
  __device__ const Sums& add_up(uint32_t count, const Part& part) const {
    Sums& sums = shared_sums();
    __syncthreads();
    ThreadBlock::for_each(count, [&](uint32_t index) { sums[index] = 0; });
    constexpr uint32_t threads = ThreadBlock::size / codec::max_sampled_blocks;
#pragma unroll 1
    for (uint32_t index = ThreadBlock::rank() / codec::max_sampled_blocks; index < count; index += threads) {
      const auto sum = ThreadBlock::warp_sum<uint32_t>(is_mixed_ ? part(index) : 0);
      if (ThreadBlock::rank() % ThreadBlock::warp_size == 0) atomicAdd(&sums[index], sum);
    }
    __syncthreads();
    return sums;
  }

  __device__ static Sums& shared_sums() {
    __shared__ Sums sums;
    return sums;
  }

  // Calls visit(word, difference) for each, where the difference is from the bytes `width` before.
  template <class Visit>
  __device__ void compare(uint32_t width, const Visit& visit) const {
    const uint32_t* before = own_ + (max_width - width) / 4;
    unrolled<block_bytes / 4>([&](uint32_t word) {
      const uint32_t earlier = __funnelshift_r(before[word], before[word + 1], 8 * ((max_width - width) % 4));
      visit(word, own_[max_width / 4 + word] ^ earlier);
    });
  }

  __device__ uint32_t count_changes(uint32_t width) const {
    uint32_t by_byte = 0;
    compare(width,
            [&](uint32_t /*word*/, uint32_t difference) { by_byte += top_bits_of_nonzero_bytes(difference) >> 7; });
    return by_byte * 0x01010101 >> 24;
  }

  __device__ uint64_t changes(uint32_t width) const {
    uint64_t bits = 0;
    if (is_mixed_)
      compare(width,
              [&](uint32_t word, uint32_t difference) { bits |= uint64_t{nonzero_bytes_of(difference)} << 4 * word; });
    return bits;
  }

  // 4 for RGBA pixels, 3 for black and white RGB ones, and else 1.
  __device__ size_t width_of_grey_pixels() const {
    // Of a block's two threads, one counts for each rule.
    const bool is_for_alpha = ThreadBlock::rank() < codec::max_sampled_blocks;
    const uint64_t changed = changes(is_for_alpha ? 4 : 1);
    const Sums& sums = add_up(8, [&](uint32_t index) {
      return __popcll(is_for_alpha ? changed & codec::every_fourth(start_, index / 2)
                                   : codec::PixelCounts::counted(index / 2, start_, changed));
    });
    if (codec::has_constant_alpha({sums[0], sums[2], sums[4], sums[6]})) return 4;
    if (!codec::PixelCounts{{sums[1], sums[3], sums[5], sums[7]}}.suit_pixels()) return 1;
    bool has_grey = false;
    for (uint32_t word = 0; is_mixed_ && word < block_bytes / 4; ++word)
      has_grey |= !codec::is_black_and_white(own_[max_width / 4 + word]);
    return ThreadBlock::any(has_grey) ? 1 : 3;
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
  bool is_mixed_;  // Else it has no changes at any width.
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

__device__ inline Layout refine_layout(const EncodeJob& job, Layout first, const codec::WordRuns& found,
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
