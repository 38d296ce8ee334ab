#include "array/gpu/run_table.hpp"

#include "array/gpu/boxes.hpp"
#include "pipeline/batch.hpp"
#include "pipeline/cuda_context.hpp"
#include "runs/gpu/device_runs.hpp"
#include "spec/npy.hpp"

namespace streak::array {
namespace {

// Of the items that are expanded at a time, to be packed.
constexpr size_t usual_piece_bytes = 64 * MiB;

// The bytes of the items from `start` on, in memory that has room for two items more.
ByteView expand_piece(const DeviceRunTable& table, uint64_t start, size_t size, std::byte* memory,
                      cudaStream_t stream) {
  const size_t width = table.view().width;
  const std::array corner{static_cast<int64_t>(start / width)};
  const size_t count = divide_up(start % width + size, width);
  if (size > 0) {
    read_boxes(table,
               {.axes = {{.size = table.view().items, .stride = 1, .count = count, .step = 1, .out_stride = 1}},
                .corners = corner,
                .out = {memory, count * width}},
               stream);
  }
  return {memory + start % width, size};
}

}  // namespace

DeviceRunTable::DeviceRunTable(size_t width, uint64_t items, uint64_t runs, const WriteRuns& write, cudaStream_t stream)
    : view_{.items = items, .runs = runs, .width = static_cast<uint32_t>(width)} {
  // An entry for every two to four runs.
  view_.shift = std::min(static_cast<uint32_t>(std::bit_width(items / std::max<uint64_t>(runs, 1))) + 1,
                         view_.is_wide() ? 63U : 31U);
  const size_t value_bytes = round_up(runs * width, cudart::device_alignment);
  const size_t end_bytes = runs * view_.place_bytes();
  memory_ = cudart::allocate_result(value_bytes + end_bytes + view_.seek_entries() * view_.place_bytes(), stream);
  view_.values = memory_.get();
  view_.ends = view_.values + value_bytes;
  view_.first_runs = view_.values + value_bytes + end_bytes;
  cudart::check_loaded(load_box_kernel(view_));
  write(view_);
  cudart::check(launch_seek_table(view_, stream), "launch a kernel");
  cudart::wait_for(stream);
}

DeviceRunTable::~DeviceRunTable() {
  const cudart::DeviceScope scope{device_, std::nothrow};
  memory_ = {};
}

DeviceRunTable find_table(DeviceSpan items, cudaStream_t stream) {
  const DeviceRunSearch search{items, stream};
  const auto runs = static_cast<uint64_t>(search.count());
  const auto write = [&](const DeviceRunView& table) {
    const cudart::PooledMemory lengths{runs * sizeof(int64_t), stream};
    search.write(table.values, lengths.get<int64_t>());
    cudart::launch_with_scratch(stream, [&](void* temp, size_t& size) {
      return launch_ends(temp, size, lengths.get<int64_t>(), table, stream);
    });
  };
  return {items.width, static_cast<uint64_t>(items.count), runs, write, stream};
}

DeviceRunTable upload_table(RunSpan runs, const ArraySpec& spec, cudaStream_t stream) {
  const auto write = [&](const DeviceRunView& table) {
    const cudart::PooledMemory list{runs.size_bytes(), stream};
    cudart::copy_async(list.get(), runs.data(), runs.size_bytes(), stream);
    cudart::check(launch_store_runs(list.get<Run>(), spec.dtype, table, stream), "launch a kernel");
  };
  return {spec.dtype.size(), spec.item_count(), runs.size(), write, stream};
}

OwnedSpan<Run> download_table(const DeviceRunTable& table, Dtype dtype, cudaStream_t stream) {
  const auto buffer = std::make_shared<Buffer>();
  const std::span runs = as_span_of<Run>(buffer->reserve_whole(table.view().runs * sizeof(Run)));
  const cudart::PooledMemory list{runs.size_bytes(), stream};
  cudart::check(launch_load_runs(table.view(), dtype, list.get<Run>(), stream), "launch a kernel");
  cudart::copy_and_wait(runs.data(), list.get(), runs.size_bytes(), stream);
  return {runs, buffer};
}

DeviceRunTable with_values(const DeviceRunTable& table, size_t new_width, const ConvertValues& convert,
                           cudaStream_t stream) {
  constexpr uint64_t runs_at_once = 256 * KiB;  // Their buffers stay in the cache.
  const DeviceRunView& old = table.view();
  const auto write = [&](const DeviceRunView& made) {
    cudart::copy_async(made.ends, old.ends, old.runs * old.place_bytes(), stream);
    Buffer old_buffer;
    Buffer new_buffer;
    for (uint64_t first = 0; first < old.runs; first += runs_at_once) {
      const size_t runs = std::min(runs_at_once, old.runs - first);
      const auto old_values = old_buffer.reserve_whole(runs * old.width);
      const auto new_values = new_buffer.reserve_whole(runs * new_width);
      cudart::copy_and_wait(old_values.data(), old.values + first * old.width, old_values.size(), stream);
      convert(old_values, new_values);
      cudart::copy_async(made.values + first * new_width, new_values.data(), new_values.size(), stream);
    }
  };
  return {new_width, old.items, old.runs, write, stream};
}

// The encoder chooses each frame's layout from its bytes. So it gets them, some frames at a time.
std::vector<std::byte> pack_table(const DeviceRunTable& table, const ArraySpec& spec, CudaContext& context,
                                  const Options& options, cudaStream_t stream) {
  const auto lease = pipeline::DevicePipelines::of(context).lease({}, options, stream);
  const std::vector<std::byte> header = make_npy_header(spec);
  const uint64_t size = spec.items_size();
  const size_t piece_bytes = std::min<uint64_t>(round_up(usual_piece_bytes, frame_size(options)), size);
  const cudart::PooledMemory memory{piece_bytes + 2 * spec.dtype.size(), stream};
  std::vector<std::byte> encoded;
  io::VectorSink sink{encoded};
  pipeline::StrkWriter writer{sink};
  pipeline::EncodeItem item{{}, header, {}, &writer};
  do {
    item.bytes_before += item.plain.size();
    item.plain = expand_piece(table, item.bytes_before, std::min<uint64_t>(piece_bytes, size - item.bytes_before),
                              memory.get<std::byte>(), stream);
    item.continues = item.bytes_before + item.plain.size() < size;
    cudart::wait_for(stream);
    encode_from_device(*lease.pipeline, item);
  } while (item.continues);
  return encoded;
}

}  // namespace streak::array
