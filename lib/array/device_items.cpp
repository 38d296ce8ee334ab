#include "array/device_items.hpp"

#include "io/sink.hpp"
#include "pipeline/batch.hpp"
#include "pipeline/cuda_context.hpp"
#include "pipeline/strk_io.hpp"
#include "spec/npy.hpp"
#include "spec/values.hpp"
#include "support/error.hpp"

namespace streak {
namespace {

void check_counts(size_t arrays, size_t outputs) {
  if (arrays != outputs) fail(ErrorCode::invalid_argument, "there are {} arrays, but {} outputs", arrays, outputs);
}

ByteView bytes_of(const DeviceItems& array) {
  const ArraySpec spec{array.dtype, array.shape, array.order};
  spec.check_limits();
  return {static_cast<const std::byte*>(array.data), spec.items_size()};
}

std::span<std::byte> output_for(const Array& array, void* out) {
  return {static_cast<std::byte*>(out), value_spec(array::StoredArray::of(array).spec).items_size()};
}

template <class Item>
void throw_first_error(const std::vector<Item>& items) {
  for (size_t index = 0; index < items.size(); ++index) {
    const std::optional<Error>& error = items[index].error;
    if (!error) continue;
    const std::string name = items.size() > 1 ? fmt::format("array {}: ", index) : "";
    throw Error{error->code(), name + error->what(), error->cause()};
  }
}

}  // namespace

void array::encode_arrays(pipeline::Pipeline& pipeline, std::span<const DeviceItems> arrays,
                          std::span<std::vector<std::byte>> encoded) {
  std::deque<std::vector<std::byte>> headers;
  std::deque<io::VectorSink> sinks;
  std::deque<pipeline::StrkWriter> writers;
  std::vector<pipeline::EncodeItem> items;
  for (size_t index = 0; const DeviceItems& array : arrays) {
    std::vector<std::byte>& out = encoded[index++];
    out.clear();
    headers.push_back(make_npy_header({array.dtype, array.shape, array.order}));
    items.push_back({{}, headers.back(), bytes_of(array), &writers.emplace_back(sinks.emplace_back(out))});
  }
  encode_batch(pipeline, items);
  throw_first_error(items);
}

void array::decode_arrays(pipeline::Pipeline& pipeline, std::span<const Array> arrays, std::span<void* const> out) {
  std::vector<pipeline::DecodeItem> items;
  std::vector<Array> unscaled;  // Scaling is applied to the runs, and an operation's are packed, on the host.
  for (size_t index = 0; const Array& array : arrays) {
    const StoredArray& given = StoredArray::of(array);
    const StoredArray& stored =
        given.spec.scaling || given.unpacked ? StoredArray::of(unscaled.emplace_back(with_npy_header(given))) : given;
    const io::Range range{stored.spec.header_size, stored.spec.items_size()};
    items.push_back({{}, &stored.input->source(), range, output_for(array, out[index++]), &stored.input->streams()});
  }
  decode_batch(pipeline, items);
  for (pipeline::DecodeItem& item : items) {
    if (item.error || item.size == item.plain.size()) continue;
    item.error = Error{ErrorCode::corrupt, "the file has changed: it ends before its array does"};
  }
  throw_first_error(items);
}

void encode_arrays(CudaContext& context, std::span<const DeviceItems> arrays, std::span<std::vector<std::byte>> encoded,
                   const Options& options, CUstream_st* stream) {
  check_counts(arrays.size(), encoded.size());
  std::vector<ByteView> buffers(arrays.size());
  std::ranges::transform(arrays, buffers.begin(), bytes_of);
  const auto lease = pipeline::DevicePipelines::of(context).lease(buffers, options, stream);
  array::encode_arrays(*lease.pipeline, arrays, encoded);
}

void decode_arrays(CudaContext& context, std::span<const Array> arrays, std::span<void* const> out,
                   const Options& options, CUstream_st* stream) {
  check_counts(arrays.size(), out.size());
  std::vector<ByteView> buffers(arrays.size());
  std::ranges::transform(arrays, out, buffers.begin(), output_for);
  const auto lease = pipeline::DevicePipelines::of(context).lease(buffers, options, stream);
  array::decode_arrays(*lease.pipeline, arrays, out);
}

}  // namespace streak
