// The process: its standard streams, its signals and its exit status.
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>
#include <thread>
#include <tuple>

#include "batch.hpp"
#include "console.hpp"
#include "io/file_sink.hpp"
#include "io/temporary_name.hpp"

namespace streak::app {
namespace {

enum class Status : uint8_t { done = 0, failed = 1, bad_usage = 2 };

// If a standard stream is closed, the next file opened would take its number, and with it messages or data. A stand-in
// that is open the wrong way round keeps the number, and fails as the closed stream would.
void reserve_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) != -1) continue;
    if (open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) != stream) throw_errno("open", "/dev/null");
  }
}

// One that is ignored, as under nohup, or blocked, or handled by a profiler, stays so.
sigset_t fatal_signals() {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  sigset_t ending;
  sigemptyset(&ending);
  const auto add = [&](int signal) {
    struct sigaction action{};
    const bool is_default = sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_DFL;
    if (is_default && sigismember(&blocked, signal) == 0) sigaddset(&ending, signal);
  };
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGUSR1, SIGUSR2, SIGALRM, SIGTERM, SIGXCPU, SIGVTALRM,
                           SIGPROF, SIGIO, SIGPWR}) {
    add(signal);
  }
  for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal) add(signal);
  return ending;
}

// A closed pipe and a file size limit then fail a write, and the command can clean up.
void ignore_write_signals() {
  for (const int signal : {SIGPIPE, SIGXFSZ}) {
    if (std::signal(signal, SIG_IGN) == SIG_ERR) throw_errno("ignore a signal");
  }
}

// Ends the process as that signal does by default, which is what a shell expects to see.
[[noreturn]] void die_of(int signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  std::ignore = std::signal(signal, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::ignore = raise(signal);
  _exit(128 + signal);  // A container's first process outlives its own signals.
}

// A fatal signal then first removes the temporary files. No other thread may run yet: all must block those signals.
void clean_up_on_signals() {
  const sigset_t ending = fatal_signals();
  pthread_sigmask(SIG_BLOCK, &ending, nullptr);
  try {
    // A thread may take a lock, as a handler may not. It lasts as long as the process.
    std::thread{[ending] {
      const int signal = io::retry([&] { return sigwaitinfo(&ending, nullptr); });
      const auto no_more_names = io::TemporaryName::remove_all();
      die_of(signal);
    }}.detach();
  } catch (const std::system_error&) {
    pthread_sigmask(SIG_UNBLOCK, &ending, nullptr);  // At a limit on threads, the work matters more.
  }
}

Status summarise(const Command& command, const Plan& plan, const BatchStats& stats) {
  const bool is_batch = plan.tasks.size() != 1 || plan.skipped > 0;
  if (is_batch && command.verbosity >= (stats.failed > 0 ? Verbosity::normal : Verbosity::verbose)) {
    note(fmt::format("streak: {} done, {} failed, {} skipped{}\n", plan.tasks.size() - stats.failed, stats.failed,
                     plan.skipped,
                     stats.encoded_size > 0 ? "; " + format_sizes(stats.plain_size, stats.encoded_size) : ""));
  }
  return stats.failed > 0 ? Status::failed : Status::done;
}

auto* runner_of(const Command& command) {
  if (command.action == Action::info) return &run_info;
  if (command.action == Action::bench) return &run_bench;
  return command.joins_inputs() ? &join_masks : &run_batch;
}

Status run(const Command& command) {
  BatchStats stats{ConvertReport{command}};
  if (command.action == Action::compare) {
    const Pairs pairs = find_pairs(command);
    run_comparison(command, pairs, stats);
    return summarise(command, pairs.truths, stats);
  }
  const Plan plan = make_plan(command);
  const auto makes_a_file = [](const Task& task) { return !task.output.empty() && task.output != standard_stream; };
  if (std::ranges::any_of(plan.tasks, makes_a_file)) clean_up_on_signals();
  try {
    runner_of(command)(command, plan, stats);
  } catch (const Error&) {
    stats.json.finish(false);
    throw;
  }
  stats.json.finish(stats.failed == 0);
  return summarise(command, plan, stats);
}

Status run(std::span<char* const> args) try {
  reserve_standard_streams();
  ignore_write_signals();
  const auto command = parse_command_line(args);
  return command ? run(*command) : Status::done;
} catch (const io::ClosedPipe&) {
  die_of(SIGPIPE);
} catch (const UsageError& error) {
  report_failure(error);
  note("Try 'streak --help'.\n");
  return Status::bad_usage;
} catch (const std::exception& error) {
  report_failure(error);
  return Status::failed;
}

}  // namespace
}  // namespace streak::app

int main(int argc, char** argv) {
  const std::span args{argv, static_cast<size_t>(argc)};
  return static_cast<int>(streak::app::run(args.subspan(args.empty() ? 0 : 1)));
}
