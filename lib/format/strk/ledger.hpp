#pragma once

#include <vector>

#include "format/strk/record.hpp"

namespace streak::strk {

// What a stream's frames add up to, as far as some frame. Also an entry of the index, byte for byte.
struct Totals {
  uint64_t plain_size = 0;
  uint64_t encoded_size = 0;
  uint64_t listed_size = 0;
  uint64_t chain = 0;  // A check of all the headers.

  bool operator==(const Totals&) const = default;
};

struct Index {
  static constexpr size_t max_entries = 4096;

  uint64_t spacing = 8;  // In frames.
  std::vector<Totals> entries;
};

// Follows the frames of one stream, in flat memory, to know its trailer. A writer appends that trailer; a reader keeps
// a ledger too, and demands the same bytes.
class Ledger {
 public:
  Ledger() = default;
  // As it stood when it came to make the last of these entries.
  explicit Ledger(Index start);

  void add(const FrameHeader& frame);

  const Totals& totals() const { return totals_; }

  // The index record, unless it would be empty, and the end record.
  std::vector<std::byte> trailer() const;

 private:
  void thin_index();

  Totals totals_;
  uint64_t frames_ = 0;
  Index index_;
};

}  // namespace streak::strk
