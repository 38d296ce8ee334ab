#pragma once

#include "container/index.hpp"
#include "spec/attributes.hpp"
#include "support/buffer.hpp"

namespace streak::container {

// Walks the records of a .strk file, and checks all but the frames' payloads.
class Scanner {
 public:
  explicit Scanner(io::Source& source) : cursor_{source} {}

  // Nothing at the file's end. From a source with a size the payload is left out, to be read in parallel or never.
  // From any other it is read, into `buffer`.
  std::optional<PackedFrame> next(Buffer& buffer);

  // Before the first frame.
  void jump_to(SeekPoint point);
  // Shows that the frames so far are this stream's own: reads on to an entry of its index, or else to its trailer.
  void confirm(const std::optional<Totals>& entry);

  uint64_t position() const { return cursor_.position(); }
  uint64_t plain_size() const { return plain_size_; }
  uint64_t streams() const { return streams_; }
  // Of the streams so far.
  uint64_t attribute_records() const { return attribute_records_; }
  // Whether it is known that no frame follows.
  bool is_at_last_frame() const { return cursor_.source().size() && cursor_.known_size() <= header_bytes; }

 private:
  bool starts_stream(ByteView first_header) const;
  std::optional<PackedFrame> take_record(ByteView header_read, IndexBuilder& index, Buffer& buffer);
  PackedFrame take_frame(const FrameHeader& header, IndexBuilder& index, Buffer& buffer);
  void take_attributes(const AttributesHeader& header, IndexBuilder& index);
  void check_trailer(ByteView first_header, const IndexBuilder& index);

  io::SourceCursor cursor_;
  uint64_t plain_size_ = 0;
  uint64_t streams_ = 0;
  uint64_t attribute_records_ = 0;
  std::optional<IndexBuilder> index_;  // Of the open stream.
};

// Those of the first stream. It reads nothing else, and leaves a fault outside their record to a Scanner.
Attributes read_attributes(io::Source& source);

// Returns the plain size, or throws the first fault.
uint64_t scan_whole(io::Source& source);

}  // namespace streak::container
