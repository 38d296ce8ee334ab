// The public functions: each is a source, a sink and a codec.
#include <streak/streak.hpp>

#include "api/current_device.hpp"
#include "api/output_file.hpp"
#include "io/limited_sink.hpp"
#include "io/memory.hpp"
#include "io/stream.hpp"
#include "pipeline/codec.hpp"
#include "pipeline/plain_size.hpp"

namespace streak {
namespace {

using Path = std::filesystem::path;

// These two return the output's size.
uint64_t run_encoder(io::Source& source, io::Sink& sink, const Options& options) {
  return api::keeping_current_device(options,
                                     [&] { return pipeline::Codec{options}.encode(source, sink).encoded_size; });
}

uint64_t run_decoder(io::Source& source, io::Sink& sink, const Options& options) {
  return api::keeping_current_device(options, [&] { return pipeline::Codec{options}.decode(source, sink).plain_size; });
}

// Refuses too large an output before any work, where that can be told. Returns its size, or else 0.
uint64_t check_stated_size(const io::Source& source, const Options& options) {
  const uint64_t size = pipeline::stated_plain_size(source).value_or(0);
  io::check_limit(0, size, options.max_output);
  return size;
}

void decode_within_limit(io::Source& source, io::Sink& sink, const Options& options) {
  io::LimitedSink limited{sink, options.max_output};
  run_decoder(source, limited, options);
}

}  // namespace

std::vector<std::byte> encode(ByteView plain, const Options& options) {
  std::vector<std::byte> encoded;
  io::MemorySource source{plain};
  io::VectorSink sink{encoded};
  run_encoder(source, sink, options);
  return encoded;
}

std::vector<std::byte> decode(ByteView encoded, const Options& options) {
  std::vector<std::byte> plain;
  io::MemorySource source{encoded};
  io::VectorSink sink{plain};
  plain.reserve(check_stated_size(source, options));
  decode_within_limit(source, sink, options);
  return plain;
}

size_t encode_into(ByteView plain, std::span<std::byte> encoded, const Options& options) {
  io::MemorySource source{plain};
  io::SpanSink sink{encoded};
  return run_encoder(source, sink, options);
}

size_t decode_into(ByteView encoded, std::span<std::byte> plain, const Options& options) {
  io::MemorySource source{encoded};
  io::SpanSink sink{plain};
  return run_decoder(source, sink, options);
}

// Runs are listed only while a value and four bytes for each take no more room than the frame. No coding passes that by
// more than a byte for every 15 items. The rest is for headers and the index.
size_t max_encoded_size(size_t plain_size) {
  if (plain_size > max_plain_bytes) throw Error{too_many_plain_bytes};
  return plain_size + plain_size / 8 + 256;
}

void encode_file(const Path& plain, const Path& encoded, const Options& options) {
  io::FileSource source{plain.native()};
  api::write_file(encoded, &source, [&](io::Sink& sink) { run_encoder(source, sink, options); });
}

void decode_file(const Path& encoded, const Path& plain, const Options& options) {
  io::FileSource source{encoded.native()};
  check_stated_size(source, options);
  api::write_file(plain, &source, [&](io::Sink& sink) { decode_within_limit(source, sink, options); });
}

void encode_stream(std::istream& plain, std::ostream& encoded, const Options& options) {
  io::StreamSource source{plain};
  io::StreamSink sink{encoded};
  run_encoder(source, sink, options);
  sink.flush();
}

void decode_stream(std::istream& encoded, std::ostream& plain, const Options& options) {
  io::StreamSource source{encoded};
  io::StreamSink sink{plain};
  decode_within_limit(source, sink, options);
  sink.flush();
}

}  // namespace streak
