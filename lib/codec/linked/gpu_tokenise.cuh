// The first steps of packing on a GPU, from runs to tokens and numbers. They give what cpu_tokenise.cpp gives.
#pragma once

#include "codec/frame_class.hpp"
#include "codec/gpu_runs.cuh"
#include "codec/linked/gpu_pack_memory.cuh"

namespace streak::codec::linked {

static __device__ constexpr auto all_contexts_after = [] {
  std::array<uint64_t, token_count> all{};
  for (uint32_t token = 0; token < token_count; ++token) all[token] = contexts_after(token);
  return all;
}();

// Each step is a kernel's, and waits for nothing.
class Tokeniser {
 public:
  __device__ Tokeniser(const WordRuns& runs, uint32_t stride, const PackMemory& memory)
      : runs_{runs}, stride_{static_cast<int32_t>(stride)}, memory_{memory} {}

  __device__ void match(Share share) const {
    if (runs_.words() == 1) {
      match_runs(NarrowRuns{runs_.ends, runs_.values}, share);
    } else {
      match_runs(runs_, share);
    }
  }

  // An edge that has not moved goes the way that its parent's did. Warps take the runs in order, which keeps paths
  // short.
  __device__ void find_directions() const {
    constexpr uint32_t each = 4;
    const uint32_t thread = ThreadBlock::rank() % warp_size;
    for (;;) {
      const uint32_t taken = thread == 0 ? atomicAdd(&memory_.totals->runs_directed, each * warp_size) : 0;
      const uint32_t first = ThreadBlock::shuffle(taken, 0);
      if (first >= runs_.count) return;
      const auto run_of = [&](uint32_t at) { return first + at * warp_size + thread; };
      std::array<TagLink, each> own;
      unrolled<each>([&](uint32_t at) {
        own[at] = run_of(at) < runs_.count ? load_link(memory_.directions[run_of(at)]) : TagLink{0};
      });
      jump_to_ends(own, memory_.directions, [&](uint32_t at) { store_link(memory_.directions[run_of(at)], own[at]); });
    }
  }

  // And adds them to the totals' counts.
  __device__ void write_symbols(Share share) const {
    __shared__ std::array<uint64_t, token_count> next_contexts;
    __shared__ ByTableAndSymbol<uint32_t> counts;
    if (share.index >= lane_count(runs_.count)) return;
    if (const uint32_t token = ThreadBlock::rank(); token < token_count)
      next_contexts[token] = runs_.count >= runs_for_contexts ? all_contexts_after[token] : 0;
    ThreadBlock::for_each(table_count * symbol_count,
                          [&](uint32_t at) { counts[at / symbol_count][at % symbol_count] = 0; });
    for (uint32_t lane = share.index; lane < lane_count(runs_.count); lane += share.count)
      write_lane(lane, next_contexts.data(), counts);
    __syncthreads();
    ThreadBlock::for_each(table_count * symbol_count, [&](uint32_t at) {
      const uint32_t count = counts[at / symbol_count][at % symbol_count];
      if (count > 0) atomicAdd(&memory_.totals->counts[at / symbol_count][at % symbol_count], count);
    });
  }

 private:
  static constexpr uint32_t warp_size = ThreadBlock::warp_size;

  // The first run that ends no more than a row before this one does. Most rows have few runs.
  __device__ int32_t find_above(int32_t run) const {
    const int32_t target = runs_.end(run) - stride_;
    const auto is_late_enough = [&](int32_t other) { return runs_.end(max(other, 0)) >= target && other >= 0; };
    int32_t step = 16;
    while (is_late_enough(run - step)) step *= 4;
    for (step /= 2; step > 0; step /= 2) run -= is_late_enough(run - step) ? step : 0;
    return run;
  }

  // A warp lists its group's roots, and publishes its last parent.
  __device__ void note_group(uint32_t index, const Match& match) const {
    const uint32_t thread = index % warp_size;
    if (const uint32_t roots = ThreadBlock::ballot(is_root(match.kind)); roots != 0) {
      const uint32_t first =
          ThreadBlock::shuffle(thread == 0 ? atomicAdd(&memory_.totals->roots, __popc(roots)) : 0, 0);
      if (is_root(match.kind))
        memory_.roots()[first + __popc(below(roots, thread))] = {index, runs_.values[index * runs_.words()]};
    }
    const uint32_t with_parents = ThreadBlock::ballot(has_parent(match.kind));
    if (thread == floor_log2(with_parents | 1))
      memory_.expected_after[index / warp_size] = with_parents != 0 ? match.parent + 1 : 0;
  }

  template <class Runs>
  __device__ void match_runs(const Runs runs, Share share) const {
    PackTotals& totals = *memory_.totals;
    const uint32_t thread = ThreadBlock::rank() % warp_size;
    uint64_t check = 0;
    uint32_t single = 0;
    uint32_t regular = 0;
    for (uint32_t index = share.index * ThreadBlock::size + ThreadBlock::rank(); index - thread < runs_.count;
         index += share.count * ThreadBlock::size) {
      const auto run = static_cast<int32_t>(index);
      const bool is_inside = index < runs_.count;
      Match match{Kind::like_run_before_last, 0, 0};
      if (is_inside) {
        check += run_check(runs.key(index), static_cast<uint32_t>(runs.end(run)));
        single += runs_.length(run) == 1 ? 1 : 0;
        regular += LengthCounts::is_regular(runs_.length(run), runs_.length(run - 2)) ? 1 : 0;
        match = match_run(runs, run, find_above(run), stride_);
        const auto parent = static_cast<uint32_t>(match.parent);
        memory_.matches[run] = PackedMatch::of(match.kind, parent);
        memory_.directions[run] =
            match.move != 0 || is_root(match.kind) ? TagLink{match.move < 0 ? 1U : 0U} : TagLink::to(parent);
      }
      note_group(index, match);
    }
    check = ThreadBlock::sum(check);
    const uint64_t both = ThreadBlock::sum(uint64_t{regular} << 32 | single);
    if (ThreadBlock::rank() != 0) return;
    DeviceAtomic<uint64_t>{totals.check}.fetch_add(check, cuda::memory_order_relaxed);
    atomicAdd(&totals.single_runs, static_cast<uint32_t>(both));
    atomicAdd(&totals.regular_runs, static_cast<uint32_t>(both >> 32));
  }

  __device__ uint32_t amount_of(int32_t run, PackedMatch match) const {
    const bool follows = match.kind() == Kind::follows_parent;
    const int32_t other = follows ? static_cast<int32_t>(match.parent()) : run - 1;
    const bool went_left = follows && memory_.directions[other].word != 0;
    const int32_t distance = runs_.end(run) - runs_.end(other);
    return follows ? zigzag(went_left ? stride_ - distance : distance - stride_) : distance - 1;
  }

  // The run after the last parent before a group. Its warp calls this.
  __device__ uint32_t expected_before(uint32_t group, uint32_t thread) const {
    for (uint32_t end = group; end > 0; end -= min_of(end, warp_size)) {
      const uint32_t expected = thread < end ? memory_.expected_after[end - 1 - thread] : 0;
      if (const uint32_t found = ThreadBlock::ballot(expected != 0); found != 0)
        return ThreadBlock::shuffle(expected, __ffs(static_cast<int>(found)) - 1);
    }
    return 0;
  }

  // The threads of a warp call it for a group's runs. One after the last run takes no numbers.
  __device__ Step step_of(uint32_t run) const {
    const uint32_t thread = run % warp_size;
    if (run - thread >= runs_.count) return {};
    const bool is_inside = run < runs_.count;
    const PackedMatch match = is_inside ? memory_.matches[run] : PackedMatch::of(Kind::new_label, 0);
    const uint32_t before_group = expected_before(run / warp_size, thread);
    const uint32_t amount = is_inside ? amount_of(static_cast<int32_t>(run), match) : 0;
    const uint32_t earlier = below(ThreadBlock::ballot(has_parent(match.kind())), thread);
    const uint32_t in_group = ThreadBlock::shuffle(match.parent(), floor_log2(earlier | 1)) + 1;
    const uint32_t skip = zigzag(static_cast<int32_t>(match.parent() - (earlier != 0 ? in_group : before_group)));
    const uint32_t label = match.kind() == Kind::listed_label ? match.parent() : 0;
    return is_inside ? Step{match.kind(), has_parent(match.kind()) ? skip : label, amount} : Step{};
  }

  // A thread for each run.
  __device__ void write_lane(uint32_t lane, const uint64_t* next_contexts, ByTableAndSymbol<uint32_t>& counts) const {
    static_assert(lane_runs == ThreadBlock::size);
    __shared__ std::array<uint8_t, context_depth + lane_runs> tokens;
    __shared__ std::array<uint32_t, lane_runs / warp_size> taken_by_warp;
    const uint32_t rank = ThreadBlock::rank();
    const uint32_t thread = rank % warp_size;
    const uint32_t run = lane * lane_runs + rank;
    const Step step = step_of(run);
    const uint32_t token = token_for(step);
    const uint32_t most = most_move(step.link);
    const bool is_listed = step.kind == Kind::listed_label;
    const std::array takes{step.kind == Kind::follows_parent && step.amount >= most, takes_length(step),
                           is_listed || step.link >= most_skip};
    const std::array numbers{step.amount - most, step.amount, step.link - (is_listed ? 0 : most_skip)};
    NumberCounts before{0};
    NumberCounts in_warp{0};
    unrolled<takes.size()>([&](uint32_t at) {
      const uint32_t takers = ThreadBlock::ballot(takes[at]);
      before.add(moves + at, __popc(below(takers, thread)));
      in_warp.add(moves + at, __popc(takers));
    });

    __syncthreads();
    if (rank < context_depth) tokens[rank] = most_move_in_line;  // The lane starts as if after far moves.
    tokens[context_depth + rank] = static_cast<uint8_t>(token);
    if (thread == 0) taken_by_warp[rank / warp_size] = in_warp.word;
    __syncthreads();

    const uint32_t in_earlier_warps = ThreadBlock::warp_sum(thread < rank / warp_size ? taken_by_warp[thread] : 0);
    before.word += in_earlier_warps;
    if (rank == lane_runs - 1) memory_.symbols.counts[lane] = {in_earlier_warps + in_warp.word};
    unrolled<takes.size()>([&](uint32_t at) {
      if (!takes[at]) return;
      memory_.symbols.numbers_of(lane).at(moves + at, before[moves + at]) = numbers[at];
      atomicAdd(&counts[moves + at][number_symbol(numbers[at])], 1);
    });
    uint32_t context = 0;
    unrolled<context_depth>([&](uint32_t at) { context = context_in(next_contexts[tokens[rank + at]], context); });
    memory_.symbols.tokens[run] = static_cast<uint8_t>(token);
    memory_.symbols.contexts[run] = static_cast<uint8_t>(context);
    if (run < runs_.count) atomicAdd(&counts[context][token], 1);
  }

  WordRuns runs_;
  int32_t stride_;
  PackMemory memory_;
};

}  // namespace streak::codec::linked
