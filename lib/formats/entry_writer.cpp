// Takes any input to any format.
#include "formats/array_sink.hpp"
#include "formats/box_file.hpp"
#include "formats/entry_file.hpp"
#include "formats/entry_reader.hpp"
#include "formats/mask_cutter.hpp"
#include "io/file_kinds.hpp"
#include "support/text.hpp"

namespace streak {

using namespace formats;

namespace {

// The kind of file that an ArraySink is to make. Empty if none is.
std::string array_suffix(const std::string& format, std::string_view file_name) {
  const std::string named = io::suffix_of(file_name);
  if (format == raw_format.name) return is_array_suffix(named) ? named : "";
  if (format == nifti.name) return named == ".nii" ? named : ".nii.gz";
  return format == png.name || is_header_suffix('.' + format) ? '.' + format : "";
}

// The writer's, but the input's own shape and type of items come first.
Settings settings_for(const InputFile& input, Settings settings) {
  const Settings& own = input.settings();
  if (!own.shape.empty()) settings.shape = own.shape;
  if (own.dtype || own.width != 1) {
    settings.dtype = own.dtype;
    settings.width = own.width;
  }
  return settings;
}

}  // namespace

class EntryWriter::State {
 public:
  State(io::Sink& sink, std::string name, const Settings& options)
      : name_{std::move(name)},
        settings_{checked(options)},
        format_{format_by_name(settings_.format)},
        suffix_{array_suffix(settings_.format, name_)},
        destination_{sink, settings_.max_output} {
    if (suffix_.empty() && format_ != &raw_format && (!format_ || !public_format(*format_).is_written)) {
      fail(ErrorCode::invalid_argument, "a format to write is {}|raw|npy|pgm|ppm, not {}", format_names(true),
           text::quoted(settings_.format));
    }
    if (format_ != &raw_format)
      io::check_suffix(name_, suffix_.empty() && format_ ? public_format(*format_).suffix : suffix_);
    if (settings_.palette && suffix_ != ".png")
      fail(ErrorCode::invalid_argument, "{} is for PNG files", option_name(settings_, "palette"));
    if (format_ && format_->holds_masks())
      masks_ = format_->write_masks(output_.emplace(destination_.open()), settings_);
    if ((settings_.labels && !masks_) || (settings_.annotations && settings_.format != "coco"))
      fail(ErrorCode::invalid_argument, "labels are for coco and csv, and annotations for coco");
  }

  void add(const Entry& entry) {
    check_open();
    EntryFile file{entry, settings_};
    if (!context_) context_ = make_plain_context();
    if (masks_) {
      masks_->begin_input("", nullptr);
      cut_masks(file, *context_, {}, entry.id, entry.fields);
    } else if (entry.order == Order::fortran && !records_order()) {
      Entry by_rows = std::move(collect_entries(file, Order::c).entries.front());
      by_rows.id = entry.id;
      by_rows.fields = entry.fields;
      EntryFile reordered{by_rows, settings_};
      write(reordered, *context_, {});
    } else {
      write(file, *context_, {});
    }
  }

  io::Report add(EntryReader::State& reader, Context& context, const io::Request& request) {
    check_open();
    InputFile& file = reader.take_file();
    input_name_ = reader.name();
    if (!output_) return write(file, context, request);
    Output& output = *output_;
    const uint64_t size_before = output.flush();
    warn_of_rescale(file);
    masks_->begin_input(reader.name(), file.masks());
    if (file.has_fields() && !file.masks())
      warn_once(warnings_, "ids, classes and scores are left out: a box holds only the pixels");
    io::Report report = file.masks() ? copy_masks(*file.masks(), request) : cut_masks(file, context, request);
    report.encoded_size = output.flush() - size_before;
    return report;
  }

  void finish() {
    check_open();
    is_finished_ = true;
    if (!masks_ && !has_array_) fail(ErrorCode::invalid_argument, "a file of {} needs an entry", settings_.format);
    if (masks_) masks_->finish();
    if (output_) output_->flush();
  }

  bool has_converted() const { return has_converted_; }

  std::vector<std::string> warnings() const {
    std::vector<std::string> all = warnings_;
    if (masks_) warn_once(all, masks_->warnings);
    return all;
  }

 private:
  void check_open() const {
    if (is_finished_) fail(ErrorCode::invalid_argument, "the writer is finished");
  }

  bool records_order() const {
    return format_ == &strk_format || (!suffix_.empty() && suffix_ != ".pgm" && suffix_ != ".ppm");
  }

  io::Report copy_masks(const MaskParser& file, const io::Request& request) {
    require_whole(request);
    io::Report report;
    for (uint64_t index = 0, reported = 0; index < file.arrays.size(); ++index) {
      masks_->add(file.mask(index));
      report.plain_size += file.arrays[index].size();
      // A call may cost more than a mask does.
      if (request.progress && (index % 64 == 63 || index + 1 == file.arrays.size()))
        request.progress(report.plain_size - std::exchange(reported, report.plain_size));
    }
    return report;
  }

  io::Report cut_masks(InputFile& file, Context& context, const io::Request& request, std::string id = {},
                       Fields fields = {}) {
    MaskCutter cutter{*masks_, settings_for(file, settings_), file.arrays(), std::move(id), std::move(fields)};
    io::Report report = file.convert(context, cutter, request);
    warn_once(warnings_, cutter.warnings);
    return report;
  }

  // For a format that holds no masks.
  io::Report write(InputFile& file, Context& context, const io::Request& request) {
    if (std::exchange(has_array_, true))
      fail(ErrorCode::invalid_argument, "a file of {} holds one entry", settings_.format);
    if (file.has_fields() && format_ != &raw_format)
      warnings_.push_back("ids, classes and scores are left out: " + settings_.format + " holds only the pixels");
    if (!suffix_.starts_with(".nii")) warn_of_rescale(file);
    if (format_ == &strk_format) return pack(file, context, request);
    if (suffix_.empty() && format_ != &raw_format) return encode(file, context, request);

    const auto size = request.range == io::Range{} ? std::nullopt : file.plain_size();
    io::Report report = suffix_.empty() ? decode(file, context, request) : write_array(file, context, request);
    if (!has_converted_) check_range(io::suffix_of(name_), request.range, size, report);
    return report;
  }

  // A range from the middle of another kind of file, such as a disk's image, may be a whole file.
  void check_range(const std::string& suffix, io::Range range, std::optional<uint64_t> input_size,
                   const io::Report& report) const {
    const bool is_part = range.start == 0
                             ? report.plain_size == range.length && input_size != range.length
                             : suffix == io::suffix_of(input_name_) || suffix == io::inner_suffix_of(input_name_);
    if (const std::string_view kind = io::kind_of_suffix(suffix); is_part && !kind.empty()) {
      fail(ErrorCode::invalid_argument, "{} would hold only {} of {}; choose another name", name_,
           range.start == 0 ? "the start" : "a part", kind);
    }
  }

  io::Report decode(InputFile& file, Context& context, const io::Request& request) {
    const std::string suffix = io::suffix_of(name_);
    // Pixels alone are no kind of file, whatever they look like.
    if (!file.arrays().empty()) io::check_suffix(name_, "");
    // Damage may have taken the first bytes.
    io::KindChecker checked{destination_.open(), name_, request.salvage ? suffix : io::inner_suffix_of(input_name_)};
    io::Report report = file.decode(context, checked, request);
    checked.finish();
    return report;
  }

  io::Report pack(InputFile& file, Context& context, const io::Request& request) {
    if (const Settings own = settings_for(file, settings_); own.dtype && !own.shape.empty() && file.arrays().empty()) {
      warnings_.push_back(fmt::format("{} and {} are not stored; only a .npy or NIfTI file becomes an array",
                                      option_name(own, "shape"), option_name(own, "dtype")));
    }
    if (request.range.start == 0) file.check_packed_name(name_, input_name_);
    const auto size = request.range == io::Range{} ? std::nullopt : file.plain_size();
    io::Report report = file.pack(context, destination_.open(), request);
    check_range(io::inner_suffix_of(name_), request.range, size, report);
    return report;
  }

  io::Report encode(InputFile& file, Context& context, const io::Request& request) {
    Output output{destination_.open(format_->has_late_header)};
    const std::unique_ptr<Encoder> encoder = format_->encode(output, settings_for(file, settings_), file.arrays());
    io::Report report = file.convert(context, *encoder, request);
    if (file.has_gaps() && format_ == &file.format())
      fail(ErrorCode::unsupported,
           "its don't-care blocks would become zeros, which a flasher writes over what is there");
    report.encoded_size = output.flush();
    destination_.finish(encoder->late_header());
    return report;
  }

  io::Report write_array(InputFile& file, Context& context, const io::Request& request) {
    auto* box = dynamic_cast<BoxFile*>(&file);
    if (box) box->prepare_for(suffix_);
    const bool has_range = request.range != io::Range{};
    if (has_range && !file.arrays().empty() && is_header_suffix(suffix_))
      fail(ErrorCode::invalid_argument, "a range has no shape, so it cannot go to {}", suffix_);
    Effort effort = has_range ? Effort::header : Effort::convert;
    if (request.salvage) effort = Effort::salvage;
    auto size = file.plain_size();
    if (size) size = size_within(request.range, *size);

    const bool knows_shape = box != nullptr || !file.arrays().empty();
    Settings settings = knows_shape ? file.settings() : settings_for(file, settings_);
    settings.palette = settings_.palette;
    ArraySink sink{{suffix_, effort, file, settings, size}, destination_};
    io::Report report = file.decode(context, sink, request);
    sink.finish();
    const ArrayPlan& plan = sink.plan();
    if (!plan.missing.empty()) {
      if (report.damage.empty() && report.lost.empty())
        fail(ErrorCode::invalid_argument, "it cannot become {}: {}", suffix_, plan.missing);
      warnings_.push_back(name_ + " holds plain bytes; " + plan.missing);
    }
    has_converted_ = plan.array || plan.zips;
    return report;
  }

  void warn_of_rescale(const InputFile& file) {
    const auto attributes = file.arrays().empty() ? nullptr : file.arrays().front().attributes;
    if (attributes && (attributes->rescale || attributes->has_rescale_per_frame))
      warn_once(warnings_, "the values are the stored ones; only a NIfTI file gets its Rescale Slope and Intercept");
  }

  std::string name_;
  std::string input_name_;
  Settings settings_;
  const Format* format_;  // Null for npy, pgm and ppm.
  std::string suffix_;
  Destination destination_;
  std::optional<Output> output_;  // For the masks.
  std::unique_ptr<MaskWriter> masks_;
  std::optional<Context> context_;  // For single entries.
  bool has_array_ = false;
  bool has_converted_ = false;
  bool is_finished_ = false;
  std::vector<std::string> warnings_;
};

EntryWriter::EntryWriter(io::Sink& file, const FormatOptions& options) : EntryWriter{file, "", options} {}

EntryWriter::EntryWriter(io::Sink& file, std::string name, const FormatOptions& options)
    : state_{std::make_unique<State>(file, std::move(name), options)} {}

EntryWriter::EntryWriter(EntryWriter&&) noexcept = default;
EntryWriter& EntryWriter::operator=(EntryWriter&&) noexcept = default;
EntryWriter::~EntryWriter() = default;

void EntryWriter::add(const Entry& entry) { state_->add(entry); }

io::Report EntryWriter::add(EntryReader& reader, Context& context, const io::Request& request) {
  return state_->add(*reader.state_, context, request);
}

void EntryWriter::finish() { state_->finish(); }
bool EntryWriter::has_converted() const { return state_->has_converted(); }
std::vector<std::string> EntryWriter::warnings() const { return state_->warnings(); }

}  // namespace streak
