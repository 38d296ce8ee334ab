// Bytes that are held in memory until they are all known.
#pragma once

#include <deque>

#include "formats/slabs.hpp"
#include "io/source.hpp"
#include "support/buffer.hpp"

namespace streak::formats {

// Holds bytes in pieces, and frees each once it is read. A vector that grows would hold them twice while it moves.
class ByteQueue final : public io::Sink {
 public:
  void write(ByteView bytes) override;

  // These two after the last write. The first takes fewer only at the end.
  ByteView take_into(std::span<std::byte> buffer);
  std::vector<std::byte> take_all();
  uint64_t bytes_written() const { return written_; }

 private:
  struct Piece {
    Buffer buffer;
    std::span<std::byte> bytes;
  };

  ByteView take_some(size_t most);

  std::deque<Piece> pieces_;
  std::span<std::byte> room_;  // In the last piece.
  uint64_t written_ = 0;
  uint64_t taken_ = 0;
};

// Keeps an array's items encoded, for a file that has them in another order, or must know them all first.
class Spool final : public io::Sink {
 public:
  explicit Spool(ArraySpec header) : header_{std::move(header)} {}

  void write(ByteView bytes) override;
  void write_run(ByteView item, uint64_t count);

  // One of these two, after the last write.
  Array take_array();
  void read(Order order, const VisitSlab& visit);

 private:
  void flush();

  ArraySpec header_;
  Context context_{{.level = 1, .threads = 1, .max_output = io::no_limit}};
  std::vector<std::byte> held_;
  ByteQueue encoded_;
};

}  // namespace streak::formats
