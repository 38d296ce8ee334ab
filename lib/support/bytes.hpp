// Small helpers for bytes in memory.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace streak {

static_assert(std::endian::native == std::endian::little, "masks, lengths and checks are read as little-endian words");

using ByteView = std::span<const std::byte>;

inline constexpr size_t KiB = size_t{1} << 10;
inline constexpr size_t MiB = size_t{1} << 20;
inline constexpr size_t cache_line = 64;

constexpr size_t divide_up(size_t size, size_t unit) { return size / unit + (size % unit != 0 ? 1 : 0); }
constexpr size_t round_up(size_t size, size_t unit) { return divide_up(size, unit) * unit; }

struct DeferredCopy {
  ByteView from;
  std::byte* to;
};

template <class T>
std::span<T> as_span_of(std::span<std::byte> bytes) {
  return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
}

template <class Word = uint64_t>
Word load_word(const std::byte* from) {
  Word word = 0;
  std::memcpy(&word, from, sizeof word);
  return word;
}

inline bool is_all_zeros(ByteView bytes) {
  return bytes.empty() ||
         (bytes[0] == std::byte{0} && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0);
}

inline bool lies_within(ByteView part, ByteView whole) {
  const size_t offset = reinterpret_cast<uintptr_t>(part.data()) - reinterpret_cast<uintptr_t>(whole.data());
  return offset < whole.size() && part.size() <= whole.size() - offset;
}

// Where they first differ, or the shorter one's size.
inline size_t common_prefix(ByteView a, ByteView b) {
  return static_cast<size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
}

// For bytes that may lie in `buffer` already.
inline std::span<std::byte> copy_into(std::span<std::byte> buffer, ByteView bytes) {
  if (bytes.data() != buffer.data()) std::ranges::copy(bytes, buffer.begin());
  return buffer.first(bytes.size());
}

}  // namespace streak
