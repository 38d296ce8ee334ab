#pragma once

#include <csignal>
#include <thread>

#include "io/descriptor.hpp"

namespace streak::app {

// A closed pipe and a file size limit then fail a write, and the command can clean up.
void ignore_write_signals();

// Ends the process as that signal does by default, which is what a shell expects to see.
[[noreturn]] void die_of(int signal);

// While it lasts, a signal that would end the process first has the temporary names removed. To be made before any
// other thread, since they must all block those signals.
class SignalGuard {
 public:
  SignalGuard();
  SignalGuard(const SignalGuard&) = delete;
  SignalGuard& operator=(const SignalGuard&) = delete;
  ~SignalGuard();

 private:
  void watch() const;

  sigset_t guarded_{};
  io::Descriptor signals_;
  io::Descriptor stop_;
  std::thread watcher_;
};

}  // namespace streak::app
