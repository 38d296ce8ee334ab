// PNG files, by libpng. Their values are kept as they are stored: a palette, gamma and transparency are attributes.
#include <png.h>
#include <zlib.h>

#include <deque>

#include "formats/file_reader.hpp"
#include "formats/png/png.hpp"
#include "support/text.hpp"

namespace streak::formats {
namespace {

constexpr std::string_view signature = "\x89PNG\r\n\x1A\n";

// Gives a picture's rows as they are stored, with a byte or two for each sample. libpng's errors are thrown through it.
class RowReader {
 public:
  explicit RowReader(ByteView file) : rest_{file}, size_{file.size()} {
    handles_.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, on_warning);
    if (png() != nullptr) handles_.info = png_create_info_struct(png());
    if (handles_.info == nullptr) throw std::bad_alloc{};
    png_set_read_fn(png(), this, on_read);
    png_set_user_limits(png(), max_length, max_length);
    // No chunk is read but the pixels, the palette and the transparency, so none can unpack to any size.
    png_set_chunk_malloc_max(png(), 0);
    png_set_check_for_invalid_index(png(), 0);
    png_set_keep_unknown_chunks(png(), PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_set_keep_unknown_chunks(png(), PNG_HANDLE_CHUNK_NEVER, reinterpret_cast<png_const_bytep>("acTL\0fcTL\0fdAT"),
                                3);
    png_read_info(png(), handles_.info);
    stored_bits_ = png_get_bit_depth(png(), handles_.info);
    png_set_packing(png());
    png_set_swap(png());
    png_read_update_info(png(), handles_.info);
  }

  uint32_t rows() const { return png_get_image_height(png(), handles_.info); }
  uint32_t columns() const { return png_get_image_width(png(), handles_.info); }
  size_t channels() const { return png_get_channels(png(), handles_.info); }
  size_t sample_bytes() const { return png_get_bit_depth(png(), handles_.info) / 8U; }
  bool is_interlaced() const { return png_get_interlace_type(png(), handles_.info) != PNG_INTERLACE_NONE; }
  bool is_animated() const { return is_animated_; }

  Attributes attributes() const {
    png_bytep alphas = nullptr;
    int alpha_count = 0;
    png_color_16p clear = nullptr;
    const bool has_transparency = png_get_tRNS(png(), handles_.info, &alphas, &alpha_count, &clear) != 0;
    if (png_get_color_type(png(), handles_.info) == PNG_COLOR_TYPE_PALETTE) {
      png_colorp colours = nullptr;
      int count = 0;
      png_get_PLTE(png(), handles_.info, &colours, &count);
      Attribute::Palette palette;
      for (int index = 0; index < count; ++index) {
        const auto [red, green, blue] = colours[index];
        palette.push_back({red, green, blue, index < alpha_count ? alphas[index] : png_byte{0xFF}});
      }
      return {{attribute::palette, std::move(palette)}};
    }
    Attributes found;
    if (stored_bits_ < 8)
      found.push_back({attribute::bit_depth, Attribute::Numbers{static_cast<double>(stored_bits_)}});
    if (has_transparency) {
      const std::array samples{channels() == 1 ? clear->gray : clear->red, clear->green, clear->blue};
      found.push_back({attribute::no_data, Attribute::Numbers(samples.begin(), samples.begin() + channels())});
    }
    return found;
  }

  // `row` has room for a whole one, also in a pass that takes only some of its pixels.
  void read(std::span<std::byte> row) { png_read_row(png(), reinterpret_cast<png_bytep>(row.data()), nullptr); }
  void finish() { png_read_end(png(), nullptr); }

 private:
  struct Handles {
    Handles() = default;
    Handles(const Handles&) = delete;
    Handles& operator=(const Handles&) = delete;
    ~Handles() { png_destroy_read_struct(&png, &info, nullptr); }

    png_structp png = nullptr;
    png_infop info = nullptr;
  };

  png_structp png() const { return handles_.png; }

  [[noreturn]] static void on_error(png_structp png, png_const_charp message) {
    const auto& self = *static_cast<const RowReader*>(png_get_error_ptr(png));
    refuse(self.size_ - self.rest_.size(), "cannot read the PNG data: {}", message);
  }

  // Of the faults that libpng forgives, these may have changed the pixels. A wrong checksum is forgiven after the last
  // row.
  static void on_warning(png_structp png, png_const_charp message) {
    for (const std::string_view fault : {"Too much image data", "incorrect data check", "ADLER32"}) {
      if (std::string_view{message}.find(fault) != std::string_view::npos) on_error(png, message);
    }
  }

  static void on_read(png_structp png, png_bytep to, size_t size) {
    auto& self = *static_cast<RowReader*>(png_get_io_ptr(png));
    if (size > self.rest_.size()) refuse(self.size_, "the file is cut short, inside its PNG data");
    const ByteView bytes = std::exchange(self.rest_, self.rest_.subspan(size)).first(size);
    std::memcpy(to, bytes.data(), size);
    if ((png_get_io_state(png) & PNG_IO_CHUNK_HDR) != 0 && text::as_text(bytes).ends_with("acTL"))
      self.is_animated_ = true;
  }

  ByteView rest_;
  size_t size_;
  int stored_bits_ = 8;
  bool is_animated_ = false;
  Handles handles_;
};

// The pixels that are stored together: all, or one of Adam7's seven lattices.
struct Lattice {
  uint32_t first_row = 0;
  uint32_t row_step = 1;
  uint32_t first_column = 0;
  uint32_t column_step = 1;
};

constexpr auto adam7 = std::to_array<Lattice>(
    {{0, 8, 0, 8}, {0, 8, 4, 8}, {4, 8, 0, 4}, {0, 4, 2, 4}, {2, 4, 0, 2}, {0, 2, 1, 2}, {1, 2, 0, 1}});

// Each pass has a reader of its own. That unpacks the file twice over, but no more than a row is ever held.
class PngParser final : public Parser {
 public:
  PngParser(ByteReader& in, const FormatOptions& /*options*/) : file_{in.rest()} {
    if (!file_.starts_with(signature)) refuse(0, "not a PNG file");
    const RowReader& first = readers_.emplace_back(std::as_bytes(std::span{file_}));
    ArraySpec& spec = arrays.emplace_back(spec_of_width(first.sample_bytes(), {first.rows(), first.columns()}));
    spec.add_channels(first.channels());
    spec.kind = ArrayKind::pictures;
    spec.attributes = first.attributes();
    if (auto chunks = kept_png_chunks(std::as_bytes(std::span{file_}).subspan(signature.size())); !chunks.empty())
      spec.attributes.push_back({png_chunks_name, std::move(chunks)});
    if (first.is_animated()) fail(ErrorCode::unsupported, "it is animated; save its pictures as files of their own");
    for (const Lattice& pass : adam7) {
      if (first.is_interlaced() && pass.first_row < first.rows() && pass.first_column < first.columns())
        passes_.push_back(pass);
    }
    if (passes_.empty()) passes_.emplace_back();
    pixel_bytes_ = first.channels() * first.sample_bytes();
    row_.resize(first.columns() * pixel_bytes_);
    stored_.resize(passes_.size() > 1 ? row_.size() : 0);
  }

  bool add_more(FrameBuilder& out) override {
    if (next_row_ == 0) start_passes();
    for (size_t number = 0; number < passes_.size(); ++number) {
      if (next_row_ % passes_[number].row_step == passes_[number].first_row)
        read_pass(readers_[number], passes_[number]);
    }
    out.add_bytes(row_);
    if (++next_row_ < readers_[0].rows()) return true;
    readers_.back().finish();
    return false;
  }

 private:
  void start_passes() {
    for (uint64_t rows_before = 0; readers_.size() < passes_.size();) {
      const Lattice& before = passes_[readers_.size() - 1];
      rows_before += divide_up(readers_[0].rows() - before.first_row, before.row_step);
      RowReader& reader = readers_.emplace_back(std::as_bytes(std::span{file_}));
      for (uint64_t row = 0; row < rows_before; ++row) reader.read(stored_);
    }
  }

  void read_pass(RowReader& reader, const Lattice& pass) {
    reader.read(stored_.empty() ? row_ : stored_);
    if (stored_.empty()) return;
    const std::byte* from = stored_.data();
    for (size_t at = pass.first_column * pixel_bytes_; at < row_.size();
         at += pass.column_step * pixel_bytes_, from += pixel_bytes_) {
      std::copy_n(from, pixel_bytes_, &row_[at]);
    }
  }

  std::string file_;
  std::deque<RowReader> readers_;
  std::vector<Lattice> passes_;  // Those that have pixels.
  size_t pixel_bytes_;
  std::vector<std::byte> row_;
  std::vector<std::byte> stored_;  // For a pass's part of a row.
  uint32_t next_row_ = 0;
};

bool resembles(ByteView start) { return text::as_text(start).starts_with(signature); }

}  // namespace

Attribute::Binary kept_png_chunks(ByteView chunks) {
  static const auto names = text::words("gAMA cHRM sRGB iCCP cICP pHYs tEXt zTXt iTXt eXIf");
  constexpr size_t frame_bytes = 12;  // A size, a name and a CRC.
  const auto number_at = [&](size_t offset) {
    return png_get_uint_32(reinterpret_cast<png_const_bytep>(&chunks[offset]));
  };
  Attribute::Binary kept;
  while (chunks.size() >= frame_bytes && number_at(0) <= chunks.size() - frame_bytes) {
    const ByteView chunk = chunks.first(frame_bytes + number_at(0));
    const std::string_view name = text::as_text(chunk.subspan(4, 4));
    if (name == "IEND") break;
    if (std::ranges::count(names, name) > 0 &&
        crc32_z(0, reinterpret_cast<const Bytef*>(name.data()), chunk.size() - 8) == number_at(chunk.size() - 4))
      kept.insert(kept.end(), chunk.begin(), chunk.end());
    chunks = chunks.subspan(chunk.size());
  }
  return kept;
}

extern constexpr Format png{.name = "png",
                            .suffixes = ".png",
                            .stored_suffix = ".npy",
                            .resembles = resembles,
                            .open = make_reader<PngParser>,
                            .order = std::nullopt,
                            .own_option = "palette",
                            .create = make_writer<write_png>};

}  // namespace streak::formats
