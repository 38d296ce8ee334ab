// Finds the edges of masks: the pixels that differ from the one before them, down the columns.
//
// That is the pixel above, so rows are read as they lie, and nothing is transposed. Edges are rare, so a column's word
// of them, for one band, is stored only if it has any. Reading the pixels is then all the traffic that there is.
#pragma once

#include <streak/device/mask_runs.cuh>
#include <streak/device/memory.cuh>

namespace streak::device::detail {

// A cell is up to 32 bands of one column. Cells are numbered in the order of the runs.
struct EdgeMap {
  static constexpr int cell_bands = 32;
  // Its low half has a bit for each band with a word, and its high half the number of edges. One addition sets both.
  using Cell = unsigned long long;  // As atomicAdd takes it.

  EdgeMap(MaskShape masks, ScratchArrays& scratch)
      : shape{masks},
        bands{divide_up(shape.height, band_rows)},
        column_cells{divide_up(bands, cell_bands)},
        mask_cells{greater(shape.width * column_cells, 1)},  // Even a mask without pixels has a count.
        cells{scratch.take<Cell>(cell_count())},
        words{scratch.take<uint32_t>(shape.masks * shape.width * bands)} {}

  __host__ __device__ int64_t cell_count() const { return shape.masks * mask_cells; }

  __device__ uint32_t& word(int64_t mask, int64_t column, int64_t band) const {
    return words[(mask * bands + band) * shape.width + column];
  }

  __device__ void add(int64_t mask, int64_t column, int64_t band, uint32_t edges) const {
    word(mask, column, band) = edges;
    const Cell added = static_cast<Cell>(__popc(edges)) << cell_bands | Cell{1} << band % cell_bands;
    atomicAdd(&cells[mask * mask_cells + column * column_cells + band / cell_bands], added);
  }

  MaskShape shape;
  int64_t bands;
  int64_t column_cells;
  int64_t mask_cells;
  Cell* cells;  // Zeros at first.
  uint32_t* words;
};

// Reads a vector's worth of pixels as bits, from aligned vectors, wherever rows may start.
template <class PixelIt, class IsSet>
struct PixelReader {
  using Pixel = ValueOf<PixelIt>;
  static constexpr bool has_vectors =
      RawPointer<PixelIt> && vector_bytes % sizeof(Pixel) == 0 && alignof(Pixel) == sizeof(Pixel);
  static constexpr int columns = has_vectors ? vector_bytes / sizeof(Pixel) : vector_bytes;

  // How many pixels after the start of its vector this one lies.
  __device__ int skew(int64_t index) const {
    if constexpr (has_vectors) index += static_cast<int64_t>(reinterpret_cast<uintptr_t>(pixels) / sizeof(Pixel));
    return static_cast<int>(index & (columns - 1));
  }

  __device__ bool is_inside(int64_t first, int64_t last) const { return first >= columns && last + columns <= total; }

  // Of pixels from `first` on. Those outside the batch are not touched.
  __device__ uint32_t checked_bits(int64_t first) const {
    uint32_t bits = 0;
#pragma unroll 1
    for (int k = 0; k < columns; ++k) {
      if (first + k >= 0 && first + k < total && is_set(static_cast<Pixel>(pixels[first + k]))) bits |= 1U << k;
    }
    return bits;
  }

  // Of the vector that starts at `first`.
  __device__ uint32_t vector_bits(int64_t first) const {
    struct Vector {
      Pixel items[columns];
    };
    const uint4 loaded = __ldg(reinterpret_cast<const uint4*>(pixels + first));
    if constexpr (sizeof(Pixel) == 1 && std::is_integral_v<Pixel> && std::is_same_v<IsSet, NonZero>) {
      return nonzero_bytes(loaded.x) | nonzero_bytes(loaded.y) << 4 | nonzero_bytes(loaded.z) << 8 |
             nonzero_bytes(loaded.w) << 12;
    } else {
      Vector vector;
      memcpy(static_cast<void*>(&vector), &loaded, sizeof vector);
      uint32_t bits = 0;
#pragma unroll
      for (int k = 0; k < columns; ++k) bits |= is_set(vector.items[k]) ? 1U << k : 0;
      return bits;
    }
  }

  // Each byte's top bit is set if the byte is not 0, and the product gathers those four.
  __device__ static uint32_t nonzero_bytes(uint32_t word) {
    return ((((word & 0x7F7F7F7FU) + 0x7F7F7F7FU) | word) & 0x80808080U) * 0x00204081U >> 28;
  }

  // Of the pixels from `index` on. The next lane has the next `columns`, and lends the rest of them. All lanes call it.
  template <bool inside>
  __device__ uint32_t row_bits(int64_t index) const {
    const int shift = skew(index);
    uint32_t bits = 0;
    if constexpr (has_vectors) {
      bits = inside || is_inside(index, index) ? vector_bits(index - shift) : checked_bits(index - shift);
    } else {
      bits = checked_bits(index - shift);
    }
    return (bits | __shfl_down_sync(all_lanes, bits, 1) << columns) >> shift & ((1U << columns) - 1);
  }

  PixelIt pixels;
  int64_t total;
  IsSet is_set;
};

// A thread's part: some columns of one band. Each row of parts ends with one that only lends, and so does each warp.
struct EdgePart {
  static constexpr int warp_parts = warp_threads - 1;

  __host__ __device__ static int64_t in_row(const EdgeMap& map, int columns) {
    return divide_up(map.shape.width, columns) + 1;
  }
  __host__ __device__ static int64_t in_all(const EdgeMap& map, int columns) {
    return map.shape.masks * map.bands * in_row(map, columns);
  }

  __device__ EdgePart(const EdgeMap& map, int columns) {
    const int64_t warp = int64_t{blockIdx.x} * mask_warps + warp_index();
    const int64_t part = lesser(warp * warp_parts + lane_index(), in_all(map, columns) - 1);
    const int64_t row_of_parts = part / in_row(map, columns);
    column = (part - row_of_parts * in_row(map, columns)) * columns;
    mask = row_of_parts / map.bands;
    band = row_of_parts - mask * map.bands;
    rows = static_cast<int>(lesser(map.shape.height - band * band_rows, band_rows));
    own_columns = lane_index() == warp_parts ? 0 : static_cast<int>(clamp(map.shape.width - column, 0, columns));
    first = (mask * map.shape.height + band * band_rows) * map.shape.width + column;
    // Before a column's first pixel comes the last one of the column to its left.
    above = band > 0 ? first - map.shape.width : first + mask_pixels(map.shape) - map.shape.width - 1;
  }

  int64_t mask;
  int64_t band;
  int64_t column;
  int rows;
  int own_columns;
  int64_t first;  // Its first pixel's index, and that of the one before.
  int64_t above;
};

// The edges of a part, row by row. Word i has row i in its low half, and row i + 16 in its high half.
struct PartEdges {
  static constexpr int half = band_rows / 2;

  __device__ uint32_t any_by_column() const {
    uint32_t any = 0;
#pragma unroll
    for (const uint32_t word : words) any |= word;
    return any | any >> half;
  }

  __device__ uint32_t of_column(int column) const {
    uint32_t edges = 0;
#pragma unroll
    for (int row = 0; row < half; ++row) edges |= (words[row] >> column & (1U << half | 1)) << row;
    return edges;
  }

  uint32_t words[half];
};

template <bool inside, class Reader>
__device__ PartEdges compare_rows(const Reader& reader, const EdgePart& part, int64_t width) {
  uint32_t above = reader.template row_bits<inside>(part.above);
  if (part.band == 0 && part.column == 0) above &= ~1U;  // Before a mask, nothing is set.
  PartEdges edges{};
  int64_t index = part.first;
#pragma unroll
  for (int row = 0; row < band_rows; ++row) {
    const uint32_t bits = reader.template row_bits<inside>(index);
    edges.words[row % PartEdges::half] |= (bits ^ above) << (row / PartEdges::half * PartEdges::half);
    above = bits;
    if (row + 1 < part.rows) index += width;  // Past the mask, the last row is read again, which gives no edges.
  }
  return edges;
}

template <class Reader>
__device__ PartEdges find_edges(const Reader& reader, const EdgePart& part, int64_t width) {
  if constexpr (Reader::has_vectors) {
    const int64_t last = part.first + (part.rows - 1) * width;
    const bool is_inside = reader.is_inside(lesser(part.first, part.above), greater(last, part.above));
    if (!any_lane(!is_inside)) return compare_rows<true>(reader, part, width);
  }
  return compare_rows<false>(reader, part, width);
}

template <class Reader>
__global__ void __launch_bounds__(mask_threads) mask_edges_kernel(Reader reader, EdgeMap map) {
  const EdgePart part{map, Reader::columns};
  const PartEdges edges = find_edges(reader, part, map.shape.width);
  for (uint32_t left = edges.any_by_column() & ((1U << part.own_columns) - 1); left != 0; left &= left - 1) {
    const int column = lowest_bit(left);
    map.add(part.mask, part.column + column, part.band, edges.of_column(column));
  }
}

template <class PixelIt, class IsSet>
cudaError_t launch_mask_edges(PixelIt pixels, IsSet is_set, const EdgeMap& map, cudaStream_t stream) {
  using Reader = PixelReader<PixelIt, IsSet>;
  const Reader reader{pixels, map.shape.masks * mask_pixels(map.shape), is_set};
  const size_t cell_bytes = static_cast<size_t>(map.cell_count()) * sizeof(EdgeMap::Cell);
  if (const cudaError_t status = cudaMemsetAsync(map.cells, 0, cell_bytes, stream); status != cudaSuccess)
    return status;
  if (reader.total == 0) return cudaSuccess;
  const int64_t blocks = divide_up(EdgePart::in_all(map, Reader::columns), int64_t{mask_warps} * EdgePart::warp_parts);
  return launch_blocks(mask_edges_kernel<Reader>, blocks, stream, reader, map);
}

}  // namespace streak::device::detail
