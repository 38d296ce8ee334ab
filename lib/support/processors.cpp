#include "support/processors.hpp"

#include <sched.h>
#include <sys/resource.h>

#include <fstream>
#include <thread>

#include "support/bytes.hpp"

namespace streak {
namespace {

// Without a limit, version 2 has "max" for a quota, and version 1 has -1.
size_t quota_in(const std::string& folder, bool is_version_1) {
  int64_t quota = 0;
  int64_t period = 0;
  if (is_version_1) {
    std::ifstream{folder + "/cpu.cfs_quota_us"} >> quota;
    if (quota > 0) std::ifstream{folder + "/cpu.cfs_period_us"} >> period;
  } else {
    std::ifstream{folder + "/cpu.max"} >> quota >> period;
  }
  return quota > 0 && period > 0 ? divide_up(static_cast<size_t>(quota), static_cast<size_t>(period)) : SIZE_MAX;
}

}  // namespace

size_t cgroup_processors(const std::string& root) {
  size_t least = SIZE_MAX;
  std::ifstream groups{root + "/proc/self/cgroup"};
  // Each line is NUMBER:CONTROLLERS:PATH. Version 2 names no controller.
  for (std::string number, controllers, path;
       getline(groups, number, ':') && getline(groups, controllers, ':') && getline(groups, path);) {
    const bool is_version_1 = !controllers.empty();
    if (is_version_1 && (',' + controllers + ',').find(",cpu,") == std::string::npos) continue;
    const std::string mount = root + (is_version_1 ? "/sys/fs/cgroup/cpu" : "/sys/fs/cgroup");
    // A container's own group is at the mount's root, whatever the path says.
    least = std::min(least, quota_in(mount, is_version_1));
    for (; path.size() > 1 && path[0] == '/'; path.resize(path.rfind('/'))) {
      least = std::min(least, quota_in(mount + path, is_version_1));
    }
  }
  return least;
}

size_t usable_processors() {
  cpu_set_t allowed;
  size_t count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? static_cast<size_t>(CPU_COUNT(&allowed))
                                                                     : std::thread::hardware_concurrency();
  // A thread's stack, its malloc arena and its buffers, most of which are never touched.
  constexpr size_t address_space_per_thread = 128 * MiB;
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0) {
    count = std::min(count, limit.rlim_cur / address_space_per_thread);
  }
  return std::max<size_t>(std::min(count, cgroup_processors()), 1);
}

}  // namespace streak
