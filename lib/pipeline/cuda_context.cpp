#include "pipeline/cuda_context.hpp"

#include "cuda/device.hpp"
#include "io/file_kinds.hpp"
#include "io/new_file.hpp"
#include "pipeline/batch.hpp"
#include "pipeline/seekable_input.hpp"
#include "pipeline/strk_io.hpp"

namespace streak {

using pipeline::DevicePipelines;

namespace {

ByteView bytes_at(const void* start, size_t size) { return {static_cast<const std::byte*>(start), size}; }

template <class Sink>
size_t encode_to(DevicePipelines& pipelines, ByteView plain, Sink& sink, const Options& options, CUstream_st* stream) {
  pipeline::StrkWriter writer{sink};
  return encode_from_device(*pipelines.lease({&plain, 1}, options, stream).pipeline, {{}, {}, plain, &writer});
}

size_t decode_range(DevicePipelines& pipelines, const Reader& encoded, io::Range range, void* plain, size_t size,
                    CUstream_st* stream) {
  const pipeline::SeekableInput& input = *pipeline::SeekableInput::of(encoded);
  const auto lease = pipelines.lease(std::array{bytes_at(plain, size)}, input.options(), stream);
  const std::span memory{static_cast<std::byte*>(plain), std::min<uint64_t>(size, input.plain_size())};
  return pipeline::decode_to_device(*lease.pipeline, {{}, &input.source(), range, memory, &input.streams()});
}

// Gives an error to each item whose buffers lie in the wrong memory, and clears the others' results.
void check_buffers(std::span<BatchItem> items, engine::Memory inputs) {
  cudart::DeviceMemoryChecker checker{cudart::current_device()};
  for (BatchItem& item : items) {
    item.size = 0;
    item.error.reset();
    try {
      const ByteView input = bytes_at(item.input, item.input_size);
      const ByteView output = bytes_at(item.output, item.capacity);
      checker.check(inputs == engine::Memory::device ? input : output);
      checker.check_host(inputs == engine::Memory::device ? output : input);
    } catch (const Error& error) {
      item.error = error;
    }
  }
}

}  // namespace

DevicePipelines::DevicePipelines() {
  cudart::current_device();
  devices_.reset(std::make_unique<Devices>());
}

DevicePipelines::Lease DevicePipelines::lease(std::span<const ByteView> buffers, const Options& options,
                                              CUstream_st* stream) {
  auto& [mutex, pipelines] = cudart::unless_forked(devices_);
  std::unique_lock lock{mutex};
  const int device = cudart::current_device();
  cudart::refuse_capture(stream);  // Starting an engine would spoil it.
  if (!pipelines.contains(device)) pipelines.emplace(device, engine::make_gpu_engine(device, engine::Memory::device));
  Pipeline& pipeline = pipelines.at(device);
  pipeline.set_options(options);
  for (cudart::DeviceMemoryChecker checker{device}; const ByteView buffer : buffers) checker.check(buffer);
  cudart::wait_for(stream);
  return {std::move(lock), &pipeline};
}

CudaContext::CudaContext() : pipelines_{std::make_unique<DevicePipelines>()} {}
CudaContext::CudaContext(CudaContext&&) noexcept = default;
CudaContext& CudaContext::operator=(CudaContext&&) noexcept = default;
CudaContext::~CudaContext() = default;

std::vector<std::byte> CudaContext::encode(const void* plain, size_t size, const Options& options,
                                           CUstream_st* stream) {
  std::vector<std::byte> encoded;
  io::VectorSink sink{encoded};
  encode_to<io::Sink>(*pipelines_, bytes_at(plain, size), sink, options, stream);
  return encoded;
}

size_t CudaContext::encode_into(const void* plain, size_t size, std::span<std::byte> encoded, const Options& options,
                                CUstream_st* stream) {
  cudart::DeviceMemoryChecker{cudart::current_device()}.check_host(encoded);
  io::SpanSink sink{encoded};
  return encode_to(*pipelines_, bytes_at(plain, size), sink, options, stream);
}

void CudaContext::encode_file(const void* plain, size_t size, const std::filesystem::path& encoded,
                              const Options& options, CUstream_st* stream) {
  io::check_suffix(encoded.native(), ".strk");
  io::write_file(encoded, nullptr,
                 [&](io::Sink& sink) { encode_to(*pipelines_, bytes_at(plain, size), sink, options, stream); });
}

size_t CudaContext::decode_into(const Reader& encoded, void* plain, size_t capacity, CUstream_st* stream) {
  return decode_range(*pipelines_, encoded, {}, plain, capacity, stream);
}

size_t CudaContext::read(const Reader& encoded, uint64_t offset, void* plain, size_t size, CUstream_st* stream) {
  return decode_range(*pipelines_, encoded, {.start = offset, .length = size}, plain, size, stream);
}

void CudaContext::encode_batch(std::span<BatchItem> items, const Options& options, CUstream_st* stream) {
  const auto lease = pipelines_->lease({}, options, stream);
  check_buffers(items, engine::Memory::device);
  pipeline::encode_batch(*lease.pipeline, items);
}

void CudaContext::decode_batch(std::span<BatchItem> items, const Options& options, CUstream_st* stream) {
  const auto lease = pipelines_->lease({}, options, stream);
  check_buffers(items, engine::Memory::host);
  pipeline::decode_batch(*lease.pipeline, items);
}

}  // namespace streak
