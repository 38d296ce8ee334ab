#include "array/gpu/table_kernels.hpp"
#include "array/ops/words.hpp"
#include "cuda/gpu/launch.cuh"

namespace streak::array {
namespace {

// A block adds up the lengths of so many runs.
constexpr uint64_t tile_runs = 16 * ThreadBlock::size;

template <class Place>
__global__ void __launch_bounds__(ThreadBlock::size) seek_table_kernel(const DeviceRunView table) {
  const uint64_t entry = uint64_t{blockIdx.x} * ThreadBlock::size + ThreadBlock::rank();
  if (entry >= table.seek_entries()) return;
  const auto* ends = static_cast<const Place*>(table.ends);
  uint64_t run = 0;
  for (uint64_t last = max_of<uint64_t>(table.runs, 1) - 1; run < last;) {
    const uint64_t middle = run + (last - run) / 2;
    const bool is_before = (ends[middle] - 1) >> table.shift < entry;
    run = is_before ? middle + 1 : run;
    last = is_before ? last : middle;
  }
  static_cast<Place*>(table.first_runs)[entry] = static_cast<Place>(run);
}

// The block calls write(index, sum) with the sum of `start` and the numbers up to each index of a range, and returns
// the last sum.
template <class Number, class Write>
__device__ uint64_t add_up(const Number* numbers, uint64_t first, uint64_t end, uint64_t start, const Write& write) {
  for (; first < end; first += ThreadBlock::size) {
    const uint64_t index = first + ThreadBlock::rank();
    const uint64_t own = index < end ? static_cast<uint64_t>(numbers[index]) : 0;
    const auto sums = ThreadBlock::scan(own);
    if (index < end) write(index, start + sums.before + own);
    start += sums.total;
  }
  return start;
}

template <class Write>
__device__ uint64_t add_up_tile(const int64_t* lengths, uint64_t runs, uint64_t start, const Write& write) {
  const uint64_t first = blockIdx.x * tile_runs;
  return add_up(lengths, first, min_of(first + tile_runs, runs), start, write);
}

__global__ void __launch_bounds__(ThreadBlock::size)
    tile_sums_kernel(const int64_t* lengths, uint64_t runs, uint64_t* tile_sums) {
  const uint64_t sum = add_up_tile(lengths, runs, 0, [](uint64_t /*run*/, uint64_t /*end*/) {});
  if (ThreadBlock::rank() == 0) tile_sums[blockIdx.x] = sum;
}

// One block turns the sums into the tiles' ends.
__global__ void __launch_bounds__(ThreadBlock::size) tile_ends_kernel(uint64_t* tile_sums, uint64_t tiles) {
  add_up(tile_sums, 0, tiles, 0, [&](uint64_t tile, uint64_t end) { tile_sums[tile] = end; });
}

template <class Place>
__global__ void __launch_bounds__(ThreadBlock::size)
    ends_kernel(const int64_t* lengths, const uint64_t* tile_ends, const DeviceRunView table) {
  add_up_tile(lengths, table.runs, blockIdx.x > 0 ? tile_ends[blockIdx.x - 1] : 0,
              [&](uint64_t run, uint64_t end) { static_cast<Place*>(table.ends)[run] = static_cast<Place>(end); });
}

__device__ uint64_t load_number(const void* numbers, size_t index, size_t width) {
  if (width == 1) return static_cast<const uint8_t*>(numbers)[index];
  if (width == 2) return static_cast<const uint16_t*>(numbers)[index];
  return width == 4 ? static_cast<const uint32_t*>(numbers)[index] : static_cast<const uint64_t*>(numbers)[index];
}

__device__ void store_number(void* numbers, size_t index, size_t width, uint64_t number) {
  if (width == 1) static_cast<uint8_t*>(numbers)[index] = static_cast<uint8_t>(number);
  if (width == 2) static_cast<uint16_t*>(numbers)[index] = static_cast<uint16_t>(number);
  if (width == 4) static_cast<uint32_t*>(numbers)[index] = static_cast<uint32_t>(number);
  if (width == 8) static_cast<uint64_t*>(numbers)[index] = number;
}

__global__ void __launch_bounds__(ThreadBlock::size)
    load_runs_kernel(const DeviceRunView table, const Dtype dtype, Run* runs) {
  const uint64_t run = uint64_t{blockIdx.x} * ThreadBlock::size + ThreadBlock::rank();
  if (run >= table.runs) return;
  runs[run] = {load_number(table.ends, run, table.place_bytes()),
               word_of_item(load_number(table.values, run, table.width), dtype)};
}

__global__ void __launch_bounds__(ThreadBlock::size)
    store_runs_kernel(const Run* runs, const Dtype dtype, const DeviceRunView table) {
  const uint64_t run = uint64_t{blockIdx.x} * ThreadBlock::size + ThreadBlock::rank();
  if (run >= table.runs) return;
  store_number(table.ends, run, table.place_bytes(), runs[run].end);
  store_number(table.values, run, table.width, item_of_word(runs[run].value, dtype));
}

}  // namespace

cudaError_t launch_load_runs(const DeviceRunView& table, Dtype dtype, Run* runs, cudaStream_t stream) {
  return Launches{stream}
      .add(load_runs_kernel, {divide_up(table.runs, ThreadBlock::size)}, table, dtype, runs)
      .status();
}

cudaError_t launch_store_runs(const Run* runs, Dtype dtype, const DeviceRunView& table, cudaStream_t stream) {
  return Launches{stream}
      .add(store_runs_kernel, {divide_up(table.runs, ThreadBlock::size)}, runs, dtype, table)
      .status();
}

cudaError_t launch_seek_table(const DeviceRunView& table, cudaStream_t stream) {
  const auto kernel = table.is_wide() ? seek_table_kernel<uint64_t> : seek_table_kernel<uint32_t>;
  return Launches{stream}.add(kernel, {divide_up(table.seek_entries(), ThreadBlock::size)}, table).status();
}

cudaError_t launch_ends(void* temp, size_t& temp_bytes, const int64_t* lengths, const DeviceRunView& table,
                        cudaStream_t stream) {
  const size_t tiles = divide_up(table.runs, tile_runs);
  temp_bytes = tiles * sizeof(uint64_t);
  if (temp == nullptr) return cudaSuccess;
  auto* sums = static_cast<uint64_t*>(temp);
  return Launches{stream}
      .add(tile_sums_kernel, {tiles}, lengths, table.runs, sums)
      .add(tile_ends_kernel, {1}, sums, tiles)
      .add(table.is_wide() ? ends_kernel<uint64_t> : ends_kernel<uint32_t>, {tiles}, lengths, sums, table)
      .status();
}

}  // namespace streak::array
