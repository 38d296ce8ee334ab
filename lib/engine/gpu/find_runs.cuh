// Finds the runs that start in a tile of a frame, at any width and alignment, and reads each byte once.
//
// A bit for each byte says whether it differs from the byte one item before. Those bits go to shared memory, and an
// item in which any is set starts a run.
#pragma once

#include "codec/gpu_runs.cuh"
#include "engine/gpu/kernels.hpp"
#include "runs/frame.hpp"
#include "runs/items.hpp"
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
  __device__ uint32_t find(uint32_t index, uint32_t* tile_counts, const codec::WordRuns& runs,
                           uint32_t capacity) const {
    const uint32_t tile = index * tile_bytes;
    mark_changes(tile);
    Heads heads;
    uint32_t count = 0;
    unrolled<masks_per_thread>([&](uint32_t at) {
      heads[at] = heads_in(tile, ThreadBlock::rank() * masks_per_thread + at);
      count += __popcll(heads[at]);
    });
    const auto sums = ThreadBlock::scan(count);
    const bool are_listed = sums.total <= most_listed;
    const uint32_t first = 1 + sum_of_earlier_tiles(index, sums.total, tile_counts, [&] {
                             are_listed ? list_heads(heads, sums.before) : map_heads(heads, sums.before);
                           });
    const uint32_t last = first + sums.total;
    if (last > capacity) return last;
    if (index == 0 && ThreadBlock::rank() < runs.words())
      runs.values[ThreadBlock::rank()] = value_word(items_start_, ThreadBlock::rank());
    if (are_listed) {
      store_runs(runs, sums.total, [&](uint32_t at) { return Head{first + at, tile + index_of_heads().list[at]}; });
      return last;
    }
    const uint32_t first_end = (items_start_ + width_ - 1 + width_ - tile % width_) % width_;
    store_runs(runs, (tile_bytes - first_end + width_ - 1) / width_, [&](uint32_t item) {
      const uint32_t place = first_end + item * width_;
      const auto [bits, before] = index_of_heads().map[place / 32];
      const uint32_t up_to_own = bits << (31 - place % 32);
      return Head{up_to_own > INT32_MAX ? first - 1 + before + __popc(up_to_own) : 0, tile + place};
    });
    return last;
  }

 private:
  static constexpr uint32_t vectors_per_thread = tile_bytes / vector_bytes / ThreadBlock::size;

  static constexpr uint32_t most_listed = tile_bytes / 8;

  // A *head* is the last byte of an item that starts a run.
  using Heads = std::array<uint64_t, masks_per_thread>;

  struct Head {
    uint32_t run;  // 0 if it is no head after all.
    uint32_t place;
  };

  // So that neighbouring threads can store neighbouring runs. A few heads are listed, and many are looked up by item.
  union HeadIndex {
    struct alignas(8) Word {
      uint32_t bits;
      uint32_t before;
    };

    std::array<uint16_t, most_listed> list;
    std::array<Word, tile_bytes / 32> map;
  };

  __device__ static HeadIndex& index_of_heads() {
    __shared__ HeadIndex index;
    return index;
  }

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

  __device__ uint32_t items_in(uint32_t bytes) const { return width_ == 1 ? bytes : __umulhi(bytes, reciprocal_); }

  __device__ uint64_t heads_in(uint32_t tile, uint32_t mask) const {
    uint64_t changed = masks()[1 + mask];
    const uint64_t before = masks()[mask];
    if ((changed | before >> (block_bytes - max_width)) == 0) return 0;
    // Counted from some items earlier, so that nothing is negative.
    constexpr uint32_t earlier = 2 * max_width;
    const uint32_t place = tile + mask * block_bytes + earlier * width_ - items_start_;
    const uint32_t carried = place - items_in(place) * width_;  // Bytes of the first item that lie in the mask before.
    changed |= before >> 1 >> (block_bytes - 1 - carried) != 0 ? 1 : 0;
    const uint64_t ends = item_starts_ << (width_ - 1 - carried);
    // Before the second item, vectors mark bytes that belong to no run.
    const uint32_t second_item = items_start_ + width_;
    const uint64_t counted = tile == 0 && mask == 0 ? ~uint64_t{0} << second_item : ~uint64_t{0};
    return changed_items(changed, ends) & counted;
  }

  __device__ static void list_heads(const Heads& heads, uint32_t before) {
    unrolled<2 * masks_per_thread>([&](uint32_t half) {
      const uint32_t place = (2 * masks_per_thread * ThreadBlock::rank() + half) * 32;
      for (auto left = static_cast<uint32_t>(heads[half / 2] >> half % 2 * 32); left != 0; left &= left - 1)
        index_of_heads().list[before++] = static_cast<uint16_t>(place + floor_log2(left ^ (left - 1)));
    });
  }

  __device__ static void map_heads(const Heads& heads, uint32_t before) {
    unrolled<2 * masks_per_thread>([&](uint32_t half) {
      const auto bits = static_cast<uint32_t>(heads[half / 2] >> half % 2 * 32);
      index_of_heads().map[2 * masks_per_thread * ThreadBlock::rank() + half] = {bits, before};
      before += __popc(bits);
    });
  }

  __device__ uint32_t value_word(uint32_t item_start, uint32_t word) const {
    const auto* bytes = reinterpret_cast<const uint8_t*>(base_) + item_start + 4 * word;
    if ((items_start_ | width_) % 4 == 0) return __ldg(reinterpret_cast<const uint32_t*>(bytes));
    uint32_t value = 0;
    unrolled<4>(
        [&](uint32_t byte) { value |= 4 * word + byte < width_ ? uint32_t{__ldg(bytes + byte)} << 8 * byte : 0; });
    return value;
  }

  // `head_at` takes 0 to `count` less one. Each run that starts here ends the one before it.
  template <class HeadAt>
  __device__ void store_runs(const codec::WordRuns& runs, uint32_t count, const HeadAt& head_at) const {
    int32_t* ends = in_global_memory(runs.ends) - 1;
    uint32_t* values = in_global_memory(runs.values);
    const uint32_t words = codec::bitpacked::column_count(width_);
    const auto store_all = [&](const auto& word_at, uint32_t word) {
      constexpr uint32_t at_once = 4;  // So that their loads are under way together.
      for (uint32_t first = ThreadBlock::rank(); first < count; first += at_once * ThreadBlock::size) {
        std::array<uint32_t, at_once> own_runs;
        std::array<uint32_t, at_once> own_values;
        unrolled<at_once>([&](uint32_t at) {
          const Head head = first + at * ThreadBlock::size < count ? head_at(first + at * ThreadBlock::size) : Head{};
          own_runs[at] = head.run;
          if (head.run == 0) return;
          own_values[at] = word_at(head.place + 1 - width_);
          if (word == 0) ends[head.run] = static_cast<int32_t>(items_in(head.place - items_start_));
        });
        unrolled<at_once>([&](uint32_t at) {
          if (own_runs[at] != 0) values[own_runs[at] * words + word] = own_values[at];
        });
      }
    };
    if (width_ == 1) {  // The width with the most runs.
      store_all([&](uint32_t place) -> uint32_t { return __ldg(reinterpret_cast<const uint8_t*>(base_) + place); }, 0);
      return;
    }
    for (uint32_t word = 0; word < words; ++word)
      store_all([&](uint32_t place) { return value_word(place, word); }, word);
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
