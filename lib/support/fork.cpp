#include "support/fork.hpp"

#include <pthread.h>

namespace streak {
namespace {

constinit std::mutex shared_state;
constinit std::mutex temporary_names;
constinit uint64_t depth = 0;

void lock_all() {
  temporary_names.lock();
  shared_state.lock();
}

void unlock_all() {
  shared_state.unlock();
  temporary_names.unlock();
}

void enter_child() {
  ++depth;
  unlock_all();
}

// At load: a fork in the middle of a first use would leave the child waiting for it. Fails only without any memory.
[[maybe_unused]] const int registered = pthread_atfork(lock_all, unlock_all, enter_child);

}  // namespace

std::mutex& shared_state_mutex() { return shared_state; }
std::mutex& temporary_names_mutex() { return temporary_names; }
uint64_t fork_depth() { return depth; }

}  // namespace streak
