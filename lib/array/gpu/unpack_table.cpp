// A `DeviceRunTable` from .strk data. The GPU unpacks the frames whose runs are the array's own, from their payloads.
// The host finds the runs of the others.
#include "array/gpu/run_table.hpp"
#include "engine/gpu/list_runs.hpp"
#include "runs/item_cursor.hpp"

namespace streak::array {
namespace {

using engine::DecodeTask;
using engine::gpu::ListPlace;

// Of payloads and scratch, in one launch.
constexpr size_t most_launch_bytes = 128 * MiB;

const codec::FrameHeader& header_of(const DecodeTask& task) { return std::get<codec::PackedFrame>(task.frame).header; }

// All of an input's frames, in their order and without their payloads.
struct SortedFrames {
  explicit SortedFrames(const StoredArray& array) {
    const ArraySpec& spec = array.spec;
    const uint64_t items_end = spec.header_size + spec.items_size();
    const size_t width = spec.dtype.size();
    container::Scanner scanner{array.input->source()};
    uint64_t offset = 0;
    for (Buffer unused; const auto frame = scanner.next(unused);) {
      const codec::FrameHeader& header = frame->header;
      const bool has_whole_items = offset >= spec.header_size && offset + header.size <= items_end &&
                                   (offset - spec.header_size) % width == 0 && header.size % width == 0 &&
                                   header.layout == Layout{width};
      const bool is_for_gpu = has_whole_items && lists_runs(header.coding) && unpacks_on_gpu(header.coding);
      (is_for_gpu ? for_gpu : for_host).push_back({.frame = *frame, .offset = offset});
      offset += header.size;
    }
    if (offset < items_end) fail(ErrorCode::corrupt, "the file has changed: it ends before its array does");
  }

  std::vector<DecodeTask> for_gpu;
  std::vector<DecodeTask> for_host;
};

// Gives some of an input's frames to the pipeline.
class ChosenFrames final : public pipeline::FrameReader {
 public:
  ChosenFrames(const StoredArray& array, std::span<const DecodeTask> frames)
      : input_{array.input->frames()}, rest_{frames} {}

  std::optional<codec::AnyFrame> next(pipeline::FrameBuffers& /*buffers*/) override {
    if (rest_.empty()) return std::nullopt;
    return std::exchange(rest_, rest_.subspan(1)).front().frame;
  }
  void load(std::span<DecodeTask> tasks, pipeline::FrameBuffers& buffers, engine::ThreadState& thread) override {
    input_.load(tasks, buffers, thread);
  }
  bool is_at_end() const override { return rest_.empty(); }

 private:
  pipeline::StrkReader input_;
  std::span<const DecodeTask> rest_;
};

// The runs of the host's frames, with gaps where the GPU's lie. All threads unpack them.
template <class Place>
class HostRuns final : public pipeline::FrameWriter {
 public:
  HostRuns(const StoredArray& array, std::span<const DecodeTask> frames)
      : array_{&array}, rest_{frames}, cursor_{array.spec.dtype.size()} {
    const Options& options = array.options();
    const pipeline::ContextPool::Lease context{pipeline::ContextPool::shared(),
                                               {.threads = options.threads, .poll = options.poll}};
    ChosenFrames reader{array, frames};
    convert(pipeline::Pipeline::of(*context), reader, *this, {});
  }

  bool takes_packed_frames() const override { return false; }
  uint64_t finish() override { return 0; }

  void write(const codec::AnyFrame& frame, std::vector<DeferredCopy>& /*deferred*/) override {
    const ArraySpec& spec = array_->spec;
    const uint64_t offset = std::exchange(rest_, rest_.subspan(1)).front().offset;
    const uint64_t start = std::max(offset, spec.header_size);
    const uint64_t end = std::min(offset + plain_size(std::get<Frame>(frame)), spec.header_size + spec.items_size());
    if (start >= end) return;
    // The GPU's frames hold whole items, so a gap splits none.
    uint64_t item = (start - spec.header_size) / spec.dtype.size();
    cursor_.start(std::get<Frame>(frame), start - offset, end - offset);
    while (const auto runs = cursor_.next_runs()) {
      values.insert(values.end(), runs->list.values.begin(), runs->list.values.end());
      for (size_t run = 0; run < runs->list.count(); ++run)
        ends.push_back(static_cast<Place>(item += runs->length(run)));
    }
  }

  std::vector<std::byte> values;
  std::vector<Place> ends;

 private:
  const StoredArray* array_;
  std::span<const DecodeTask> rest_;
  ItemCursor cursor_;
};

// Sends the host's runs to their places, and returns those of the GPU's frames between them.
template <class Place>
std::vector<ListPlace> upload_around(const HostRuns<Place>& host, std::span<const DecodeTask> for_gpu,
                                     const ArraySpec& spec, const DeviceRunView& table, cudaStream_t stream) {
  size_t sent = 0;
  uint64_t next_run = 0;
  const auto send_up_to = [&](uint64_t item) {
    const auto runs = static_cast<size_t>(std::ranges::upper_bound(host.ends, item) - host.ends.begin()) - sent;
    if (runs == 0) return;
    cudart::copy_async(static_cast<Place*>(table.ends) + next_run, &host.ends[sent], runs * sizeof(Place), stream);
    cudart::copy_async(table.values + next_run * table.width, &host.values[sent * table.width], runs * table.width,
                       stream);
    sent += runs;
    next_run += runs;
  };
  std::vector<ListPlace> places;
  for (const DecodeTask& task : for_gpu) {
    const uint64_t first_item = (task.offset - spec.header_size) / table.width;
    send_up_to(first_item);
    places.push_back({std::exchange(next_run, next_run + header_of(task).runs), first_item});
  }
  send_up_to(table.items);
  return places;
}

// How many of them one launch takes.
size_t count_for_launch(std::span<const DecodeTask> tasks) {
  constexpr size_t frame_bytes = 32 * KiB;
  constexpr size_t run_bytes = 16;
  size_t count = 0;
  for (size_t bytes = 0; count < tasks.size() && bytes < most_launch_bytes; ++count)
    bytes += frame_bytes + header_of(tasks[count]).payload_size + run_bytes * header_of(tasks[count]).runs;
  return count;
}

void unpack_on_gpu(const StoredArray& array, std::span<DecodeTask> tasks, std::span<const ListPlace> places,
                   const DeviceRunView& table, cudaStream_t stream) {
  Buffer payloads;
  while (!tasks.empty()) {
    if (const auto poll = array.options().poll) poll();
    const size_t count = count_for_launch(tasks);
    pipeline::load_payloads(tasks.first(count), payloads, [&](size_t /*task*/) { return &array.input->source(); });
    engine::gpu::list_runs(tasks.first(count), places.first(count), {table.values, table.ends, table.is_wide()},
                           stream);
    tasks = tasks.subspan(count);
    places = places.subspan(count);
  }
}

template <class Place>
DeviceRunTable unpack_with(const StoredArray& array, cudaStream_t stream) {
  SortedFrames frames{array};
  const HostRuns<Place> host{array, frames.for_host};
  uint64_t runs = host.ends.size();
  for (const DecodeTask& task : frames.for_gpu) runs += header_of(task).runs;
  const auto write = [&](const DeviceRunView& table) {
    const auto places = upload_around(host, frames.for_gpu, array.spec, table, stream);
    unpack_on_gpu(array, frames.for_gpu, places, table, stream);
  };
  return {array.spec.dtype.size(), array.spec.item_count(), runs, write, stream};
}

}  // namespace

DeviceRunTable unpack_table(const StoredArray& array, cudaStream_t stream) {
  const bool is_wide = DeviceRunView{.items = array.spec.item_count()}.is_wide();
  return is_wide ? unpack_with<uint64_t>(array, stream) : unpack_with<uint32_t>(array, stream);
}

}  // namespace streak::array
