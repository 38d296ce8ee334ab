#include "writing.hpp"

#include "format/foreign/npy.hpp"
#include "format/foreign/pnm.hpp"
#include "format/foreign/writer.hpp"
#include "format/strk/writer.hpp"
#include "io/limited_sink.hpp"

namespace streak::app {
namespace {

using foreign::Array;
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

// Nothing if neither the file nor --shape gives one.
std::optional<Array> array_of(const Work& work) {
  if (!work.reading->arrays().empty()) return stacked(work.reading->arrays());
  const foreign::Settings& settings = work.command->settings;
  if (settings.shape.empty()) return std::nullopt;
  Array array{.shape = settings.shape, .sample_bytes = settings.width};
  if (settings.width == 3) array.shape.push_back(std::exchange(array.sample_bytes, 1));
  if (array.shape.size() > 1)
    array.look = array.shape.size() > 2 && array.shape.back() == 3 ? Array::Look::rgb : Array::Look::grey;
  return array;
}

void check_size(const Report& report, const Array& array) {
  if (report.plain_size == array.size()) return;
  throw Error{fmt::format("it holds {} bytes, but the shape {} takes {}", report.plain_size,
                          foreign::shape_text(array.shape), array.size())};
}

// Without a shape it is a row of items, whose length is known only at the end.
Report decode_to_npy(const Work& work, Output& output, const std::optional<Array>& known) {
  Array array = known.value_or(Array{.shape = {0}, .sample_bytes = work.command->settings.width});
  io::LimitedSink sink{known ? output.sink() : output.rewritable_sink(), work.command->max_output};
  std::string header = npy_header(array);
  sink.write(std::as_bytes(std::span{header}));
  Report report = decode(work, sink);
  if (!known) array.shape = {report.plain_size / array.sample_bytes};
  header = known ? "" : npy_header(array);
  check_size(report, array);
  output.finish(std::as_bytes(std::span{header}));
  return report;
}

Report decode_to_pnm(const Work& work, Output& output, const std::optional<Array>& array, bool as_ppm) {
  if (!array) throw Error{"it has no shape, so .pgm and .ppm need --shape"};
  io::LimitedSink limited{output.sink(), work.command->max_output};
  foreign::PnmSink sink{limited, *array, as_ppm};
  Report report = decode(work, sink);
  check_size(report, *array);
  output.finish();
  return report;
}

}  // namespace

Report decode_to_sink(const Work& work, io::Sink& sink) {
  io::LimitedSink limited{sink, work.command->max_output};
  return decode(work, limited);
}

Report decode_to(const Work& work, Output& output) {
  const Command& command = *work.command;
  const std::string suffix = foreign::suffix_of(work.task->output);
  // What was encoded from a.npy has its header already, and gets that name again.
  const bool may_lack_header =
      !work.reading->arrays().empty() ||
      (command.output && (!command.settings.shape.empty() || is_foreign(&work.reading->format())));
  if (may_lack_header && (suffix == ".npy" || suffix == ".pgm" || suffix == ".ppm")) {
    if (command.range) throw Error{fmt::format("a range has no shape, so it cannot go to {}", suffix)};
    return suffix == ".npy" ? decode_to_npy(work, output, array_of(work))
                            : decode_to_pnm(work, output, array_of(work), suffix == ".ppm");
  }
  Report report = decode_to_sink(work, output.sink());
  output.finish();
  return report;
}

Report encode_to(const Work& work, Output& output) {
  const Command& command = *work.command;
  io::LimitedSink sink{command.to->has_late_header ? output.rewritable_sink() : output.sink(), command.max_output};
  if (!is_foreign(command.to)) {
    Report report = encode(work, *strk::make_writer(sink, command.options.level));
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
