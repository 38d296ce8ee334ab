#include "pipeline/formats/description.hpp"

#include <map>

#include "format/foreign/reader.hpp"
#include "format/strk/scanner.hpp"

namespace streak::pipeline {
namespace {

// For each value of a header's field, the plain bytes of the frames that have it.
using Uses = std::map<size_t, uint64_t>;

std::vector<size_t> most_used_first(const Uses& uses) {
  std::vector<size_t> values;
  values.reserve(uses.size());
  for (const auto& entry : uses) values.push_back(entry.first);
  std::ranges::sort(values, std::greater{}, [&](size_t value) { return std::pair{uses.at(value), value}; });
  return values;
}

FrameDescription describe(const strk::ScannedFrame& frame) {
  const strk::FrameHeader& header = frame.header;
  return {.position = frame.position,
          .coding = name_of(header.coding),
          .plain_size = header.size,
          .payload_size = header.payload_size,
          .runs = header.runs,
          .layout = header.layout,
          .stride = header.stride};
}

uint64_t add_up_frames(format::Reader& reader) {
  uint64_t plain_size = 0;
  for (const auto frames = reader.make_unpacker(); const auto size = frames->take();) plain_size += *size;
  return plain_size;
}

}  // namespace

StrkDescription describe_strk(io::Source& source, const std::function<void(const FrameDescription&)>& on_frame) {
  StrkDescription file;
  Uses widths;
  Uses strides;
  std::map<strk::Coding, uint64_t> codings;
  strk::Scanner scanner{source};
  for (Buffer payload; const auto frame = scanner.next(payload);) {
    const strk::FrameHeader& header = frame->header;
    ++file.frames;
    ++codings[header.coding];
    file.runs += header.runs;
    // Outside a list of runs, a width of 1 says nothing of the items.
    if (lists_runs(header.coding) || header.layout.width > 1) widths[header.layout.width] += header.size;
    if (header.stride > 0) strides[header.stride] += header.size;
    on_frame(describe(*frame));
  }
  file.plain_size = scanner.plain_size();
  file.encoded_size = scanner.position();
  file.streams = scanner.streams();
  file.widths = most_used_first(widths);
  file.strides = most_used_first(strides);
  for (const auto& [coding, frames] : codings) file.frames_by_coding.emplace_back(name_of(coding), frames);
  return file;
}

ForeignDescription describe_foreign(io::Source& source, const Format& format, const Settings& settings) {
  foreign::Reader reader{format, source, settings, foreign::cached_frame_bytes};
  const auto forecast = reader.forecast();
  const auto arrays = reader.arrays();
  return {.plain_size = forecast ? forecast->plain_size : add_up_frames(reader),
          .encoded_size = source.size().value_or(reader.bytes_taken()),
          .arrays = arrays.size(),
          .shape = arrays.empty() ? Shape{} : arrays[0].shape};
}

}  // namespace streak::pipeline
