#include "formats/tiff/pixels.hpp"

#include "spec/scalar.hpp"

namespace streak::formats {
namespace {

// A larger strip is decoded a row at a time, which is slower.
constexpr uint64_t most_strip_bytes = 32 * MiB;

Dtype dtype_for(uint16_t format, uint16_t bits) {
  const size_t size = std::bit_ceil(divide_up(bits, 8));
  const bool is_integer = bits >= 1 && bits <= 64;
  if ((format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID) && is_integer)
    return Dtype{bits == 1 ? "b1" : fmt::format("u{}", size)};
  if (format == SAMPLEFORMAT_INT && is_integer) return Dtype{fmt::format("i{}", size)};
  if (format == SAMPLEFORMAT_IEEEFP && (bits == 16 || bits == 32 || bits == 64)) return Dtype{fmt::format("f{}", size)};
  if (format == SAMPLEFORMAT_COMPLEXIEEEFP && (bits == 64 || bits == 128)) return Dtype{fmt::format("c{}", size)};
  fail(ErrorCode::unsupported, "no dtype holds its samples, of {} bits and SampleFormat {}", bits, format);
}

template <class Word>
void swap_words(std::span<std::byte> words) {
  for (size_t at = 0; at < words.size(); at += sizeof(Word)) {
    const auto word = static_cast<Word>(__builtin_bswap64(load_word<Word>(&words[at])) >> (64 - 8 * sizeof(Word)));
    std::memcpy(&words[at], &word, sizeof word);
  }
}

}  // namespace

Page read_page(Tiff& file) {
  Page page{.rows = file.get<uint32_t>(TIFFTAG_IMAGELENGTH, 0),
            .columns = file.get<uint32_t>(TIFFTAG_IMAGEWIDTH, 0),
            .samples = file.get<uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1),
            .bits = file.get<uint16_t>(TIFFTAG_BITSPERSAMPLE, 1)};
  page.dtype = dtype_for(file.get<uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT), page.bits);
  page.is_planar = page.samples > 1 && file.get<uint16_t>(TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
  if (page.rows == 0 || page.columns == 0 || page.samples == 0) fail(ErrorCode::corrupt, "a page has no pixels");
  if (file.get<uint32_t>(TIFFTAG_IMAGEDEPTH, 1) != 1)
    fail(ErrorCode::unsupported, "a page holds a volume (ImageDepth); save it with a page for each slice");
  if (page.item_bytes(page.columns) > max_tiff_row_bytes)
    fail(ErrorCode::limit_exceeded, "a row of {} pixels passes the limit of {} bytes", page.columns,
         max_tiff_row_bytes);
  return page;
}

PixelReader::PixelReader(Tiff& file, io::Source& source, const Page& page, const Attribute::Numbers& no_data)
    : file_{&file}, source_{&source}, page_{&page} {
  const ItemBuffer item = to_item(page.dtype, no_data.empty() ? 0 : no_data[0]).value_or(ItemBuffer{});
  fill_.assign(item.begin(), item.begin() + static_cast<ptrdiff_t>(page.dtype.size()));
}

void PixelReader::start() {
  const auto compression = file_->get<uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE);
  if (libtiff().TIFFIsCODECConfigured(compression) == 0 || compression == COMPRESSION_OJPEG ||
      compression == COMPRESSION_PIXARLOG || compression == COMPRESSION_SGILOG || compression == COMPRESSION_SGILOG24)
    fail(ErrorCode::unsupported, "its Compression {} is not read; save it with deflate or LZW", compression);
  if (file_->get<uint16_t>(TIFFTAG_PHOTOMETRIC, 0) == PHOTOMETRIC_YCBCR) {
    std::array<uint16_t, 2> subsampling{2, 2};
    file_->call(&Libtiff::TIFFGetField, uint32_t{TIFFTAG_YCBCRSUBSAMPLING}, subsampling.data(), &subsampling[1]);
    if (compression == COMPRESSION_JPEG && !page_->is_planar) {
      file_->set(TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    } else if (subsampling[0] != 1 || subsampling[1] != 1 || compression == COMPRESSION_JPEG) {
      fail(ErrorCode::unsupported, "its colours are subsampled YCbCr; save it as RGB");
    }
  }
  plane_ = row_ = 0;
  tile_columns_ = file_->get<uint32_t>(TIFFTAG_TILEWIDTH, 0);
  piece_rows_ = tile_columns_ > 0 ? file_->get<uint32_t>(TIFFTAG_TILELENGTH, 0)
                                  : std::min(file_->get<uint32_t>(TIFFTAG_ROWSPERSTRIP, UINT32_MAX), page_->rows);
  if (piece_rows_ == 0) fail(ErrorCode::corrupt, "its strips or tiles have no rows");
  if (page_->item_bytes(tile_columns_) > max_tiff_tile_bytes / piece_rows_) {
    fail(ErrorCode::limit_exceeded, "a tile of {}x{} passes the limit of {} bytes", piece_rows_, tile_columns_,
         max_tiff_tile_bytes);
  }
  is_plain_ = compression == COMPRESSION_NONE && tile_columns_ == 0 && page_->bits != 24 &&
              file_->get<uint16_t>(TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) == FILLORDER_MSB2LSB;
  is_lzw_ = compression == COMPRESSION_LZW;
  band_.reset();
}

uint64_t PixelReader::most_contiguous() {
  if (!is_plain_ || page_->is_planar) return 0;
  const uint64_t size = source_->size().value_or(0);
  return (size - std::min(size, file_->call(&Libtiff::TIFFGetStrileOffset, 0U))) / row_bytes() / page_->rows;
}

void PixelReader::join_pages(uint64_t count) {
  pages_ = count;
  piece_rows_ = rows();
}

bool PixelReader::add_more(FrameBuilder& out) {
  row_ += tile_columns_ > 0 ? add_tile_rows(out) : add_strip_rows(out);
  if (row_ < rows()) return true;
  row_ = 0;
  return ++plane_ < page_->planes();
}

std::string PixelReader::place(const char* kind, uint64_t number) const {
  return fmt::format("{} {} of the page at offset {}", kind, number, file_->call(&Libtiff::TIFFCurrentDirOffset));
}

uint64_t PixelReader::stored_size(const char* kind, uint32_t number) {
  const uint64_t size = file_->call(&Libtiff::TIFFGetStrileByteCount, number);
  const uint64_t offset = file_->call(&Libtiff::TIFFGetStrileOffset, number);
  if ((size == 0) != (offset == 0)) fail(ErrorCode::corrupt, "{} has no data", place(kind, number));
  if (io::size_within({offset, size}, source_->size().value_or(0)) < size)
    fail(ErrorCode::corrupt, "the file is cut short, inside {}", place(kind, number));
  return size;
}

uint64_t PixelReader::add_strip_rows(FrameBuilder& out) {
  const auto strip = static_cast<uint32_t>(plane_ * divide_up(rows(), piece_rows_) + row_ / piece_rows_);
  const uint64_t first = row_ % piece_rows_;
  const uint64_t strip_rows = std::min(piece_rows_, rows() - (row_ - first));
  const uint64_t size = stored_size("strip", strip);
  if (size == 0) {
    out.add_fill({fill_, page_->item_bytes(page_->columns) * strip_rows});
    return strip_rows;
  }
  if (is_plain_ && pages_ == 1 && size / row_bytes() < strip_rows)
    fail(ErrorCode::corrupt, "{} has {} bytes, too few for its {} rows", place("strip", strip), size, strip_rows);

  // Whole rows go straight into the frame, if they can.
  const bool is_whole = !is_plain_ && strip_rows <= most_strip_bytes / row_bytes();
  const uint64_t count = is_whole ? strip_rows : std::clamp<uint64_t>(out.room() / row_bytes(), 1, strip_rows - first);
  const bool is_direct = !page_->is_packed() && count * row_bytes() <= FrameBuilder::most_bytes_at_once;
  const auto stored = is_direct ? out.add_bytes(count * row_bytes()) : stored_.reserve(count * row_bytes());
  const auto check = [&](bool has_worked) {
    file_->check(has_worked, [&] { return "decode " + place("strip", strip); });
  };
  if (is_plain_) {
    read_plain(file_->call(&Libtiff::TIFFGetStrileOffset, strip) + first * row_bytes(), stored);
  } else if (is_whole) {
    check(file_->call(&Libtiff::TIFFReadEncodedStrip, strip, stored.data(), std::ssize(stored)) == std::ssize(stored));
  } else {
    for (uint64_t row = 0; row < count; ++row) {
      check(file_->call(&Libtiff::TIFFReadScanline, &stored[row * row_bytes()], static_cast<uint32_t>(row_ + row),
                        static_cast<uint16_t>(plane_)) == 1);
    }
  }
  for (uint64_t row = 0; row < count && !is_direct; ++row) add_row(stored.subspan(row * row_bytes(), row_bytes()), out);
  return count;
}

void PixelReader::read_plain(uint64_t offset, std::span<std::byte> rows) {
  copy_into(rows, io::read_exactly(*source_, offset, rows));
  if (page_->is_packed() || file_->call(&Libtiff::TIFFIsByteSwapped) == 0) return;
  const size_t word = page_->dtype.size() / (page_->dtype.kind() == 'c' ? 2 : 1);
  if (word == 2) swap_words<uint16_t>(rows);
  if (word == 4) swap_words<uint32_t>(rows);
  if (word == 8) swap_words<uint64_t>(rows);
}

void PixelReader::add_row(ByteView stored, FrameBuilder& out) {
  if (!page_->is_packed()) {
    out.add_bytes(stored);
    return;
  }
  const auto items = items_.reserve(page_->item_bytes(page_->columns));
  page_->unpack(stored, items);
  out.add_bytes(items);
}

uint64_t PixelReader::add_tile_rows(FrameBuilder& out) {
  if (row_ % piece_rows_ == 0 || !band_) read_band();
  const uint64_t size = page_->item_bytes(page_->columns);
  const uint64_t pitch = page_->item_bytes(tile_columns_);
  const bool is_direct = size <= FrameBuilder::most_bytes_at_once;
  const auto items = is_direct ? out.add_bytes(size) : items_.reserve(size);
  for (uint64_t tile = 0; tile * pitch < size; ++tile)
    band_->read(tile, row_ % piece_rows_ * pitch, items.subspan(tile * pitch, std::min(pitch, size - tile * pitch)));
  if (!is_direct) out.add_bytes(items);
  return 1;
}

void PixelReader::read_band() {
  const uint64_t across = divide_up(page_->columns, tile_columns_);
  const uint64_t pitch = page_->item_bytes(tile_columns_);
  const uint64_t stored_pitch = page_->stored_bytes(tile_columns_);
  Band& band = band_ ? *band_ : *(band_ = std::make_unique<Band>(pitch * piece_rows_, across, page_->item_bytes(1)));
  for (band.clear(); band.size() < across; band.keep_piece()) {
    const auto tile =
        static_cast<uint32_t>((plane_ * divide_up(rows(), piece_rows_) + row_ / piece_rows_) * across + band.size());
    const auto items = band.next_piece();
    if (stored_size("tile", tile) == 0) {
      repeat_into(items, fill_);
      continue;
    }
    // LZW has no checksum at its end, so rows past the page's end need not be decoded.
    const uint64_t count = is_lzw_ ? std::min(piece_rows_, rows() - row_) : piece_rows_;
    const auto stored =
        (page_->is_packed() ? stored_.reserve(stored_pitch * piece_rows_) : items).first(stored_pitch * count);
    file_->check(
        file_->call(&Libtiff::TIFFReadEncodedTile, tile, stored.data(), std::ssize(stored)) == std::ssize(stored),
        [&] { return "decode " + place("tile", tile); });
    for (uint64_t row = 0; row < count && page_->is_packed(); ++row)
      page_->unpack(stored.subspan(row * stored_pitch), items.subspan(row * pitch, pitch));
  }
}

}  // namespace streak::formats
