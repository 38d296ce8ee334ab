// Seeded test data. A failure names its seed, and the seed gives the same data again.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "support/limits.hpp"

namespace streak::test {

using Data = std::vector<std::byte>;

class Random {
 public:
  explicit Random(uint64_t seed) : engine_{seed} {}

  // Both ends included.
  size_t between(size_t least, size_t most) { return least + engine_() % (most - least + 1); }
  Data bytes(size_t size);

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, choices.size() - 1)];
  }

 private:
  std::mt19937_64 engine_;
};

struct Shape {
  size_t size = 0;
  size_t width = 1;
  size_t header = 0;  // Bytes of noise before the first item.
  size_t mean_run = 20;
};

// Runs of unrelated values, with lengths from 1 to twice the mean.
Data random_runs(Random& random, const Shape& shape);

struct Volume {
  size_t width = 1;
  size_t stride = 0;
  size_t rows = 0;  // Per slice.
  size_t slices = 1;
  size_t blobs = 30;
};

// Labelled blobs with ragged edges, which drift from row to row and from slice to slice, on a background of zeros.
Data random_volume(Random& random, const Volume& volume);

struct Sample {
  Data bytes;
  size_t width = 1;
  std::string description;
};

// Favours edges: no bytes, a cut item, a run across two frames, neighbours that differ in one bit, noise, rows.
Sample random_sample(uint64_t seed, size_t max_frames);

Data bytes_of(std::string_view text);
Data joined(std::initializer_list<ByteView> parts);

inline constexpr int64_t no_difference = -1;
int64_t first_difference(ByteView a, ByteView b);

// Lines of slanted strokes of 0 on 255, at the even pitch of letters, between wide margins.
Data random_page(Random& random, size_t stride);
// Each byte as an opaque RGBA pixel of that grey.
Data with_alpha(ByteView grey);
// Each byte as an RGB pixel of that grey.
Data tripled(ByteView grey);
// By nearest neighbour. Of the volume, only the width and the stride count.
Data enlarged(ByteView picture, const Volume& volume, size_t scale);

}  // namespace streak::test
