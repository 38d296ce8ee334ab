#include "transcode.hpp"

#include <fmt/core.h>

#include <streak/error.hpp>

#include "format/strk/reader.hpp"
#include "input.hpp"
#include "io/comparing_sink.hpp"
#include "io/limited_sink.hpp"
#include "output.hpp"

namespace streak::app {
namespace {

constexpr std::string_view changed = "it changed while it was being read";

std::optional<uint64_t> plain_size_of(const Command& command, io::Source& input) {
  std::optional<uint64_t> size = input.size();
  if (command.reads_encoded()) {
    const auto forecast = strk::make_reader(input)->forecast();
    size = forecast ? std::optional{forecast->plain_size} : std::nullopt;
  }
  return size && command.range ? command.range->size_within(*size) : size;
}

// Why --rm leaves this input; empty if it need not.
std::string_view reason_to_keep(const Task& task, const io::FileSource& input, const Output& output) {
  if (task.is_link) return "not removed: it is a symbolic link";
  if (!S_ISREG(input.status().st_mode)) return "not removed: it is not a regular file";
  return output.is_new_file() ? "" : "not removed: its output is not a new file";
}

class Transcoder {
 public:
  Transcoder(const Command& command, const Task& task, io::FileSource& input, pipeline::Codec& codec,
             Progress::Share& share)
      : command_{&command}, task_{&task}, input_{&input}, codec_{&codec}, share_{&share} {}

  Transcoded test() {
    io::NullSink nowhere;
    return {.report = run(nowhere, nullptr)};
  }

  Transcoded write() {
    Output output{*command_, *task_, *input_};
    // A long run is encoded without a write, which is how a closed pipe would else be noticed.
    const bool watches_reader = command_->action == Action::encode && !output.is_new_file();
    Transcoded done{.report = run(output.sink(), watches_reader ? &output.sink() : nullptr)};
    output.sink().finish();

    const bool asked_to_remove = command_->remove_inputs && task_->input != standard_stream;
    if (asked_to_remove) done.warning = reason_to_keep(*task_, *input_, output);
    if (asked_to_remove && done.warning.empty()) {
      prove(output.sink().file());
      done.replaced = {task_, input_->status(), io::Descriptor::duplicate(output.sink().file().get(), task_->output)};
    } else if (input_has_changed()) {
      done.warning = changed;
    }
    output.commit();
    return done;
  }

 private:
  pipeline::Report run(io::Sink& sink, const io::FileSink* watched) {
    io::LimitedSink limited{sink, command_->max_output};
    const pipeline::Request request{.range = command_->range.value_or(io::Range{}), .advance = [&](uint64_t bytes) {
                                      share_->advance(bytes);
                                      if (watched) watched->check_for_reader();
                                    }};
    return command_->reads_encoded() ? codec_->decode(*input_, limited, request)
                                     : codec_->encode(*input_, limited, request);
  }

  // Reads both files again, decodes the one and compares it with the other.
  void prove(const io::Descriptor& output) {
    const bool decodes = command_->reads_encoded();
    io::FileSource encoded = io::FileSource::from_start(decodes ? input_->file() : output);
    io::FileSource plain = io::FileSource::from_start(decodes ? output : input_->file());
    try {
      io::ComparingSink comparison{plain};
      codec_->decode(encoded, comparison, {.advance = [&](uint64_t bytes) { share_->advance(bytes); }});
      comparison.finish();
    } catch (const Error& error) {
      if (!input_has_changed())
        throw Error{fmt::format("cannot confirm {} by reading it back: {}", task_->output, error.what())};
    }
    if (input_has_changed()) throw Error{fmt::format("{}, so it stays, and has no output", changed)};
  }

  bool input_has_changed() const {
    return S_ISREG(input_->status().st_mode) && has_changed(input_->status(), input_->file().status());
  }

  const Command* command_;
  const Task* task_;
  io::FileSource* input_;
  pipeline::Codec* codec_;
  Progress::Share* share_;
};

}  // namespace

std::optional<Transcoded> transcode(const Command& command, const Task& task, pipeline::Codec& codec,
                                    Progress& progress, uint64_t most_plain_bytes) {
  io::FileSource input = open_input(command, task);
  const bool needs_size = progress.is_shown() || most_plain_bytes != io::no_limit;
  auto size = needs_size ? plain_size_of(command, input) : std::nullopt;
  if (size > most_plain_bytes) return std::nullopt;
  if (size && command.remove_inputs) *size *= 2;  // It is all read back.
  Progress::Share share{progress, task, size};
  Transcoder transcoder{command, task, input, codec, share};
  return command.writes_outputs() ? transcoder.write() : transcoder.test();
}

}  // namespace streak::app
