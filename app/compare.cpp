// Scores predictions against the truth, and prints the tables.
#include <fmt/format.h>

#include <map>

#include <streak/operations.hpp>

#include "batch.hpp"
#include "console.hpp"
#include "files.hpp"
#include "json.hpp"
#include "progress.hpp"
#include "spec/attributes.hpp"
#include "spec/scalar.hpp"
#include "support/processors.hpp"
#include "support/scheduler.hpp"
#include "support/text.hpp"

namespace streak::app {
namespace {

struct Column {
  std::string_view name;
  double Scores::* score;
};

constexpr auto all_columns = std::to_array<Column>({{"dice", &Scores::dice},
                                                    {"iou", &Scores::iou},
                                                    {"hd", &Scores::hd},
                                                    {"hd95", &Scores::hd95},
                                                    {"assd", &Scores::assd},
                                                    {"nsd", &Scores::nsd}});

// Of several rows: the sums of their counts, and the means of their scores.
class Mean {
 public:
  void add(const Scores& row) {
    sums_.label = row.label;
    sums_.truth += row.truth;
    sums_.prediction += row.prediction;
    sums_.both += row.both;
    for (const Column& column : all_columns) sums_.*column.score += row.*column.score;
    ++rows_;
  }

  Scores row() const {
    Scores mean = sums_;
    for (const Column& column : all_columns) mean.*column.score /= rows_;
    return mean;
  }

 private:
  Scores sums_;
  double rows_ = 0;
};

class Printer {
 public:
  explicit Printer(const Command& command)
      : columns_{std::span{all_columns}.first(command.comparison.surface ? all_columns.size() : 2)} {}

  void print_json(const std::string& file, const std::vector<Scores>& rows) const {
    const std::string name = text::json_string(file);
    print_lines("", rows.size(), [&](size_t index) {
      const Scores& row = rows[index];
      std::string line = fmt::format(R"({{"file": {}, "label": {}, "truth": {}, "prediction": {}, "both": {})", name,
                                     to_text(row.label), row.truth, row.prediction, row.both);
      for (const Column& column : columns_)
        line += fmt::format(R"(, "{}": {})", column.name, json_number(row.*column.score));
      return line + "}\n";
    });
  }

  // With a last line for the mean over the labels.
  void print_scores(const std::string& title, const std::vector<Scores>& rows) const {
    if (rows.empty()) {
      print(title + "\n  no labels but 0\n");
      return;
    }
    Mean mean;
    for (const Scores& row : rows) mean.add(row);
    print_table(title, rows.size() + 2, std::string(4 + columns_.size(), '>'), [&](size_t line) {
      Cells cells{"label", "truth", "prediction", "both"};
      const Scores row = line > 0 && line <= rows.size() ? rows[line - 1] : mean.row();
      if (line > 0)
        cells = {to_text(row.label), fmt::to_string(row.truth), fmt::to_string(row.prediction),
                 fmt::to_string(row.both)};
      if (line > rows.size()) cells = {"mean", "", "", ""};
      for (const Column& column : columns_)
        cells.push_back(line == 0 ? std::string{column.name} : fmt::format("{:.4f}", row.*column.score));
      return cells;
    });
  }

 private:
  std::span<const Column> columns_;
};

// An open file's array, which is read where it lies.
struct LabelFile {
  LabelFile(const Command& command, const Task& task, const Options& options)
      : input{open_input(command, task)}, reader{open_reader(command, task, input, task.input)}, array{read(options)} {
    // Nothing says that two lists have the same objects in the same order.
    if (has_attribute(array.attributes(), attribute::entries))
      throw Error{ErrorCode::invalid_argument, "it is a list of masks, and compare takes one array of labels"};
  }

  Array read(const Options& options) {
    input.refuse_changes();
    return reader.array(options);
  }

  io::FileSource input;
  EntryReader reader;
  Array array;
};

// Pairs of files run side by side, and are printed in their order.
class Comparison final : Job {
 public:
  Comparison(const Command& command, const Pairs& pairs, BatchStats& stats)
      : command_{&command}, pairs_{&pairs}, stats_{&stats}, progress_{command, pairs.truths}, printer_{command} {}

  void run() {
    ThreadPool pool;
    streak::run(*this, pool);
    // A mean over some of the files would pass for that of all.
    if (!pairs_->are_folders || command_->json || stats_->failed > 0) return;
    std::vector<Scores> means;
    means.reserve(by_label_.size());
    for (const auto& [label, mean] : by_label_) means.push_back(mean.row());
    printer_.print_scores(fmt::format("mean of {} file{}", count(), count() == 1 ? "" : "s"), means);
  }

 private:
  struct Slot {
    size_t index = 0;
    const Task* at_fault = nullptr;  // If there is a failure.
    std::exception_ptr failure;
    std::vector<Scores> rows;
    std::vector<std::pair<const Task*, std::string>> warnings;
  };

  size_t count() const { return pairs_->truths.tasks.size(); }

  Schedule make_schedule() override {
    // Each has two files open.
    constexpr size_t most_pairs = 64;
    slots_.resize(std::min({threads_ + threads_ / 2, count(), most_pairs}));
    return {.threads = threads_, .slots = slots_.size()};
  }

  std::optional<Taken> take(Turn turn) override {
    if (taken_ == count()) return std::nullopt;
    slots_[turn.slot] = {.index = taken_++};
    return Taken{.size = default_frame_size, .is_last = taken_ == count()};
  }

  bool process(Turn turn) override {
    Slot& slot = slots_[turn.slot];
    try {
      score(slot);
    } catch (...) {
      slot.failure = std::current_exception();
    }
    return false;
  }

  void score(Slot& slot) {
    // Level 0 is for a file that is first encoded in memory.
    const Options options{.level = 0, .threads = divide_up(threads_, count()), .max_output = command_->max_output};
    const Task& of_truth = pairs_->truths.tasks[slot.index];
    const Task& of_prediction = pairs_->predictions[slot.index];
    const LabelFile truth{*command_, *(slot.at_fault = &of_truth), options};
    uint64_t size = truth.array.dtype().size();
    for (const uint64_t length : truth.array.shape()) size *= length;
    Progress::Share share{progress_, of_truth, size};
    const LabelFile prediction{*command_, *(slot.at_fault = &of_prediction), options};
    try {
      slot.rows = compare(truth.array, prediction.array, command_->comparison);
    } catch (const Error& error) {
      throw with_subject("compared with " + display_name(of_truth.input), error);
    }
    for (const std::string& warning : truth.reader.warnings()) slot.warnings.emplace_back(&of_truth, warning);
    for (const std::string& warning : prediction.reader.warnings()) slot.warnings.emplace_back(&of_prediction, warning);
    share.advance(size);
  }

  void emit(Turn turn) override {
    const Slot& slot = slots_[turn.slot];
    stats_->attempt(*slot.at_fault, [&] {
      if (slot.failure) std::rethrow_exception(slot.failure);
      for (const auto& [task, warning] : slot.warnings) warn(*command_, task->input, warning);
      for (const Scores& row : slot.rows) by_label_[row.label].add(row);
      if (progress_.is_shown()) note("");  // It clears the status line.
      const std::string& name = pairs_->truths.tasks[slot.index].input;
      command_->json ? printer_.print_json(name, slot.rows) : printer_.print_scores(display_name(name), slot.rows);
    });
  }

  const Command* command_;
  const Pairs* pairs_;
  BatchStats* stats_;
  Progress progress_;
  Printer printer_;
  size_t threads_ = resolve_threads(command_->options.threads);
  std::vector<Slot> slots_{1};
  size_t taken_ = 0;
  std::map<Scalar, Mean, ScalarLess> by_label_;
};

}  // namespace

void run_comparison(const Command& command, const Pairs& pairs, BatchStats& stats) {
  Comparison{command, pairs, stats}.run();
}

}  // namespace streak::app
