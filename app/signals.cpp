#include "signals.hpp"

#include <unistd.h>

#include <csignal>
#include <system_error>
#include <thread>
#include <tuple>

#include "io/descriptor.hpp"
#include "io/temporary_name.hpp"

namespace streak::app {
namespace {

// One that is ignored, as under nohup, or blocked, or handled by a profiler, stays so.
sigset_t signals_that_would_end_us() {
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

}  // namespace

void ignore_write_signals() {
  for (const int signal : {SIGPIPE, SIGXFSZ}) {
    if (std::signal(signal, SIG_IGN) == SIG_ERR) io::throw_errno("ignore a signal");
  }
}

void die_of(int signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  std::ignore = std::signal(signal, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::ignore = raise(signal);
  _exit(128 + signal);  // A container's first process outlives its own signals.
}

void clean_up_on_signals() {
  const sigset_t ending = signals_that_would_end_us();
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

}  // namespace streak::app
