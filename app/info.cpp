// Prints what files hold, as text or JSON.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "attributes.hpp"
#include "batch.hpp"
#include "console.hpp"
#include "files.hpp"
#include "json.hpp"
#include "spec/array_spec.hpp"

namespace streak::app {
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

std::string format_list(const std::vector<size_t>& values) {
  return values.empty() ? "-" : fmt::to_string(fmt::join(values, ", "));
}

std::string size_lines(uint64_t plain_size, uint64_t encoded_size) {
  return fmt::format("  plain    {} ({} bytes)\n  encoded  {} ({} bytes)\n  ratio    {:.2f}\n", format_size(plain_size),
                     plain_size, format_size(encoded_size), encoded_size, ratio(plain_size, encoded_size));
}

std::string array_lines(const Entry& array) {
  return fmt::format("  shape    {}\n  dtype    {}\n", shape_text(array.shape), array.dtype.str());
}

std::string frame_line(const io::FrameInfo& frame) {
  return fmt::format("  frame at {}: {}, {} bytes in {}, {} runs, width {}, phase {}, stride {}\n", frame.position,
                     frame.coding, frame.plain_size, frame.payload_size, frame.runs, frame.width, frame.phase,
                     frame.stride);
}

std::string as_text(const StrkInfo& strk) {
  std::vector<std::string> codings;
  codings.reserve(strk.frames_by_coding.size());
  for (const auto& [coding, frames] : strk.frames_by_coding) codings.push_back(fmt::format("{} {}", frames, coding));
  return fmt::format("{}  runs     {}\n  width    {}\n  stride   {}\n  frames   {}{}\n  streams  {}\n{}",
                     size_lines(strk.file.plain_size, strk.file.encoded_size), strk.runs, format_list(strk.widths),
                     format_list(strk.strides), strk.frames,
                     strk.frames == 0 ? "" : fmt::format(" ({})", fmt::join(codings, ", ")), strk.file.streams,
                     strk.array ? array_lines(*strk.array) : "") +
         attribute_lines(strk.attributes);
}

std::string as_text(const ForeignInfo& file) {
  return fmt::format("  format   {}\n{}  arrays   {}\n{}", file.format, size_lines(file.plain_size, file.encoded_size),
                     file.arrays, file.first ? array_lines(*file.first) : "  shape    -\n") +
         attribute_lines(file.attributes);
}

std::optional<Entry> first_entry(EntryReader& reader) {
  return reader.size() > 0 ? std::optional{reader.describe(0)} : std::nullopt;
}

StrkInfo describe_strk(EntryReader& reader, bool lists_frames) {
  // In the order of streak(5). A coding that is not here comes last.
  StrkInfo strk{
      .frames_by_coding = {{"fill", 0}, {"stored", 0}, {"sparse", 0}, {"runs", 0}, {"differences", 0}, {"rows", 0}}};
  constexpr ptrdiff_t first_list_of_runs = 3;
  auto& codings = strk.frames_by_coding;
  Uses widths;
  Uses strides;
  strk.file = reader.info([&](const io::FrameInfo& frame) {
    auto coding = std::ranges::find(codings, frame.coding, [](const auto& entry) { return entry.first; });
    if (coding == codings.end()) coding = codings.emplace(coding, frame.coding, 0);
    ++coding->second;
    ++strk.frames;
    strk.runs += frame.runs;
    // Outside a list of runs, a width of 1 says nothing of the items.
    if (coding - codings.begin() >= first_list_of_runs || frame.width > 1) widths[frame.width] += frame.plain_size;
    if (frame.stride > 0) strides[frame.stride] += frame.plain_size;
    if (lists_frames) print(frame_line(frame));
  });
  strk.array = first_entry(reader);
  strk.attributes = reader.attributes();
  std::erase_if(codings, [](const auto& entry) { return entry.second == 0; });
  strk.widths = most_used_first(widths);
  strk.strides = most_used_first(strides);
  return strk;
}

ForeignInfo describe_foreign(EntryReader& reader) {
  const io::FileInfo file = reader.info();
  return {.format = reader.format().name,
          .plain_size = file.plain_size,
          .encoded_size = file.encoded_size,
          .arrays = reader.size(),
          .first = first_entry(reader),
          .attributes = reader.format().holds_masks ? Attributes{} : reader.attributes()};
}

io::FileInfo print_info(const Command& command, const Task& task) {
  io::FileSource input = open_input(command, task);
  input.refuse_changes();
  EntryReader reader = open_reader(command, task, input, task.input);
  const std::string title = display_name(task.input) + '\n';
  if (is_foreign(&reader.format())) {
    const ForeignInfo file = describe_foreign(reader);
    print(command.json ? json_line(task.input, file) : title + as_text(file));
    return {.plain_size = file.plain_size, .encoded_size = file.encoded_size};
  }
  const bool lists_frames = command.verbosity == Verbosity::verbose && !command.json;
  if (lists_frames) print(title);
  const StrkInfo file = describe_strk(reader, lists_frames);
  print(command.json ? json_line(task.input, file) : (lists_frames ? "" : title) + as_text(file));
  return file.file;
}

}  // namespace

void run_info(const Command& command, const Plan& plan, BatchStats& stats) {
  const bool lists_labels = command.format_options.labels;
  io::FileInfo total;
  for (const Task& task : plan.tasks) {
    stats.attempt(task, [&] {
      if (lists_labels) {
        print_labels(command, task);
        return;
      }
      const io::FileInfo file = print_info(command, task);
      // A few files may state more than 2^64 bytes.
      total.plain_size += std::min(file.plain_size, UINT64_MAX - total.plain_size);
      total.encoded_size += file.encoded_size;
    });
  }
  const size_t files = plan.tasks.size() - stats.failed;
  if (command.recursive && !command.json && !lists_labels && files > 0)
    print(fmt::format("total of {} file{}\n{}", files, files == 1 ? "" : "s",
                      size_lines(total.plain_size, total.encoded_size)));
}

}  // namespace streak::app
