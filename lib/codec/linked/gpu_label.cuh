// The step of packing on a GPU that gives the roots their labels. One block does it, after the runs have been matched.
#pragma once

#include "codec/frame_class.hpp"
#include "codec/gpu_runs.cuh"
#include "codec/linked/gpu_pack_memory.cuh"

namespace streak::codec::linked {

// Labels count the values in the order of their first runs, which are roots. A hash table finds those.
class Labeller {
 public:
  __device__ Labeller(const WordRuns& runs, const PackMemory& memory)
      : runs_{runs}, memory_{memory}, root_count_{memory.totals->roots} {}

  // It gives none to runs that another coding suits better, or whose values are too hard to tell apart.
  __device__ void run() const {
    constexpr uint32_t shared_bits = 12;
    __shared__ std::array<uint32_t, 1U << shared_bits> shared_table;
    const PackTotals& totals = *memory_.totals;
    const LengthCounts lengths{.runs = runs_.count, .single = totals.single_runs, .regular = totals.regular_runs};
    if (classify(lengths, true) != FrameClass::labels || !has_few_roots(runs_.count, root_count_)) return;

    Scratch scratch{reinterpret_cast<std::byte*>(memory_.roots() + root_count_)};
    // Most frames have far fewer values than roots.
    const uint32_t most_bits = bit_width(2 * root_count_);
    Table table{shared_table.data(), min_of(most_bits, shared_bits)};
    if (!insert_roots(table, [](const Root& root) { return root.word; })) {
      table = {scratch.take<uint32_t>(1U << most_bits), most_bits};
      if (!insert_roots(table, [&](const Root& root) { return runs_.values[root.run * runs_.words()]; })) return;
    }
    give_labels(table, scratch);
  }

 private:
  struct Table {
    uint32_t* firsts;  // In each bucket: 0, or the complement of the earliest run of a value.
    uint32_t bits;
  };

  // The loads of several are under way together.
  template <class Work>
  __device__ void for_each_root(const Work& work) const {
    constexpr uint32_t at_once = 4;
    for (uint32_t first = ThreadBlock::rank(); first < root_count_; first += at_once * ThreadBlock::size) {
      const auto index_of = [&](uint32_t at) { return first + at * ThreadBlock::size; };
      std::array<Root, at_once> roots;
      unrolled<at_once>(
          [&](uint32_t at) { roots[at] = memory_.roots()[index_of(at) < root_count_ ? index_of(at) : first]; });
      unrolled<at_once>([&](uint32_t at) {
        if (index_of(at) < root_count_) work(roots[at], index_of(at));
      });
    }
  }

  // False if too many values collide.
  template <class FirstWord>
  __device__ bool insert_roots(Table table, const FirstWord& first_word) const {
    ThreadBlock::for_each(1U << table.bits, [&](uint32_t bucket) { table.firsts[bucket] = 0; });
    uint32_t bucket = 0;
    for_each_root([&](const Root& root, uint32_t index) {
      if (bucket != UINT32_MAX) memory_.roots()[index].word = bucket = insert(root.run, first_word(root), table);
    });
    return !ThreadBlock::any(bucket == UINT32_MAX);
  }

  // Returns the bucket of the run's value; UINT32_MAX if too many values collide.
  __device__ uint32_t insert(uint32_t run, uint32_t first_word, Table table) const {
    constexpr uint32_t most_probes = 128;
    const bool is_narrow = runs_.words() == 1;
    const auto home = static_cast<uint32_t>((is_narrow ? scramble(first_word) : runs_.key(run)) >> (64 - table.bits));
#pragma unroll 1
    for (uint32_t probe = 0; probe < most_probes; ++probe) {
      const uint32_t bucket = (home + probe) & ((1U << table.bits) - 1);
      const uint32_t other = ~ThreadBlock::atomic_fill_zero(table.firsts[bucket], ~run);
      if (other == UINT32_MAX) return bucket;
      if (is_narrow ? runs_.values[other] != first_word
                    : !runs_.alike(static_cast<int32_t>(other), static_cast<int32_t>(run)))
        continue;
      if (run < other) atomicMax(&table.firsts[bucket], ~run);
      return bucket;
    }
    return UINT32_MAX;
  }

  // A bit for each run says whether it is its value's first, and a label is the number of those before.
  __device__ void give_labels(Table table, Scratch scratch) const {
    __shared__ std::array<uint32_t, 7 * KiB> shared_bits;
    __shared__ std::array<uint32_t, ThreadBlock::size> labels_before;
    const uint32_t words = (runs_.count + 31) / 32;
    const uint32_t each = (words - 1) / ThreadBlock::size + 1;
    uint32_t* is_first = words <= shared_bits.size() ? shared_bits.data() : scratch.take<uint32_t>(words);
    ThreadBlock::for_each(words, [&](uint32_t word) { is_first[word] = 0; });
    ThreadBlock::for_each(1U << table.bits, [&](uint32_t bucket) {
      if (const uint32_t run = ~table.firsts[bucket]; run != UINT32_MAX) atomicOr(&is_first[run / 32], 1U << run % 32);
    });
    const auto count = [&](uint32_t first, uint32_t last) {
      uint32_t sum = 0;
      for (uint32_t word = first; word < last; ++word) sum += __popc(is_first[word]);
      return sum;
    };
    const uint32_t own = ThreadBlock::rank() * each;
    const auto sums = ThreadBlock::scan(count(own, min_of(own + each, words)));
    labels_before[ThreadBlock::rank()] = sums.before;
    ThreadBlock::once([&] { memory_.totals->label_count = sums.total; });
    // Each bucket gets its value's label.
    ThreadBlock::for_each(1U << table.bits, [&](uint32_t bucket) {
      const uint32_t run = ~table.firsts[bucket];
      if (run == UINT32_MAX) return;
      const uint32_t word = run / 32;
      const uint32_t label =
          labels_before[word / each] + count(word / each * each, word) + __popc(below(is_first[word], run % 32));
      table.firsts[bucket] = label;
      memory_.first_runs[label] = run;
    });
    for_each_root([&](const Root& root, uint32_t /*index*/) {
      const bool is_new = (is_first[root.run / 32] >> root.run % 32 & 1) != 0;
      memory_.matches[root.run] =
          PackedMatch::of(is_new ? Kind::new_label : Kind::listed_label, table.firsts[root.word]);
    });
  }

  WordRuns runs_;
  PackMemory memory_;
  uint32_t root_count_;
};

}  // namespace streak::codec::linked
