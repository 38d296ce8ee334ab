// A stream's trailer, which is its index and its end record: how to make one, and how to find places in a file by them.
#pragma once

#include <optional>

#include "container/record.hpp"
#include "io/source.hpp"

namespace streak::container {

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

struct Trailer {
  // In order. Without entries there is no index record, and the first two are empty.
  std::array<ByteView, 3> parts() const { return {entries.empty() ? ByteView{} : index_header, entries, end_header}; }

  HeaderBytes index_header{};
  ByteView entries;
  HeaderBytes end_header{};
};

// Follows the frames of one stream, in flat memory, to know its trailer. A writer appends that trailer; a reader builds
// it too, and demands the same bytes.
class IndexBuilder {
 public:
  IndexBuilder() = default;
  // As it stood when it came to make the last of these entries.
  explicit IndexBuilder(Index start);

  // Before any frame.
  void add(const AttributesHeader& attributes);
  void add(const FrameHeader& frame);
  const Totals& totals() const { return totals_; }
  // Lasts until the next frame.
  Trailer trailer() const;

 private:
  void thin_index();

  Totals totals_;
  uint64_t frames_ = 0;
  Index index_;
};

// What an input says of itself. It may prove wrong.
struct SizeHint {
  uint64_t plain_size = 0;
  uint64_t work = 0;  // Roughly how many of those bytes an engine will have to make.
};

// Where a stream ends, and how many plain bytes the later streams hold.
struct StreamEnd {
  uint64_t position = 0;
  uint64_t plain_after = 0;
};

// The frame that an index entry leads to, or a stream's first.
struct SeekPoint {
  uint64_t stream_position = 0;
  uint64_t stream_plain_offset = 0;
  Index index;                 // Of that stream, as far as that entry.
  std::optional<Totals> next;  // The entry after it.

  uint64_t plain_offset() const {
    return stream_plain_offset + (index.entries.empty() ? 0 : index.entries.back().plain_size);
  }
};

// These three answer nothing for a pipe or a damaged file. The scanner then goes from the start, to the first fault.
// The first is of the stream that ends at `stream_end`, with this record.
std::optional<Index> read_index(io::Source& source, const EndHeader& end, uint64_t stream_end);
// Also lists some of the streams' ends, from the last backwards: enough that a seek need pass only a few streams.
std::optional<SizeHint> add_up_streams(io::Source& source, std::vector<StreamEnd>* ends = nullptr);
// The last one at or before a plain offset. `plain_size` is the whole file's, and is larger.
std::optional<SeekPoint> find_seek_point(io::Source& source, uint64_t plain_size, uint64_t plain_offset,
                                         std::span<const StreamEnd> ends);

}  // namespace streak::container
