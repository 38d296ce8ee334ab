// From masks to counts: a prefix sum over the cells of edges gives each the place of its counts.
#pragma once

#include <limits>

#include <streak/device/block_scan.cuh>
#include <streak/device/mask_edges.cuh>

namespace streak::device::detail {

// What some cells add up to. Each run ends at an edge or at its mask's end, so the next mask needs no special case.
struct RunEnds {
  __device__ RunEnds operator+(const RunEnds& later) const { return {count + later.count, greater(last, later.last)}; }

  int64_t count;
  int64_t last;  // Counted in pixels of the whole batch, in the order of the runs.
};

// A thread's cell. One past the last is empty.
class CellReader {
 public:
  __device__ CellReader(const EdgeMap& map, int64_t index) : mask{index / map.mask_cells}, map_{map} {
    const auto in_mask = static_cast<uint32_t>(index - mask * map.mask_cells);
    const auto column_cells = static_cast<uint32_t>(greater(map.column_cells, 1));
    column_ = in_mask / column_cells;
    first_band_ = int64_t{in_mask % column_cells} * EdgeMap::cell_bands;
    if (mask >= map.shape.masks) return;
    cell_ = map.cells[index];
    ends_mask = in_mask == map.mask_cells - 1;
  }

  __device__ RunEnds sum() const {
    const auto edges = static_cast<int64_t>(cell_ >> EdgeMap::cell_bands);
    if (ends_mask) return {edges + 1, mask_end()};
    if (edges == 0) return {};
    const int band = highest_bit(bands());
    return {edges, position(band, highest_bit(word(band)))};
  }

  // Calls visit(position) for each end of a run, in order.
  template <class Visit>
  __device__ void for_each_end(const Visit& visit) const {
    for (uint32_t left = bands(); left != 0; left &= left - 1) {
      const int band = lowest_bit(left);
      for (uint32_t rows = word(band); rows != 0; rows &= rows - 1) visit(position(band, lowest_bit(rows)));
    }
    if (ends_mask) visit(mask_end());
  }

  int64_t mask;
  bool ends_mask = false;

 private:
  __device__ uint32_t bands() const { return static_cast<uint32_t>(cell_); }
  __device__ uint32_t word(int band) const { return map_.word(mask, column_, first_band_ + band); }
  __device__ int64_t mask_end() const { return (mask + 1) * mask_pixels(map_.shape); }

  __device__ int64_t position(int band, int row) const {
    return (mask * map_.shape.width + column_) * map_.shape.height + (first_band_ + band) * band_rows + row;
  }

  const EdgeMap& map_;
  int64_t column_;
  int64_t first_band_;
  EdgeMap::Cell cell_ = 0;
};

// Templates, so that any number of files may include them.
template <class Sum>
__global__ void __launch_bounds__(mask_threads) sum_cells_kernel(EdgeMap map, Sum* tiles) {
  __shared__ Sum totals[mask_warps];
  const Sum total = block_exclusive_sum(totals, CellReader{map, grid_thread_index()}.sum()).total;
  if (thread_index() == 0) tiles[blockIdx.x] = total;
}

// One block: there is a tile for every 256 columns. Each tile's sum becomes that of all before it.
template <class Sum>
__global__ void __launch_bounds__(mask_threads) scan_tiles_kernel(Sum* tiles, int64_t count) {
  __shared__ Sum totals[mask_warps];
  const int64_t each = divide_up(count, mask_threads);
  const int64_t first = thread_index() * each;
  const int64_t end = lesser(first + each, count);
  Sum own{};
  for (int64_t tile = first; tile < end; ++tile) own = own + tiles[tile];
  Sum before = block_exclusive_sum(totals, own).before;
  for (int64_t tile = first; tile < end; ++tile) {
    const Sum through = before + tiles[tile];
    tiles[tile] = before;
    before = through;
  }
}

template <class Runs>
__global__ void __launch_bounds__(mask_threads) write_counts_kernel(EdgeMap map, const RunEnds* tiles, Runs runs) {
  __shared__ RunEnds totals[mask_warps];
  const CellReader cell{map, grid_thread_index()};
  RunEnds before = tiles[blockIdx.x] + block_exclusive_sum(totals, cell.sum()).before;
  cell.for_each_end([&](int64_t end) {
    if (before.count < runs.capacity) runs.counts[before.count] = static_cast<uint32_t>(end - before.last);
    before = {before.count + 1, end};
  });
  if (cell.ends_mask) runs.offsets[cell.mask + 1] = before.count;
  if (grid_thread_index() == 0) runs.offsets[0] = 0;
}

template <class It>
bool can_hold(int64_t number) {
  if constexpr (std::is_integral_v<ValueOf<It>>) {
    return static_cast<uint64_t>(number) <= static_cast<uint64_t>(std::numeric_limits<ValueOf<It>>::max());
  } else {
    return true;
  }
}

template <class PixelIt, class IsSet, class Runs>
cudaError_t launch_mask_encode(void* temp, size_t& temp_bytes, PixelIt pixels, IsSet is_set, const Runs& runs,
                               cudaStream_t stream) {
  if (!is_valid(runs) || !can_hold<decltype(runs.counts)>(mask_pixels(runs.shape))) return cudaErrorInvalidValue;
  ScratchArrays scratch{temp};
  const EdgeMap map{runs.shape, scratch};
  const int64_t tile_count = greater(divide_up(map.cell_count(), mask_threads), 1);  // Even no masks have an offset.
  auto* tiles = scratch.take<RunEnds>(tile_count);
  return scratch.size_or(temp, temp_bytes, [&] {
    cudaError_t status = launch_mask_edges(pixels, is_set, map, stream);
    if (status == cudaSuccess) status = launch_blocks(sum_cells_kernel<RunEnds>, tile_count, stream, map, tiles);
    if (status == cudaSuccess) status = launch_blocks(scan_tiles_kernel<RunEnds>, 1, stream, tiles, tile_count);
    if (status == cudaSuccess) status = launch_blocks(write_counts_kernel<Runs>, tile_count, stream, map, tiles, runs);
    return status;
  });
}

}  // namespace streak::device::detail
