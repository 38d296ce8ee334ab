// XXH3 by a `ThreadBlock`. The names are those of xxHash's specification, so a *block* is 1 KiB of the input.
//
// Each block adds to eight accumulators, which are then scrambled. Only the scrambles form a chain. So the
// first warp follows that, while the others add up the blocks that come next.
#pragma once

#include "codec/checksum.hpp"
#include "support/device_bytes.cuh"
#include "support/tile_order.cuh"

namespace streak::codec {

static __device__ constexpr std::array<uint64_t, 24> xxh3_secret{
    0xBE4BA423396CFEB8, 0x1CAD21F72C81017C, 0xDB979083E96DD4DE, 0x1F67B3B7A4A44072, 0x78E5C0CC4EE679CB,
    0x2172FFCC7DD05A82, 0x8E2443F7744608B8, 0x4C263A81E69035E0, 0xCB00C391BB52283C, 0xA32E531B8B65D088,
    0x4EF90DA297486471, 0xD8ACDEA946EF1938, 0x3F349CE33F76FAA8, 0x1D4F0BC7C7BBDCF9, 0x3159B4CD4BE0518A,
    0x647378D9C97E9FC8, 0xC3EBD33483ACC5EA, 0xEB6313FAFFA081C5, 0x49DAF0B751DD0D17, 0x9E68D429265516D3,
    0xFCA1477D58BE162B, 0xCE31D07AD1B8F88F, 0x280416958F3ACB45, 0x7E404BBBCAFBD7AF};

class Xxh3 {
 public:
  // There are `least_gpu_checksum_bytes` or more.
  explicit __device__ Xxh3(ByteView bytes)
      : bytes_{bytes}, stripes_{static_cast<uint32_t>(bytes.size() - 1) / stripe_bytes} {}

  // Only the first thread gets it.
  __device__ uint64_t checksum() const {
    __shared__ std::array<std::array<Accumulators, blocks_per_round>, 2> sums;
    const uint32_t whole_blocks = stripes_ / block_stripes;
    const uint32_t rounds = whole_blocks / blocks_per_round + 1;
    const uint32_t lane = ThreadBlock::rank() % lanes;
    uint64_t accumulator = first_accumulator(lane);
    for (uint32_t round = 0; round <= rounds; ++round) {
      if (ThreadBlock::rank() >= ThreadBlock::warp_size) {
        const uint32_t own = (ThreadBlock::rank() - ThreadBlock::warp_size) / team_size;
        add_up_block(round * blocks_per_round + own, sums[round % 2][own]);
      } else if (round > 0) {
        const uint32_t count = min_of(whole_blocks - (round - 1) * blocks_per_round, blocks_per_round);
        const uint64_t key = xxh3_secret[block_stripes + lane];
        const Accumulators* own = sums[(round - 1) % 2].data();
#pragma unroll 10
        for (uint32_t block = 0; block < count; ++block) accumulator = scrambled(accumulator + own[block][lane], key);
        if (round == rounds) accumulator += own[count][lane];
      }
      __syncthreads();
    }
    return ThreadBlock::rank() < ThreadBlock::warp_size ? finish(accumulator, lane) : 0;
  }

 private:
  static constexpr uint32_t lanes = 8;
  static constexpr uint32_t stripe_bytes = lanes * sizeof(uint64_t);
  static constexpr uint32_t block_stripes = 16;
  // A team of threads has a block, and takes two stripes at a time, which is a line of the cache.
  static constexpr uint32_t team_size = 2 * stripe_bytes / sizeof(uint4);
  static constexpr uint32_t blocks_per_round = (ThreadBlock::size - ThreadBlock::warp_size) / team_size;
  static constexpr uint32_t prime32_1 = 0x9E3779B1;
  static constexpr uint64_t prime64_1 = 0x9E3779B185EBCA87;

  using Accumulators = std::array<uint64_t, lanes>;

  __device__ static uint64_t first_accumulator(uint32_t lane) {
    static constexpr Accumulators all{0xC2B2AE3D,         prime64_1,  0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9,
                                      0x85EBCA77C2B2AE63, 0x85EBCA77, 0x27D4EB2F165667C5, prime32_1};
    return all[lane];
  }

  // At a byte that is not a word's first.
  __device__ static uint64_t secret_at(uint32_t at) {
    return xxh3_secret[at / 8] >> at % 8 * 8 | xxh3_secret[at / 8 + 1] << (64 - at % 8 * 8);
  }

  static constexpr uint64_t joined(uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; }
  static constexpr uint64_t product_of_halves(uint64_t word) { return (word & UINT32_MAX) * (word >> 32); }
  static constexpr uint64_t scrambled(uint64_t word, uint64_t key) { return (word ^ word >> 47 ^ key) * prime32_1; }

  __device__ uint64_t word_at(uint32_t at) const {
    uint64_t word = 0;
    memcpy(&word, bytes_.data() + at, sizeof word);
    return word;
  }

  __device__ uint4 vector_at(uint32_t at) const {
    return {load_four(bytes_, at), load_four(bytes_, at + 4), load_four(bytes_, at + 8), load_four(bytes_, at + 12)};
  }

  __device__ void add_up_block(uint32_t block, Accumulators& sums) const {
    const uint32_t lane = 2 * ThreadBlock::rank() % lanes;
    const uint32_t first_stripe = ThreadBlock::rank() / (lanes / 2) % 2;
    const auto place_of = [&](uint32_t stripe) { return (block * block_stripes + stripe) * stripe_bytes + 8 * lane; };
    std::array<uint64_t, 2> own{};
    const auto add = [&](uint32_t stripe, uint4 vector) {
      const uint64_t even = joined(vector.x, vector.y);
      const uint64_t odd = joined(vector.z, vector.w);
      own[0] += odd + product_of_halves(even ^ xxh3_secret[stripe + lane]);
      own[1] += even + product_of_halves(odd ^ xxh3_secret[stripe + lane + 1]);
    };
    if (reinterpret_cast<uintptr_t>(bytes_.data()) % sizeof(uint4) == 0 && (block + 1) * block_stripes <= stripes_) {
      // A stored frame's time is this loop's.
      std::array<uint4, block_stripes / 2> vectors;
      unrolled<block_stripes / 2>([&](uint32_t at) {
        vectors[at] = __ldg(reinterpret_cast<const uint4*>(bytes_.data() + place_of(first_stripe + 2 * at)));
      });
      unrolled<block_stripes / 2>([&](uint32_t at) { add(first_stripe + 2 * at, vectors[at]); });
    } else {
      visit_any_stripes(block, first_stripe, place_of, add);
    }
    unrolled<2>([&](uint32_t at) {
      const uint64_t other = __shfl_xor_sync(whole_warp, own[at], lanes / 2);
      if (first_stripe == 0) sums[lane + at] = own[at] + other;
    });
  }

  // Calls visit(stripe, vector) for every other stripe of a block that may be cut short, or lie at any address.
  template <class PlaceOf, class Visit>
  __device__ void visit_any_stripes(uint32_t block, uint32_t first_stripe, const PlaceOf& place_of,
                                    const Visit& visit) const {
    // The loads come first, so that they are under way together. Those near either end are then loaded again, with
    // bounds checks.
    constexpr uint32_t at_once = 4;
    const auto last_safe = static_cast<uint32_t>(bytes_.size() - 2 * sizeof(uint4));
#pragma unroll 1
    for (uint32_t first = first_stripe; first < block_stripes && block * block_stripes + first < stripes_;
         first += 2 * at_once) {
      std::array<uint4, at_once> vectors;
      const auto safe_place = [&](uint32_t at) {
        return min_of(max_of(place_of(first + 2 * at), sizeof(uint4)), last_safe);
      };
      unrolled<at_once>([&](uint32_t at) { vectors[at] = load_unaligned(bytes_.data() + safe_place(at)); });
      unrolled<at_once>([&](uint32_t at) {
        const uint32_t stripe = first + 2 * at;
        if (block * block_stripes + stripe >= stripes_) return;
        if (safe_place(at) != place_of(stripe)) vectors[at] = vector_at(place_of(stripe));
        visit(stripe, vectors[at]);
      });
    }
  }

  // Adds the last stripe, which ends with the bytes, and merges the accumulators.
  __device__ uint64_t finish(uint64_t accumulator, uint32_t lane) const {
    const uint64_t word = word_at(static_cast<uint32_t>(bytes_.size()) - stripe_bytes + 8 * lane);
    accumulator += __shfl_xor_sync(whole_warp, word, 1) + product_of_halves(word ^ secret_at(121 + 8 * lane));
    const uint64_t own = accumulator ^ secret_at(11 + 8 * lane);
    const uint64_t other = __shfl_xor_sync(whole_warp, own, 1);
    const bool counts = ThreadBlock::rank() < lanes && lane % 2 == 0;
    uint64_t hash =
        bytes_.size() * prime64_1 + ThreadBlock::warp_sum<uint64_t>(counts ? own * other ^ __umul64hi(own, other) : 0);
    hash = (hash ^ hash >> 37) * 0x165667919E3779F9;
    return hash ^ hash >> 32;
  }

  ByteView bytes_;
  uint32_t stripes_;  // Before the last.
};

// Of one piece, to a sum that other blocks add to.
__device__ inline void add_checksum(const CheckedPieces& pieces, uint32_t index, uint64_t& sum) {
  const uint64_t part = CheckedPieces::weight(index) * Xxh3{pieces[index]}.checksum();
  if (ThreadBlock::rank() == 0) DeviceAtomic<uint64_t>{sum}.fetch_add(part, cuda::memory_order_relaxed);
}

}  // namespace streak::codec
