// For LD_PRELOAD. Makes the allocation number STREAK_FAILING_ALLOCATION fail, and then creates the file that
// STREAK_FAULT_MARK names, to show that it came to that.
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

bool fails() {
  static std::atomic<long> calls = 0;
  const char* chosen = std::getenv("STREAK_FAILING_ALLOCATION");
  const char* mark = std::getenv("STREAK_FAULT_MARK");
  if (chosen == nullptr || mark == nullptr || ++calls != std::strtol(chosen, nullptr, 10)) return false;
  close(creat(mark, 0600));
  errno = ENOMEM;
  return true;
}

}  // namespace

extern "C" void* malloc(size_t size) { return fails() ? nullptr : __libc_malloc(size); }
extern "C" void* calloc(size_t count, size_t size) { return fails() ? nullptr : __libc_calloc(count, size); }
extern "C" void* aligned_alloc(size_t alignment, size_t size) {
  return fails() ? nullptr : __libc_memalign(alignment, size);
}
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
