// The kernel behind encode and chunk_by. streak-kernels(7) explains the algorithm.
#pragma once

#include <cub/util_ptx.cuh>

#include <cstddef>
#include <cstdint>

#include <streak/device/arithmetic.cuh>
#include <streak/device/block_scan.cuh>
#include <streak/device/chain.cuh>
#include <streak/device/head_list.cuh>
#include <streak/device/memory.cuh>
#include <streak/device/policy.cuh>
#include <streak/device/run_output.cuh>
#include <streak/device/slice.cuh>
#include <streak/device/warp.cuh>

namespace streak::device::detail {

struct EncodeCounters {
  Tickets tiles;
  Verdict verdict;
};

using EncodeChain = Chain<HeadSum<uint64_t>, EncodeCounters>;

// How much of the policy's largest slice a job uses.
struct SliceShape {
  int group_items;
  int items;
};

template <class InIt, class Same>
struct EncodeJob {
  InIt in;
  int64_t items;
  Same same;
  SliceShape slice;
};

// One block's work. Warp 0 is the scout, which draws tiles and looks back. The other warps are workers, and a tile has
// a slice for each. All threads call each step together.
//
// A look-back takes longer than reading a tile. So the workers keep a sparse tile's heads and read the next tile, while
// the scout places the kept one. Only a dense tile, with too many heads to keep, waits for its own look-back.
template <class Policy, class Job, class Output>
class Encoder {
  using Item = ValueOf<decltype(Job::in)>;
  using Kept = KeptHeads<Policy, Item>;
  using Batch = HeadBatch<Policy>;
  static constexpr int workers = Policy::workers;

 public:
  struct Storage {
    Slice<Policy, Item>::Storage slices[workers];
    union {
      Kept::Storage kept;
      Batch::Storage batch;
    } lists[workers];
    HeadSum<int> sums[workers];  // Of each slice, with positions in the tile.
    uint64_t runs_before_kept[workers];
    HeadSum<uint64_t> before_dense[workers];
    EncodeChain::Storage chain;
    int ticket;
  };

  __device__ Encoder(Storage& storage, const EncodeChain& chain, Job& job, Output& output)
      : storage_{storage},
        chain_{chain},
        job_{job},
        output_{output},
        worker_{warp_uniform(warp_index()) - 1},
        slice_{storage.slices[own_slice()], job.slice.group_items},
        kept_{storage.lists[own_slice()].kept} {}

  __device__ void encode_tiles() {
    int kept_tile = no_tile;
    for (int tile = draw_tile(true);; tile = draw_tile(false)) {
      const bool dense = read_and_place(tile, kept_tile);
      kept_.write(output_, storage_.runs_before_kept[own_slice()]);
      if (tile >= chain_.tiles()) return;
      if (dense) {
        write_dense(tile);
      } else {
        kept_.keep(slice_);
      }
      kept_tile = dense ? no_tile : tile;
    }
  }

 private:
  static constexpr int no_tile = -1;
  static constexpr int workers_barrier = 1;  // __syncthreads is barrier 0.

  __device__ bool is_scout() const { return worker_ < 0; }
  __device__ int own_slice() const { return greater(worker_, 0); }
  __device__ int tile_items() const { return workers * job_.slice.items; }
  __device__ int64_t tile_start(int tile) const { return int64_t{tile} * tile_items(); }
  __device__ int64_t slice_start(int tile, int worker) const { return tile_start(tile) + worker * job_.slice.items; }

  // Later tiles wait for a tile from when it is drawn, so this first waits until the workers are free to read it.
  // Ends with a barrier.
  __device__ int draw_tile(bool first) {
    __syncthreads();
    if (thread_index() == 0) {
      const bool none_left = !first && gridDim.x == chain_.tiles();  // Spares a small job a ticket.
      storage_.ticket = none_left ? chain_.tiles() : static_cast<int>(chain_.counters().tiles.take(1));
    }
    __syncthreads();
    return storage_.ticket;
  }

  // The workers read a tile, and the scout places the kept one, where there is such a tile. Returns whether the new
  // one is dense. Holds a barrier.
  __device__ bool read_and_place(int tile, int kept_tile) {
    if (is_scout()) {
      if (kept_tile != no_tile) place_kept(kept_tile);
    } else if (tile < chain_.tiles()) {
      read_and_announce(tile);
    }
    const bool dense = __syncthreads_or(slice_.heads() > Kept::capacity ? 1 : 0) != 0;
    if (is_scout()) scouted_ = lane_slice_sum();
    return dense;
  }

  // The workers announce a tile by themselves. If that waited for the scout, one slow look-back would delay the next.
  __device__ void read_and_announce(int tile) {
    const int64_t start = slice_start(tile, worker_);
    int size = job_.slice.items;
    if (tile == chain_.tiles() - 1) size = static_cast<int>(clamp(job_.items - start, 0, size));
    slice_.read(job_.in, start, size, job_.same);
    const int last = slice_.heads() > 0 ? worker_ * job_.slice.items + slice_.last_head() : 0;
    if (lane_index() == 0) storage_.sums[worker_] = {slice_.heads(), last};
    __barrier_sync_count(workers_barrier, workers * warp_threads);
    if (worker_ != 0) return;
    const HeadSum<uint64_t> own = tile_sum(tile, lane_slice_sum());
    if (lane_index() == 0) chain_.announce(tile, own);
  }

  // Tells the workers where their kept runs go.
  // A slice's first head closes a run of an earlier slice. The scout does that for all slices at once.
  __device__ void place_kept(int tile) {
    const HeadSum<uint64_t> before = look_back(tile);
    if (scouted_.heads == 0) return;
    const int worker = lane_index();
    storage_.runs_before_kept[worker] = before.heads;
    const int64_t first_head = slice_start(tile, worker) + storage_.lists[worker].kept.positions[0];
    output_.close_last(before.heads, first_head - before.last);
  }

  // Places the tile at once, and writes its runs straight from the slices. Holds a barrier.
  __device__ void write_dense(int tile) {
    Batch batch{storage_.lists[own_slice()].batch};
    bool more = false;
    if (is_scout()) {
      // Only here does a block go long without a load in flight. Elsewhere a prefetch costs a tenth of the rate.
      if (lane_index() == 0) prefetch(job_.in, tile_start(tile) + Policy::prefetch_items, tile_items(), job_.items);
      const HeadSum<uint64_t> before = look_back(tile);
      if (lane_index() < workers) storage_.before_dense[lane_index()] = before;
    } else {
      more = batch.refill(slice_);
    }
    __syncthreads();
    if (more) {
      HeadSum<uint64_t> before = storage_.before_dense[worker_];
      while (output_.wants_after(before.heads)) {
        before = batch.write(output_, slice_.items(), slice_start(tile, worker_), before);
        if (!batch.refill(slice_)) break;
      }
    }
  }

  // Gives each lane of the scout the sum of all heads before its slice.
  __device__ HeadSum<uint64_t> look_back(int tile) {
    const HeadSum<uint64_t> own = tile_sum(tile, scouted_);
    const HeadSum<uint64_t> found = chain_.warp_look_back(storage_.chain, tile, own);
    const HeadSum<uint64_t> before = cub::ShuffleIndex<warp_threads>(found, 0, all_lanes);
    if (tile == chain_.tiles() - 1 && lane_index() == 0) finish(before + own);
    const HeadSum<int> earlier = cub::ShuffleUp<warp_threads>(warp_inclusive_sum<workers>(scouted_), 1, 0, all_lanes);
    return lane_index() == 0 ? before : before + in_input(tile, earlier);
  }

  // The end of the input closes the last run.
  __device__ void finish(HeadSum<uint64_t> all) {
    output_.close_last(all.heads, job_.items - all.last);
    output_.report_count(all.heads, chain_.counters().verdict);
  }

  __device__ HeadSum<int> lane_slice_sum() const {
    return lane_index() < workers ? storage_.sums[lane_index()] : HeadSum<int>{};
  }

  __device__ HeadSum<uint64_t> tile_sum(int tile, HeadSum<int> lane_slice) const {
    return in_input(tile, {warp_sum(lane_slice.heads), warp_max(lane_slice.last)});
  }

  // Turns a position in a tile into one in the input.
  __device__ HeadSum<uint64_t> in_input(int tile, HeadSum<int> sum) const {
    return {static_cast<uint64_t>(sum.heads), static_cast<uint64_t>(sum.heads == 0 ? 0 : tile_start(tile) + sum.last)};
  }

  Storage& storage_;
  const EncodeChain& chain_;
  Job& job_;
  Output& output_;
  int worker_;  // Negative in the scout, whose slice and kept heads stay empty.
  Slice<Policy, Item> slice_;
  Kept kept_;
  HeadSum<int> scouted_{};  // In the scout: the sums of the tile to place, a slice for each lane.
};

template <class Policy, class Job, class Output>
__global__ void __launch_bounds__(Policy::threads, resident_blocks<Policy>)
    encode_kernel(EncodeChain chain, Job job, Output output) {
  using Block = Encoder<Policy, Job, Output>;
  __shared__ typename Block::Storage storage;
  chain.join();
  Block{storage, chain, job, output}.encode_tiles();
  output.report_lengths(chain.counters().verdict);
}

// The smallest slices that make no more than enough tiles: a small job ends sooner if more blocks share it.
template <class Policy>
SliceShape choose_shape(int64_t items) {
  const int64_t wanted =
      greater(divide_up(items, Policy::enough_tiles * Policy::workers * warp_threads), 1);  // For each thread.
  const int64_t group = lesser(divide_up(wanted, Policy::group_step) * Policy::group_step, Policy::group_items);
  const int64_t rounds = lesser(divide_up(wanted, group), Policy::rounds);
  return {static_cast<int>(group), static_cast<int>(rounds * warp_threads * group)};
}

template <class InIt, class Same, class Output, class Policy = EncodePolicy<sizeof(ValueOf<InIt>)>>
cudaError_t launch_encode(void* temp, size_t& temp_bytes, InIt in, int64_t items, Same same, Output output,
                          cudaStream_t stream) {
  const EncodeJob<InIt, Same> job{in, items, same, choose_shape<Policy>(items)};
  const int64_t tiles = greater(divide_up(items, Policy::workers * job.slice.items), 1);
  if (items < 0 || tiles > EncodeChain::max_tiles) return cudaErrorInvalidValue;
  // More items can make fewer tiles, but never need less scratch: what serves one job serves every smaller one.
  const size_t scratch_bytes = EncodeChain::scratch_bytes(greater(tiles, Policy::enough_tiles));
  if (temp == nullptr) {
    temp_bytes = scratch_bytes;
    return cudaSuccess;
  }
  if (temp_bytes < scratch_bytes) return cudaErrorInvalidValue;
  const EncodeChain chain{temp, static_cast<int>(tiles)};
  return chain.launch<Policy>(encode_kernel<Policy, EncodeJob<InIt, Same>, Output>, tiles, stream, job, output);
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
