// The kernel behind decode and expand. streak-kernels(7) explains the algorithm.
// A run costs about 50 instructions, which bound the rate for short ones. A share also costs a search and a scan.
//
// A `Writer` says what becomes of each position: see ValueWriter and CallWriter. It stages what it needs to know of
// each live run at that run's slot, and is then given positions with their slots. If it has can_pack(), it also takes
// aligned packs of positions.
#pragma once

#include <cstddef>
#include <cstdint>

#include <streak/device/arithmetic.cuh>
#include <streak/device/chain.cuh>
#include <streak/device/head_map.cuh>
#include <streak/device/memory.cuh>
#include <streak/device/policy.cuh>
#include <streak/device/tile_runs.cuh>
#include <streak/device/warp.cuh>

namespace streak::device::detail {

// Named, since nvcc 12.2 and older do not discard the branch of `if constexpr (requires ...)`.
template <class Writer>
concept PackWriter = requires(Writer writer) { writer.can_pack(); };

// The output of some tiles. A light tile's is written at once, by the block that scanned it. The heavy tiles' outputs,
// laid end to end, are the backlog, which all blocks share afterwards.
struct Extent {
  uint64_t items;
  uint64_t light_items;

  __device__ Extent operator+(const Extent& other) const {
    return {add_sizes(items, other.items), light_items + other.light_items};
  }
  __device__ bool valid() const { return items < invalid_size; }
  __device__ int64_t end() const { return static_cast<int64_t>(items); }
  __device__ int64_t backlog() const { return static_cast<int64_t>(items - light_items); }
};

struct ExpandCounters {
  Tickets tiles;
  Tickets shares;
};

using ExpandChain = Chain<Extent, ExpandCounters>;

template <class CountIt, class TotalIt>
struct ExpandJob {
  CountIt counts;
  int64_t runs;
  int64_t capacity;
  TotalIt total;
};

// One block's work. All of its threads call each step together.
template <class Policy, class Job, class Writer>
class Expander {
  using Runs = TileRuns<ValueOf<decltype(Job::counts)>, Policy::threads, Policy::runs_per_thread>;
  using Heads = NearbyHeads<Policy::runs_per_thread>;
  using Map = HeadMap<Policy::threads>;

 public:
  struct Storage {
    Writer::template Storage<Policy::tile_runs> staged;
    Map::Storage map;
    Runs::Storage scan;
    ExpandChain::Storage chain;
    int64_t ticket;
  };

  __device__ Expander(Storage& storage, const ExpandChain& chain, const Job& job, Writer& writer)
      : storage_{storage}, chain_{chain}, job_{job}, writer_{writer}, map_{storage.map} {}

  // Gives tiles their places in the output, and writes the light ones, until none is left to draw.
  __device__ void place_tiles(int light_limit) {
    for (int64_t tile = draw(chain_.counters().tiles); tile < chain_.tiles(); tile = draw(chain_.counters().tiles)) {
      place(static_cast<int>(tile), light_limit);
    }
  }

  // Every tile is now with a running block, so the wait for the last one ends.
  __device__ void share_backlog() {
    const Extent total = chain_.await_total(storage_.chain);
    const Extent all{warp_uniform(total.items), warp_uniform(total.light_items)};  // Or registers spill in the loop.
    const int64_t backlog = all.valid() ? lesser(all.backlog(), job_.capacity) : 0;
    if (backlog == 0) return;
    const auto share =
        static_cast<int>(clamp(backlog / gridDim.x + 1, Policy::min_share_items, Policy::max_share_items));
    while (true) {
      const int64_t from = draw(chain_.counters().shares) * share;
      if (from >= backlog || !write_backlog(from, static_cast<int>(lesser(backlog - from, share)))) return;
    }
  }

 private:
  // Ends with a barrier. Another must come before the next draw.
  __device__ int64_t draw(Tickets& tickets) {
    if (thread_index() == 0) storage_.ticket = tickets.take(1);
    __syncthreads();
    return warp_uniform(storage_.ticket);
  }

  __device__ static TileOrigin origin(int tile, Extent before) {
    return {int64_t{tile} * Policy::tile_runs, before.end()};
  }

  __device__ void place(int tile, int light_limit) {
    prefetch_tile(tile + Policy::prefetch_tiles);
    const Runs runs{storage_.scan, job_.counts, job_.runs, tile};
    const bool light = runs.tile_items() <= light_limit;
    const Extent own{runs.tile_items(), light ? runs.tile_items() : 0};
    if (thread_index() == 0) chain_.announce(tile, own);

    const bool write_now = light && job_.capacity > 0;
    if (write_now) writer_.stage(storage_.staged, runs);  // Meanwhile, earlier tiles announce theirs.
    const Extent before = chain_.look_back(storage_.chain, tile, own);
    const Extent after = before + own;
    if (tile == chain_.tiles() - 1 && thread_index() == 0) {
      auto total = job_.total;
      *total = after.valid() ? after.end() : int64_t{-1};
    }
    if (!write_now || !after.valid()) return;
    write(Heads{runs, 0}, origin(tile, before), before.end(), static_cast<int>(own.items));
  }

  __device__ void prefetch_tile(int tile) const {
    if (thread_index() != 0) return;
    const int64_t first = int64_t{tile} * Policy::tile_runs;
    prefetch(job_.counts, first, Policy::tile_runs, job_.runs);
    if (job_.capacity > 0) writer_.prefetch_runs(first, Policy::tile_runs);
  }

  // Writes a share of the backlog. False once that lies past the capacity, as all later shares then do.
  __device__ bool write_backlog(int64_t offset, int left) {
    while (left > 0) {
      const int tile = find_heavy_tile(offset);
      const Runs runs{storage_.scan, job_.counts, job_.runs, tile};
      const Extent before = chain_.await_prefix(tile - 1);
      const int64_t skipped = offset - before.backlog();  // Of the tile's output.
      if (before.end() + skipped >= job_.capacity) return false;

      const auto size = static_cast<int>(lesser(runs.tile_items() - skipped, left));
      if (runs.end() > skipped && runs.begin() < skipped + size) writer_.stage(storage_.staged, runs);
      write(Heads{runs, -skipped}, origin(tile, before), before.end() + skipped, size);
      offset += size;
      left -= size;
    }
    return true;
  }

  // The first tile whose backlog passes `offset`. The chain's prefixes are the index, and each thread probes one.
  // Holds a barrier.
  __device__ int find_heavy_tile(int64_t offset) const {
    int first = 0;
    int span = chain_.tiles();
    do {
      const int step = (span + Policy::threads - 1) / Policy::threads;
      const int probe = (thread_index() + 1) * step - 1;
      const bool passed = probe < span && chain_.await_prefix(first + probe).backlog() <= offset;
      const int skipped = __syncthreads_count(passed ? 1 : 0) * step;
      first += skipped;
      span = lesser(step, span - skipped);
    } while (span > 1);
    return first;
  }

  // Writes `size` positions of a staged tile, as far as the capacity allows. The heads count from the first.
  __device__ void write(const Heads& heads, TileOrigin tile, int64_t from, int size) {
    size = static_cast<int>(clamp(job_.capacity - from, 0, size));
    // Windows begin on cache lines, so that a warp's stores fill them. Items of any size do so at every 128th.
    const int skip = static_cast<int>((from - writer_.line_start()) & (line_bytes - 1));
    for (int window = -skip; greater(window, 0) < size; window += Map::positions) {
      const int end = lesser(size - window, Map::positions);
      map_.build(heads, window, end);
      write_window(tile, from + window, greater(-window, 0), end);
    }
  }

  // Whole packs where it can, and single items at the ragged ends.
  __device__ void write_window(TileOrigin tile, int64_t window, int from, int to) {
    int packs_from = to;  // NOLINT(misc-const-correctness): constant only for some writers
    int packs_to = to;    // NOLINT(misc-const-correctness)
    if constexpr (PackWriter<Writer>) {
      constexpr int pack = Writer::pack_items;
      if (writer_.can_pack()) {
        packs_from = lesser((from + pack - 1) & -pack, to);
        packs_to = greater(to & -pack, packs_from);
      }
      writer_.template write_packs<Policy::threads>(storage_.staged, map_, window, packs_from, packs_to);
    }
    const int packed = packs_to - packs_from;
    for (int item = from + thread_index(); item < to - packed; item += Policy::threads) {
      const int at = item < packs_from ? item : item + packed;
      writer_.write_item(storage_.staged, tile, window + at, map_.cover(at).slot);
    }
  }

  Storage& storage_;
  const ExpandChain& chain_;
  const Job& job_;
  Writer& writer_;
  Map map_;
};

template <class Policy, class Job, class Writer>
__global__ void __launch_bounds__(Policy::threads, resident_blocks<Policy>)
    expand_kernel(ExpandChain chain, Job job, Writer writer, int light_limit) {
  using Block = Expander<Policy, Job, Writer>;
  __shared__ typename Block::Storage storage;
  chain.join();
  Block block{storage, chain, job, writer};
  block.place_tiles(light_limit);
  block.share_backlog();
}

template <class CountIt, class Writer>
using ExpandPolicyFor = ExpandPolicy<sizeof(ValueOf<CountIt>), Writer::staged_bytes, Writer::item_bytes>;

template <class CountIt, class TotalIt, class Writer, class Policy = ExpandPolicyFor<CountIt, Writer>>
cudaError_t launch_expand(void* temp, size_t& temp_bytes, ExpandJob<CountIt, TotalIt> job, Writer writer,
                          cudaStream_t stream) {
  const int64_t tiles = greater(divide_up(job.runs, Policy::tile_runs), 1);  // Even no runs have a total.
  if (job.runs < 0 || job.capacity < 0 || tiles > ExpandChain::max_tiles) return cudaErrorInvalidValue;
  if (temp == nullptr) {
    temp_bytes = ExpandChain::scratch_bytes(tiles);
    return cudaSuccess;
  }
  if (temp_bytes < ExpandChain::scratch_bytes(tiles)) return cudaErrorInvalidValue;

  const int light_limit = Policy::light_limit(tiles);
  const int64_t shares = job.capacity > light_limit ? job.capacity / Policy::min_share_items : 0;
  const ExpandChain chain{temp, static_cast<int>(tiles)};
  return chain.launch<Policy>(expand_kernel<Policy, decltype(job), Writer>, greater(tiles, shares), stream, job, writer,
                              light_limit);
}

}  // namespace streak::device::detail
