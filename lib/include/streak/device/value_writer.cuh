// The writer behind decode: small plain values, stored to memory as aligned vectors.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include <streak/device/head_map.cuh>
#include <streak/device/memory.cuh>

namespace streak::device::detail {

template <class ValueIt, class OutIt>
concept Packable =
    RawPointer<OutIt> && std::is_same_v<ValueOf<ValueIt>, ValueOf<OutIt>> && sizeof(ValueOf<OutIt>) <= vector_bytes;

template <class ValueIt>
class ValueWriter {
  using Value = ValueOf<ValueIt>;
  using Staged = Bits<sizeof(Value)>;

 public:
  static constexpr int item_bytes = sizeof(Value);
  static constexpr int staged_bytes = sizeof(Value);
  static constexpr int pack_items = vector_bytes / access_bytes<sizeof(Value)>;  // The fewest that fill whole vectors.

  template <int tile_runs>
  struct Storage {
    alignas(vector_bytes) Staged values[tile_runs + tile_runs / 8];  // With room for padding.
  };

  ValueWriter(ValueIt values, int64_t runs, Value* out) : values_{values}, runs_{runs}, out_{out} {
    while (can_pack() && (reinterpret_cast<uintptr_t>(out) + line_start_ * sizeof(Value)) % line_bytes != 0) {
      ++line_start_;
    }
  }

  // False if no item of the output begins a vector, as for a struct of four chars at an odd address.
  __host__ __device__ bool can_pack() const { return is_aligned(out_, alignof(Staged)); }

  // A position whose item begins a cache line.
  __device__ int line_start() const { return line_start_; }

  __device__ void prefetch_runs(int64_t first, int size) const { prefetch(values_, first, size, runs_); }

  template <class Storage, class Runs>
  __device__ void stage(Storage& storage, const Runs& runs) const {
    if (runs.live_runs() == 0) return;
    Staged values[Runs::per_thread];
    load_blocked(values_, runs.first_run(), runs_, values);
    runs.for_each_live(0, [&](int k, int slot, int64_t) { storage.values[padded(slot)] = values[k]; });
  }

  template <class Storage>
  __device__ void write_item(const Storage& storage, int64_t, int64_t position, int slot) const {
    out_[position] = __builtin_bit_cast(Value, storage.values[padded(slot)]);
  }

  template <class Storage>
  __device__ void write_pack(const Storage& storage, int64_t position, Cover cover) const {
    uint4 vectors[pack_items * sizeof(Value) / vector_bytes];
    if constexpr (sizeof(Value) == 1) {
      vectors[0] = gather_bytes(reinterpret_cast<const uint32_t*>(storage.values), cover);
    } else {
      Staged pack[pack_items];
#pragma unroll
      for (int k = 0; k < pack_items; ++k) {
        if (k > 0 && (cover.heads >> k & 1) != 0) ++cover.slot;
        pack[k] = storage.values[padded(cover.slot)];
      }
      memcpy(vectors, pack, sizeof(pack));
    }
    auto* to = reinterpret_cast<uint4*>(out_ + position);
#pragma unroll
    for (const uint4& vector : vectors) __stcs(to++, vector);
  }

 private:
  // Threads stage their runs a power of two apart. A gap after each row of banks keeps them from colliding.
  __device__ static uint32_t padded(uint32_t slot) {
    return sizeof(Value) % 4 == 0 ? slot + slot / (line_bytes / alignof(Staged)) : slot;
  }

  // Four neighbouring bytes of output come from at most four neighbouring values, so one permute picks them all.
  __device__ static uint4 gather_bytes(const uint32_t* values, Cover cover) {
    uint32_t words[4];
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      const uint32_t slot = cover.slot + __popc(cover.heads & ((2U << 4 * k) - 2));
      // The first product moves three head bits to a nibble each. The second makes the nibbles' running sums.
      const uint32_t steps = (cover.heads >> 4 * k & 0xE) * 0x248 & 0x1110;
      words[k] = __byte_perm(values[slot / 4], values[slot / 4 + 1], (steps | slot % 4) * 0x1111);
    }
    return {words[0], words[1], words[2], words[3]};
  }

  ValueIt values_;
  int64_t runs_;
  Value* out_;
  int line_start_ = 0;
};

}  // namespace streak::device::detail
