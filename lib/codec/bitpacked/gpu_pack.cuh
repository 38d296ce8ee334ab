// A block of a GPU packs a tile, into the bytes that cpu.cpp writes.
#pragma once

#include "codec/bitpacked/gpu_planes.cuh"
#include "codec/gpu_runs.cuh"

namespace streak::codec::bitpacked {

class TileWriter {
 public:
  // All threads make one. It chooses the codes, and so finds the size.
  __device__ TileWriter(const WordRuns& runs, uint32_t index)
      : runs_{runs},
        first_{index * tile_runs},
        count_{min_of(runs.count - first_, tile_runs)},
        lengths_{load_lengths()},
        code_{choose_code()} {
    // A half for each predictor.
    uint64_t words = code_.words() * (uint64_t{1} << 32 | 1);
    for (uint32_t column = 0; column < runs_.words(); ++column) {
      const Values values = load_values(column);
      words += __popc(bits_in_use(residuals_of(Predictor::exclusive_or, values, column)));
      words += static_cast<uint64_t>(__popc(bits_in_use(residuals_of(Predictor::difference, values, column)))) << 32;
    }
    const auto sums = scan_groups(words);
    const bool differences_pay = sums.total >> 32 < (sums.total & UINT32_MAX);
    predictor_ = differences_pay ? Predictor::difference : Predictor::exclusive_or;
    const auto place_after = [&](uint64_t both) {
      return words_at(count_, runs_.width) + 4 * static_cast<uint32_t>(differences_pay ? both >> 32 : both);
    };
    group_at_ = place_after(sums.before);
    size_ = place_after(sums.total);
  }

  __device__ uint32_t size() const { return size_; }

  // `tile` is aligned for words.
  __device__ void write(std::byte* tile) const {
    const uint32_t width = runs_.width;
    const bool describes = rank_in_group() == 0 && own_group() < group_count(count_);
    std::byte* descriptor = tile + descriptor_at(own_group(), width);
    std::byte* next = tile + group_at_;
    if (describes) descriptor[0] = code_.to_byte();
    write_lengths(next);
    for (uint32_t column = 0; column < runs_.words(); ++column) {
      const Values values = load_values(column);
      const Numbers residuals = residuals_of(predictor_, values, column);
      const uint32_t kept = bits_in_use(residuals);
      if (ThreadBlock::rank() == 0) store_column(values[0], tile + 1, width, column);
      if (describes) store_column(kept, descriptor + 1, width, column);
      put_planes(residuals, kept, next);
    }
    if (ThreadBlock::rank() == 0) tile[0] = static_cast<std::byte>(predictor_);
    if (const uint32_t at = descriptor_at(group_count(count_), width) + ThreadBlock::rank();
        at < words_at(count_, width))
      tile[at] = std::byte{0};
  }

 private:
  using Values = std::array<uint32_t, 1 + runs_per_thread>;  // From the run before.

  __device__ static uint32_t own_first() { return ThreadBlock::rank() * runs_per_thread; }

  __device__ static void load_vectors(const uint32_t* from, uint32_t* to) {
    unrolled<runs_per_thread / 4>([&](uint32_t at) {
      const uint4 vector = reinterpret_cast<const uint4*>(from)[at];
      memcpy(to + 4 * at, &vector, sizeof vector);
    });
  }

  // Over the group's threads.
  template <class T, class Combine>
  __device__ static T reduce_group(T part, const Combine& combine) {
    for (int step = group_threads / 2; step > 0; step /= 2)
      part = combine(part, __shfl_xor_sync(whole_warp, part, step));
    return part;
  }

  __device__ static uint32_t bits_in_use(const Numbers& numbers) {
    uint32_t bits = 0;
    unrolled<runs_per_thread>([&](uint32_t at) { bits |= numbers[at]; });
    return reduce_group(bits, [](uint32_t a, uint32_t b) { return a | b; });
  }

  // Less one. The runs after the last need no bits.
  __device__ Numbers load_lengths() const {
    const auto* own = reinterpret_cast<const uint32_t*>(runs_.ends) + first_ + min_of(own_first(), count_ - 1);
    Values ends{own[-1]};
    if (own_first() + runs_per_thread <= count_) {
      load_vectors(own, &ends[1]);
    } else {
      unrolled<runs_per_thread>(
          [&](uint32_t at) { ends[1 + at] = own_first() + at < count_ ? own[at] : ends[at] + 1; });
    }
    Numbers lengths;
    unrolled<runs_per_thread>([&](uint32_t at) { lengths[at] = ends[at + 1] - ends[at] - 1; });
    return lengths;
  }

  __device__ Values load_values(uint32_t column) const {
    Values values;
    const uint32_t* own = runs_.values + (first_ + min_of(own_first(), count_ - 1)) * runs_.words() + column;
    const uint32_t last = max_of(count_, own_first() + 1) - own_first() - 1;
    if (runs_.words() == 1 && last >= runs_per_thread - 1) {
      load_vectors(own, &values[1]);
    } else {
      unrolled<runs_per_thread>([&](uint32_t at) { values[1 + at] = own[min_of(at, last) * runs_.words()]; });
    }
    values[0] = own_first() > 0 && own_first() < count_ ? *(own - runs_.words()) : values[1];
    return values;
  }

  __device__ Numbers residuals_of(Predictor predictor, const Values& values, uint32_t column) const {
    Numbers residuals;
    unrolled<runs_per_thread>([&](uint32_t at) {
      residuals[at] = residual_of(predictor, values[at + 1], values[at], column_bytes(runs_.width, column));
    });
    return residuals;
  }

  __device__ LengthCode choose_code() const {
    // Half a byte for each number of bits counts the thread's lengths that need more. A group's counts take whole
    // bytes.
    uint64_t wider = 0;
    unrolled<runs_per_thread>([&](uint32_t at) {
      const uint32_t unused = max_of(__clz(static_cast<int>(lengths_[at])), 16) - 16;
      wider += uint64_t{0x1111111111111111} >> 2 * unused >> 2 * unused;
    });
    const auto add_up = [](uint64_t counts) {
      return reduce_group(counts & 0x0F0F0F0F0F0F0F0F, [](uint64_t a, uint64_t b) { return a + b; });
    };
    const uint64_t even = add_up(wider);
    const uint64_t odd = add_up(wider >> 4);
    WiderCounts counts;
    unrolled<LengthCode::field_limit>([&](uint32_t bits) {
      counts[bits] = static_cast<uint32_t>((bits % 2 == 0 ? even : odd) >> bits / 2 * 8) & UINT8_MAX;
    });
    return choose_length_code(bit_width(bits_in_use(lengths_)), counts);
  }

  __device__ void write_lengths(std::byte*& next) const {
    put_planes(lengths_, (1U << code_.low_bits) - 1, next);
    uint32_t marks = 0;
    unrolled<runs_per_thread>([&](uint32_t at) { marks |= min_of(lengths_[at] >> code_.low_bits, 1) << at; });
    marks = reduce_group(marks << rank_in_group() * runs_per_thread, [](uint32_t a, uint32_t b) { return a | b; });
    auto* words = reinterpret_cast<uint32_t*>(next);
    const uint32_t word_count = code_.words() - code_.low_bits;
    next += sizeof(uint32_t) * word_count;
    for (uint32_t word = rank_in_group(); word < word_count; word += group_threads) words[word] = word == 0 ? marks : 0;
    __syncwarp();
    const uint32_t each = code_.patch_bits(__popc(marks));
    BitSink<ThreadBlock> own{words, first_patch_at(marks, each)};
    unrolled<runs_per_thread>([&](uint32_t at) {
      if (const uint32_t high = lengths_[at] >> code_.low_bits; high != 0) own.put(high, each);
    });
  }

  WordRuns runs_;
  uint32_t first_;
  uint32_t count_;
  Numbers lengths_;
  LengthCode code_;
  Predictor predictor_;
  uint32_t group_at_;
  uint32_t size_;
};

}  // namespace streak::codec::bitpacked
