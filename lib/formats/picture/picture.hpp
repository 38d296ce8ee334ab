#pragma once

#include "formats/file_reader.hpp"

namespace streak::formats {

using Pixel = std::array<std::byte, 4>;  // As many channels as the picture has.

// Holds a picture as packets, to give it out top-down and left to right, whichever way it was stored. They take no
// more memory than its pixels, and no more than a few times its runs.
class Picture final : public Parser {
 public:
  struct Geometry {
    uint64_t rows;
    uint64_t columns;
    size_t channels;
    bool bottom_up;
    bool right_to_left = false;
  };

  // With a palette, of 256 colours, a pixel is given as one byte. Else it is given as its channels.
  explicit Picture(const Geometry& geometry, std::vector<Pixel> palette = {});

  // In stored order, from row to row. Pixels past the picture's end are dropped.
  void add_run(const std::byte* pixel, uint64_t count);
  void add_literals(ByteView pixels);
  // Two indices in turn, within a row that goes left to right.
  void add_alternating(std::array<std::byte, 2> indices, uint64_t count);
  uint64_t pixels_left() const { return left_; }

  // Once it is full.
  bool add_more(FrameBuilder& out) override;
  size_t largest_frame(size_t wanted) const override;

 private:
  enum class Kind : uint8_t { literals, run, alternating };

  // Its pixels follow it.
  struct Packet {
    uint32_t count : 30;
    uint32_t kind : 2;
  };

  struct Block {
    Buffer buffer;
    std::span<std::byte> room;
  };

  void release_blocks_before(ByteView row);
  std::byte* open_packet(Kind kind, uint64_t count);
  void advance(uint64_t count);
  uint64_t unpacked_bytes() const;
  bool is_given_as_bytes() const;
  size_t size_of(Packet packet) const;
  const std::byte* colour_of(const std::byte* pixel) const;
  void put_packet(const std::byte* at, FrameBuilder& out) const;
  void put_run(const std::byte* pixel, size_t count, FrameBuilder& out) const;
  void put_literals(const std::byte* pixels, size_t count, FrameBuilder& out) const;

  Geometry geometry_;
  std::vector<Pixel> palette_;
  size_t pixel_bytes_;  // As it is held.
  uint64_t left_;
  uint64_t left_in_row_;

  std::deque<Block> blocks_;   // No row lies in two, and none ever moves.
  std::span<std::byte> room_;  // In the last block, from the open row on.
  size_t row_size_ = 0;
  std::byte* open_literals_ = nullptr;  // The last packet, if more can join it.
  std::vector<ByteView> rows_;
  uint64_t held_bytes_ = 0;  // By all of them.
  uint64_t flat_bytes_ = 0;  // Of those, literals that seem to be runs.
  uint64_t rows_given_ = 0;
};

}  // namespace streak::formats
