// Tells the background of a picture that has alpha, or a palette whose first colour is not the background.
#pragma once

#include <functional>

#include "formats/array_info.hpp"

namespace streak::formats {

// What an array's values are read for.
enum class Purpose : uint8_t { values, mask, labels };

// Gives each pixel as its colour without alpha, and the background as zeros. A clear pixel is background. So is a black
// one, except in a mask that is drawn in black on clear. Throws where the background is in doubt.
class BackgroundFinder {
 public:
  using Put = std::function<void(ByteView colour, uint64_t count)>;

  // Whether such an array's zeros may not be its background. Labels are a palette's indices, whatever their colours.
  static bool is_needed(const ArrayInfo& array, Purpose purpose);

  BackgroundFinder(const ArrayInfo& array, Purpose purpose, Put put);

  // What `put` gets.
  const ArrayInfo& colours() const { return colours_; }

  void add(ByteView pixel, uint64_t count);
  void finish();

 private:
  struct Shown {
    ByteView colour;
    bool is_clear;
  };

  Shown shown(ByteView pixel);
  void note_clear(ByteView colour);
  void put_black(uint64_t count) const;

  ArrayInfo colours_;
  bool has_alpha_;
  Purpose purpose_;
  Put put_;
  std::vector<std::byte> alpha_;         // Of the pixels that show.
  std::vector<std::byte> clear_colour_;  // Of the first clear pixel.
  bool has_clear_colours_ = false;       // Several.
  bool has_black_ = false;
  bool has_colour_ = false;
  uint64_t leading_black_ = 0;  // Held back until a pixel of another kind tells what it is.
};

}  // namespace streak::formats
