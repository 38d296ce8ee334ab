#pragma once

#include "formats/text/text_reader.hpp"

namespace streak::formats {

// A table's text, of which it holds a part. A file is read again to go back; of a pipe, all is held until it is
// released. Marks that do not show become spaces.
class CsvText {
 public:
  explicit CsvText(ByteReader& in) : in_{&in}, reader_{in}, forgets_{in.can_rewind()} {}

  // From `at` on: at least `size` letters, or all that are left. They last until the next call.
  std::string_view from(size_t at, size_t size);
  // Whether those reach the end.
  bool has_ended() const { return has_ended_; }
  // No later call will go back.
  void stop_going_back() { forgets_ = true; }

  // That of the letter at the last call's `at`.
  uint64_t line_of(size_t at) const;

 private:
  void forget_before(size_t at);
  void read_piece();

  ByteReader* in_;
  TextReader reader_;
  bool forgets_;
  std::string held_;
  size_t held_start_ = 0;
  LineCounter lines_;  // Before that.
  bool has_ended_ = false;
};

}  // namespace streak::formats
