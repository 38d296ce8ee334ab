// Sums along links that lead only to earlier runs. A run that follows a link takes over the next one, so paths shrink
// by a factor in each round.
#pragma once

#include "codec/linked/gpu.hpp"
#include "support/tile_order.cuh"

namespace streak::codec::linked {

// Set in a word that holds a run's index, and so in no tag.
inline constexpr uint32_t is_link = 1U << 30;

// A run's tag; or another run, and whether the edge has turned since.
struct TagLink {
  static constexpr TagLink to(uint32_t run) { return {is_link | run}; }
  constexpr uint32_t target() const { return word % TaggedRun::goes_left; }
  __device__ TagLink shuffled(uint32_t thread) const { return {ThreadBlock::shuffle(word, thread)}; }
  constexpr void follow(TagLink next) { word = next.word ^ (word & TaggedRun::goes_left); }

  uint32_t word;
};

// A TaggedRun; or another run, and how much later this one ends.
struct alignas(8) EndLink {
  static constexpr EndLink to(uint32_t run) { return {0, is_link | run}; }
  constexpr uint32_t target() const { return other; }
  __device__ EndLink shuffled(uint32_t thread) const {
    return {ThreadBlock::shuffle(sum, thread), ThreadBlock::shuffle(other, thread)};
  }
  constexpr void follow(EndLink next) { *this = {sum + next.sum, next.other}; }

  uint32_t sum;
  uint32_t other;
};

template <class Link>
constexpr bool is_known(Link link) {
  return (link.target() & is_link) == 0;
}

// Whether it leads to one of the `Count` runs from `first` on, which is a multiple of that.
template <uint32_t Count, class Link>
constexpr bool leads_into(Link link, uint32_t first) {
  return ((link.target() ^ (is_link | first)) & ~(Count - 1)) == 0;
}

template <class Link>
using WordFor = std::conditional_t<sizeof(Link) == sizeof(uint32_t), uint32_t, uint64_t>;

// A link in device memory, which other blocks load and store meanwhile. Each value that it ever has is right.
template <class Link, class Word = WordFor<Link>>
__device__ Link load_link(Link& place) {
  const auto word = DeviceAtomic<Word>{reinterpret_cast<Word&>(place)}.load(cuda::memory_order_relaxed);
  Link link;
  memcpy(&link, &word, sizeof link);
  return link;
}

template <class Link, class Word = WordFor<Link>>
__device__ void store_link(Link& place, Link link) {
  Word word;
  memcpy(&word, &link, sizeof link);
  DeviceAtomic<Word>{reinterpret_cast<Word&>(place)}.store(word, cuda::memory_order_relaxed);
}

// Follows a thread's links through device memory to their ends, and calls store(at) for each that has changed. It waits
// for nobody, but paths are short only if the threads of the earlier runs do the same.
template <class Link, size_t Count, class Store>
__device__ void jump_to_ends(std::array<Link, Count>& own, Link* links, const Store& store) {
  uint32_t targets = 0;
  unrolled<Count>([&](uint32_t at) { targets |= own[at].target(); });
  while ((std::exchange(targets, 0) & is_link) != 0) {
    // The loads come together, so that they are under way at once.
    std::array<Link, Count> next;
    unrolled<Count>([&](uint32_t at) {
      if (!is_known(own[at])) next[at] = load_link(links[own[at].target() % is_link]);
    });
    unrolled<Count>([&](uint32_t at) {
      if (!is_known(own[at])) {
        own[at].follow(next[at]);
        store(at);
      }
      targets |= own[at].target();
    });
  }
}

inline constexpr uint32_t runs_per_thread = tile_runs / ThreadBlock::size;

template <class T>
using PerRun = std::array<T, runs_per_thread>;

// A warp has a stretch of a tile's runs, in groups in which neighbouring threads have neighbouring runs.
inline constexpr uint32_t runs_per_warp = runs_per_thread * ThreadBlock::warp_size;

__device__ inline uint32_t place_in_tile(uint32_t group) {
  constexpr uint32_t warp_size = ThreadBlock::warp_size;
  return ThreadBlock::rank() / warp_size * runs_per_warp + group * warp_size + ThreadBlock::rank() % warp_size;
}

// Follows links until they end or leave the tile that starts at run `first`. `tile` is shared memory, of which
// nobody uses this warp's stretch. Rounds over the whole tile would take several times as many of its cycles.
template <class Link>
__device__ void jump_in_tile(PerRun<Link>& own, uint32_t first, std::array<Link, tile_runs>& tile) {
  constexpr uint32_t warp_size = ThreadBlock::warp_size;
  const uint32_t warp_first = first + ThreadBlock::rank() / warp_size * runs_per_warp;
  const auto follow = [&](Link& link) { link.follow(tile[link.target() % tile_runs]); };
  const auto holds_for_any = [](const auto& holds) {
    bool any = false;
    unrolled<runs_per_thread>([&](uint32_t at) { any = any || holds(at); });
    return any;
  };

  // Out of the group.
  const auto stays_in_group = [&](uint32_t at) { return leads_into<warp_size>(own[at], warp_first + at * warp_size); };
  while (ThreadBlock::ballot(holds_for_any(stays_in_group)) != 0) {
    unrolled<runs_per_thread>([&](uint32_t at) {
      const Link next = own[at].shuffled(own[at].target());
      if (stays_in_group(at)) own[at].follow(next);
    });
  }

  // Out of the warp's stretch.
  unrolled<runs_per_thread>([&](uint32_t at) {
    if (at > 0 && leads_into<runs_per_warp>(own[at], warp_first)) follow(own[at]);
    tile[place_in_tile(at)] = own[at];
    __syncwarp();
  });
  __syncthreads();

  // Out of the tile. Most links now lead to a stretch's last group, so that goes first, and shortens the others' paths.
  const auto stays_in_tile = [&](uint32_t at) { return leads_into<tile_runs>(own[at], first); };
  while (stays_in_tile(runs_per_thread - 1)) follow(own.back());
  __syncthreads();
  tile[place_in_tile(runs_per_thread - 1)] = own.back();
  __syncthreads();
  while (holds_for_any(stays_in_tile)) {
    unrolled<runs_per_thread - 1>([&](uint32_t at) {
      if (stays_in_tile(at)) follow(own[at]);
    });
  }
}

}  // namespace streak::codec::linked
