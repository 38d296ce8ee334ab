#include "codec/bitpacked/gpu_unpack.cuh"
#include "codec/gpu_checksum.cuh"
#include "codec/linked/gpu_read_lanes.cuh"
#include "codec/linked/gpu_resolve.cuh"
#include "cuda/gpu/launch.cuh"
#include "engine/gpu/expand.cuh"

namespace streak::engine::gpu {
namespace {

using codec::linked::TaggedRun;
using codec::linked::UnpackMemory;
using codec::linked::UnpackTotals;

// A frame as runs and patterns, in its job's scratch.
class UnpackedFrame {
 public:
  __device__ UnpackedFrame(const DecodeJob& job, const DecodeLaunch& launch)
      : job_{&job},
        launch_{&launch},
        scratch_{launch.scratch + job.scratch},
        width_{static_cast<uint32_t>(job.header.layout.width)},
        patterns_{scratch_.take<uint32_t>(job.pattern_bytes() / sizeof(uint32_t))} {}

  // These two are for `linked`.
  __device__ UnpackMemory memory() const { return {scratch_, header().runs, job_->labels, width_}; }
  __device__ codec::BitSource source() const {
    const uint32_t odd_size = head_size() + tail_size();
    return {job_->data + odd_size, header().payload_size - odd_size};
  }

  __device__ UnpackTotals* totals() const {
    return job_->kind == DecodeJob::Kind::linked ? memory().totals : reinterpret_cast<UnpackTotals*>(scratch_.next);
  }

  // All that needs no lane and no tile. That is all there is to do, unless it is a payload.
  __device__ void begin(DecodeStatus* status) const {
    ThreadBlock::for_each(static_cast<uint32_t>(job_->tiles()), [&](uint32_t index) {
      ExpandTile tile = describe_tile(index);
      tile.status = index == 0 ? status : nullptr;
      tiles()[index] = tile;
    });
    if (job_->kind == DecodeJob::Kind::linked) {
      const UnpackMemory own = memory();
      begin_frame(header(), job_->data, source(), job_->outline, own);
      make_patterns(own.palette, job_->data);
      return;
    }
    if (ThreadBlock::rank() == 0) *totals() = {.check = job_->is_hashed ? -header().content_check : 0};
    if (job_->kind == DecodeJob::Kind::bitpacked) {
      make_patterns(nullptr, job_->data);
    } else if (job_->kind == DecodeJob::Kind::runs) {
      add_up_lengths(reinterpret_cast<const uint32_t*>(job_->data));
      const std::byte* values = job_->data + header().runs * sizeof(uint32_t);
      make_patterns(values, values + header().runs * width_);
      place_runs(0, header().runs, [all = runs()](uint32_t run) { return all[run].end; }, ThreadBlock::size);
    }
  }

  // Of a `bitpacked` payload. False if it is damaged.
  __device__ bool unpack_tile(uint32_t index) const {
    using namespace codec::bitpacked;
    __shared__ std::array<uint32_t, 4 + tile_runs> bounds;  // From 3 on, so that the threads store aligned vectors.
    TileReader reader{header(), job_->data, index};
    if (!reader.is_intact()) return false;
    const Numbers ends = reader.read_ends();
    if (!reader.is_intact()) return false;
    const uint32_t own = ThreadBlock::rank() * runs_per_thread;
    if (own == 0) bounds[3] = reader.first_item();
    unrolled<runs_per_thread>([&](uint32_t at) { bounds[4 + own + at] = ends[at]; });
    const IndexRange own_runs{index * tile_runs + own, index * tile_runs + reader.runs()};
    const Numbers tags = read_tags(reader, own_runs);
    unrolled<runs_per_thread / 2>([&](uint32_t pair) {
      const uint32_t at = 2 * pair;
      TaggedRun* to = in_global_memory(runs()) + 1 + own_runs.first + at;
      if (own_runs.first + at + 1 < own_runs.last) {
        *reinterpret_cast<uint4*>(to) = {ends[at], tags[at], ends[at + 1], tags[at + 1]};
      } else if (own_runs.first + at < own_runs.last) {
        *to = {ends[at], tags[at]};
      }
    });
    place_runs(index * tile_runs, reader.runs(), [&](uint32_t run) { return bounds[3 + run]; }, ThreadBlock::size);
    return true;
  }

  // Tells the output's tiles which of `count` runs hold their ends. `start_of` takes 0 to `count`. The block's first
  // `threads` call it.
  template <class StartOf>
  __device__ void place_runs(uint32_t first, uint32_t count, const StartOf& start_of, uint32_t threads) const {
    const bool has_tail = first + count == header().runs;
    if (has_tail && ThreadBlock::rank() == 0)
      runs()[1 + header().runs] = {start_of(count) + 1, tag_of(job_->labels + 1)};
    // In bytes from the first tile's vectors.
    const auto place_of = [&](uint32_t run) { return int64_t{start_of(run)} * width_ - origin(); };
    const int64_t end = lead() + int64_t{job_->size};
    const int64_t from = first == 0 ? 0 : max_of(place_of(0), 0);
    const int64_t to = has_tail ? end : min_of(place_of(count), end);
    if (from >= to) return;
    const auto first_tile = static_cast<uint32_t>(from / expand_tile_bytes);
    const auto tile_count = static_cast<uint32_t>((to - 1) / expand_tile_bytes) + 1 - first_tile;
    for (uint32_t at = ThreadBlock::rank(); at < 2 * tile_count; at += threads) {
      const uint32_t tile = first_tile + at / 2;
      const int64_t start = int64_t{tile} * expand_tile_bytes;
      const int64_t place = at % 2 == 0 ? max_of(start, lead()) : min_of(start + expand_tile_bytes, end) - 1;
      if (place < from || place >= to) continue;
      uint32_t started = 0;
      for (uint32_t step = 1U << floor_log2(count + 1); step > 0; step /= 2)
        started += started + step <= count + 1 && place_of(started + step - 1) <= place ? step : 0;
      tiles()[tile].end_runs[at % 2] = first + started;
    }
  }

  // Once it is unpacked. The width is a power of two.
  __device__ void list_run(uint32_t index, ListPlace place, const RunArrays& out) const {
    const TaggedRun run = runs()[1 + index];
    const uint64_t at = place.first_run + index;
    const uint64_t end = place.first_item + run.end;
    if (out.has_wide_ends) {
      static_cast<uint64_t*>(out.ends)[at] = end;
    } else {
      static_cast<uint32_t*>(out.ends)[at] = static_cast<uint32_t>(end);
    }
    const auto word_at = [&](uint32_t word) {
      return job_->has_values_in_tags() ? run.tag : patterns_[run.label() * pattern_words(width_) + word];
    };
    std::byte* value = out.values + at * width_;
    if (width_ == 1) *value = static_cast<std::byte>(word_at(0));
    if (width_ == 2) *reinterpret_cast<uint16_t*>(value) = static_cast<uint16_t>(word_at(0));
    for (uint32_t word = 0; word < width_ / 4; ++word) reinterpret_cast<uint32_t*>(value)[word] = word_at(word);
  }

 private:
  __device__ const codec::FrameHeader& header() const { return job_->header; }
  __device__ uint32_t head_size() const { return static_cast<uint32_t>(header().layout.phase); }
  __device__ uint32_t tail_size() const { return (static_cast<uint32_t>(header().size) - head_size()) % width_; }

  // From the head on. That is the end of an item before the first, and the tail is the start of one after the last.
  __device__ TaggedRun* runs() const {
    return job_->kind == DecodeJob::Kind::linked
               ? memory().runs - 1
               : reinterpret_cast<TaggedRun*>(scratch_.next + 2 * Scratch::alignment) - 1;
  }

  __device__ uint32_t tag_of(uint32_t label) const {
    return job_->has_values_in_tags() ? patterns_[label * pattern_words(1)] : label;
  }

  __device__ ExpandTile* tiles() const { return launch_->tiles + job_->first_tile; }
  __device__ uintptr_t output() const { return launch_->output + job_->output; }
  __device__ uint32_t lead() const { return static_cast<uint32_t>(output() % vector_bytes); }
  // Of the first tile.
  __device__ int32_t origin() const { return static_cast<int32_t>(job_->start - lead() - head_size()); }

  __device__ ExpandTile describe_tile(uint32_t index) const {
    const uint32_t place = index * expand_tile_bytes;
    ExpandTile tile{};
    tile.vectors = reinterpret_cast<std::byte*>(output() - lead() + place);  // NOLINT(performance-no-int-to-ptr)
    tile.from = index == 0 ? lead() : 0;
    tile.to = min_of(max_of(lead() + job_->size, place) - place, expand_tile_bytes);
    tile.totals = totals();
    if (job_->kind == DecodeJob::Kind::bytes) {
      tile.values = job_->data + (job_->start + place + tile.from - lead());
      return tile;
    }
    tile.values = job_->has_values_in_tags() ? nullptr : patterns_;
    tile.width = width_;
    tile.origin = origin() + static_cast<int32_t>(place);
    tile.runs = runs();
    return tile;
  }

  // Each run is its own label.
  __device__ void add_up_lengths(const uint32_t* lengths) const {
    constexpr uint32_t each = 8;
    const uint32_t count = header().runs;
    TaggedRun* all = runs() + 1;
    uint32_t total = 0;
    for (uint32_t tile = 0; tile < count; tile += each * ThreadBlock::size) {
      const uint32_t first = tile + ThreadBlock::rank() * each;
      std::array<uint32_t, each + 1> ends{};
      unrolled<each>([&](uint32_t at) { ends[at + 1] = ends[at] + (first + at < count ? lengths[first + at] : 0); });
      const auto sums = ThreadBlock::scan(ends.back());
      unrolled<each>([&](uint32_t at) {
        if (first + at < count) all[first + at] = {total + sums.before + ends[at + 1], first + at};
      });
      total += sums.total;
    }
  }

  // Unless the values fit the tags, each run is its own label, and its pattern is stored. It has a barrier.
  __device__ codec::bitpacked::Numbers read_tags(codec::bitpacked::TileReader& reader, IndexRange own_runs) const {
    using namespace codec::bitpacked;
    const Numbers first_words = reader.read_column(0);
    // Times this, a value of one or two bytes fills a word.
    const uint32_t copies = width_ < 4 ? UINT32_MAX / ((1U << 8 * width_) - 1) : 1;
    Numbers tags;
    unrolled<runs_per_thread>([&](uint32_t at) { tags[at] = first_words[at] * copies; });
    if (job_->has_values_in_tags()) return tags;
    const uint32_t columns = column_count(width_);
    for (uint32_t column = 0; column < columns; ++column) {
      const Numbers words = column == 0 ? first_words : reader.read_column(column);
      unrolled<runs_per_thread>([&](uint32_t at) {
        tags[at] = own_runs.first + at;
        if (tags[at] >= own_runs.last) return;
        uint32_t* pattern = in_global_memory(patterns_) + tags[at] * (columns + 1);
        // No word that is cut from a pattern needs more than three bytes of the item's second copy.
        const uint64_t with_next = uint64_t{first_words[at]} << 8 * column_bytes(width_, column) | words[at];
        pattern[column] = static_cast<uint32_t>(with_next);
        if (column == columns - 1) pattern[columns] = static_cast<uint32_t>(with_next >> 32);
      });
    }
    return tags;
  }

  // Without `values`, only the head's and the tail's.
  __device__ void make_patterns(const std::byte* values, const std::byte* head) const {
    const uint32_t labels = job_->labels;
    const auto byte_of = [&, head_size = head_size(), tail_size = tail_size()](uint32_t label, uint32_t at) {
      if (label < labels) return values[label * width_ + at];
      if (label == labels) return at + head_size >= width_ ? head[at + head_size - width_] : std::byte{0};
      return at < tail_size ? head[head_size + at] : std::byte{0};
    };
    const uint32_t words = pattern_words(width_);
    const uint32_t first = values != nullptr ? 0 : labels;
    ThreadBlock::for_each(labels + 2 - first, [&](uint32_t index) {
      const uint32_t label = first + index;
      for (uint32_t word = 0, at = 0; word < words; ++word) {
        uint32_t bytes = 0;
        unrolled<4>([&](uint32_t byte) {
          bytes |= static_cast<uint32_t>(byte_of(label, at)) << 8 * byte;
          at = at + 1 == width_ ? 0 : at + 1;
        });
        patterns_[label * words + word] = bytes;
      }
      if (label == labels) runs()[0] = {0, tag_of(label)};
    });
  }

  const DecodeJob* job_;
  const DecodeLaunch* launch_;
  Scratch scratch_;  // After the patterns.
  uint32_t width_;
  uint32_t* patterns_;
};

__global__ void __launch_bounds__(ThreadBlock::size, 2) read_kernel(const __grid_constant__ DecodeLaunch launch) {
  __shared__ codec::linked::DecodeTables tables;
  __shared__ SharedCopy<DecodeJob> copy;
  const DecodeSpan span = *(launch.spans.data() + blockIdx.x);
  copy.load(launch.jobs[span.job]);
  const DecodeJob& job = copy.get();
  const UnpackedFrame frame{job, launch};
  if (span.lanes.last == 0) {
    frame.begin(launch.statuses + span.job);
  } else {
    read_span(frame.source(), job.outline, job.header.runs, span.lanes, frame.memory(), tables);
  }
}

__global__ void __launch_bounds__(ThreadBlock::size, min_of(most_resident_blocks, 3))
    resolve_kernel(const __grid_constant__ DecodeLaunch launch) {
  __shared__ codec::linked::ResolveTile tile;
  __shared__ SharedCopy<DecodeJob> copy;
  __shared__ SharedCopy<UnpackMemory> memory;
  __shared__ uint32_t index;
  copy.load(launch.jobs[*(launch.tile_jobs.data() + blockIdx.x)]);
  const DecodeJob& job = copy.get();
  ThreadBlock::once([&] {
    memory.get() = UnpackedFrame{job, launch}.memory();
    // So the tiles start in their order, in whatever order the blocks do.
    index = atomicAdd(&memory.get().totals->tiles_begun, 1);
  });
  const auto bounds = codec::linked::TileResolver{job.header, job.labels, memory.get(), index, tile}.resolve();
  if (ThreadBlock::rank() >= ThreadBlock::warp_size) return;
  UnpackedFrame{job, launch}.place_runs(
      index * codec::linked::tile_runs, static_cast<uint32_t>(bounds.size() - 1),
      [&](uint32_t run) { return *(bounds.data() + run); }, ThreadBlock::warp_size);
}

__global__ void __launch_bounds__(ThreadBlock::size, 2) unpack_kernel(const __grid_constant__ DecodeLaunch launch) {
  __shared__ SharedCopy<DecodeJob> copy;
  const UnpackTask task = *(launch.tasks.data() + blockIdx.x);
  copy.load(launch.jobs[task.job]);
  const DecodeJob& job = copy.get();
  const UnpackedFrame frame{job, launch};
  if (task.is_piece != 0) {
    codec::add_checksum(job.pieces(), task.index, frame.totals()->check);
  } else if (!frame.unpack_tile(task.index) && ThreadBlock::rank() == 0) {
    atomicOr(&frame.totals()->faults, 1);
  }
}

__global__ void __launch_bounds__(ThreadBlock::size, most_resident_blocks) expand_kernel(const ExpandTile* tiles) {
  __shared__ TileExpander::Tables tables;
  TileExpander{tiles[blockIdx.x], tables}.run();
}

// A column of blocks for each job.
__global__ void __launch_bounds__(ThreadBlock::size)
    list_kernel(const __grid_constant__ DecodeLaunch launch, const ListPlace* places, RunArrays out) {
  __shared__ SharedCopy<DecodeJob> copy;
  copy.load(launch.jobs[blockIdx.x]);
  const DecodeJob& job = copy.get();
  const UnpackedFrame frame{job, launch};
  if (!frame.totals()->is_intact()) return;
  for (uint32_t run = blockIdx.y * ThreadBlock::size + ThreadBlock::rank(); run < job.header.runs;
       run += gridDim.y * ThreadBlock::size) {
    frame.list_run(run, places[blockIdx.x], out);
  }
}

}  // namespace

cudaError_t launch_list(const DecodeLaunch& launch, std::span<const ListPlace> places, RunArrays out,
                        cudaStream_t stream) {
  constexpr size_t blocks_to_fill_card = 512;
  return Launches{stream}
      .add(list_kernel, {places.size(), divide_up(blocks_to_fill_card, places.size())}, launch, places.data(), out)
      .status();
}

cudaError_t launch_decode(const DecodeLaunch& launch, cudaStream_t stream) {
  return Launches{stream}
      .add(read_kernel, {launch.spans.size()}, launch)
      .add(resolve_kernel, {launch.tile_jobs.size()}, launch)
      .add(unpack_kernel, {launch.tasks.size()}, launch)
      .add(expand_kernel, {launch.tile_count}, launch.tiles)
      .status();
}

cudaError_t load_decode_kernels() { return load_kernels(read_kernel, resolve_kernel, unpack_kernel, expand_kernel); }

}  // namespace streak::engine::gpu
