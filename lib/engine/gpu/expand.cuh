// Writes a tile of the output from its runs, at any width and alignment, in whole vectors.
//
// A bit for each byte tells whether a run starts there. So a count of bits gives each vector its last run, and the
// vector's own bits tell where to go back to the one before.
#pragma once

#include "engine/gpu/kernels.hpp"
#include "support/thread_block.cuh"

namespace streak::engine::gpu {

using Vector = std::array<uint32_t, vector_bytes / 4>;

// Gives a vector full of the items of one of a tile's runs. For widths that divide a word, in which all vectors are
// alike, and whose words have been put into shared memory.
struct StagedPatterns {
  __device__ void move_to(uint32_t /*vector*/) {}
  __device__ Vector of(uint32_t run) const { return {words[run], words[run], words[run], words[run]}; }

  const uint32_t* words;
};

// The same for any tile.
class AnyPatterns {
 public:
  __device__ AnyPatterns(const ExpandTile& tile, const codec::linked::TaggedRun* runs)
      : runs_{runs},
        words_{static_cast<const uint32_t*>(tile.values)},
        width_{tile.width},
        words_each_{pattern_words(tile.width)},
        step_{4 % tile.width},
        origin_{static_cast<uint32_t>(tile.origin) + 2 * vector_bytes * tile.width} {}

  __device__ void move_to(uint32_t vector) {
    uint32_t offset = (origin_ + vector * vector_bytes) % width_;
    unrolled<4>([&](uint32_t word) {
      offsets_[word] = offset;
      offset += step_;
      offset -= offset >= width_ ? width_ : 0;
    });
  }

  __device__ Vector of(uint32_t run) const {
    const uint32_t label = runs_[run].label();
    Vector vector;
    unrolled<4>([&](uint32_t word) {
      const uint32_t* pair = words_ + label * words_each_ + offsets_[word] / 4;
      vector[word] = __funnelshift_r(pair[0], pair[1], 8 * offsets_[word]);
    });
    return vector;
  }

 private:
  const codec::linked::TaggedRun* runs_;
  const uint32_t* words_;
  uint32_t width_;
  uint32_t words_each_;
  uint32_t step_;     // From a word's offset to the next one's.
  uint32_t origin_;   // Whole items later, so that it is not negative.
  Vector offsets_{};  // Of each word, in its item.
};

class TileExpander {
 public:
  // For shared memory.
  struct Tables {
    // 32 bytes of the tile.
    struct alignas(8) Heads {
      uint32_t bits;
      uint32_t before;  // How many are set before these.
    };

    alignas(sizeof(Vector)) std::array<Vector, vector_bytes> first_bytes;  // Masks, by their number of bytes.
    std::array<Heads, expand_tile_bytes / 32> map;
    std::array<uint32_t, 7 * KiB> words;
  };

  __device__ TileExpander(const ExpandTile& tile, Tables& tables)
      : tile_{tile},
        tables_{&tables},
        runs_{tile.runs + tile.end_runs[0]},
        boundaries_{tile.end_runs[1] - tile.end_runs[0]} {}

  __device__ void run() const {
    const bool is_whole = tile_.totals == nullptr || codec::linked::UnpackTotals{*tile_.totals}.is_whole();
    if (tile_.status != nullptr && ThreadBlock::rank() == 0)
      *tile_.status = is_whole ? DecodeStatus::decoded : DecodeStatus::damaged;
    if (!is_whole || tile_.from >= tile_.to) return;
    if (tile_.runs == nullptr) {
      copy();
      return;
    }
    const bool is_staged = (tile_.width <= 2 || tile_.width == 4) && boundaries_ < tables_->words.size();
    mark_heads(is_staged);
    if (is_staged) {
      expand(StagedPatterns{tables_->words.data()});
    } else {
      expand(AnyPatterns{tile_, runs_});
    }
  }

 private:
  __device__ void copy() const {
    const auto* bytes = static_cast<const std::byte*>(tile_.values);
    ThreadBlock::for_each(tile_.to - tile_.from, [&](uint32_t at) { tile_.vectors[tile_.from + at] = bytes[at]; });
  }

  __device__ void mark_heads(bool stages_words) const {
    constexpr uint32_t words_per_thread = expand_tile_bytes / 32 / ThreadBlock::size;
    auto* own = tables_->map.data() + ThreadBlock::rank() * words_per_thread;
    unrolled<words_per_thread>([&](uint32_t at) { tables_->map[at * ThreadBlock::size + ThreadBlock::rank()] = {}; });
    ThreadBlock::for_each(4 * vector_bytes, [&](uint32_t at) {
      const int bits = 8 * static_cast<int>(at / 4) - 32 * static_cast<int>(at % 4);
      tables_->first_bytes[at / 4][at % 4] = __funnelshift_lc(UINT32_MAX, 0, max(bits, 0));
    });
    const auto origin = static_cast<uint32_t>(tile_.origin);
    // A word takes two loads, one after the other. So a thread has those of several runs under way.
    constexpr uint32_t at_once = 4;
    for (uint32_t first = ThreadBlock::rank(); first <= boundaries_; first += at_once * ThreadBlock::size) {
      const auto index_of = [&](uint32_t at) { return first + at * ThreadBlock::size; };
      std::array<codec::linked::TaggedRun, at_once> runs;
      std::array<uint32_t, at_once> words;
      unrolled<at_once>([&](uint32_t at) { runs[at] = runs_[min_of(index_of(at), boundaries_)]; });
      unrolled<at_once>([&](uint32_t at) {
        words[at] = __ldg(static_cast<const uint32_t*>(tile_.values) + runs[at].label() * pattern_words(1));
      });
      unrolled<at_once>([&](uint32_t at) {
        const uint32_t head = runs[at].end * tile_.width - origin;
        if (index_of(at) < boundaries_) atomicOr(&tables_->map[head / 32].bits, 1U << head % 32);
        if (stages_words && index_of(at) <= boundaries_)
          tables_->words[index_of(at)] = __funnelshift_r(words[at], words[at], 8 * origin);
      });
    }
    __syncthreads();
    if (boundaries_ == 0) return;
    std::array<uint32_t, words_per_thread + 1> before{};
    unrolled<words_per_thread>([&](uint32_t at) { before[at + 1] = before[at] + __popc(own[at].bits); });
    const uint32_t first = ThreadBlock::scan(before.back()).before;
    unrolled<words_per_thread>([&](uint32_t at) { own[at].before = first + before[at]; });
    __syncthreads();
  }

  template <class Patterns>
  __device__ Vector vector_at(uint32_t index, Patterns& patterns) const {
    const Tables::Heads heads = tables_->map[index / 2];
    const uint32_t first_bit = ThreadBlock::rank() % 2 * vector_bytes;
    uint32_t run = heads.before + __popc(heads.bits << (vector_bytes - first_bit));
    patterns.move_to(index);
    Vector vector = patterns.of(run);
#pragma unroll 1
    for (uint32_t left = heads.bits >> first_bit & 0xFFFE; left != 0;) {
      const uint32_t head = floor_log2(left);
      left ^= 1U << head;
      const Vector earlier = patterns.of(--run);
      const uint4 vector_mask = *reinterpret_cast<const uint4*>(&tables_->first_bytes[head]);
      const Vector mask{vector_mask.x, vector_mask.y, vector_mask.z, vector_mask.w};
      unrolled<4>([&](uint32_t word) { vector[word] = (vector[word] & ~mask[word]) | (earlier[word] & mask[word]); });
    }
    return vector;
  }

  template <class Patterns>
  __device__ void expand(Patterns patterns) const {
    const uint32_t first = (tile_.from + vector_bytes - 1) / vector_bytes;
    const uint32_t last = tile_.to / vector_bytes;
    uint32_t index = ThreadBlock::rank();
    for (index += index < first ? ThreadBlock::size : 0; index < last; index += ThreadBlock::size) {
      const Vector vector = vector_at(index, patterns);
      store_streaming(tile_.vectors + index * vector_bytes, uint4{vector[0], vector[1], vector[2], vector[3]});
    }
    // A vector at either end may be cut.
    if (ThreadBlock::rank() < first) store_part(0, vector_at(0, patterns));
    if (index == last && index * vector_bytes < tile_.to) store_part(index * vector_bytes, vector_at(index, patterns));
  }

  __device__ void store_part(uint32_t place, const Vector& vector) const {
    unrolled<vector_bytes>([&](uint32_t at) {
      if (place + at >= tile_.from && place + at < tile_.to)
        tile_.vectors[place + at] = static_cast<std::byte>(vector[at / 4] >> at % 4 * 8);
    });
  }

  ExpandTile tile_;
  Tables* tables_;
  const codec::linked::TaggedRun* runs_;
  uint32_t boundaries_;  // Between them.
};

}  // namespace streak::engine::gpu
