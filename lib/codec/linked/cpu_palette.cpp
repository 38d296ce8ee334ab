// Changes a frame's values without coding its runs again.
#include "codec/linked/cpu.hpp"
#include "codec/linked/reader.hpp"
#include "codec/linked/writer.hpp"

namespace streak::codec::linked {

PackedFrame with_new_values(const PackedFrame& frame, const std::function<void(ByteView, std::span<std::byte>)>& change,
                            const Labelling& changed, Buffer& buffer) {
  const auto width = static_cast<uint32_t>(frame.header.layout.width);
  BitSource source{frame.payload.data(), static_cast<uint32_t>(frame.payload.size())};
  Outline old{};
  if (!read_outline(source, frame.header.runs, width, old)) throw std::logic_error{"the frame has not been checked"};
  const uint32_t label_count = old.last_label + 1;
  std::vector<std::byte> old_values(size_t{label_count} * width);
  read_palette<SingleThread>(source, old, width, old_values.data());
  std::vector<std::byte> values(old_values.size());
  change(old_values, values);
  const auto palette = [&](uint32_t label, uint32_t byte) {
    return std::to_integer<uint32_t>(values[size_t{label} * width + byte]);
  };

  Outline outline = old;
  measure_palette<SingleThread>(outline, label_count, width, palette);
  outline.lay_out(frame.header.runs, width);
  const ByteView lanes = frame.payload.subspan(old.size);
  const auto payload = buffer.reserve(outline.size + lanes.size() + sizeof(uint64_t));
  std::ranges::fill(payload.first(outline.size + sizeof(uint64_t)), std::byte{0});
  const BitSink<SingleThread> preamble{reinterpret_cast<uint32_t*>(payload.data()), 0};
  BitSink sink = preamble;
  outline.visit(frame.header.runs, width, [&](uint32_t bits, uint32_t count) { sink.put(bits, count); });
  for (source = source.from(sink.position); sink.position < outline.palette_at;) {
    const uint32_t count = std::min(outline.palette_at - sink.position, 24U);
    sink.put(source.take(count), count);
  }
  write_palette(preamble, outline, width, palette);
  copy_into(payload.subspan(outline.size), lanes);

  PackedFrame result{frame.header, payload.first(outline.size + lanes.size())};
  result.header.payload_size = static_cast<uint32_t>(result.payload.size());
  std::vector<uint64_t> keys(changed.palette.size() / width);
  result.header.content_check = content_check({.list = {.width = width}}, changed, keys.data());
  return result;
}

}  // namespace streak::codec::linked
