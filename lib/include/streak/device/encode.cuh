// The kernel behind encode and chunk_by. streak(3) explains the algorithm.
#pragma once

#include <cub/block/block_scan.cuh>

#include <cstddef>
#include <cstdint>

#include <streak/device/arithmetic.cuh>
#include <streak/device/chain.cuh>
#include <streak/device/memory.cuh>
#include <streak/device/policy.cuh>
#include <streak/device/run_output.cuh>
#include <streak/device/slice.cuh>

namespace streak::device::detail {

struct EncodeCounters {
  Tickets tiles;
  Verdict verdict;
};

using EncodeChain = Chain<HeadTally<uint64_t>, EncodeCounters>;

// A tally within the tile that begins at `tile_start`, as a tally of the whole input.
__device__ inline HeadTally<uint64_t> in_input(HeadTally<int> tally, int64_t tile_start) {
  return {static_cast<uint64_t>(tally.heads), static_cast<uint64_t>(tally.heads == 0 ? 0 : tile_start + tally.last)};
}

// A block encodes one tile, of `slice_items` for each warp.
template <class Policy, class InIt, class Same, class Output>
__global__ void __launch_bounds__(Policy::threads, Policy::blocks_per_multiprocessor)
    encode_kernel(EncodeChain chain, InIt in, int64_t items, int slice_items, Same same, Output output) {
  constexpr int warps = Policy::threads / warp_threads;
  using WarpSlice = Slice<Policy, ValueOf<InIt>>;
  using Scan = cub::BlockScan<HeadTally<int>, Policy::threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ struct {
    WarpSlice::Storage slices[warps];
    Scan::TempStorage scan;
    EncodeChain::Storage chain;
    int64_t ticket;
  } storage;

  chain.join();
  const int tile = static_cast<int>(chain.counters().tiles.draw(storage.ticket));
  const int64_t tile_start = int64_t{tile} * warps * slice_items;
  if (thread_index() == 0) prefetch(in, tile_start + Policy::prefetch_items, warps * slice_items, items);

  const int slice_offset = warp_index() * slice_items;
  const int64_t slice_start = tile_start + slice_offset;
  WarpSlice slice{storage.slices[warp_index()], slice_start,
                  static_cast<int>(clamp(items - slice_start, 0, slice_items))};
  slice.load(in);

  HeadTally<int> before_thread{};
  HeadTally<int> in_tile{};
  Scan{storage.scan}.ExclusiveScan(slice.find_heads(same, slice_offset), before_thread, {}, Plus{}, in_tile);
  const HeadTally<int> before_warp{__shfl_sync(all_lanes, before_thread.heads, 0),
                                   __shfl_sync(all_lanes, before_thread.last, 0)};
  const HeadTally<uint64_t> own = in_input(in_tile, tile_start);
  chain.announce(tile, own);
  const HeadTally<uint64_t> before_tile = chain.look_back(storage.chain, tile, own);

  if (output.wants_after(before_tile.heads)) slice.write_runs(before_tile + in_input(before_warp, tile_start), output);
  if (tile == chain.tiles() - 1 && thread_index() == 0) {
    const auto [runs, last_head] = before_tile + own;
    if (runs > 0) output.close(runs - 1, items - last_head);
    output.report_count(runs, chain.counters().verdict);
  }
  output.report_lengths(chain.counters().verdict);
}

template <class InIt, class Same, class Output, class Policy = EncodePolicy<sizeof(ValueOf<InIt>)>>
cudaError_t launch_encode(void* temp, size_t& temp_bytes, InIt in, int64_t items, Same same, Output output,
                          cudaStream_t stream) {
  const int64_t all_rounds = greater(divide_up(items, Policy::threads * Policy::group_items), 1);
  const int64_t rounds = lesser(divide_up(all_rounds, Policy::enough_tiles), Policy::max_rounds);
  const int64_t tiles = divide_up(all_rounds, rounds);
  if (items < 0 || tiles > EncodeChain::max_tiles) return cudaErrorInvalidValue;
  // More items can make fewer tiles, but never need less scratch: what serves one job serves every smaller one.
  const size_t scratch_bytes = EncodeChain::scratch_bytes(greater(tiles, Policy::enough_tiles));
  if (temp == nullptr) {
    temp_bytes = scratch_bytes;
    return cudaSuccess;
  }
  if (temp_bytes < scratch_bytes) return cudaErrorInvalidValue;

  const int slice_items = static_cast<int>(rounds) * warp_threads * Policy::group_items;
  return EncodeChain{temp, static_cast<int>(tiles)}.launch(encode_kernel<Policy, InIt, Same, Output>,
                                                           static_cast<int>(tiles), Policy::threads, stream, in, items,
                                                           slice_items, same, output);
}

// Items too large for shared memory stay where they are, and their positions are encoded instead.
inline constexpr size_t max_staged_item_bytes = 64;

template <class InIt>
struct ItemAt {
  InIt in;
  __device__ ValueOf<InIt> operator()(int64_t position) const { return in[position]; }
};

template <class InIt, class Same>
struct SameAt {
  ItemAt<InIt> item_at;
  Same same;
  __device__ bool operator()(int64_t a, int64_t b) { return same(item_at(a), item_at(b)); }
};

}  // namespace streak::device::detail
