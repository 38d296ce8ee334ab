// The writer behind expand: calls a function for each position.
#pragma once

#include <cstdint>
#include <utility>

#include <streak/device/arithmetic.cuh>
#include <streak/device/memory.cuh>
#include <streak/device/tile_runs.cuh>
#include <streak/device/warp.cuh>

namespace streak::device::detail {

template <class Op>
class CallWriter {
 public:
  static constexpr int item_bytes = 8;  // A guess at the cost of a call.
  static constexpr int staged_bytes = sizeof(int64_t) + sizeof(uint16_t);

  template <int tile_runs>
  struct Storage {
    int64_t starts[tile_runs];  // From the tile's start.
    uint16_t runs[tile_runs];   // From the tile's first.
  };

  explicit CallWriter(Op op) : op_{std::move(op)} {}

  // Most functions store at their position, in an array that is aligned.
  __device__ static int line_start() { return 0; }

  __device__ static void prefetch_runs(int64_t /*first*/, int /*size*/) {}

  template <class Storage, class Runs>
  __device__ void stage(Storage& storage, const Runs& runs) const {
    runs.for_each(int64_t{0}, [&](Run<int64_t> run) {
      if (!run.live) return;
      storage.starts[run.slot] = run.start;
      storage.runs[run.slot] = thread_index() * Runs::per_thread + run.index;
    });
  }

  template <class Storage>
  __device__ void write_item(const Storage& storage, TileOrigin tile, int64_t position, int slot) {
    const int64_t run = tile.run + storage.runs[slot];
    const int64_t rank = position - tile.position - storage.starts[slot];
    op_(run, rank, position);
  }

 private:
  Op op_;
};

// Decode as a case of expand, for the values and outputs that ValueWriter cannot take.
template <class ValueIt, class OutIt>
struct CopyValue {
  ValueIt values;
  OutIt out;

  __device__ void operator()(int64_t run, int64_t /*rank*/, int64_t position) {
    const ValueOf<ValueIt> value = values[run];
    out[position] = value;
  }
};

}  // namespace streak::device::detail
