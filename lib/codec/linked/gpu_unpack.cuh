// Unpacks a `linked` frame with one block of threads. It refuses just what cpu_unpack.cpp refuses, but cannot say why.
#pragma once

#include "codec/linked/gpu.hpp"
#include "codec/linked/pointer_jumping.cuh"
#include "codec/linked/reader.hpp"

namespace streak::codec::linked {

struct TokenMeaning {
  alignas(8) NumberCounts numbers;
  Kind kind;
  uint8_t link;
  uint8_t amount;
};

struct ResolveTables {
  // After a frame's last run, it fills the tile with roots that take nothing.
  static constexpr uint32_t filler = token_count;

  union {
    LinkTile links;
    std::array<TaggedRun, Link::zero_slot> runs;  // By slot.
  };
  std::array<TokenMeaning, filler + 1> meanings;
  std::array<NumberCounts, tile_runs / lane_runs> before_lane;
};

// For shared memory. The lanes are all read before the first run is resolved.
union UnpackTables {
  DecodeTables lanes;
  ResolveTables links;
};

// One thread reads each lane. Its numbers go where its runs will lie. False if a lane is damaged.
__device__ inline bool read_lanes(BitSource source, const DecodeTables& tables, uint32_t runs,
                                  const UnpackMemory& memory) {
  const Outline& outline = tables.outline;
  uint32_t* bounds = memory.lane_bounds;
  const uint32_t lanes = lane_count(runs);
  ThreadBlock::for_each(lanes + 2, [&](uint32_t at) {
    bounds[at] = at == 0 ? outline.size : source.from(outline.lane_size_at(at - 1)).peek(outline.lane_size_bits);
  });
  ThreadBlock::exclusive_sum(bounds, lanes + 2);
  bool is_whole = bounds[lanes + 1] == source.size;
  ThreadBlock::for_each(lanes, [&](uint32_t lane) {
    const uint32_t* own = bounds + 1 + lane;
    if (!is_lane(source, own[0], own[1])) {
      is_whole = false;
      return;
    }
    LaneReader reader{tables, source.bytes, own[1]};
    const NumberCounts counts =
        reader.read_tokens(min_of(runs - lane * lane_runs, lane_runs), memory.tokens + lane * lane_runs / 4);
    reader.read_numbers(counts, memory.numbers_of(lane));
    is_whole = is_whole && reader.ends_well(own[0]);
  });
  return !ThreadBlock::any(!is_whole);
}

// Turns tokens and numbers into runs, a tile at a time. A thread's loads of one kind come together, and without
// branches between them, so that they are under way at once.
class TileResolver {
 public:
  __device__ TileResolver(const FrameHeader& header, uint32_t label_count, const UnpackMemory& memory,
                          ResolveTables& tables)
      : runs_{header.runs}, stride_{header.stride}, label_count_{label_count}, memory_{memory}, tables_{&tables} {
    ThreadBlock::for_each(tables.meanings.size(), [&](uint32_t token) {
      const Step step = meaning_of(token);
      tables.meanings[token] = token == ResolveTables::filler
                                   ? TokenMeaning{.kind = Kind::listed_label}
                                   : TokenMeaning{NumberCounts::of(step), step.kind, static_cast<uint8_t>(step.link),
                                                  static_cast<uint8_t>(step.amount)};
    });
  }

  // False if a run is wrong.
  __device__ bool add_tile(uint32_t tile_first) {
    tile_first_ = tile_first;
    PerRun<uint32_t> links;
    PerRun<uint32_t> amounts;
    take_numbers(links, amounts);
    if (ThreadBlock::any(!find_parents(links))) return false;
    const PerRun<uint32_t> tags = tables_->links.resolve(link_tags(links, amounts));
    const PerRun<uint32_t> ends = tables_->links.resolve(link_ends(links, amounts, tags));
    return !ThreadBlock::any(!store_runs(ends, tags));
  }

  __device__ uint32_t labels_used() const { return labels_used_; }
  // This thread's part.
  __device__ uint64_t check() const { return check_; }

 private:
  // This thread's first run.
  __device__ uint32_t first() const { return tile_first_ + ThreadBlock::rank() * runs_per_thread; }
  __device__ Kind kind(uint32_t at) const { return static_cast<Kind>(kinds_ >> 4 * at & 15); }

  __device__ void take_numbers(PerRun<uint32_t>& links, PerRun<uint32_t>& amounts) {
    std::array<uint32_t, runs_per_thread / 4> words;
    unrolled<runs_per_thread / 4>(
        [&](uint32_t word) { words[word] = first() + 4 * word < runs_ ? memory_.tokens[first() / 4 + word] : 0; });
    PerRun<TokenMeaning> tokens;
    uint32_t own = 0;
    kinds_ = 0;
    unrolled<runs_per_thread>([&](uint32_t at) {
      tokens[at] =
          tables_->meanings[first() + at < runs_ ? words[at / 4] >> at % 4 * 8 & UINT8_MAX : ResolveTables::filler];
      own += tokens[at].numbers.word;
      kinds_ |= static_cast<uint32_t>(tokens[at].kind) << 4 * at;
    });
    // A tile's counts overflow their fields, but their differences within a lane do not.
    const uint32_t before = ThreadBlock::scan(own).before;
    NumberCounts& before_lane = tables_->before_lane[ThreadBlock::rank() * runs_per_thread / lane_runs];
    if (first() % lane_runs == 0) before_lane.word = before;
    __syncthreads();
    NumberCounts taken{before - before_lane.word};
    const NumberLists lists = memory_.numbers_of(first() / lane_runs);
    unrolled<runs_per_thread>([&](uint32_t at) {
      const NumberCounts takes = tokens[at].numbers;
      const uint32_t* amount = takes[moves] != 0 ? &lists.at(moves, taken[moves]) : &lists.at(lengths, taken[lengths]);
      amounts[at] = takes[moves] + takes[lengths] != 0 ? *amount : 0;
      links[at] = takes[Table::links] != 0 ? lists.at(Table::links, taken[Table::links]) : 0;
      taken.word += takes.word;
    });
    unrolled<runs_per_thread>([&](uint32_t at) {
      links[at] += tokens[at].link;
      amounts[at] += tokens[at].amount;
    });
  }

  // Each link becomes a parent, or a root's label. False if one is out of its range.
  __device__ bool find_parents(PerRun<uint32_t>& links) {
    // Sums of skips wrap round as on the host.
    const auto advance = [&](uint32_t at) {
      return has_parent(kind(at)) ? static_cast<uint32_t>(unzigzag(links[at])) + 1 : 0;
    };
    uint32_t advanced = 0;
    uint32_t new_labels = 0;
    unrolled<runs_per_thread>([&](uint32_t at) {
      advanced += advance(at);
      new_labels += kind(at) == Kind::new_label ? 1 : 0;
    });
    const auto sums = ThreadBlock::scan(uint64_t{advanced} << 32 | new_labels);
    uint32_t expected = expected_ + static_cast<uint32_t>(sums.before >> 32);
    uint32_t next_label = labels_used_ + static_cast<uint32_t>(sums.before);
    expected_ += static_cast<uint32_t>(sums.total >> 32);
    labels_used_ += static_cast<uint32_t>(sums.total);
    uint32_t faults = 0;
    unrolled<runs_per_thread>([&](uint32_t at) {
      expected += advance(at);
      const uint32_t label = kind(at) == Kind::new_label ? next_label++ : links[at];
      const uint32_t parent = has_parent(kind(at)) ? expected - 1 : first() + at - 2;
      links[at] = is_root(kind(at)) ? label : parent;
      faults += links[at] < (is_root(kind(at)) ? label_count_ : first() + at) ? 0 : 1;
    });
    return faults == 0;
  }

  __device__ PerRun<Link> link_tags(const PerRun<uint32_t>& parents, const PerRun<uint32_t>& amounts) const {
    PerRun<uint32_t> known;
    const auto is_earlier = [&](uint32_t at) { return !is_root(kind(at)) && parents[at] < tile_first_; };
    unrolled<runs_per_thread>(
        [&](uint32_t at) { known[at] = is_earlier(at) ? memory_.runs[parents[at]].tag : parents[at]; });
    PerRun<Link> tags;
    unrolled<runs_per_thread>([&](uint32_t at) {
      const uint32_t turn = kind(at) == Kind::follows_parent ? amounts[at] % 2 * TaggedRun::goes_left : 0;
      tags[at] = is_root(kind(at)) || is_earlier(at) ? Link::known(known[at] + turn) : Link::to(parents[at], turn);
    });
    return tags;
  }

  __device__ PerRun<Link> link_ends(const PerRun<uint32_t>& parents, const PerRun<uint32_t>& amounts,
                                    const PerRun<uint32_t>& tags) const {
    // The run from whose end it is told. Before the first lies a run that ends at 0.
    const auto base = [&](uint32_t at) {
      return static_cast<int32_t>(kind(at) == Kind::follows_parent ? parents[at] : first() + at - 1);
    };
    const auto is_earlier = [&](uint32_t at) { return base(at) < static_cast<int32_t>(tile_first_); };
    PerRun<uint32_t> known;
    unrolled<runs_per_thread>([&](uint32_t at) { known[at] = is_earlier(at) ? memory_.runs[base(at)].end : 0; });
    PerRun<Link> ends;
    unrolled<runs_per_thread>([&](uint32_t at) {
      const uint32_t move = move_for(amounts[at], tags[at] >= TaggedRun::goes_left);
      const uint32_t distance = kind(at) == Kind::follows_parent ? stride_ + move : amounts[at] + 1;
      ends[at] = is_earlier(at) || first() + at >= runs_ ? Link::known(known[at] + distance)
                                                         : Link::to(static_cast<uint32_t>(base(at)), distance);
    });
    return ends;
  }

  // By way of shared memory, so that a warp stores neighbouring runs. False unless each ends after the one before it.
  __device__ bool store_runs(const PerRun<uint32_t>& ends, const PerRun<uint32_t>& tags) {
    auto& tile = tables_->runs;
    unrolled<runs_per_thread>(
        [&](uint32_t at) { tile[at * slots_per_row + ThreadBlock::rank()] = {ends[at], tags[at]}; });
    __syncthreads();
    const uint32_t count = min_of(runs_ - tile_first_, tile_runs);
    uint32_t faults = 0;
#pragma unroll 4
    for (uint32_t index = ThreadBlock::rank(); index < count; index += ThreadBlock::size) {
      const TaggedRun run = tile[slot_of(index)];
      const uint32_t start = index == 0 ? tile_start_ : tile[slot_of(index - 1)].end;
      faults += static_cast<int32_t>(run.end) <= static_cast<int32_t>(start) ? 1 : 0;
      check_ += run_check(memory_.keys[run.label()], run.end);
      memory_.runs[tile_first_ + index] = run;
    }
    tile_start_ = tile[slot_of(count - 1)].end;
    return faults == 0;
  }

  uint32_t runs_;
  uint32_t stride_;
  uint32_t label_count_;
  UnpackMemory memory_;
  ResolveTables* tables_;
  uint32_t tile_first_ = 0;
  uint32_t tile_start_ = 0;  // In items.
  uint32_t kinds_ = 0;       // Of this thread's runs.
  uint32_t expected_ = 0;
  uint32_t labels_used_ = 0;
  uint64_t check_ = 0;
};

// Fills the runs and the palette of `memory`, which was laid out for `label_count`. False if the frame is damaged.
// The payload has its head and tail, and 16 bytes that can be read on either side.
__device__ inline bool unpack_on_gpu(const FrameHeader& header, const std::byte* payload, uint32_t label_count,
                                     const UnpackMemory& memory, UnpackTables& tables) {
  const auto width = static_cast<uint32_t>(header.layout.width);
  const auto head_size = static_cast<uint32_t>(header.layout.phase);
  const auto odd_size = head_size + static_cast<uint32_t>(header.layout.tail_size(header.size));
  const BitSource source{payload + odd_size, header.payload_size - odd_size};
  Outline& outline = tables.lanes.outline;
  const bool is_wrong = ThreadBlock::rank() == 0 &&
                        (!read_outline(source, header.runs, width, outline) || outline.last_label + 1 != label_count);
  if (ThreadBlock::any(is_wrong) || !read_tables<ThreadBlock>(source, tables.lanes)) return false;
  read_palette<ThreadBlock>(source, outline, width, memory.palette);
  ThreadBlock::for_each(label_count,
                        [&](uint32_t label) { memory.keys[label] = value_key(memory.palette + label * width, width); });
  if (!read_lanes(source, tables.lanes, header.runs, memory)) return false;

  if (ThreadBlock::rank() == 0) memory.runs[-1] = {};
  TileResolver resolver{header, label_count, memory, tables.links};
  for (uint32_t first = 0; first < header.runs; first += tile_runs) {
    if (!resolver.add_tile(first)) return false;
  }
  const uint64_t check = ThreadBlock::sum(resolver.check()) +
                         odd_bytes_check(payload, head_size, payload + head_size, odd_size - head_size);
  return check == header.content_check && resolver.labels_used() == label_count &&
         memory.runs[header.runs - 1].end == header.items();
}

}  // namespace streak::codec::linked
