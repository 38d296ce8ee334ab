#include "signals.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <system_error>
#include <tuple>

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

SignalGuard::SignalGuard()
    : guarded_{signals_that_would_end_us()},
      signals_{signalfd(-1, &guarded_, SFD_CLOEXEC)},
      stop_{eventfd(0, EFD_CLOEXEC)} {
  if (!signals_ || !stop_) io::throw_errno("watch for signals");
  pthread_sigmask(SIG_BLOCK, &guarded_, nullptr);
  try {
    watcher_ = std::thread{[this] { watch(); }};
  } catch (const std::system_error&) {
    pthread_sigmask(SIG_UNBLOCK, &guarded_, nullptr);  // At a limit on threads, the work matters more.
  }
}

SignalGuard::~SignalGuard() {
  std::ignore = eventfd_write(stop_.get(), 1);
  if (watcher_.joinable()) watcher_.join();
  pthread_sigmask(SIG_UNBLOCK, &guarded_, nullptr);
}

void SignalGuard::watch() const {
  std::array<pollfd, 2> events{{{.fd = signals_.get(), .events = POLLIN}, {.fd = stop_.get(), .events = POLLIN}}};
  signalfd_siginfo caught{};
  if (io::retry([&] { return poll(events.data(), events.size(), -1); }) == -1 || events[0].revents == 0) return;
  if (read(signals_.get(), &caught, sizeof caught) != sizeof caught) return;
  const auto no_more_names = io::TemporaryName::remove_all();
  die_of(static_cast<int>(caught.ssi_signo));
}

}  // namespace streak::app
