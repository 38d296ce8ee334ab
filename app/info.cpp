// Describes .strk files from their headers alone, and foreign ones in brief.
#include <fmt/format.h>

#include <map>

#include "figures.hpp"
#include "format/strk/scanner.hpp"
#include "format/text.hpp"
#include "input.hpp"
#include "messages.hpp"
#include "reading.hpp"
#include "tally.hpp"

namespace streak::app {
namespace {

// Which values a header field takes.
class Spread {
 public:
  void add(size_t value, uint64_t plain_size) { bytes_[value] += plain_size; }

  std::string text() const { return bytes_.empty() ? "-" : fmt::to_string(fmt::join(by_use(), ", ")); }

  std::string json(std::string_view name) const {
    const std::string first = bytes_.empty() ? "null" : fmt::to_string(by_use().front());
    return fmt::format(R"("{0}": {1}, "{0}s": [{2}])", name, first, fmt::join(by_use(), ", "));
  }

 private:
  std::vector<size_t> by_use() const {
    std::vector<size_t> values;
    values.reserve(bytes_.size());
    for (const auto& entry : bytes_) values.push_back(entry.first);
    std::ranges::sort(values, std::greater{}, [&](size_t value) { return std::pair{bytes_.at(value), value}; });
    return values;
  }

  std::map<size_t, uint64_t> bytes_;
};

struct Description {
  uint64_t plain_size = 0;
  uint64_t encoded_size = 0;
  uint64_t streams = 0;
  uint64_t frames = 0;
  uint64_t runs = 0;
  Spread widths;
  Spread strides;
  std::map<strk::Coding, uint64_t> frames_by_coding;

  std::string codings(fmt::format_string<std::string_view, const uint64_t&> entry_format) const {
    std::string text;
    for (const auto& [coding, count] : frames_by_coding) {
      text += (text.empty() ? "" : ", ") + fmt::format(entry_format, name_of(coding), count);
    }
    return text;
  }
};

std::string frame_line(const strk::ScannedFrame& frame) {
  const strk::FrameHeader& header = frame.header;
  return fmt::format("  frame at {}: {}, {} bytes in {}, {} runs, width {}, phase {}, stride {}\n", frame.position,
                     name_of(header.coding), header.size, header.payload_size, header.runs, header.layout.width,
                     header.layout.phase, header.stride);
}

Description describe(io::Source& source, bool list_frames) {
  Description file;
  strk::Scanner scanner{source};
  for (Buffer payload; const auto frame = scanner.next(payload);) {
    const strk::FrameHeader& header = frame->header;
    ++file.frames;
    ++file.frames_by_coding[header.coding];
    file.runs += header.runs;
    // Outside a list of runs, a width of 1 says nothing of the items.
    const bool has_items = lists_runs(header.coding) || header.layout.width > 1;
    if (has_items) file.widths.add(header.layout.width, header.size);
    if (header.stride > 0) file.strides.add(header.stride, header.size);
    if (list_frames) print(frame_line(*frame));
  }
  file.plain_size = scanner.plain_size();
  file.encoded_size = scanner.position();
  file.streams = scanner.streams();
  return file;
}

std::string size_lines(uint64_t plain_size, uint64_t encoded_size) {
  return fmt::format("  plain    {} ({} bytes)\n  encoded  {} ({} bytes)\n  ratio    {:.2f}\n", size_text(plain_size),
                     plain_size, size_text(encoded_size), encoded_size, ratio(plain_size, encoded_size));
}

std::string as_text(const Description& file) {
  return fmt::format("{}  runs     {}\n  width    {}\n  stride   {}\n  frames   {}{}\n  streams  {}\n",
                     size_lines(file.plain_size, file.encoded_size), file.runs, file.widths.text(), file.strides.text(),
                     file.frames, file.frames == 0 ? "" : " (" + file.codings("{1} {0}") + ")", file.streams);
}

std::string as_json(const std::string& name, const Description& file) {
  return fmt::format(R"({{"file": {}, "plain_bytes": {}, "encoded_bytes": {}, "ratio": {:.4f}, "runs": {}, )"
                     R"({}, {}, "frames": {}, "codings": {{{}}}, "streams": {}}})"
                     "\n",
                     format::json_string(name), file.plain_size, file.encoded_size,
                     ratio(file.plain_size, file.encoded_size), file.runs, file.widths.json("width"),
                     file.strides.json("stride"), file.frames, file.codings(R"("{}": {})"), file.streams);
}

uint64_t add_up_frames(format::Reader& reader) {
  uint64_t plain_size = 0;
  for (const auto frames = reader.make_unpacker(); const auto size = frames->take();) plain_size += *size;
  return plain_size;
}

// Its shape is that of its first array.
std::string describe_foreign(const Command& command, const Task& task, const Reading& reading) {
  const uint64_t plain_size =
      reading.arrays().empty() ? add_up_frames(*reading.reader()) : reading.plain_size().value_or(0);
  const uint64_t size = reading.input().size().value_or(reading.reader()->bytes_taken());
  const auto arrays = reading.arrays();
  const foreign::Shape shape = arrays.empty() ? foreign::Shape{} : arrays[0].shape;
  if (command.json) {
    return fmt::format(R"({{"file": {}, "format": "{}", "plain_bytes": {}, "encoded_bytes": {}, "ratio": {:.4f}, )"
                       R"("arrays": {}, "shape": [{}]}})"
                       "\n",
                       format::json_string(task.input), reading.format().name, plain_size, size,
                       ratio(plain_size, size), arrays.size(), fmt::join(shape, ", "));
  }
  return fmt::format("{}\n  format   {}\n{}  arrays   {}\n  shape    {}\n", display_name(task.input),
                     reading.format().name, size_lines(plain_size, size), arrays.size(),
                     shape.empty() ? "-" : foreign::shape_text(shape));
}

}  // namespace

Status run_info(const Command& command) {
  const bool list_frames = command.verbosity == Verbosity::verbose && !command.json;
  return for_each_input(command, [&](const Task& task) {
    io::FileSource input = open_input(command, task);
    if (const Format& format = format_of(command, task, input); is_foreign(&format)) {
      print(describe_foreign(command, task, Reading{command, format, input}));
      return;
    }
    const std::string title = display_name(task.input) + '\n';
    if (list_frames) print(title);
    const Description file = describe(input, list_frames);
    print(command.json ? as_json(task.input, file) : (list_frames ? "" : title) + as_text(file));
  });
}

}  // namespace streak::app
