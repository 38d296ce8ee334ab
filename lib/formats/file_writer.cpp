#include "formats/file_writer.hpp"

#include "array/sources/convert_items.hpp"
#include "array/sources/transpose.hpp"
#include "formats/table.hpp"
#include "io/file_kinds.hpp"
#include "support/text.hpp"

namespace streak::formats {
namespace {

// raw becomes the kind of array file that its name asks for.
const Format& format_to_write(const FormatOptions& options, std::string_view name) {
  const Format* format = format_by_name(options.format);
  if (format == nullptr || format->create == nullptr)
    fail(ErrorCode::invalid_argument, "a format to write is {}, not {}", format_names(true),
         text::quoted(options.format));
  const Format* named = format == &raw ? format_by_suffix(io::suffix_of(name)) : nullptr;
  return named != nullptr && named->is_array_file() ? *named : *format;
}

// The name's if the format writes such files, or else the one that the options name, or else the format's first.
std::string suffix_to_write(const Format& format, const FormatOptions& options, std::string_view name) {
  for (const std::string& suffix : {io::suffix_of(name), '.' + options.format}) {
    if (format.is_array_file() && format_by_suffix(suffix) == &format) return suffix;
  }
  return std::string{public_format(format).suffix};
}

// Whether a reader's plain bytes are such a file already. They may still want gzip.
bool holds_file(FormatReader& input, const Format& format, const Destination& file) {
  if (!format.is_array_file() || file.options.palette || !file.options.compression.empty()) return false;
  const std::vector<std::byte> start = input.peek(signature_bytes);
  if (!format.resembles(start) || (starts_like_gzip(start) && !file.suffix.ends_with(".gz"))) return false;
  return format.suits_suffix == nullptr || format.suits_suffix(start, file.suffix);
}

void warn_of_losses(const FormatReader& input, const Format& format, Destination& file) {
  const Attributes& first = input.arrays.empty() ? input.attributes : input.arrays.front().attributes;
  if (has_attribute(first, attribute::rescale) && !format.takes_scaling)
    file.warn("the values are the stored ones; only a NIfTI or .strk file gets its Rescale Slope and Intercept");
  if (has_attribute(first, attribute::segments) && !format.takes_segments && &format != &raw)
    file.warn("the segments' names and colours are left out; NRRD, MetaImage and .strk files keep them");
  if (has_attribute(first, attribute::layers) && format.takes_affine && !format.takes_segments)
    file.warn("its layers or channels become one more axis in space or time");
  const bool keeps_fields = format.holds == Holds::masks || &format == &strk;
  if (file.options.format == raw.name || (keeps_fields && !input.has_lost_fields) || !has_fields(input)) return;
  file.warn(fmt::format("ids, classes and scores are left out: {} holds only the pixels",
                        keeps_fields ? "a box" : format.name));
}

// Gives a writer all of a reader, in the form that its format asks for.
void copy(FormatReader& input, const Format& format, FormatWriter& writer, Destination& file, Pass& pass) {
  // Of a range, or of what is salvaged, only the options can give the shape.
  FormatReader* contents = &input;
  if (format.holds != Holds::bytes && is_whole(pass.request) && !holds_file(input, format, file))
    contents = &input.contents();
  const bool is_exact = is_whole(pass.request) && holds_file(*contents, format, file);
  const bool adds_gzip =
      file.suffix.ends_with(".gz") && !(is_exact && starts_like_gzip(contents->peek(signature_bytes)));
  if (adds_gzip) file.out.start_deflate(Wrapper::gzip);
  file.has_converted = contents != &input || adds_gzip || (format.holds != Holds::bytes && !is_exact);
  if (is_exact) {
    expand_to(*contents->plain(pass), file.out.sink());
    return;
  }

  file.input = contents;
  file.pass = &pass;
  contents->keeps_place = format.takes_affine;
  if (format.scans_attributes) contents->scan_attributes();
  warn_of_losses(*contents, format, file);
  const auto write = [&](RunSourcePtr source) {
    if (format.is_array_file()) io::check_limit(0, source->spec.items_size(), pass.options().max_output);
    if (!format.takes_scaling) source = array::values_of(std::move(source));
    if (format.order) source = array::in_order(std::move(source), *format.order, pass.options());
    writer.write(std::move(source));
  };
  if (format.holds == Holds::bytes) {
    write(contents->plain(pass));
  } else if (format.holds == Holds::array) {
    write(whole_array(*contents, pass, format.takes_streams));
  } else {
    writer.write_all(*contents, pass, write);
  }
}

}  // namespace

FileWriter::FileWriter(io::Sink& sink, const std::string& name, const FormatOptions& options)
    : format_{&format_to_write(options, name)},
      file_{{sink, options.max_output}, name, suffix_to_write(*format_, options, name), checked(options)} {
  if (format_ != &raw) io::check_suffix(name, file_.suffix);
  for (const auto& [option, is_given] : {std::pair{"palette", options.palette},
                                         {"annotations", options.annotations},
                                         {"compression", !options.compression.empty()}}) {
    if (is_given && format_->own_option != option)
      fail(ErrorCode::invalid_argument, "{} takes no {}", format_->name, option_name(options, option));
  }
  if (options.labels && format_->holds != Holds::masks)
    fail(ErrorCode::invalid_argument, "{} is for formats that hold masks", option_name(options, "labels"));
  writer_ = format_->create(file_);
}

io::Report FileWriter::add(FormatReader& input, Pass& pass) {
  check_open();
  if (std::exchange(has_input_, true) && format_->holds != Holds::masks)
    fail(ErrorCode::invalid_argument, "a file of {} holds one entry", file_.options.format);
  if (input.options.shape.empty()) input.options.shape = file_.options.shape;
  if (!input.options.dtype && input.options.width == 1) {
    input.options.dtype = file_.options.dtype;
    input.options.width = file_.options.width;
  }
  // A range, or what is salvaged, must be of the kind that the name says, unless it is items that can get a header.
  const bool is_items = !input.options.shape.empty() || (input.format != nullptr && is_foreign(*input.format));
  if (file_.options.format == raw.name && !is_whole(pass.request) && !(is_items && input.arrays.empty())) {
    format_ = &raw;
    file_.suffix.clear();
    writer_ = raw.create(file_);
  }
  const uint64_t size_before = file_.out.size();
  copy(input, *format_, *writer_, file_, pass);
  io::Report report = pass.finish();
  // An array file is the plain side of a conversion, unless the input was that too.
  if (is_foreign(*format_) && (!format_->is_array_file() || report.encoded_size == 0))
    report.encoded_size = file_.out.size() - size_before;
  return report;
}

void FileWriter::finish() {
  check_open();
  is_finished_ = true;
  if (!has_input_ && format_->holds != Holds::masks)
    fail(ErrorCode::invalid_argument, "a file of {} needs an entry", file_.options.format);
  writer_->finish();
  file_.out.finish();
}

void FileWriter::check_open() const {
  if (is_finished_) fail(ErrorCode::invalid_argument, "the writer is finished");
}

}  // namespace streak::formats
