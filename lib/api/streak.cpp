// The public functions: each is a source, a sink and a codec.
#include <streak/streak.hpp>

#include "api/current_device.hpp"
#include "api/output_file.hpp"
#include "format/strk/directory.hpp"
#include "io/limited_sink.hpp"
#include "io/memory.hpp"
#include "io/stream.hpp"
#include "pipeline/codec.hpp"

namespace streak {
namespace {

using Path = std::filesystem::path;

// These two return the output's size.
uint64_t run_encoder(io::Source& source, io::Sink& sink, const Options& options) {
  return api::keeping_current_device(options,
                                     [&] { return pipeline::Codec{options}.encode(source, sink).encoded_size; });
}

uint64_t run_decoder(io::Source& source, io::Sink& sink, const Options& options, uint64_t limit) {
  io::LimitedSink limited{sink, limit};
  if (const auto forecast = strk::add_up_streams(source)) limited.check(0, forecast->plain_size);  // Before any work.
  return api::keeping_current_device(options,
                                     [&] { return pipeline::Codec{options}.decode(source, limited).plain_size; });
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
  const auto forecast = strk::add_up_streams(source);
  if (forecast && forecast->plain_size <= options.max_output) plain.reserve(forecast->plain_size);
  run_decoder(source, sink, options, options.max_output);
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
  return run_decoder(source, sink, options, io::no_limit);
}

// Runs are listed only while a value and four bytes for each take no more room than the frame. No coding passes that by
// more than a byte for every 15 items. The rest is for headers and the index.
size_t max_encoded_size(size_t plain_size) {
  if (plain_size > max_plain_bytes) throw Error{"the plain size passes 2^63 - 1 bytes"};
  return plain_size + plain_size / 8 + 256;
}

void encode_file(const Path& plain, const Path& encoded, const Options& options) {
  io::FileSource source{plain.native()};
  api::write_file(encoded, &source, [&](io::Sink& sink) { run_encoder(source, sink, options); });
}

void decode_file(const Path& encoded, const Path& plain, const Options& options) {
  io::FileSource source{encoded.native()};
  api::write_file(plain, &source, [&](io::Sink& sink) { run_decoder(source, sink, options, options.max_output); });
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
  run_decoder(source, sink, options, options.max_output);
  sink.flush();
}

}  // namespace streak
