// Finds the runs that start in a tile of a frame, at any width and alignment, and reads each byte once.
//
// A bit for each byte tells whether it differs from the byte one item before. Those bits go to shared memory, and an
// item in which any is set starts a run.
#pragma once

#include "codec/frame.hpp"
#include "codec/items.hpp"
#include "codec/linked/gpu_runs.cuh"
#include "engine/gpu/kernels.hpp"
#include "support/tile_order.cuh"

namespace streak::engine::gpu {

constexpr uint32_t top_bits_of_nonzero_bytes(uint32_t word) {
  return (((word & 0x7F7F7F7F) + 0x7F7F7F7F) | word) & 0x80808080;
}

// A bit for each of a word's bytes that is not zero.
constexpr uint32_t nonzero_bytes_of(uint32_t word) { return top_bits_of_nonzero_bytes(word) * 0x00204081 >> 28; }

class RunFinder {
 public:
  static constexpr uint32_t masks_per_thread = 2;
  static constexpr uint32_t tile_masks = ThreadBlock::size * masks_per_thread;
  static constexpr uint32_t tile_bytes = tile_masks * block_bytes;

  __device__ RunFinder(ByteView plain, Layout layout)
      : lead_{static_cast<uint32_t>(reinterpret_cast<uintptr_t>(plain.data()) % vector_bytes)},
        base_{plain.data() - lead_},
        width_{static_cast<uint32_t>(layout.width)},
        items_start_{lead_ + static_cast<uint32_t>(layout.phase)},
        items_end_{items_start_ + static_cast<uint32_t>(layout.items_size(plain.size()))},
        reciprocal_{UINT32_MAX / width_ + 1},
        item_starts_{item_ends(layout.width, 1)} {}

  static constexpr uint32_t tiles_for(size_t size) {
    return static_cast<uint32_t>(divide_up(size + vector_bytes - 1, tile_bytes));
  }

  // `tile_counts` starts as zeros. Returns the number of runs up to the tile's end, and stores them if there is room.
  __device__ uint32_t find(uint32_t index, uint32_t* tile_counts, const codec::linked::WordRuns& runs,
                           uint32_t capacity) const {
    const uint32_t tile = index * tile_bytes;
    mark_changes(tile);
    std::array<Items, masks_per_thread> own;
    uint32_t heads = 0;
    unrolled<masks_per_thread>([&](uint32_t at) {
      own[at] = items_of(tile, ThreadBlock::rank() * masks_per_thread + at);
      heads += __popcll(own[at].heads);
    });
    const auto sums = ThreadBlock::scan(heads);
    const uint32_t first = 1 + sum_of_earlier_tiles(index, sums.total, tile_counts);
    const uint32_t last = first + sums.total;
    if (last > capacity) return last;
    // Each run that starts here ends the one before it.
    int32_t* next = runs.ends + first - 1 + sums.before;
    unrolled<masks_per_thread>([&](uint32_t at) {
      for (uint64_t left = own[at].heads; left != 0; left &= left - 1) {
        *next++ = static_cast<int32_t>(own[at].first + __popcll(own[at].ends & ~left & (left - 1)));
      }
    });
    __syncthreads();
    store_values(runs, index == 0 ? 0 : first, last);
    return last;
  }

 private:
  static constexpr uint32_t vectors_per_thread = tile_bytes / vector_bytes / ThreadBlock::size;

  // The first is the end of the tile before.
  __device__ static auto& masks() {
    __shared__ std::array<uint64_t, 1 + tile_masks> masks;
    return masks;
  }

  // Places are in bytes from `base_`.
  __device__ void mark_changes(uint32_t tile) const {
    const uint32_t first = tile + ThreadBlock::rank() * vector_bytes;
    auto* marks = reinterpret_cast<uint16_t*>(masks().data() + 1) + ThreadBlock::rank();
    if (ThreadBlock::rank() < ThreadBlock::warp_size) {
      const uint32_t before =
          ThreadBlock::ballot(tile > 0 && is_change(tile - ThreadBlock::warp_size + ThreadBlock::rank()));
      if (ThreadBlock::rank() == 0) masks().front() = uint64_t{before} << 32;
    }
    if (width_ <= 4) {
      mark_vectors<1>(first, marks);
    } else if (width_ <= 8) {
      mark_vectors<2>(first, marks);
    } else if (width_ <= 12) {
      mark_vectors<3>(first, marks);
    } else {
      mark_vectors<4>(first, marks);
    }
    // A thread for each byte of the two vectors at the frame's start, and of the one that its end cuts.
    if (const uint32_t last = items_end_ / vector_bytes * vector_bytes; tile == 0 || last - tile < tile_bytes) {
      __syncthreads();
      const uint32_t at = ThreadBlock::rank();
      const uint32_t place = at < 2 * vector_bytes ? at : last + at % vector_bytes;
      const bool is_own =
          at < 3 * vector_bytes && place - tile < tile_bytes && (at < 2 * vector_bytes || last >= 2 * vector_bytes);
      const uint32_t bits = ThreadBlock::ballot(is_own && is_change(place)) >> at % ThreadBlock::warp_size;
      if (is_own && at % vector_bytes == 0)
        reinterpret_cast<uint16_t*>(masks().data() + 1)[(place - tile) / vector_bytes] = static_cast<uint16_t>(bits);
    }
    __syncthreads();
  }

  // An item is at most `Words` words. All loads come first, so that they are under way together.
  template <uint32_t Words>
  __device__ void mark_vectors(uint32_t first, uint16_t* marks) const {
    constexpr uint32_t at_once = Words <= 2 ? vectors_per_thread / 2 : vectors_per_thread / 4;
    const uint32_t shift = 8 * (4 * Words - width_);
    for (uint32_t done = 0; done < vectors_per_thread; done += at_once) {
      std::array<std::array<uint32_t, Words + 4>, at_once> words;
      unrolled<at_once>([&](uint32_t at) {
        const uint32_t place = first + (done + at) * ThreadBlock::size * vector_bytes;
        const bool is_inside = place >= 2 * vector_bytes && place + vector_bytes <= items_end_;
        const auto* vector = reinterpret_cast<const uint4*>(base_ + place);
        const uint4 own = is_inside ? __ldg(vector) : uint4{};
        unrolled<Words>([&](uint32_t word) {
          words[at][word] = is_inside ? __ldg(reinterpret_cast<const uint32_t*>(vector) - Words + word) : 0;
        });
        words[at][Words] = own.x;
        words[at][Words + 1] = own.y;
        words[at][Words + 2] = own.z;
        words[at][Words + 3] = own.w;
      });
      unrolled<at_once>([&](uint32_t at) {
        std::array<uint32_t, 4> changed;
        unrolled<4>([&](uint32_t word) {
          changed[word] = words[at][Words + word] ^ __funnelshift_r(words[at][word], words[at][word + 1], shift);
        });
        uint32_t bits = 0;
        if ((changed[0] | changed[1] | changed[2] | changed[3]) != 0) {
          const auto eight = [&](uint32_t word) {
            return __dp4a(top_bits_of_nonzero_bytes(changed[word]), 0x08040201U,
                          __dp4a(top_bits_of_nonzero_bytes(changed[word + 1]), 0x80402010U, 0U));
          };
          bits = (eight(0) + eight(2) * 256) >> 7;
        }
        marks[(done + at) * ThreadBlock::size] = static_cast<uint16_t>(bits);
      });
    }
  }

  // Touches no byte outside the items, and marks none in the first.
  __device__ bool is_change(uint32_t place) const {
    return place >= items_start_ + width_ && place < items_end_ && base_[place] != base_[place - width_];
  }

  // The items that end in a mask's bytes.
  struct Items {
    uint32_t first = 0;
    uint64_t ends = 0;
    uint64_t heads = 0;  // The ends of those that start a run.
  };

  __device__ Items items_of(uint32_t tile, uint32_t mask) const {
    uint64_t changed = masks()[1 + mask];
    const uint64_t before = masks()[mask];
    if ((changed | before >> (block_bytes - max_width)) == 0) return {};
    // Counted from some items earlier, so that nothing is negative.
    constexpr uint32_t earlier = 2 * max_width;
    const uint32_t place = tile + mask * block_bytes + earlier * width_ - items_start_;
    const uint32_t item = width_ == 1 ? place : __umulhi(place, reciprocal_);
    const uint32_t carried = place - item * width_;  // Bytes of the first item that lie in the mask before.
    changed |= before >> 1 >> (block_bytes - 1 - carried) != 0 ? 1 : 0;
    const uint64_t ends = item_starts_ << (width_ - 1 - carried);
    // Before the second item, vectors mark bytes that belong to no run.
    const uint32_t second_item = items_start_ + width_;
    const uint64_t counted = tile == 0 && mask == 0 ? ~uint64_t{0} << second_item : ~uint64_t{0};
    return {item - earlier, ends, changed_items(changed, ends) & counted};
  }

  // Each value takes two loads, one after the other. So a thread has those of several runs under way.
  __device__ void store_values(const codec::linked::WordRuns& runs, uint32_t first, uint32_t last) const {
    constexpr uint32_t at_once = 4;
    for (uint32_t own = first + ThreadBlock::rank(); own < last; own += at_once * ThreadBlock::size) {
      const auto run_of = [&](uint32_t at) { return own + at * ThreadBlock::size; };
      std::array<uint32_t, at_once> places;
      unrolled<at_once>([&](uint32_t at) {
        places[at] = run_of(at) < last ? items_start_ + static_cast<uint32_t>((runs.ends - 1)[run_of(at)]) * width_ : 0;
      });
      for (uint32_t word = 0; word < runs.words(); ++word) {
        std::array<uint32_t, at_once> values{};
#pragma unroll 1
        for (uint32_t byte = 4 * word; byte < min_of(width_, 4 * word + 4); ++byte) {
          unrolled<at_once>([&](uint32_t at) {
            values[at] |= run_of(at) < last ? static_cast<uint32_t>(base_[places[at] + byte]) << byte % 4 * 8 : 0;
          });
        }
        unrolled<at_once>([&](uint32_t at) {
          if (run_of(at) < last) runs.values[run_of(at) * runs.words() + word] = values[at];
        });
      }
    }
  }

  uint32_t lead_;  // Bytes from `base_`, which is aligned, to the frame.
  const std::byte* base_;
  uint32_t width_;
  uint32_t items_start_;
  uint32_t items_end_;
  uint32_t reciprocal_;   // Of the width, exact for places in a frame.
  uint64_t item_starts_;  // In a mask, if one starts at its first byte.
};

}  // namespace streak::engine::gpu
