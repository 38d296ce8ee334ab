// Several inputs, into one file of masks.
#include <set>

#include "batch.hpp"
#include "console.hpp"
#include "output.hpp"
#include "progress.hpp"

namespace streak::app {
namespace {

// How much of every input's name is the folder that holds them all.
size_t common_folder_size(const Plan& plan) {
  std::string_view common = plan.tasks.front().input;
  for (const Task& task : plan.tasks) common = {common.begin(), std::ranges::mismatch(common, task.input).in1};
  return common.rfind('/') + 1;
}

// The output is made with the first input. It gets only the rights that all the inputs give.
class Joiner {
 public:
  Joiner(const Command& command, const Plan& plan)
      : command_{&command}, folder_size_{common_folder_size(plan)}, progress_{command, plan} {}

  void add(const Task& task, BatchStats& stats) {
    const bool is_first = !first_input_;
    // NOLINTNEXTLINE(modernize-make-unique): a source cannot be moved.
    std::unique_ptr<io::FileSource> owned{new io::FileSource{open_input(*command_, task)}};
    io::FileSource& input = *owned;
    DataFiles data_files;
    EntryReader reader = open_reader(*command_, task, input, task.input.substr(folder_size_), &data_files);
    apply_steps(*command_, reader);
    reader.size();  // It parses the header, and so opens the data files.
    if (is_first) {
      first_input_ = std::move(owned);
      opened_ = std::make_unique<Opened>(*command_, task, input, data_files);
    }
    if (!opened_) return;  // Its failure has been reported.
    if (!is_first) {
      opened_->output.add_input(input);
      for (const auto& data : data_files) opened_->output.add_input(*data);
    }
    Progress::Share share{progress_, task, std::nullopt};
    const io::Request request{.range = command_->range.value_or(io::Range{}),
                              .profile = command_->verbosity == Verbosity::verbose,
                              .progress = [&](uint64_t plain_bytes) { share.advance(plain_bytes); }};
    const io::Report report = opened_->masks.add(reader, context_, request);
    input.check_unchanged();
    if (command_->verbosity == Verbosity::verbose) note(format_report(task.input, report));
    std::vector<std::string> warnings = reader.warnings();
    for (const std::string& warning : opened_->masks.warnings()) {
      if (given_warnings_.insert(warning).second) warnings.push_back(warning);
    }
    for (const std::string& warning : warnings) warn(*command_, task.input, warning);
    stats.add(task, report, std::move(warnings));
  }

  void commit() {
    opened_->masks.finish();
    opened_->output.finish();
    opened_->output.commit();
  }

 private:
  struct Opened {
    Opened(const Command& command, const Task& task, const io::FileSource& input, const DataFiles& data_files)
        : output{command, task, input, data_files}, masks{output.sink(), task.output, command.output_options()} {}

    Output output;
    EntryWriter masks;
  };

  static Options unlimited(Options options) {
    options.max_output = io::no_limit;
    return options;
  }

  const Command* command_;
  size_t folder_size_;
  Progress progress_;
  Context context_{unlimited(command_->options)};
  std::unique_ptr<io::FileSource> first_input_;
  std::unique_ptr<Opened> opened_;
  std::set<std::string> given_warnings_;  // The writer's.
};

}  // namespace

void join_masks(const Command& command, const Plan& plan, BatchStats& stats) {
  if (plan.tasks.empty()) return;
  Joiner joiner{command, plan};
  for (const Task& task : plan.tasks) stats.attempt(task, [&] { joiner.add(task, stats); });
  if (stats.failed == 0) {
    stats.attempt(plan.tasks.front(), [&] { joiner.commit(); });
  } else if (plan.tasks.size() > 1) {
    throw Error{ErrorCode::invalid_argument, "the masks are not joined, since an input has failed"};
  }
}

}  // namespace streak::app
