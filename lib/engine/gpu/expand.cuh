// Writes a tile of the output from its runs, at any width and alignment, in whole vectors.
//
// A bit for each byte says whether a run starts there. So a count of bits gives each vector its last run, and the
// vector's own bits say where to go back to the one before.
#pragma once

#include "engine/gpu/kernels.hpp"
#include "support/device_bytes.cuh"

namespace streak::engine::gpu {

using Vector = std::array<uint32_t, vector_bytes / 4>;

// Gives a vector full of the items of one of a tile's runs. For widths that divide `Words` words, so that all vectors
// are alike, and whose words have been put into shared memory.
template <uint32_t Words>
struct StagedPatterns {
  __device__ void move_to(uint32_t /*vector*/) {}
  __device__ Vector of(uint32_t run) const {
    if constexpr (Words == 1) return {words[run], words[run], words[run], words[run]};
    const uint2 pair = reinterpret_cast<const uint2*>(words)[run];
    return {pair.x, pair.y, pair.x, pair.y};
  }

  const uint32_t* words;
};

// The same for widths that divide a word, from device memory.
struct WordPatterns {
  __device__ uint32_t word_for(uint32_t tag) const {
    const uint32_t word =
        patterns != nullptr ? __ldg(patterns + codec::linked::TaggedRun{0, tag}.label() * pattern_words(1)) : tag;
    return __funnelshift_r(word, word, shift);
  }

  __device__ void move_to(uint32_t /*vector*/) {}
  __device__ Vector of(uint32_t run) const {
    const uint32_t word = word_for(__ldg(&runs[run].tag));
    return {word, word, word, word};
  }

  const codec::linked::TaggedRun* runs;
  const uint32_t* patterns;  // Or else the tags are the words.
  uint32_t shift;
};

// The same for any tile with labels.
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
    alignas(sizeof(Vector)) std::array<uint32_t, 7 * KiB> words;
  };

  __device__ TileExpander(const ExpandTile& tile, Tables& tables)
      : tile_{tile},
        tables_{&tables},
        runs_{tile.runs + tile.end_runs[0]},
        boundaries_{tile.end_runs[1] - tile.end_runs[0]} {}

  __device__ void run() const {
    const bool is_intact = codec::linked::UnpackTotals{*tile_.totals}.is_intact();
    if (tile_.status != nullptr && ThreadBlock::rank() == 0)
      *tile_.status = is_intact ? DecodeStatus::decoded : DecodeStatus::damaged;
    if (!is_intact || tile_.from >= tile_.to) return;
    if (tile_.runs == nullptr) {
      copy_bytes({static_cast<const std::byte*>(tile_.values), tile_.to - tile_.from}, tile_.vectors + tile_.from,
                 {0, 1});
      return;
    }
    const bool has_short_items = 4 % tile_.width == 0;
    const uint32_t staged_words = has_short_items ? 1 : 2;
    const bool is_staged = 8 % tile_.width == 0 && boundaries_ < tables_->words.size() / staged_words;
    mark_heads(is_staged ? staged_words : 0);
    if (is_staged && has_short_items) {
      expand(StagedPatterns<1>{tables_->words.data()});
    } else if (is_staged) {
      expand(StagedPatterns<2>{tables_->words.data()});
    } else if (tile_.width == 1) {
      expand_by_byte();
    } else if (has_short_items) {
      expand(word_patterns());
    } else {
      expand(AnyPatterns{tile_, runs_});
    }
  }

 private:
  __device__ WordPatterns word_patterns() const {
    return {runs_, static_cast<const uint32_t*>(tile_.values), 8 * static_cast<uint32_t>(tile_.origin)};
  }

  // And stages so many words of each run.
  __device__ void mark_heads(uint32_t staged_words) const {
    constexpr uint32_t words_per_thread = expand_tile_bytes / 32 / ThreadBlock::size;
    auto* own = tables_->map.data() + ThreadBlock::rank() * words_per_thread;
    unrolled<words_per_thread>([&](uint32_t at) { tables_->map[at * ThreadBlock::size + ThreadBlock::rank()] = {}; });
    ThreadBlock::for_each(4 * vector_bytes, [&](uint32_t at) {
      const int bits = 8 * static_cast<int>(at / 4) - 32 * static_cast<int>(at % 4);
      tables_->first_bytes[at / 4][at % 4] = __funnelshift_lc(UINT32_MAX, 0, max(bits, 0));
    });
    const auto origin = static_cast<uint32_t>(tile_.origin);
    // A thread has neighbouring runs, whose bits it joins: atomics on one word take turns.
    constexpr uint32_t at_once = 4;
    for (uint32_t first = ThreadBlock::rank() * at_once; first <= boundaries_; first += at_once * ThreadBlock::size) {
      std::array<uint32_t, at_once> heads;
      std::array<uint32_t, at_once> tags;
      unrolled<at_once>([&](uint32_t at) {
        const codec::linked::TaggedRun run = runs_[min_of(first + at, boundaries_)];
        heads[at] = first + at < boundaries_ ? run.end * tile_.width - origin : UINT32_MAX;
        tags[at] = run.tag;
      });
      if (staged_words == 1) {
        unrolled<at_once>([&](uint32_t at) { tags[at] = word_patterns().word_for(tags[at]); });
        *reinterpret_cast<uint4*>(&tables_->words[first]) = {tags[0], tags[1], tags[2], tags[3]};
      }
      uint32_t bits = 0;
      unrolled<at_once>([&](uint32_t at) {
        bits |= 1U << heads[at] % 32;
        if (heads[at] == UINT32_MAX || (at + 1 < at_once && heads[(at + 1) % at_once] / 32 == heads[at] / 32)) return;
        atomicOr(&tables_->map[heads[at] / 32].bits, std::exchange(bits, 0));
      });
    }
    if (staged_words == 2) {
      AnyPatterns patterns{tile_, runs_};
      patterns.move_to(0);
      for (uint32_t run = ThreadBlock::rank(); run <= boundaries_; run += ThreadBlock::size) {
        const Vector vector = patterns.of(run);
        reinterpret_cast<uint2*>(tables_->words.data())[run] = {vector[0], vector[1]};
      }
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

  // For a tile full of runs. Neighbouring threads then load neighbouring ones.
  __device__ void expand_by_byte() const {
    constexpr uint32_t at_once = 8;
    const WordPatterns patterns = word_patterns();
    std::byte* bytes = in_global_memory(tile_.vectors);
    for (uint32_t first = ThreadBlock::rank(); first < tile_.to; first += at_once * ThreadBlock::size) {
      std::array<uint32_t, at_once> tags;
      unrolled<at_once>([&](uint32_t at) {
        const Tables::Heads heads = tables_->map[first / 32 + at * ThreadBlock::size / 32];
        tags[at] = __ldg(&runs_[heads.before + __popc(heads.bits << (31 - first % 32))].tag);
      });
      unrolled<at_once>([&](uint32_t at) { tags[at] = patterns.word_for(tags[at]); });
      unrolled<at_once>([&](uint32_t at) {
        const uint32_t place = first + at * ThreadBlock::size;
        if (place >= tile_.from && place < tile_.to) bytes[place] = static_cast<std::byte>(tags[at]);
      });
    }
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
