#include "transcode.hpp"

#include "input.hpp"
#include "io/comparing_sink.hpp"
#include "writing.hpp"

namespace streak::app {
namespace {

// Why --rm leaves this input; empty if it need not.
std::string_view reason_to_keep(const Task& task, const io::FileSource& input, const Output& output,
                                const Written& written) {
  if (task.is_link) return "it is a symbolic link";
  if (!S_ISREG(input.status().st_mode)) return "it is not a regular file";
  if (written.has_added_header) return "its output has a header added";
  return output.is_new_file() ? "" : "its output is not a new file";
}

bool decodes_to_made_up_name(const Command& command, const Task& task) {
  return command.action == Action::decode && !command.output && task.input != standard_stream;
}

pipeline::Purpose purpose_of(const Command& command, const Task& task) {
  pipeline::Purpose purpose{.to = command.to,
                            .only_tests = command.action == Action::test,
                            .salvages = command.salvage,
                            .settings = command.settings};
  if (is_foreign(command.to)) {
    purpose.settings.id_if_unnamed = task.input == standard_stream ? "mask" : std::filesystem::path{task.input}.stem();
  }
  return purpose;
}

class Transcoder {
 public:
  Transcoder(const BatchParts& batch, const Task& task, const io::FileSource& input, pipeline::Reading& reading,
             pipeline::Codec& codec, std::optional<uint64_t> progress_size)
      : command_{batch.command},
        task_{&task},
        input_{&input},
        codec_{&codec},
        mask_names_{batch.mask_names},
        share_{*batch.progress, task, progress_size},
        work_{.command = command_,
              .task = &task,
              .reading = &reading,
              .warnings = &done_.warnings,
              .request = {.range = command_->range.value_or(io::Range{}),
                          .advance = [this](uint64_t bytes) { advance(bytes); }}} {}

  Transcoded run() {
    const pipeline::Reading& reading = *work_.reading;
    if (!command_->writes_outputs()) {
      done_.report = test(work_);
    } else if (command_->makes_mask_files(reading.format())) {
      write_mask_files();
    } else if (decodes_to_made_up_name(*command_, *task_) && reading.arrays().size() > 1) {
      throw Error{fmt::format("it holds {} masks; -O DIR writes one .npy each, and -o or -c joins them",
                              reading.arrays().size())};
    } else {
      write_output();
    }
    std::ranges::copy(reading.warnings(), std::back_inserter(done_.warnings));
    done_.damage = reading.damage();
    return std::move(done_);
  }

 private:
  void advance(uint64_t plain_bytes) {
    share_.advance(plain_bytes);
    if (watched_) watched_->check_for_reader();
  }

  void write_mask_files() {
    if (command_->range) throw Error{"a range of masks needs -o or -c"};
    pipeline::Reading& reading = *work_.reading;
    MaskFiles files{*command_, *task_, *input_, reading.arrays(), *mask_names_};
    done_.report = reading.decode(files, work_.request);
  }

  void write_output() {
    Output output{*command_, *task_, *input_};
    const bool decodes = command_->action == Action::decode;
    // A long run is encoded without a write, which is how a closed pipe would else be noticed.
    if (!decodes && !output.is_new_file()) watched_ = &output.sink();
    const Written written = decodes ? decode_to(work_, output) : encode_to(work_, output);
    done_.report = written.report;

    if (command_->remove_inputs && task_->input != standard_stream) prepare_removal(output, written);
    if (command_->range && !command_->output && output.is_new_file())
      done_.warnings.push_back(task_->output + " holds only the range");
    refuse_changed_input();
    output.commit();
  }

  void prepare_removal(Output& output, const Written& written) {
    if (const std::string_view reason = reason_to_keep(*task_, *input_, output, written); !reason.empty()) {
      done_.warnings.push_back("not removed: " + std::string{reason});
      return;
    }
    if (has_writers(input_->file())) throw Error{"it is open for writing elsewhere, so it cannot be removed safely"};
    const io::Descriptor& file = output.sink().file();
    compare_with(file);
    output.sync_if_replacing();
    done_.replaced = {task_, input_->status(), io::Descriptor::duplicate(file.get(), task_->output)};
  }

  // Reads both files again, decodes the one and compares it with the other.
  void compare_with(const io::Descriptor& output) try {
    const bool decodes = command_->action == Action::decode;
    io::FileSource encoded = io::FileSource::from_start(decodes ? input_->file() : output);
    io::FileSource plain = io::FileSource::from_start(decodes ? output : input_->file());
    io::ComparingSink comparison{plain};
    codec_->decode(encoded, comparison, work_.request);
    comparison.finish();
  } catch (const Error& error) {
    refuse_changed_input();
    throw Error{fmt::format("cannot confirm {} by reading it back: {}", task_->output, error.what())};
  }

  // The output could be part old and part new. Standard input is exempt, as the way to encode a file that grows.
  void refuse_changed_input() const {
    const bool can_tell = task_->input != standard_stream && S_ISREG(input_->status().st_mode) && input_->size();
    if (can_tell && has_changed(input_->status(), input_->file().status()))
      throw Error{"it changed while it was being read"};
  }

  const Command* command_;
  const Task* task_;
  const io::FileSource* input_;
  pipeline::Codec* codec_;
  MaskNames* mask_names_;
  Progress::Share share_;
  Transcoded done_;
  Work work_;
  const io::FileSink* watched_ = nullptr;
};

}  // namespace

std::optional<Transcoded> transcode(const BatchParts& batch, const Task& task, pipeline::Codec& codec,
                                    std::optional<uint64_t> most_plain_bytes) {
  const Command& command = *batch.command;
  io::FileSource input = open_input(command, task);
  const Format& format = format_of(command, task, input);
  if (is_foreign(&format) && command.remove_inputs) throw Error{std::string{foreign_removal}};
  if (decodes_to_made_up_name(command, task) && &format == &strk_format &&
      pipeline::format_by_suffix(task.input) != &strk_format) {
    throw Error{"the name is not NAME.strk; name the output with -o, or use -c"};
  }
  // Mask files are named in the order of the inputs.
  if (most_plain_bytes && command.makes_mask_files(format)) return std::nullopt;

  pipeline::Reading reading{input, format, purpose_of(command, task), codec};
  // A foreign file is parsed on one thread in any case.
  const bool may_be_too_large = most_plain_bytes && !is_foreign(&format);
  auto size = may_be_too_large || batch.progress->is_shown() ? reading.plain_size() : std::nullopt;
  if (size && command.range) size = command.range->size_within(*size);
  if (may_be_too_large && size > most_plain_bytes) return std::nullopt;
  if (size && command.remove_inputs) *size *= 2;  // It is all read back.
  return Transcoder{batch, task, input, reading, codec, size}.run();
}

}  // namespace streak::app
