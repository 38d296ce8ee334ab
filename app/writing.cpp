#include "writing.hpp"

#include "io/limited_sink.hpp"
#include "pipeline/formats/array_sink.hpp"

namespace streak::app {
namespace {

using pipeline::Report;

// If the user has given the output a foreign format's suffix.
void warn_of_suffix(const Work& work, std::string_view content) {
  const auto& name = work.command->output;
  if (name && is_foreign(pipeline::format_by_suffix(*name)))
    work.warnings->push_back(fmt::format("in spite of its suffix, {} holds {}", *name, content));
}

io::LimitedSink limited_sink(const Work& work, Output& output, bool has_late_header) {
  return {has_late_header ? output.rewritable_sink() : output.sink(), work.command->max_output};
}

Written decode_to_bytes(const Work& work, Output& output) {
  if (is_foreign(&work.reading->format())) warn_of_suffix(work, "plain bytes; convert writes that format");
  io::LimitedSink sink = limited_sink(work, output, false);
  Report report = work.reading->decode(sink, work.request);
  output.finish();
  return {.report = std::move(report)};
}

Written decode_to_array(const Work& work, Output& output) {
  const std::string& name = work.task->output;
  if (work.command->range && !work.reading->arrays().empty()) {
    throw Error{"a range has no shape, so it cannot go to " + pipeline::suffix_of(name)};
  }
  std::optional<io::LimitedSink> limited;
  pipeline::ArraySink sink{name, *work.reading, [&](bool has_late_header) -> io::Sink& {
                             return limited.emplace(limited_sink(work, output, has_late_header));
                           }};
  Report report = work.reading->decode(sink, work.request);
  const std::string late_header = sink.finish(report.plain_size);
  output.finish(std::as_bytes(std::span{late_header}));
  if (!sink.has_header()) work.warnings->push_back(name + " holds plain bytes; --shape gives it a header");
  return {.report = std::move(report), .has_added_header = sink.has_added_header()};
}

}  // namespace

Report test(const Work& work) {
  uint64_t done = 0;
  const auto advance = [&](uint64_t bytes) {
    io::check_limit(std::exchange(done, done + bytes), bytes, work.command->max_output);
    work.request.advance(bytes);
  };
  return work.reading->test({.range = work.request.range, .advance = advance});
}

Written decode_to(const Work& work, Output& output) {
  // A name that streak has made up is that of the original, which needs nothing added.
  const bool may_need_header = work.command->output || !work.reading->arrays().empty();
  const bool is_array = may_need_header && pipeline::ArraySink::suits(work.task->output);
  return is_array ? decode_to_array(work, output) : decode_to_bytes(work, output);
}

Written encode_to(const Work& work, Output& output) {
  const Format* to = work.command->to;
  if (!is_foreign(to)) warn_of_suffix(work, ".strk data; --to chooses the format");
  io::LimitedSink sink = limited_sink(work, output, to->has_late_header);
  pipeline::Encoded encoded = work.reading->encode(sink, work.request);
  output.finish(encoded.late_header);
  return {.report = std::move(encoded.report)};
}

}  // namespace streak::app
