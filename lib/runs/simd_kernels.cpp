// The cpu engine's kernels. Highway compiles this file once for each instruction set. The loops see only bytes, so that
// one of each serves every item width and every vector width.
#include <array>
#include <bit>
#include <cstring>

#include "runs/items.hpp"
#include "runs/kernels.hpp"
#include "support/instruction_set.hpp"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runs/simd_kernels.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace streak::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Vectors of a size that is known only at run time (SVE, RVV) are used at their least.
constexpr size_t most_lanes = HWY_HAVE_SCALABLE ? 16 : block_bytes;
// Highway 0.16 does not cap the scalar target at its one lane.
using ByteVector = hn::CappedTag<uint8_t, HWY_TARGET == HWY_SCALAR ? 1 : most_lanes>;
constexpr size_t vector_bytes = hn::MaxLanes(ByteVector{});
constexpr const char* target_name = HWY_TARGET == HWY_AVX3   ? "AVX-512"
                                    : HWY_TARGET == HWY_AVX2 ? "AVX2"
                                    : HWY_TARGET == HWY_SSE4 ? "SSE4"
                                                             : "baseline";

// Bit i is set if byte i of the block differs from the one `Width` before.
template <size_t Width>
HWY_INLINE uint64_t changed_bytes(const uint8_t* block) {
  const ByteVector d;
  uint64_t same = 0;
#pragma GCC unroll 4
  for (size_t at = 0; at < block_bytes; at += vector_bytes) {
    uint64_t bits = 0;
    hn::StoreMaskBits(d, hn::Eq(hn::LoadU(d, block + at), hn::LoadU(d, block + at - Width)),
                      reinterpret_cast<uint8_t*>(&bits));
    same |= bits << at;
  }
  return ~same;
}

// Where a run ends cannot be predicted. So a chunk goes through three short loops, none of which branches on that:
// compare the blocks, list the run heads in those that changed, and store the runs.
template <size_t Width>
class SimdRunFinder {
 public:
  SimdRunFinder(ByteView items, const RunStorage& storage)
      : items_{reinterpret_cast<const uint8_t*>(items.data())}, size_{items.size()}, storage_{storage} {}

  std::optional<size_t> find() {
    std::memcpy(storage_.values.data(), items_, Width);
    size_t at = Width;
    while (at + block_bytes <= size_) {
      const size_t blocks = std::min(chunk_blocks, (size_ - at - block_bytes) / step + 1);
      if (!store_runs(at, list_heads(compare_blocks(at, blocks)))) return std::nullopt;
      at += blocks * step;
    }
    if (!store_runs(at, list_heads_in_tail(at))) return std::nullopt;
    storage_.lengths[runs_ - 1] = static_cast<uint32_t>(size_ / Width - open_run_start_);
    return runs_;
  }

 private:
  static constexpr size_t step = block_bytes / Width * Width;  // The whole items of a block.
  static constexpr size_t chunk_blocks = 64;
  static constexpr size_t heads_at_once = Width <= 2 ? 8 : 4;
  static constexpr size_t prefetch_distance = 2 * KiB;  // The processor's own prefetching stops at each page's end.

  // Returns a bit for each block with a change.
  uint64_t compare_blocks(size_t chunk, size_t blocks) {
    const uint8_t* first = items_ + chunk;
    const size_t ahead = std::min(prefetch_distance, size_ - chunk - blocks * step);
    uint64_t changed_blocks = 0;
#pragma GCC unroll 4
    for (size_t block = 0; block < blocks; ++block) {
      __builtin_prefetch(first + block * step + ahead);
      changes_[block] = changed_bytes<Width>(first + block * step);
      changed_blocks = changed_blocks >> 1 | uint64_t{changes_[block] != 0} << 63;
    }
    return changed_blocks >> (chunk_blocks - blocks);
  }

  size_t list_heads(uint64_t changed_blocks) {
    constexpr uint64_t ends = item_ends(Width);
    constexpr uint64_t last_bit = uint64_t{1} << 63;  // Or the compiler branches on a mask of 0.
    size_t count = 0;
    for (; changed_blocks != 0; changed_blocks &= changed_blocks - 1) {
      const auto block = static_cast<size_t>(std::countr_zero(changed_blocks));
      const auto start = static_cast<uint16_t>(block * step);
      uint64_t heads = changed_items(changes_[block], ends);
      size_t out = count;
      count += static_cast<size_t>(std::popcount(heads));
      do {  // Writes a few too many, which the next block overwrites.
#pragma GCC unroll 8
        for (size_t i = 0; i < heads_at_once; ++i, heads &= heads - 1) {
          heads_[out++] = static_cast<uint16_t>(start + std::countr_zero(heads | last_bit));
        }
      } while (heads != 0);
    }
    return count;
  }

  size_t list_heads_in_tail(size_t tail) {
    size_t count = 0;
    for (size_t at = tail; at < size_; at += Width) {
      if (std::memcmp(items_ + at, items_ + at - Width, Width) != 0) heads_[count++] = static_cast<uint16_t>(at - tail);
    }
    return count;
  }

  // Each head closes the open run and opens the next. False if they do not fit.
  bool store_runs(size_t chunk, size_t heads) {
    if (runs_ + heads > storage_.lengths.size()) return false;
    // In locals: the compiler must assume that a store of bytes changes any member.
    const uint8_t* items = items_;
    uint32_t* lengths = &storage_.lengths[runs_ - 1];
    std::byte* values = storage_.values.data() + runs_ * Width;
    size_t start = open_run_start_;
    const size_t first_item = chunk / Width;
    const uint16_t* found = heads_.data();
#pragma GCC unroll 4
    for (size_t i = 0; i < heads; ++i) {
      const size_t item = first_item + found[i] / Width;
      lengths[i] = static_cast<uint32_t>(item - start);
      std::memcpy(values + i * Width, items + item * Width, Width);
      start = item;
    }
    open_run_start_ = start;
    runs_ += heads;
    return true;
  }

  const uint8_t* items_;
  size_t size_;
  RunStorage storage_;
  size_t runs_ = 1;  // With the open one, whose length is not known yet.
  size_t open_run_start_ = 0;
  std::array<uint64_t, chunk_blocks> changes_;
  std::array<uint16_t, chunk_blocks * block_bytes / Width + heads_at_once> heads_;  // A byte of each, in the chunk.
};

struct Progress {
  size_t runs = 0;
  size_t bytes = 0;
};

// Stores whole vectors, which overshoot a run's end; the next run overwrites the excess. Stops short of the runs for
// which that, or the load of 16 bytes of values, would leave the buffers.
template <size_t Width>
HWY_FLATTEN Progress expand_by_vectors(const RunList& runs, std::span<std::byte> items) {
  constexpr size_t step = vector_bytes / Width * Width;
  constexpr size_t stores_at_once = std::max<size_t>(1, 128 / vector_bytes);
  constexpr size_t stride = stores_at_once * step;
  constexpr size_t overshoot = stores_at_once * vector_bytes;
  constexpr size_t prefetch_distance = 2 * KiB;
  constexpr size_t batch_runs = 32;
  constexpr size_t short_bytes = 16;

  const ByteVector d;
  const hn::CappedTag<uint8_t, short_bytes> narrow;
  std::array<uint8_t, vector_bytes> cycle{};
  for (size_t i = 0; i < vector_bytes; ++i) cycle[i] = static_cast<uint8_t>(i % Width);
  const auto spread = hn::LoadU(d, cycle.data());

  const auto* values = reinterpret_cast<const uint8_t*>(runs.values.data());
  const uint32_t* lengths = runs.lengths.data();
  auto* out = reinterpret_cast<uint8_t*>(items.data());
  const size_t loadable_runs = runs.count() - std::min(runs.count(), max_width / Width);
  size_t run = 0;
  size_t at = 0;
  const auto copies_of = [&](auto tag, auto places) HWY_ATTR {
    return hn::TableLookupBytes(hn::LoadDup128(tag, values + run * Width), places);
  };
  const auto expand_run = [&]() HWY_ATTR {
    const size_t end = at + size_t{lengths[run]} * Width;
    const auto copies = copies_of(d, spread);
    const auto store = [&](uint8_t* to) HWY_ATTR {
#pragma GCC unroll 8
      for (size_t i = 0; i < stores_at_once; ++i) hn::StoreU(copies, d, to + i * step);
      for (size_t line = 0; line < stride; line += 64) __builtin_prefetch(to + line + prefetch_distance, 1);
    };
    store(out + at);
    at += stride;
    // Steps back by whole items, so that the stores of a long run do not straddle cache lines.
    if constexpr (step == vector_bytes) at -= reinterpret_cast<uintptr_t>(out + at) % vector_bytes / Width * Width;
    for (; at < end; at += stride) store(out + at);
    at = end;
  };
  while (run + batch_runs <= loadable_runs) {
    uint32_t items_in_batch = 0;
    uint32_t longest = 0;
#pragma GCC unroll 1
    for (size_t own = run; own < run + batch_runs; ++own) {
      items_in_batch += lengths[own];
      longest = std::max(longest, lengths[own]);
    }
    if (at + size_t{items_in_batch} * Width + overshoot + prefetch_distance > items.size()) break;
    if (longest * Width <= short_bytes) {  // Noise. A wide store for each run would take three times as long.
      __builtin_prefetch(out + at + prefetch_distance, 1);
#pragma GCC unroll 8
      for (size_t left = batch_runs; left > 0; --left, at += lengths[run++] * Width)
        hn::StoreU(copies_of(narrow, hn::LoadU(narrow, cycle.data())), narrow, out + at);
      continue;
    }
    for (size_t left = batch_runs; left > 0; --left, ++run) expand_run();
  }
  for (; run < loadable_runs && at + size_t{lengths[run]} * Width + overshoot + prefetch_distance <= items.size();
       ++run)
    expand_run();
  return {.runs = run, .bytes = at};
}

template <size_t Width>
std::optional<size_t> find_runs(ByteView items, const RunStorage& storage) {
  return SimdRunFinder<Width>{items, storage}.find();
}

std::optional<size_t> find(ByteView items, const RunStorage& storage) {
  return by_width(storage.width, [&](auto width) { return find_runs<width()>(items, storage); });
}

void expand(const RunList& runs, std::span<std::byte> items) {
  // Not with non-temporal stores: they gain nothing for mixed lengths, and halve the rate into a cached buffer.
  Progress done;
#if HWY_TARGET != HWY_SCALAR  // Whose one lane cannot hold an item.
  done = by_width(runs.width, [&](auto width) { return expand_by_vectors<width()>(runs, items); });
#endif
  for (; done.runs < runs.count(); ++done.runs) {
    const size_t size = runs.lengths[done.runs] * runs.width;
    repeat_into(items.subspan(done.bytes, size), runs.value(done.runs));
    done.bytes += size;
  }
}

HostKernels kernels() { return {.name = target_name, .find = find, .expand = expand, .piece_bytes = 128 * KiB}; }

}  // namespace
}  // namespace streak::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace streak {

HostKernels best_simd_kernels() { return STREAK_DISPATCH(kernels)(); }

}  // namespace streak
#endif
