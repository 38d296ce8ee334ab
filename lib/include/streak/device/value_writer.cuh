// The writer behind decode: small plain values, stored to memory as aligned vectors.
// Items of 3 bytes straddle a vector's words, so they are gathered one by one.
#pragma once

#include <cub/util_ptx.cuh>

#include <cstdint>
#include <type_traits>

#include <streak/device/bits.cuh>
#include <streak/device/head_map.cuh>
#include <streak/device/memory.cuh>
#include <streak/device/tile_runs.cuh>
#include <streak/device/warp.cuh>

namespace streak::device::detail {

template <class ValueIt, class OutIt>
concept Packable =
    RawPointer<OutIt> && std::is_same_v<ValueOf<ValueIt>, ValueOf<OutIt>> && sizeof(ValueOf<OutIt>) <= vector_bytes;

template <class ValueIt>
class ValueWriter {
  using Value = ValueOf<ValueIt>;
  using ValueBits = Bits<sizeof(Value)>;
  using Staged = std::conditional_t<sizeof(Value) == 1, uint8_t, ValueBits>;

 public:
  static constexpr int item_bytes = sizeof(Value);
  static constexpr int staged_bytes = sizeof(Staged);
  static constexpr int pack_items = vector_bytes / access_bytes<sizeof(Value)>;  // The fewest that fill whole vectors.

  template <int tile_runs>
  struct Storage {
    alignas(vector_bytes) Staged values[tile_runs + tile_runs / 16];  // With room for padding.
  };

  ValueWriter(ValueIt values, int64_t runs, Value* out) : values_{values}, runs_{runs}, out_{out} {
    while (can_pack() && (reinterpret_cast<uintptr_t>(out) + line_start_ * sizeof(Value)) % line_bytes != 0) {
      ++line_start_;
    }
  }

  // False if no item of the output begins a vector, as for a struct of four chars at an odd address.
  __host__ __device__ bool can_pack() const { return is_aligned(out_, access_bytes<sizeof(Value)>); }

  // A position whose item begins a cache line.
  __device__ int line_start() const { return line_start_; }

  __device__ void prefetch_runs(int64_t first, int size) const { prefetch(values_, first, size, runs_); }

  template <class Storage, class Runs>
  __device__ void stage(Storage& storage, const Runs& runs) const {
    if (runs.live_runs() == 0) return;
    const auto group = load_group<Runs::per_thread>(values_, runs.first_run(), runs_);
    runs.for_each(int64_t{0}, [&](Run<int64_t> run) {
      if (!run.live) return;
      const ValueBits value = group.template get<sizeof(Value)>(run.index * sizeof(Value));
      if constexpr (sizeof(Value) == 1) {
        storage.values[run.slot] = value.words[0];
      } else {
        storage.values[padded(run.slot)] = value;
      }
    });
  }

  template <class Storage>
  __device__ void write_item(const Storage& storage, TileOrigin /*tile*/, int64_t position, int slot) const {
    out_[position] = from_bits<Value>(ValueBits{storage.values[padded(slot)]});
  }

  // Writes positions [from, to) of the mapped window, a pack for each thread in turn. The whole block calls it.
  template <int threads, class Storage, class Map>
  __device__ void write_packs(const Storage& storage, const Map& map, int64_t window, int from, int to) const {
    constexpr int step = threads * pack_items;
    if constexpr (pack_vectors == 3) {
      // Whole warps take each step, since their lanes trade vectors.
      for (int first = warp_index() * warp_threads * pack_items; first < to; first += step) {
        const int at = first + lane_index() * pack_items;
        __builtin_assume(at % pack_items == 0);
        const Pack pack = at >= from && at < to ? make_pack(storage, map.cover(at)) : Pack{};
        store_transposed(out_ + window + first, pack, (from - first) / pack_items, (to - first) / pack_items);
      }
    } else {
#pragma unroll 2
      for (int at = thread_index() * pack_items; at < to; at += step) {
        __builtin_assume(at % pack_items == 0);
        if (at >= from) store(out_ + (window + at), make_pack(storage, map.cover(at)));
      }
    }
  }

 private:
  using Pack = Bits<pack_items * sizeof(Value)>;
  using Vector = Bits<vector_bytes>;
  static constexpr int pack_vectors = sizeof(Pack) / vector_bytes;

  template <class Storage>
  __device__ static Pack make_pack(const Storage& storage, Cover cover) {
    // Most packs of real data lie within one run. For those of many items, that is worth a branch.
    const bool one_run = pack_items >= 8 && (cover.heads & ((1U << pack_items) - 2)) == 0;
    return one_run ? repeat(storage.values[padded(cover.slot)]) : gather(storage.values, cover);
  }

  __device__ static void store(Value* to, const Pack& pack) {
#pragma unroll
    for (int k = 0; k < pack_vectors; ++k) {
      store_streaming(reinterpret_cast<uint4*>(to) + k, pack.template get<vector_bytes>(k * vector_bytes));
    }
  }

  // Stores the packs of lanes [from_lane, to_lane), where lane 0's belongs at `to`. Lanes that stored their own three
  // vectors would write half sectors. So they trade them first, and each store covers 512 bytes in a row.
  __device__ static void store_transposed(Value* to, const Pack& pack, int from_lane, int to_lane) {
    // Lane l stores vectors l, l + 32 and l + 64. Those differ modulo 3, so it needs each part of a pack once.
    constexpr int third = 11;  // The inverse of 3 modulo 32: 3 * source_lane + part is the lane, modulo 32.
    Vector parts[pack_vectors];
#pragma unroll
    for (int part = 0; part < pack_vectors; ++part) {
      const int source_lane = (lane_index() - part) * third & (warp_threads - 1);
      parts[part] =
          cub::ShuffleIndex<warp_threads>(pack.template get<vector_bytes>(part * vector_bytes), source_lane, all_lanes);
    }
#pragma unroll
    for (int k = 0; k < pack_vectors; ++k) {
      const int index = k * warp_threads + lane_index();
      const int part = index % pack_vectors;
      Vector vector = parts[0];
      if (part == 1) vector = parts[1];
      if (part == 2) vector = parts[2];
      if (index >= from_lane * pack_vectors && index < to_lane * pack_vectors) {
        store_streaming(reinterpret_cast<uint4*>(to) + index, vector);
      }
    }
  }

  // Threads stage their runs a power of two apart. A gap now and then keeps them from colliding in one bank.
  __device__ static uint32_t padded(uint32_t slot) {
    return sizeof(Staged) == 1 ? slot : slot + slot / (sizeof(Staged) == word_bytes ? 32 : 16);
  }

  __device__ static Pack repeat(const ValueBits& value) {
    Pack pack{};
#pragma unroll
    for (int k = 0; k < pack_items; ++k) pack.put(k * sizeof(Value), value);
    return pack;
  }

  __device__ static Pack repeat(uint8_t value) {
    const uint32_t word = value * 0x01010101U;
    return {word, word, word, word};
  }

  __device__ static Pack gather(const ValueBits* values, Cover cover) {
    Pack pack{};
#pragma unroll
    for (int k = 0; k < pack_items; ++k) {
      if (k > 0 && (cover.heads >> k & 1) != 0) ++cover.slot;
      pack.put(k * sizeof(Value), values[padded(cover.slot)]);
    }
    return pack;
  }

  // Four neighbouring bytes of output come from at most four neighbouring values, so one permute picks them all.
  __device__ static Pack gather(const uint8_t* values, Cover cover) {
    const auto* const words = reinterpret_cast<const uint32_t*>(values);
    Pack pack;
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      const uint32_t slot = cover.slot + __popc(cover.heads & ((2U << 4 * k) - 2));
      // The first product moves three head bits to a nibble each. The second makes the nibbles' running sums.
      const uint32_t steps = (cover.heads >> 4 * k & 0xE) * 0x248 & 0x1110;
      pack.words[k] = __byte_perm(words[slot / 4], words[slot / 4 + 1], (steps | slot % 4) * 0x1111);
    }
    return pack;
  }

  ValueIt values_;
  int64_t runs_;
  Value* out_;
  int line_start_ = 0;
};

}  // namespace streak::device::detail
