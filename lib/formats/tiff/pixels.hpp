#pragma once

#include "formats/tiff/band.hpp"
#include "formats/tiff/libtiff.hpp"
#include "formats/tiff/page.hpp"

namespace streak::formats {

// That at which the file is. Throws if an array cannot hold its samples.
Page read_page(Tiff& file);

// Gives the items of the page at which the file is, in C order. All the arguments must outlive it.
class PixelReader {
 public:
  // `no_data` is for strips and tiles that the file leaves out.
  PixelReader(Tiff& file, io::Source& source, const Page& page, const Attribute::Numbers& no_data);

  // Before each page. Throws if it cannot be decoded.
  void start();
  // After that: how many uncompressed pages fit between its start and the file's end; and to read so many as one.
  uint64_t most_contiguous();
  void join_pages(uint64_t count);

  // False once the page is done.
  bool add_more(FrameBuilder& out);

 private:
  uint64_t rows() const { return page_->rows * pages_; }
  uint64_t row_bytes() const { return page_->stored_bytes(page_->columns); }
  std::string place(const char* kind, uint64_t number) const;
  // 0 for one that the file leaves out. Throws if the file does not hold all of it.
  uint64_t stored_size(const char* kind, uint32_t number);
  uint64_t add_strip_rows(FrameBuilder& out);
  void read_plain(uint64_t offset, std::span<std::byte> rows);
  uint64_t add_tile_rows(FrameBuilder& out);
  void read_band();
  void add_row(ByteView stored, FrameBuilder& out);

  Tiff* file_;
  io::Source* source_;
  const Page* page_;
  std::vector<std::byte> fill_;  // One item.

  bool is_plain_ = false;  // Its bytes can be read as they lie.
  bool is_lzw_ = false;
  uint64_t pages_ = 1;
  uint64_t piece_rows_ = 0;  // Of a strip, or of a tile.
  uint64_t tile_columns_ = 0;
  uint64_t plane_ = 0;
  uint64_t row_ = 0;
  std::unique_ptr<Band> band_;
  Buffer stored_;
  Buffer items_;
};

}  // namespace streak::formats
