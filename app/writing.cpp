#include "writing.hpp"

#include "array_sink.hpp"
#include "format/foreign/writer.hpp"
#include "format/strk/writer.hpp"
#include "io/limited_sink.hpp"

namespace streak::app {
namespace {

using pipeline::Report;

Report decode(const Work& work, io::Sink& sink) {
  return work.codec->decode(work.reading->input(), *work.reading->reader(), sink, work.request);
}

Report encode(const Work& work, format::Writer& writer) {
  format::Reader* reader = work.reading->reader();
  io::Source& input = work.reading->input();
  return reader ? work.codec->convert(input, *reader, writer, work.request)
                : work.codec->encode(input, writer, work.request);
}

// If the user has given the output a foreign format's suffix.
void warn_of_suffix(const Work& work, std::string_view content) {
  const auto& name = work.command->output;
  if (name && is_foreign(format_by_suffix(*name)))
    work.warnings->push_back(fmt::format("in spite of its suffix, {} holds {}", *name, content));
}

}  // namespace

Report decode_to_sink(const Work& work, io::Sink& sink) {
  io::LimitedSink limited{sink, work.command->max_output};
  return decode(work, limited);
}

Report decode_to(const Work& work, Output& output) {
  const Command& command = *work.command;
  const Reading& reading = *work.reading;
  // A name that streak has made up is that of the original, which needs nothing added.
  if (!ArraySink::suits(work.task->output) || (!command.output && reading.arrays().empty())) {
    if (is_foreign(&reading.format())) warn_of_suffix(work, "plain bytes; convert writes that format");
    Report report = decode_to_sink(work, output.sink());
    output.finish();
    return report;
  }
  ArraySink sink{command, work.task->output, reading, output};
  Report report = decode(work, sink);
  if (!sink.finish(report.plain_size))
    work.warnings->push_back(work.task->output + " holds plain bytes; --shape gives it a header");
  return report;
}

Report encode_to(const Work& work, Output& output) {
  const Command& command = *work.command;
  io::LimitedSink sink{command.to->has_late_header ? output.rewritable_sink() : output.sink(), command.max_output};
  if (!is_foreign(command.to)) {
    warn_of_suffix(work, ".strk data; --to chooses the format");
    Report report = encode(work, *strk::make_writer(sink, command.options.level, work.codec->workshop()));
    output.finish();
    return report;
  }
  foreign::Settings settings = command.settings;
  settings.id_if_unnamed =
      work.task->input == standard_stream ? "mask" : std::filesystem::path{work.task->input}.stem();
  foreign::Writer writer{*command.to, sink, settings, work.reading->arrays()};
  Report report = encode(work, writer);
  output.finish(writer.late_header());
  return report;
}

}  // namespace streak::app
