#include "transcode.hpp"

#include "io/file_kinds.hpp"
#include "io/rights.hpp"
#include "io/sink.hpp"
#include "output.hpp"
#include "spec/array_spec.hpp"
#include "support/warnings.hpp"

namespace streak::app {
namespace {

bool decodes_to_made_up_name(const Command& command, const Task& task) {
  return command.action == Action::decode && !command.output && task.input != standard_stream;
}

// Whether a file of this format may get an output for each of its masks, or for each of its images.
bool may_split(const Command& command, const FileFormat& format) {
  if (command.action != Action::convert || !format.holds_masks || command.writes_masks()) return false;
  return command.writes_archive() ||
         (command.output_folder && (command.draws_label_maps() || command.to == format_named("png")));
}

class Transcoder {
 public:
  Transcoder(BatchState& batch, const Task& task, io::FileSource& input, EntryReader& reader,
             const DataFiles& data_files, Context& context)
      : batch_{&batch},
        command_{batch.command},
        task_{&task},
        input_{&input},
        reader_{&reader},
        data_files_{&data_files},
        context_{&context} {}

  // Of the range, if it is known in advance.
  std::optional<uint64_t> plain_size() const {
    const auto size = command_->has_steps() ? std::nullopt : reader_->plain_size();
    return size ? std::optional{size_within(request_.range, *size)} : std::nullopt;
  }

  TaskResult run(std::optional<uint64_t> size) {
    if (size && command_->remove_inputs) *size *= 2;  // It is all read back.
    Progress::Share share{batch_->progress, *task_, size};
    request_.progress = [&](uint64_t plain_bytes) {
      share.advance(plain_bytes);
      if (watched_) watched_->check_for_reader();
    };
    // This parses a foreign file, whose faults then come before any folder is made for its output.
    const size_t entries = reader_->size();
    if (!command_->writes_outputs()) {
      result_.report = reader_->test(*context_, request_);
      input_->check_unchanged();
    } else if (command_->makes_mask_files(reader_->format())) {
      write_mask_files();
    } else if (decodes_to_made_up_name(*command_, *task_) && entries > 1 && !command_->has_steps()) {
      throw Error{ErrorCode::invalid_argument,
                  fmt::format("it holds {} masks; -O DIR writes one .npy each, and -o or -c joins them", entries)};
    } else {
      write_outputs(entries);
    }
    // Plain bytes have no faults to warn of, but there may be a better way to pack them.
    const bool packs_plain = is_plain(&reader_->format()) && is_strk(command_->to);
    std::vector<std::string>& messages = packs_plain ? result_.advice : result_.warnings;
    std::ranges::copy(reader_->warnings(), std::inserter(messages, messages.begin()));
    return std::move(result_);
  }

 private:
  EntryWriter make_writer(io::Sink& sink, const std::string& name) {
    FormatOptions options = command_->output_options();
    options.create_data_file = [this,
                                folder = name.substr(0, name.rfind('/') + 1)](const std::string& data) -> io::Sink& {
      return extra_outputs_.create(folder + data);
    };
    return {sink, name, options};
  }

  void write_outputs(size_t entries) {
    const bool splits = may_split(*command_, reader_->format());
    // A PNG file holds one picture, so several masks can only be label maps.
    const bool draws = command_->draws_label_maps() || (splits && entries > 1 && command_->to == format_named("png"));
    if (draws) reader_->draw_label_maps();
    if (draws && !splits && reader_->size() > 1)
      throw Error{ErrorCode::invalid_argument,
                  fmt::format("it has {} images; -O DIR or -o x.zip writes a label map for each", reader_->size())};
    if (splits && (draws || entries > 1)) {
      write_each_array();
    } else if (batch_->archive) {
      apply_steps(*command_, *reader_);
      write(extra_outputs_.create(task_->output), task_->output);
      extra_outputs_.commit();
    } else {
      write_output();
    }
    if (!batch_->archive) return;
    input_->check_unchanged();
    batch_->archive->add_input(*input_);
    for (const auto& data : *data_files_) batch_->archive->add_input(*data);
    result_.members = std::move(extra_outputs_.members);
  }

  void write_each_array() {
    const std::string suffix = (is_strk(command_->to) ? ".npy" : "") + std::string{command_->to->suffix};
    apply_steps(*command_, *reader_);
    const std::vector<std::string> names = batch_->mask_names.assign(*task_, ids_of(*reader_), suffix);
    const bool are_files = !batch_->archive;
    if (are_files) refuse_existing(*command_, *input_, names);
    Options options = command_->options;
    options.max_output = io::no_limit;
    if (!is_strk(command_->to)) options.level = 0;
    for (const std::string& name : names) {
      const std::optional<Array> array = reader_->next_array(options);
      if (!array || (are_files && is_skipped(*command_, *input_, name))) continue;
      write_array(*array, extra_outputs_.create(name), name);
      extra_outputs_.commit();
      const uint64_t size = shape_bytes(array->shape(), array->dtype().size());
      result_.report.plain_size += size;
      request_.progress(size);
    }
  }

  void write_array(const Array& array, io::Sink& file, const std::string& name) {
    io::LimitedSink sink{file, command_->max_output - result_.report.encoded_size};
    if (is_strk(command_->to)) {
      sink.write(array.encoded());
    } else {
      EntryWriter writer = make_writer(sink, name);
      writer.add(array);
      writer.finish();
      warn_once(result_.warnings, writer.warnings());
    }
    result_.report.encoded_size += sink.written();
  }

  // Returns whether decoding gave more than the plain bytes.
  bool write(io::Sink& sink, const std::string& name) {
    EntryWriter writer = make_writer(sink, name);
    result_.report = writer.add(*reader_, *context_, request_);
    writer.finish();
    result_.warnings = writer.warnings();
    return writer.has_converted();
  }

  void write_mask_files() {
    if (command_->range) throw Error{ErrorCode::invalid_argument, "a range of masks needs -o or -c"};
    MaskFiles files{*command_, *task_, *input_, *reader_, batch_->mask_names};
    write(files, "");
  }

  // A name that streak has made up for an exact copy is that of the original, and asks for no conversion.
  bool has_original_name() const {
    return !command_->output && !command_->has_steps() && !command_->range && command_->action == Action::decode &&
           reader_->size() == 0;
  }

  void write_output() {
    Output output{*command_, *task_, *input_, *data_files_};
    apply_steps(*command_, *reader_);
    // A long run is encoded without a write, which is how a closed pipe would else be noticed.
    if (command_->to && !output.is_new_file()) watched_ = &output.sink();
    if (!has_original_name()) {
      has_converted_ = write(output.sink(), task_->output);
    } else if (command_->salvage) {
      write(output.sink(), "");
    } else {
      io::KindChecker checked{output.sink(), task_->output, io::suffix_of(task_->output)};
      write(checked, "");
      checked.finish();
    }
    output.finish();
    if (command_->remove_inputs && task_->input != standard_stream) prepare_removal(output);
    if ((command_->range || command_->has_box()) && !command_->output && output.is_new_file())
      result_.warnings.push_back(task_->output +
                                 (command_->has_box() ? " holds only the box" : " holds only the range"));
    extra_outputs_.commit();
    output.commit();
  }

  // Why --rm leaves this input; empty if it need not.
  std::string_view reason_to_keep(const Output& output) const {
    if (task_->is_link) return "it is a symbolic link";
    if (!S_ISREG(input_->status().st_mode)) return "it is not a regular file";
    if (has_converted_) return "its output has a header added, or is converted";
    if (!output.is_new_file()) return "its output is not a new file";
    return has_attributes() ? "its output cannot hold its attributes, which `streak info` shows" : "";
  }

  bool has_attributes() const {
    if (command_->action != Action::decode) return false;
    io::FileSource encoded = io::FileSource::from_start(input_->file());
    return list_frames(encoded, [](const io::FrameInfo& /*frame*/) {}).has_attributes;
  }

  void prepare_removal(Output& output) {
    if (const std::string_view reason = reason_to_keep(output); !reason.empty()) {
      result_.warnings.push_back("not removed: " + std::string{reason});
      return;
    }
    if (has_writers(input_->file()))
      throw Error{ErrorCode::io, "it is open for writing elsewhere, so it cannot be removed safely"};
    const io::Descriptor& file = output.sink().file();
    compare_with(file);
    if (!io::copy_user_attributes(input_->file(), file))
      throw Error{ErrorCode::io,
                  fmt::format("it cannot be removed: {} cannot take its extended attributes", task_->output)};
    result_.removal = {task_, input_->status(), io::Descriptor::duplicate(file.get(), task_->output)};
  }

  // Reads both files again, decodes the one and compares it with the other.
  void compare_with(const io::Descriptor& output) try {
    const bool decodes = command_->action == Action::decode;
    io::FileSource encoded = io::FileSource::from_start(decodes ? input_->file() : output);
    io::FileSource plain = io::FileSource::from_start(decodes ? output : input_->file());
    if (!decodes) plain.distrust_holes();
    io::ComparingSink comparison{plain};
    context_->decode(encoded, comparison, request_);
    comparison.finish();
  } catch (const Error& error) {
    input_->check_unchanged();
    throw Error{ErrorCode::verification,
                fmt::format("cannot confirm {} by reading it back: {}", task_->output, error.what())};
  }

  BatchState* batch_;
  const Command* command_;
  const Task* task_;
  io::FileSource* input_;
  EntryReader* reader_;
  const DataFiles* data_files_;
  Context* context_;
  OutputSet extra_outputs_{*command_, *task_, *input_, *data_files_};
  io::Request request_{.range = command_->range.value_or(io::Range{}),
                       .salvage = command_->salvage,
                       .profile = command_->verbosity == Verbosity::verbose};
  TaskResult result_;
  bool has_converted_ = false;
  const io::FileSink* watched_ = nullptr;
};

}  // namespace

std::optional<TaskResult> transcode(BatchState& batch, const Task& task, Context& context,
                                    std::optional<uint64_t> max_size) {
  const Command& command = *batch.command;
  io::FileSource input = open_input(command, task);
  DataFiles data_files;
  EntryReader reader = open_reader(command, task, input, std::filesystem::path{task.input}.filename(), &data_files);
  const FileFormat& format = reader.format();
  if (is_foreign(&format) && command.remove_inputs)
    throw Error{ErrorCode::invalid_argument, std::string{foreign_removal}};
  if (decodes_to_made_up_name(command, task) && is_strk(&format) && !is_strk(file_format_of(task.input))) {
    throw Error{ErrorCode::invalid_argument, "the name is not NAME.strk; name the output with -o, or use -c"};
  }
  // Mask files are named in the order of the inputs.
  if (max_size && (command.makes_mask_files(format) || may_split(command, format))) return std::nullopt;

  Transcoder transcoder{batch, task, input, reader, data_files, context};
  // A foreign file is parsed on one thread in any case.
  const bool may_be_too_large = max_size && !is_foreign(&format);
  const auto size = may_be_too_large || batch.progress.is_shown() ? transcoder.plain_size() : std::nullopt;
  if (may_be_too_large && size > max_size) return std::nullopt;
  return transcoder.run(size);
}

}  // namespace streak::app
