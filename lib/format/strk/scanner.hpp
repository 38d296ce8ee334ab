#pragma once

#include <optional>

#include "format/strk/directory.hpp"
#include "frame/buffer.hpp"
#include "io/source.hpp"

namespace streak::strk {

struct ScannedFrame {
  FrameHeader header;
  uint64_t position = 0;  // Of the header, in the file.
  io::Claim payload;
  std::span<std::byte> room;  // To fetch the payload with.
};

// Walks the records of a .strk file, and checks all but the frames' payloads. Those it only claims, so that they are
// read in parallel, or never.
class Scanner {
 public:
  explicit Scanner(io::Source& source) : source_{&source} {}

  // Nothing at the file's end.
  std::optional<ScannedFrame> next(Buffer& payload_buffer);

  // Before the first frame.
  void jump_to(Bookmark mark);

  // Shows that the frames so far are this stream's own: reads on to an entry of its index, or else to its trailer.
  void confirm(const std::optional<Totals>& entry);

  uint64_t position() const { return position_; }
  uint64_t plain_size() const { return plain_size_; }
  uint64_t streams() const { return streams_; }

 private:
  bool starts_stream(ByteView first_header) const;
  std::optional<ScannedFrame> take_record(ByteView header_read, Ledger& ledger, Buffer& payload_buffer);
  ScannedFrame take_frame(const FrameHeader& header, Ledger& ledger, Buffer& payload_buffer);
  void check_trailer(ByteView first_header, const Ledger& ledger);

  io::Source* source_;
  uint64_t position_ = 0;
  uint64_t plain_size_ = 0;
  uint64_t streams_ = 0;
  std::optional<Ledger> ledger_;  // Of the open stream.
};

// Walks all of a source of known size, without moving its position. Returns the plain size, or throws the first fault.
uint64_t scan_whole(const io::Source& source);

}  // namespace streak::strk
