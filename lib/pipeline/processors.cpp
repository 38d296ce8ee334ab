#include "pipeline/processors.hpp"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <thread>

namespace streak::pipeline {

size_t usable_processors() {
  cpu_set_t allowed;
  size_t count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? static_cast<size_t>(CPU_COUNT(&allowed))
                                                                     : std::thread::hardware_concurrency();
  size_t quota = 0;
  size_t period = 0;
  // Without a limit the file is missing, or starts with "max".
  if (std::ifstream{"/sys/fs/cgroup/cpu.max"} >> quota >> period && period > 0) {
    count = std::min(count, (quota + period - 1) / period);
  }
  // A thread's stack, its malloc arena and its buffers, most of which are never touched.
  constexpr size_t address_space_per_thread = size_t{128} << 20;
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0)
    count = std::min(count, limit.rlim_cur / address_space_per_thread);
  return std::max<size_t>(count, 1);
}

}  // namespace streak::pipeline
