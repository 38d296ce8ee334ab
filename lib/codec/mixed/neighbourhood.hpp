#pragma once

#include <array>
#include <vector>

#include "codec/palette.hpp"

namespace streak::codec {

// The labels of the items around the next one: in its own plane, and in the two slices before.
class Neighbourhood {
 public:
  static constexpr size_t in_plane = 24;
  static constexpr size_t in_slices = 16;

  // In items. Without a `slice`, the neighbours in slices have no label; so have those before the first item.
  Neighbourhood(int32_t items, int32_t stride, int32_t slice);

  int32_t position() const { return static_cast<int32_t>(position_); }
  void append(Label label, int32_t count) {
    if (count == 1) {
      ring_[position_++ & (ring_.size() - 1)] = label;
    } else {
      append_many(label, static_cast<uint32_t>(count));
    }
  }

  // Until the next call, the two functions below refer to the item that is next now.
  void look_around() { loops_.look_around(ring_, position_, distances_, around_); }
  Label neighbour(size_t index) const { return around_[index]; }
  // Bit i is set if neighbour i has this label.
  uint64_t pattern(Label label) const { return loops_.pattern(around_, label); }

  using Neighbours = std::array<uint32_t, 48>;  // In whole vectors. Those past the last have no label.
  struct Loops {
    void (*look_around)(std::span<const Label> ring, uint32_t position, const Neighbours& distances,
                        Neighbours& around);
    uint64_t (*pattern)(const Neighbours& around, Label label);
  };

 private:
  void append_many(Label label, uint32_t count);

  Neighbours distances_{};  // 0 for none.
  Neighbours around_{};
  Loops loops_;
  std::vector<Label> ring_;  // As far back as any neighbour lies.
  uint32_t position_ = 0;
};

}  // namespace streak::codec
