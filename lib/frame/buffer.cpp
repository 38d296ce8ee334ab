#include "frame/buffer.hpp"

#include <sys/mman.h>

#include <bit>
#include <new>
#include <tuple>
#include <utility>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace streak {
namespace {

constexpr size_t cache_line = 64;
constexpr size_t huge_page = 2 * MiB;

// Lets AddressSanitizer catch an access that is past the reserved part, but inside the allocation.
void fence_off([[maybe_unused]] std::span<std::byte> memory, [[maybe_unused]] size_t reserved) {
#ifdef __SANITIZE_ADDRESS__
  __asan_poison_memory_region(memory.data(), memory.size());
  __asan_unpoison_memory_region(memory.data(), reserved);
#endif
}

}  // namespace

std::span<std::byte> Buffer::reserve(size_t size) {
  if (!preferred_.empty() && size <= preferred_.size()) return preferred_.first(size);
  if (!owned_ || size > capacity_) grow(size);
  fence_off({owned_.get(), capacity_}, size);
  return {owned_.get(), size};
}

std::span<std::byte> Buffer::reserve_whole(size_t size) {
  const auto memory = reserve(size);
  if (memory.data() == owned_.get() && capacity_ >= huge_page && !std::exchange(huge_pages_, true)) {
    std::ignore = madvise(owned_.get(), capacity_, MADV_HUGEPAGE);  // Only a hint.
  }
  return memory;
}

void Buffer::grow(size_t size) {
  const bool huge = size > huge_page / 2;
  capacity_ = huge ? round_up(size, huge_page) : std::bit_ceil(std::max(size, cache_line));
  owned_.reset();  // First, so that the old and the new memory are never held together.
  owned_.reset(static_cast<std::byte*>(std::aligned_alloc(huge ? huge_page : cache_line, capacity_)));
  if (!owned_) throw std::bad_alloc{};
  huge_pages_ = false;
}

RunRoom::RunRoom(Buffer& buffer, size_t item_width, size_t capacity)
    : RunRoom{buffer.reserve(capacity * (sizeof(uint32_t) + item_width)), item_width} {}

RunRoom::RunRoom(std::span<std::byte> memory, size_t item_width) : width{item_width} {
  const size_t capacity = memory.size() / (sizeof(uint32_t) + width);
  Carver carver{memory};
  lengths = as_span_of<uint32_t>(carver.cut(capacity * sizeof(uint32_t)));
  values = carver.cut(capacity * width);
}

RunRoom RunRoom::up_to(size_t run) const {
  RunRoom start = *this;
  start.values = values.first(run * width);
  start.lengths = lengths.first(run);
  return start;
}

RunRoom RunRoom::from(size_t run) const {
  RunRoom rest = *this;
  rest.values = values.subspan(run * width);
  rest.lengths = lengths.subspan(run);
  return rest;
}

}  // namespace streak
