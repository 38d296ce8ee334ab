#include "gil.hpp"

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <utility>

namespace streak::python {
namespace {

using Clock = std::chrono::steady_clock;

// Taking the GIL from a busy thread takes 5 ms.
constexpr auto poll_interval = std::chrono::milliseconds{50};

thread_local PyThreadState* released_state = nullptr;
thread_local Clock::duration next_poll{};  // Since the clock's epoch.

void release_gil() { released_state = PyEval_SaveThread(); }

void take_gil() try { PyEval_RestoreThread(std::exchange(released_state, nullptr)); } catch (abi::__forced_unwind&) {
  // Python is exiting, and ends its daemon threads so. Unwinding would free its objects without the GIL.
  for (;;) pause();
}

}  // namespace

ReleasedGil::ReleasedGil() : outer_{released_state} { release_gil(); }

ReleasedGil::~ReleasedGil() {
  take_gil();
  released_state = static_cast<PyThreadState*>(outer_);
}

void poll_signals() {
  const Clock::duration now = Clock::now().time_since_epoch();
  if (now < next_poll || released_state == nullptr) return;
  next_poll = now + poll_interval;
  // Only the main thread runs handlers. glibc 2.28 has no gettid.
  if (syscall(SYS_gettid) != getpid()) return;

  struct TakenGil {
    TakenGil() { take_gil(); }
    ~TakenGil() { release_gil(); }
  } const taken;
  if (PyErr_CheckSignals() != 0) throw nanobind::python_error{};
}

}  // namespace streak::python
