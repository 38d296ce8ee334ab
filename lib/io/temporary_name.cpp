#include "io/temporary_name.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <random>
#include <set>
#include <tuple>

namespace streak::io {
namespace {

// A name is made, moved and removed under the lock, so the set always matches the file system.
struct Registry {
  std::mutex mutex;
  std::set<const TemporaryName::Path*> names;
  std::mt19937_64 random{std::random_device{}()};
};

Registry& registry() {
  static auto* const all = new Registry;  // Never destroyed: a signal may come while the process exits.
  return *all;
}

}  // namespace

TemporaryName::TemporaryName(const Path& folder, const std::function<void(const Path&)>& create) {
  const std::scoped_lock lock{registry().mutex};
  // Short, so that it fits wherever the final name does.
  path_ = folder / fmt::format(".streak-{:x}-{:012x}", getpid(), registry().random() >> 16);
  std::set<const Path*> entry{&path_};  // Allocated first: nothing may fail once the name exists.
  create(path_);
  registry().names.merge(entry);
}

TemporaryName::~TemporaryName() {
  const std::scoped_lock lock{registry().mutex};
  if (registry().names.erase(&path_) > 0) std::ignore = unlink(path_.c_str());
}

void TemporaryName::give_up(const std::function<void(const Path&)>& move) {
  const std::scoped_lock lock{registry().mutex};
  move(path_);
  registry().names.erase(&path_);
}

std::unique_lock<std::mutex> TemporaryName::remove_all() {
  std::unique_lock lock{registry().mutex};
  for (const Path* name : registry().names) std::ignore = unlink(name->c_str());
  return lock;
}

}  // namespace streak::io
