// Tells from small samples how a frame's bytes divide into items. The answer depends on nothing but the arguments.
#pragma once

#include <functional>
#include <vector>

#include "frame/frame.hpp"

namespace streak::detect {

struct Subject {
  // The frame's bytes from `at` on, as many as `room` holds: there, or where they lie.
  using Read = std::function<ByteView(size_t at, std::span<std::byte> room)>;

  size_t size = 0;
  Read read;
  uint64_t offset = 0;     // Of the frame in its stream: items are expected to line up with the stream's start.
  size_t given_width = 0;  // 0: any.
};

struct Guess {
  Layout layout;
  bool dense = false;  // So clearly that no engine need look.
  bool noisy = false;  // A good part of it has no runs, and the rest has long ones.
  bool sure = true;    // False if the samples met few run boundaries: then take a second look.
};

struct Place {
  size_t at = 0;
  size_t size = 0;
};

// All that `guess_layout` reads of a frame of this size.
std::vector<Place> fixed_places(size_t frame_size);

// From samples at fixed places.
Guess guess_layout(const Subject& subject);

// From samples at the boundaries of the runs that were `found` under the first guess. This finds the width of a small
// object on a wide background, which fixed places miss.
Layout second_look(const Subject& subject, Layout first, const RunList& found);

}  // namespace streak::detect
