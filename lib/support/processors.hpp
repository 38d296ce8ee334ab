#pragma once

#include <string>

namespace streak {

// How many processors this process may use, by its affinity mask, its cgroups' quotas and its address space.
size_t usable_processors();
// For the option `threads`, of which 0 means all of those.
inline size_t resolve_threads(size_t threads) { return threads != 0 ? threads : usable_processors(); }

// The least quota of its cgroups and their parents, in whole processors; SIZE_MAX if there is none. `root` is put
// before /proc and /sys.
size_t cgroup_processors(const std::string& root = {});

}  // namespace streak
