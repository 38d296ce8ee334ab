#pragma once

#include <vector>

#include "format/strk/checksum.hpp"
#include "format/strk/record.hpp"

namespace streak::strk {

// Follows the frames of one stream, in flat memory, to know its trailer. A writer appends that trailer; a reader keeps
// a ledger too, and demands the same bytes.
class Ledger {
 public:
  void add(const FrameHeader& frame);

  uint64_t plain_size() const { return plain_size_; }

  // The index record, unless it would be empty, and the end record.
  std::vector<std::byte> trailer() const;

 private:
  struct IndexEntry {
    uint64_t plain_offset;
    uint64_t position;
  };

  static constexpr size_t max_index_entries = 4096;

  void thin_index();

  uint64_t plain_size_ = 0;
  uint64_t encoded_size_ = 0;
  uint64_t listed_size_ = 0;
  uint64_t frames_ = 0;
  RunningChecksum headers_;
  uint64_t index_spacing_ = 8;  // In frames.
  std::vector<IndexEntry> index_;
};

}  // namespace streak::strk
