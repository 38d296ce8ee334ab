// Small files run side by side on one thread each, then the others in turn on all threads.
#include "batch.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <set>

#include "console.hpp"
#include "support/processors.hpp"
#include "support/scheduler.hpp"
#include "transcode.hpp"

namespace streak::app {
namespace {

size_t open_file_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) throw_errno("learn the limit on open files");
  return limit.rlim_cur;
}

Options options_for(const Command& command) {
  Options options = command.options;
  // An encoder's output is held to the limit where it is written. What --rm decodes again is no output.
  options.max_output = command.to ? io::no_limit : command.max_output;
  return options;
}

// Throws if there is any, though the task has an output.
void report_damage(const Task& task, const io::Report& report) {
  if (report.damage.empty() && report.lost.empty()) return;
  for (const std::string& line : report.damage)
    report_failure(Error{ErrorCode::corrupt, line}, display_name(task.input));
  for (const io::Range& lost : report.lost) {
    note(fmt::format("streak: {0}: lost {1}:{2} (plain bytes {1} to {3} are zeros)\n", display_name(task.input),
                     lost.start, lost.length, end_of(lost) - 1));
  }
  throw Error{ErrorCode::corrupt, "it is damaged; every intact frame was decoded"};
}

// To the scheduler a small file is what a frame is, so results come in the order of the inputs.
class Batch final : Job {
 public:
  Batch(const Command& command, const Plan& plan, BatchStats& stats)
      : command_{&command},
        plan_{&plan},
        stats_{&stats},
        context_{options_for(command)},
        remover_{stats, std::min<size_t>(open_file_limit() / 4, 256)},
        shared_{.command = &command, .progress{command, plan}, .mask_names = MaskNames{plan}} {}

  void run() {
    if (command_->writes_archive()) open_archive_output();
    if (plan_->tasks.size() > 1 && (!command_->output || shared_.archive)) {
      threads_ = resolve_threads(command_->options.threads);
    }
    if (ThreadPool pool; threads_ > 1) {
      streak::run(*this, pool);
      thread_contexts_.clear();
    } else {
      for (const Task& task : plan_->tasks) deferred_.push_back(&task);
    }
    run_deferred();
    remover_.flush();
    if (!shared_.archive) return;
    if (stats_->failed > 0)
      throw Error{ErrorCode::invalid_argument,
                  "the zip is not written, since an input has failed; --from F takes only the files of one format"};
    shared_.archive->commit();
  }

 private:
  struct Slot {
    const Task* task = nullptr;
    std::optional<TaskResult> result;
    std::exception_ptr failure;
  };

  void open_archive_output() {
    const auto first = std::ranges::find_if(plan_->tasks, &std::string::empty, &Task::error);
    if (first == plan_->tasks.end()) return;
    try {
      shared_.archive.emplace(*command_, *first);
    } catch (const Error& error) {
      throw with_subject(display_name(first->input), error);
    }
  }

  void run_deferred() {
    for (const Task* task : std::exchange(deferred_, {}))
      finish_task(*task, [&] { return transcode(shared_, *task, context_); });
  }

  Schedule make_schedule() override {
    constexpr size_t max_gpu_threads = 16;  // Each pins memory.
    const size_t threads = command_->options.device == Device::gpu ? std::min(threads_, max_gpu_threads) : threads_;
    // Each slot may have several files open.
    slots_.resize(std::min(threads + threads / 2, open_file_limit() / 16 + 1));
    thread_contexts_.resize(threads);
    return {.threads = threads, .slots = slots_.size()};
  }

  std::optional<Taken> take(Turn turn) override {
    if (taken_ == plan_->tasks.size()) return std::nullopt;
    slots_[turn.slot] = {.task = &plan_->tasks[taken_++]};
    return Taken{.size = max_side_by_side(), .is_last = taken_ == plan_->tasks.size()};
  }

  bool process(Turn turn) override {
    auto& [task, result, failure] = slots_[turn.slot];
    // A FIFO or a device can be opened only once, and may hold any amount.
    if (task->error.empty() && (!task->is_regular || task->input == standard_stream)) return false;
    try {
      Options options = options_for(*command_);
      options.threads = 1;
      if (options.device == Device::automatic) options.device = Device::cpu;
      auto& context = thread_contexts_[turn.thread];
      result = transcode(shared_, *task, context ? *context : context.emplace(options), max_side_by_side());
    } catch (...) {
      failure = std::current_exception();
    }
    return false;
  }

  void emit(Turn turn) override {
    Slot& slot = slots_[turn.slot];
    finish_task(*slot.task, [&] {
      if (slot.failure) std::rethrow_exception(slot.failure);
      if (!slot.result) deferred_.push_back(slot.task);
      return std::move(slot.result);
    });
    if (shared_.archive) run_deferred();  // Its members are in one order, whatever the number of threads.
  }

  // A file with more frames than this would keep more threads busy alone.
  uint64_t max_side_by_side() const {
    return frame_size(command_->reads_encoded() ? Options{} : command_->options) *
           std::min(threads_, plan_->tasks.size());
  }

  void finish_task(const Task& task, const std::function<std::optional<TaskResult>()>& get_result) {
    stats_->attempt(task, [&] {
      auto result = get_result();
      if (!result) return;
      if (command_->verbosity == Verbosity::verbose) note(format_report(task.input, result->report));
      for (const std::string& warning : result->warnings) warn(*command_, task.input, warning);
      for (const std::string& advice : result->advice) {
        if (given_advice_.insert(advice).second) warn(*command_, task.input, advice);
      }
      report_damage(task, result->report);
      if (shared_.archive && stats_->failed == 0) {
        for (const NewMember& member : result->members) shared_.archive->add(member);
      }
      stats_->add(task, result->report, result->warnings);
      if (result->removal) remover_.add(std::move(*result->removal));
    });
  }

  const Command* command_;
  const Plan* plan_;
  BatchStats* stats_;
  Context context_;
  Remover remover_;
  BatchState shared_;
  size_t threads_ = 1;
  std::vector<Slot> slots_{1};
  std::vector<std::optional<Context>> thread_contexts_ = std::vector<std::optional<Context>>(1);
  size_t taken_ = 0;
  std::vector<const Task*> deferred_;
  std::set<std::string> given_advice_;
};

// As in zstd, --rm is ignored, with a warning, if the output cannot replace the input.
Command without_unusable_rm(Command command) {
  std::string_view reason;
  if (command.has_box()) reason = "with --box";
  if (command.range) reason = "with --range";
  if (command.output == standard_stream) reason = "with -c";
  if (!command.writes_outputs()) reason = "by test";
  if (!reason.empty() && std::exchange(command.remove_inputs, false))
    warn(command, "--rm", "no input is removed " + std::string{reason});
  return command;
}

}  // namespace

void BatchStats::attempt(const Task& task, const std::function<void()>& step) {
  try {
    step();
  } catch (const io::ClosedPipe&) {
    throw;
  } catch (const std::exception& failure) {
    ++failed;
    report_failure(failure, display_name(task.input));
    json.add_failure(task, failure);
  }
}

void BatchStats::add(const Task& task, const io::Report& report, std::vector<std::string> warnings) {
  plain_size += report.plain_size;
  encoded_size += report.encoded_size;
  json.add(task, std::move(warnings));
}

void run_batch(const Command& command, const Plan& plan, BatchStats& stats) {
  Batch{without_unusable_rm(command), plan, stats}.run();
}

}  // namespace streak::app
