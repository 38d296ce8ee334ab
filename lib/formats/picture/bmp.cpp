// Windows and OS/2 bitmaps in RLE8 and RLE4.
#include "formats/picture/picture.hpp"
#include "support/text.hpp"

namespace streak::formats {
namespace {

constexpr size_t file_header_bytes = 14;
constexpr uint32_t rle8 = 1;
constexpr uint32_t rle4 = 2;

using Colours = std::vector<Pixel>;

constexpr std::byte background{0};

// Two letters alone are too common, so the size of the next header counts too.
bool has_signature(ByteView start) {
  if (start.size() < file_header_bytes + 4 || !text::as_text(start).starts_with("BM")) return false;
  const auto size = Cursor{start.subspan(file_header_bytes), 0}.little_endian<uint32_t>("the size");
  return size >= 12 && size <= 124 && size % 4 == 0;
}

struct BmpHeader {
  uint32_t data_offset = 0;
  int64_t columns = 0;
  int64_t rows = 0;  // Negative if top-down.
  uint32_t compression = 0;
  uint32_t colours = 0;
};

void refuse_other_compression(uint32_t compression, bool is_os2) {
  if (compression == rle8 || compression == rle4) return;
  std::string_view name = "of an unknown kind";
  if (compression == 0 || compression == 3 || compression == 6)
    name = is_os2 && compression == 3 ? "Huffman-coded" : "uncompressed";
  if (compression == 4) name = is_os2 ? "RLE24" : "a JPEG";
  if (compression == 5) name = "a PNG";
  refuse(30, "this BMP is {}, not RLE8 or RLE4", name);
}

BmpHeader read_header(ByteReader& in) {
  if (!has_signature(in.peek(file_header_bytes + 4))) refuse(0, "not a BMP file");
  in.skip(10, "the header");
  BmpHeader header{.data_offset = in.little_endian<uint32_t>("the header")};
  const auto size = in.little_endian<uint32_t>("the header");
  // OS/2 may leave out fields at the end, which are then zero.
  std::array<uint32_t, 30> fields{};
  in.read_into(std::as_writable_bytes(std::span{fields}).first(size - 4), "the header");
  header.columns = static_cast<int32_t>(fields[0]);
  header.rows = static_cast<int32_t>(fields[1]);
  header.compression = fields[3];
  header.colours = fields[7];
  refuse_other_compression(header.compression, size == 64);
  if (header.columns < 0) refuse(18, "the width is negative");
  return header;
}

// Leaves `in` at the pixels. Writers get the number of colours wrong, and the offset of the pixels, but seldom both.
Colours read_palette(ByteReader& in, const BmpHeader& header) {
  Colours palette(256);  // An index that the file leaves out is black.
  const bool offset_is_usable = header.data_offset > in.offset();
  const size_t most_colours = header.compression == rle8 ? 256 : 16;
  uint64_t colours = header.colours == 0 ? most_colours : std::min<size_t>(header.colours, palette.size());
  if (offset_is_usable) colours = std::min(colours, (header.data_offset - in.offset()) / 4);
  for (Pixel& pixel : std::span{palette}.first(colours)) {
    const ByteView entry = in.bytes(4, "the palette");
    pixel = {entry[2], entry[1], entry[0]};
  }
  if (offset_is_usable) in.skip(header.data_offset - in.offset(), "the palette");
  return palette;
}

class Painter {
 public:
  Painter(ByteReader& in, const BmpHeader& header, Picture& picture)
      : in_{&in},
        picture_{&picture},
        has_nibbles_{header.compression == rle4},
        columns_{static_cast<uint64_t>(header.columns)} {}

  // It is done at the last pixel, so the closing marks may be missing.
  void paint_all() {
    enum Escape : uint8_t { end_of_line, end_of_bitmap, delta };
    while (picture_->pixels_left() > 0) {
      const size_t count = next_byte();
      const size_t code = next_byte();
      if (count > 0) {
        paint_run(static_cast<std::byte>(code), count);
      } else if (code == end_of_line) {
        move_to(0, 1);
      } else if (code == end_of_bitmap) {
        picture_->add_run(&background, picture_->pixels_left());
      } else if (code == delta) {
        const uint64_t column = column_ + next_byte();
        move_to(std::min(column, columns_), next_byte());
      } else {
        paint_literals(code);
      }
    }
  }

 private:
  size_t next_byte() { return in_->little_endian<uint8_t>("the pixels"); }

  static std::array<std::byte, 2> nibbles(std::byte byte) { return {byte >> 4, byte & std::byte{15}}; }

  void paint_run(std::byte byte, uint64_t count) {
    count = std::min(count, columns_ - column_);
    picture_->add_alternating(has_nibbles_ ? nibbles(byte) : std::array{byte, byte}, count);
    column_ += count;
  }

  void paint_literals(size_t count) {
    const size_t size = has_nibbles_ ? (count + 1) / 2 : count;
    ByteView indices = in_->bytes(size, "the pixels");
    std::array<std::byte, 256> unpacked;
    if (has_nibbles_) {
      for (size_t i = 0; i < size; ++i) std::ranges::copy(nibbles(indices[i]), &unpacked[2 * i]);
      indices = unpacked;
    }
    count = std::min(count, columns_ - column_);
    picture_->add_literals(indices.first(count));
    column_ += count;
    if (picture_->pixels_left() > 0) in_->skip(size % 2, "the pixels");
  }

  void move_to(uint64_t column, uint64_t rows_on) {
    picture_->add_run(&background, rows_on * columns_ + column - column_);
    column_ = column;
  }

  ByteReader* in_;
  Picture* picture_;
  bool has_nibbles_;
  uint64_t columns_;
  uint64_t column_ = 0;
};

std::unique_ptr<FormatReader> open(ByteReader& in, const FormatOptions& /*options*/) {
  const BmpHeader header = read_header(in);
  auto picture = std::make_unique<Picture>(Picture::Geometry{.rows = static_cast<uint64_t>(std::abs(header.rows)),
                                                             .columns = static_cast<uint64_t>(header.columns),
                                                             .channels = 3,
                                                             .bottom_up = header.rows > 0},
                                           read_palette(in, header));
  Painter{in, header, *picture}.paint_all();
  return picture;
}

}  // namespace

extern constexpr Format bmp{.name = "bmp", .suffixes = ".bmp", .has_signature = has_signature, .open = open};

}  // namespace streak::formats
