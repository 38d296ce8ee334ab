// Seeded runs, and the obvious code that the kernels must agree with.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

namespace streak::test {

// Aligned to one byte, and without operator==.
template <size_t size>
struct Bytes {
  unsigned char bytes[size];
};

using Random = std::mt19937_64;
using Lengths = std::vector<int64_t>;

inline int64_t below(Random& random, int64_t limit) { return static_cast<int64_t>(random() % limit); }

// Each differs from the one before it in one bit, so a comparison that overlooks any byte merges runs.
template <class T>
std::vector<T> random_values(Random& random, size_t size) {
  std::vector<T> values(size);
  auto* const bytes = reinterpret_cast<unsigned char*>(values.data());
  for (size_t at = 0; at < size * sizeof(T); at += sizeof(T)) {
    if (at > 0) std::copy_n(bytes + at - sizeof(T), sizeof(T), bytes + at);
    bytes[at + below(random, sizeof(T))] ^= 1U << below(random, 8);
  }
  return values;
}

// Lengths that add up to `items`: stretches of empty, single, short, long and skewed runs, one kind after another.
inline Lengths random_lengths(Random& random, int64_t items) {
  Lengths lengths;
  const auto draw = [&](int64_t kind) -> int64_t {
    switch (kind) {
      case 0:
        return 0;
      case 1:
        return 1;
      case 2:
        return below(random, 10) == 0 ? below(random, 20) : 0;
      case 3:
        return below(random, 4);
      case 4:
        return below(random, 64);
      case 5:
        return below(random, 2000);
      default:
        return static_cast<int64_t>(std::pow(std::uniform_real_distribution{1e-6, 1.0}(random), -1.25));
    }
  };
  while (items > 0) {
    const int64_t kind = below(random, 7);
    for (int64_t left = 1 + below(random, int64_t{1} << below(random, 16)); left > 0 && items > 0; --left) {
      lengths.push_back(std::min(draw(kind), items));
      items -= lengths.back();
    }
  }
  return lengths;
}

// As likely to be small as large.
inline int64_t random_size(Random& random, int max_bits) {
  return below(random, int64_t{2} << below(random, max_bits));
}

template <class Count>
std::vector<Count> narrowed(const Lengths& lengths) {
  return {lengths.begin(), lengths.end()};
}

template <class T>
std::vector<T> reference_decode(const std::vector<T>& values, const Lengths& lengths) {
  std::vector<T> items;
  for (size_t run = 0; run < lengths.size(); ++run) items.insert(items.end(), lengths[run], values[run]);
  return items;
}

template <class T>
struct Encoded {
  std::vector<T> values;
  Lengths lengths;
};

template <class T, class Same>
Encoded<T> reference_chunk_by(const std::vector<T>& items, Same same) {
  Encoded<T> runs;
  for (size_t at = 0; at < items.size(); ++at) {
    if (at == 0 || !same(items[at - 1], items[at])) {
      runs.values.push_back(items[at]);
      runs.lengths.push_back(0);
    }
    ++runs.lengths.back();
  }
  return runs;
}

template <class T>
Encoded<T> reference_encode(const std::vector<T>& items) {
  return reference_chunk_by(items, [](const T& a, const T& b) {
    return std::ranges::equal(std::as_bytes(std::span{&a, 1}), std::as_bytes(std::span{&b, 1}));
  });
}

template <class T>
std::vector<T> first_of(std::vector<T> items, int64_t capacity) {
  items.resize(std::min<size_t>(items.size(), capacity));
  return items;
}

}  // namespace streak::test
