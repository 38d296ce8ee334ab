#include <png.h>

#include "array/sources/transpose.hpp"
#include "formats/picture/samples.hpp"
#include "formats/png/png.hpp"

namespace streak::formats {
namespace {

// What a PNG file says before its rows.
struct PngHeader {
  uint64_t rows = 0;
  uint64_t columns = 0;
  uint64_t channels = 1;
  int bits = 8;
  Attribute::Palette palette = {};
};

PngHeader header_of(const ArraySpec& spec) {
  const auto has_channels = [&](const Shape& shape) {
    return shape.size() == 3 && shape[2] >= 2 && shape[2] <= 4 && is_sample_type(spec.dtype);
  };
  Shape shape = squeezed(spec.shape, 3);
  if (!has_channels(shape)) shape = squeezed(shape, 2);
  if (shape.size() != 2 && !has_channels(shape)) {
    fail(ErrorCode::invalid_argument, "the shape {} of {} is no picture{}", shape_text(spec.shape), spec.dtype.str(),
         shape.size() > 2 ? "; take a slice, as --box does" : "");
  }
  if (std::min(shape[0], shape[1]) == 0 || std::max(shape[0], shape[1]) > max_length)
    fail(ErrorCode::invalid_argument, "a picture of {} has a length that is not from 1 to {}", shape_text(shape),
         max_length);
  return {shape[0], shape[1], shape.size() == 3 ? shape[2] : 1};
}

// Takes the samples in C order, and holds one row. libpng's errors, and the file's, are thrown through it.
class RowWriter final : public io::Sink {
 public:
  RowWriter(ByteWriter& out, const PngHeader& header, Dtype dtype, const Attributes& attributes)
      : row_size_{header.columns * header.channels * dtype.size()} {
    handles_.png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, on_error, [](png_structp, png_const_charp) {});
    if (png() != nullptr) handles_.info = png_create_info_struct(png());
    if (handles_.info == nullptr) throw std::bad_alloc{};
    png_set_write_fn(png(), &out, on_write, [](png_structp) {});
    png_set_user_limits(png(), max_length, max_length);
    constexpr std::array types{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                               PNG_COLOR_TYPE_RGB_ALPHA};
    const int bits = dtype.size() > 1 ? 16 : header.bits;
    png_set_IHDR(png(), handles_.info, static_cast<uint32_t>(header.columns), static_cast<uint32_t>(header.rows), bits,
                 header.palette.empty() ? types.at(header.channels - 1) : PNG_COLOR_TYPE_PALETTE, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (header.palette.empty()) {
      set_clear_colour(attribute_or_empty<Attribute::Numbers>(attributes, attribute::no_data), header.channels, bits);
    } else {
      set_palette(header.palette);
    }
    png_write_info_before_PLTE(png(), handles_.info);
    out.bytes(kept_png_chunks(attribute_or_empty<Attribute::Binary>(attributes, png_chunks_name)));
    png_write_info(png(), handles_.info);
    png_set_packing(png());
    if (!dtype.is_big_endian()) png_set_swap(png());
  }

  void write(ByteView bytes) override {
    while (!bytes.empty()) {
      const ByteView part = bytes.first(std::min(bytes.size(), row_size_ - row_.size()));
      row_.insert(row_.end(), part.begin(), part.end());
      bytes = bytes.subspan(part.size());
      if (row_.size() < row_size_) return;
      png_write_row(png(), reinterpret_cast<png_const_bytep>(row_.data()));
      row_.clear();
    }
  }

  void finish() const { png_write_end(png(), nullptr); }

 private:
  struct Handles {
    Handles() = default;
    Handles(const Handles&) = delete;
    Handles& operator=(const Handles&) = delete;
    ~Handles() { png_destroy_write_struct(&png, &info); }

    png_structp png = nullptr;
    png_infop info = nullptr;
  };

  png_structp png() const { return handles_.png; }

  void set_palette(const Attribute::Palette& palette) const {
    std::vector<png_color> colours;
    std::vector<png_byte> alphas;
    for (const auto [red, green, blue, alpha] : palette) {
      colours.push_back({red, green, blue});
      alphas.push_back(alpha);
    }
    png_set_PLTE(png(), handles_.info, colours.data(), static_cast<int>(colours.size()));
    while (!alphas.empty() && alphas.back() == UINT8_MAX) alphas.pop_back();
    if (!alphas.empty()) png_set_tRNS(png(), handles_.info, alphas.data(), static_cast<int>(alphas.size()), nullptr);
  }

  void set_clear_colour(const Attribute::Numbers& samples, size_t channels, int bits) const {
    const auto fits = [&](double sample) { return sample >= 0 && sample < (1 << bits); };
    if (samples.size() != channels || channels % 2 == 0 || !std::ranges::all_of(samples, fits)) return;
    const auto sample = [&](size_t channel) { return static_cast<png_uint_16>(samples[channel % channels]); };
    const png_color_16 clear{0, sample(0), sample(1), sample(2), sample(0)};
    png_set_tRNS(png(), handles_.info, nullptr, 1, &clear);
  }

  [[noreturn]] static void on_error(png_structp /*png*/, png_const_charp message) {
    fail(ErrorCode::other, "cannot make a PNG: {}", message);
  }

  static void on_write(png_structp png, png_bytep bytes, size_t size) {
    static_cast<ByteWriter*>(png_get_io_ptr(png))->bytes(std::as_bytes(std::span{bytes, size}));
  }

  Handles handles_;
  size_t row_size_;
  std::vector<std::byte> row_;
};

// A palette and fewer bits are kept while the values allow it. Labels past a palette's end get colours of their own.
RunSourcePtr fit_labels(HeldArray& labels, PngHeader& header, const Attributes& attributes,
                        const FormatOptions& options) {
  const uint64_t largest = labels.largest_sample().value_or(UINT64_MAX);
  if (largest > UINT8_MAX && options.palette) {
    header.channels = 3;
    return labels.colours();
  }
  if (largest <= UINT8_MAX) {
    header.palette = options.palette ? voc_palette(PNG_MAX_PALETTE_LENGTH)
                                     : attribute_or_empty<Attribute::Palette>(attributes, attribute::palette);
    if (header.palette.size() > PNG_MAX_PALETTE_LENGTH) header.palette.resize(PNG_MAX_PALETTE_LENGTH);
    while (!header.palette.empty() && header.palette.size() <= largest)
      header.palette.push_back(voc_colour(header.palette.size()));
    const auto& depth = attribute_or_empty<Attribute::Numbers>(attributes, attribute::bit_depth);
    for (const int bits : {1, 2, 4}) {
      if (header.palette.empty() && depth == Attribute::Numbers{static_cast<double>(bits)} && largest >> bits == 0)
        header.bits = bits;
    }
  }
  return labels.samples("a PNG", fmt::format(", and {} gives colours to look at", option_name(options, "palette")));
}

}  // namespace

void write_png(RunSourcePtr picture, Destination& file) {
  check_colour_space(picture->spec, "a PNG");
  PngHeader header = header_of(picture->spec);
  Attributes attributes = picture->spec.attributes;
  if (file.options.palette && header.channels == 1) attributes.clear();
  picture = array::in_order(std::move(picture), Order::c, file.pass->options());
  const bool is_special = file.options.palette || has_attribute(attributes, attribute::palette) ||
                          has_attribute(attributes, attribute::bit_depth);
  std::optional<HeldArray> labels;
  if (header.channels == 1 && (is_special || !is_sample_type(picture->spec.dtype)))
    picture = fit_labels(labels.emplace(std::move(picture)), header, attributes, file.options);
  RowWriter rows{file.out, header, picture->spec.dtype, attributes};
  expand_to(*picture, rows);
  rows.finish();
}

}  // namespace streak::formats
