// For LD_PRELOAD. Makes the allocation number STREAK_FAILING_ALLOCATION fail, and then creates the file that
// STREAK_FAULT_MARK names, to show that it came to that. It counts from main on: before that, CLI11 and the CUDA
// runtime allocate where nothing can catch a failure.
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name): glibc's names.
extern "C" void* __libc_malloc(size_t size);
extern "C" void* __libc_calloc(size_t count, size_t size);
extern "C" void* __libc_memalign(size_t alignment, size_t size);

namespace {

using Main = int(int, char**, char**);

Main* real_main = nullptr;
std::atomic<bool> counts = false;

int counted_main(int argc, char** argv, char** environment) {
  counts = true;
  return real_main(argc, argv, environment);
}

bool fails() {
  static std::atomic<long> calls = 0;
  const char* chosen = std::getenv("STREAK_FAILING_ALLOCATION");
  const char* mark = std::getenv("STREAK_FAULT_MARK");
  if (!counts || chosen == nullptr || mark == nullptr || ++calls != std::strtol(chosen, nullptr, 10)) return false;
  close(creat(mark, 0600));
  errno = ENOMEM;
  return true;
}

}  // namespace

extern "C" int __libc_start_main(Main* main, int argc, char** argv, void* init, void* fini, void* loader_fini,
                                 void* stack) {
  real_main = main;
  const auto start = reinterpret_cast<decltype(&__libc_start_main)>(dlsym(RTLD_NEXT, "__libc_start_main"));
  return start(counted_main, argc, argv, init, fini, loader_fini, stack);
}

extern "C" void* malloc(size_t size) { return fails() ? nullptr : __libc_malloc(size); }
extern "C" void* calloc(size_t count, size_t size) { return fails() ? nullptr : __libc_calloc(count, size); }
extern "C" void* aligned_alloc(size_t alignment, size_t size) {
  return fails() ? nullptr : __libc_memalign(alignment, size);
}
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
