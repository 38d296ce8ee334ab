// Finds places in a .strk file from its trailers, without reading its frames. All of it answers "nothing" for a pipe or
// a damaged file: the scanner then goes from the start, and reports the first fault.
#pragma once

#include "format/format.hpp"
#include "format/strk/ledger.hpp"
#include "io/source.hpp"

namespace streak::strk {

// The frame that an index entry leads to, or a stream's first.
struct Bookmark {
  uint64_t stream_position = 0;
  uint64_t stream_plain_offset = 0;
  Index index;                 // Of that stream, as far as that entry.
  std::optional<Totals> next;  // The entry after it.

  uint64_t plain_offset() const {
    return stream_plain_offset + (index.entries.empty() ? 0 : index.entries.back().plain_size);
  }
};

// Of the stream that ends at `stream_end`, with this record.
std::optional<Index> read_index(const io::Source& source, const EndHeader& end, uint64_t stream_end);

std::optional<format::Forecast> add_up_streams(const io::Source& source);

// The last bookmark at or before a plain offset. `plain_size` is the whole file's, and is larger.
std::optional<Bookmark> find_bookmark(const io::Source& source, uint64_t plain_size, uint64_t plain_offset);

}  // namespace streak::strk
