// The batches of the public interface, as the pipeline's.
#include "pipeline/batch.hpp"

namespace streak::pipeline {
namespace {

ByteView input_of(const BatchItem& item) { return {static_cast<const std::byte*>(item.input), item.input_size}; }
std::span<std::byte> output_of(const BatchItem& item) { return {static_cast<std::byte*>(item.output), item.capacity}; }

template <class Item>
void copy_results(const std::vector<Item>& from, std::span<BatchItem> to) {
  for (size_t index = 0; index < to.size(); ++index) {
    to[index].size = from[index].size;
    to[index].error = from[index].error;
  }
}

uint64_t size_or_throw(const ItemResult& result) {
  if (result.error) throw Error{*result.error};
  return result.size;
}

}  // namespace

uint64_t encode_from_device(Pipeline& pipeline, EncodeItem item) {
  encode_batch(pipeline, {&item, 1});
  return size_or_throw(item);
}

uint64_t decode_to_device(Pipeline& pipeline, DecodeItem item) {
  decode_batch(pipeline, {&item, 1});
  return size_or_throw(item);
}

void encode_batch(Pipeline& pipeline, std::span<BatchItem> items) {
  std::deque<io::SpanSink> sinks;
  std::deque<StrkWriter> writers;
  std::vector<EncodeItem> own;
  for (const BatchItem& item : items) {
    EncodeItem& added = own.emplace_back();
    added.error = item.error;
    added.plain = input_of(item);
    added.encoded = &writers.emplace_back(sinks.emplace_back(output_of(item)));
  }
  encode_batch(pipeline, own);
  copy_results(own, items);
}

void decode_batch(Pipeline& pipeline, std::span<BatchItem> items) {
  std::deque<io::MemorySource> sources;
  std::vector<DecodeItem> own;
  for (const BatchItem& item : items) {
    DecodeItem& added = own.emplace_back();
    added.error = item.error;
    added.encoded = &sources.emplace_back(input_of(item));
    added.plain = output_of(item);
  }
  decode_batch(pipeline, own);
  copy_results(own, items);
}

}  // namespace streak::pipeline
