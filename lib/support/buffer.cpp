#include "support/buffer.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <new>
#include <tuple>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace streak {
namespace {

constexpr size_t huge_page = 2 * MiB;

// Lets AddressSanitizer catch an access that is past the reserved part, but inside the allocation.
void poison_rest([[maybe_unused]] std::span<std::byte> memory, [[maybe_unused]] size_t reserved) {
#ifdef __SANITIZE_ADDRESS__
  __asan_poison_memory_region(memory.data(), memory.size());
  __asan_unpoison_memory_region(memory.data(), reserved);
#endif
}

// Not from malloc: advice on huge pages would stay with memory that returns to the caller's heap.
void* map_aligned(size_t size) {
  void* mapped = mmap(nullptr, size + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const size_t before = -reinterpret_cast<uintptr_t>(mapped) % huge_page;
  std::byte* aligned = static_cast<std::byte*>(mapped) + before;
  // If these fail, only address space is lost.
  if (before > 0) std::ignore = munmap(mapped, before);
  std::ignore = munmap(aligned + size, huge_page - before);
  return aligned;
}

}  // namespace

void Buffer::Free::operator()(std::byte* memory) const noexcept {
  poison_rest({memory, capacity}, capacity);
  if (capacity >= huge_page) {
    std::ignore = munmap(memory, capacity);
  } else {
    std::free(memory - padding);
  }
}

std::span<std::byte> Buffer::reserve(size_t size) {
  if (!preferred_.empty() && size <= preferred_.size()) return preferred_.first(size);
  if (!owned_ || size > owned_.get_deleter().capacity) grow(size);
  poison_rest({owned_.get(), owned_.get_deleter().capacity}, size);
  return {owned_.get(), size};
}

std::span<std::byte> Buffer::reserve_whole(size_t size) {
  const auto memory = reserve(size);
  if (memory.data() == owned_.get() && size > huge_page / 2 && !std::exchange(has_huge_pages_, true)) {
    std::ignore = madvise(owned_.get(), owned_.get_deleter().capacity, MADV_HUGEPAGE);  // Only a hint.
  }
  return memory;
}

void Buffer::grow(size_t size) {
  const bool is_huge = size > huge_page / 2;
  const size_t capacity = is_huge ? round_up(size, huge_page) : std::bit_ceil(std::max(size, cache_line));
  owned_.reset();  // First, so that the old and the new memory are never held together.
  // Not aligned_alloc: glibc keeps what it cuts off for other uses, and the heap then grows with each new buffer.
  auto* memory = static_cast<std::byte*>(is_huge ? map_aligned(capacity) : std::malloc(capacity + cache_line - 1));
  if (memory == nullptr) throw std::bad_alloc{};
  const size_t padding = -reinterpret_cast<uintptr_t>(memory) % cache_line;
  owned_ = {memory + padding, Free{capacity, padding}};
  has_huge_pages_ = false;
}

}  // namespace streak
