#include "pipeline/frame_readers.hpp"

#include "support/error.hpp"

namespace streak::pipeline {

std::optional<codec::AnyFrame> PlainReader::next(FrameBuffers& buffers) {
  const ByteView bytes = cursor_.read(buffers.unpacked.reserve(frame_size_));
  return bytes.empty() ? std::nullopt : std::optional<codec::AnyFrame>{Bytes{bytes}};
}

std::optional<codec::AnyFrame> BuildingReader::next(FrameBuffers& buffers) {
  return builder().next(buffers.unpacked, [this] { return add_more(builder()); });
}

void BuildingReader::prepare_to_pack(const Options& options) {
  const bool is_free = options.frame_size == 0 && options.level <= Options{}.level;
  builder().set_frame_size(is_free ? largest_frame(frame_size(options)) : frame_size(options),
                           options.level >= Options{}.level);
}

bool BuildingReader::read_into(std::span<std::byte> plain, Pass& pass) {
  if (builder_) return false;
  FrameBuilder& out = builder_.emplace(width, plain);
  for (uint64_t reported = 0; add_more(out); reported = out.filled()) pass.advance(out.filled() - reported);
  out.flush();
  if (out.filled() < plain.size()) fail(ErrorCode::corrupt, "it holds less than its shape does");
  return true;
}

std::vector<std::byte> BuildingReader::peek_frames(size_t size) {
  return builder().peek(size, [this] { return add_more(builder()); });
}

// Frames that only pass through stay in a core's cache.
FrameBuilder& BuildingReader::builder() {
  return builder_ ? *builder_ : builder_.emplace(width, largest_frame(FrameBuilder::cached_frame_size));
}

}  // namespace streak::pipeline
