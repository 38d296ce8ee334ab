#include "formats/png/writer.hpp"

#include <png.h>

#include "formats/spool.hpp"
#include "spec/scalar.hpp"
#include "spec/values.hpp"
#include "support/error.hpp"

namespace streak::formats {
namespace {

constexpr size_t colour_bits = 24;

// Each number below 2^24 has its own, and low ones differ most: its bits go round the channels, from their tops down.
png_color colour_numbered(size_t number) {
  std::array<png_byte, 3> channels{};
  for (size_t bit = 0; bit < colour_bits; ++bit)
    channels[bit % 3] |= static_cast<png_byte>((number >> bit & 1) << (7 - bit / 3));
  return {channels[0], channels[1], channels[2]};
}

bool is_sample_type(Dtype dtype) { return dtype.kind() == 'u' && dtype.size() <= 2; }

struct Geometry {
  uint64_t rows;
  uint64_t columns;
  uint64_t channels = 1;
};

Geometry geometry_of(Dtype dtype, const Shape& whole) {
  const auto has_channels = [&](const Shape& shape) {
    return shape.size() == 3 && shape[2] >= 2 && shape[2] <= 4 && is_sample_type(dtype);
  };
  Shape shape = whole;
  while (shape.size() > 2 && !has_channels(shape) && std::ranges::count(shape, 1) > 0)
    shape.erase(std::ranges::find(shape, 1));
  if (shape.size() != 2 && !has_channels(shape)) {
    fail(ErrorCode::invalid_argument, "the shape {} of {} is no picture", shape_text(whole), dtype.str());
  }
  if (std::min(shape[0], shape[1]) == 0 || std::max(shape[0], shape[1]) > max_side) {
    fail(ErrorCode::invalid_argument, "a picture of {} has a side that is not from 1 to {}", shape_text(shape),
         max_side);
  }
  return {shape[0], shape[1], shape.size() == 3 ? shape[2] : 1};
}

// libpng's errors, and the sink's, are thrown through it.
class RowWriter {
 public:
  RowWriter(io::Sink& sink, const Geometry& geometry, int colour_type, size_t sample_bytes, bool is_big_endian) {
    handles_.png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, on_error, [](png_structp, png_const_charp) {});
    if (handles_.png != nullptr) handles_.info = png_create_info_struct(handles_.png);
    if (handles_.info == nullptr) throw std::bad_alloc{};
    png_set_write_fn(handles_.png, &sink, on_write, [](png_structp) {});
    png_set_user_limits(handles_.png, max_side, max_side);
    png_set_IHDR(handles_.png, handles_.info, static_cast<uint32_t>(geometry.columns),
                 static_cast<uint32_t>(geometry.rows), static_cast<int>(8 * sample_bytes), colour_type,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (colour_type == PNG_COLOR_TYPE_PALETTE) {
      std::array<png_color, PNG_MAX_PALETTE_LENGTH> palette{};
      for (size_t index = 0; index < palette.size(); ++index) palette[index] = colour_numbered(index);
      png_set_PLTE(handles_.png, handles_.info, palette.data(), PNG_MAX_PALETTE_LENGTH);
    }
    png_write_info(handles_.png, handles_.info);
    if (!is_big_endian) png_set_swap(handles_.png);
  }

  void write(ByteView row) const { png_write_row(handles_.png, reinterpret_cast<png_const_bytep>(row.data())); }
  void finish() const { png_write_end(handles_.png, nullptr); }

 private:
  struct Handles {
    Handles() = default;
    Handles(const Handles&) = delete;
    Handles& operator=(const Handles&) = delete;
    ~Handles() { png_destroy_write_struct(&png, &info); }

    png_structp png = nullptr;
    png_infop info = nullptr;
  };

  [[noreturn]] static void on_error(png_structp /*png*/, png_const_charp message) {
    fail(ErrorCode::other, "cannot make a PNG: {}", message);
  }

  static void on_write(png_structp png, png_bytep bytes, size_t size) {
    static_cast<io::Sink*>(png_get_io_ptr(png))->write(std::as_bytes(std::span{bytes, size}));
  }

  Handles handles_;
};

int colour_type_of(const Geometry& geometry) {
  constexpr std::array types{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                             PNG_COLOR_TYPE_RGB_ALPHA};
  return types.at(geometry.channels - 1);
}

class SampleWriter final : public ItemWriter {
 public:
  SampleWriter(io::Sink& sink, const Geometry& geometry, Dtype dtype)
      : rows_{sink, geometry, colour_type_of(geometry), dtype.size(), dtype.is_big_endian()},
        row_size_{geometry.columns * geometry.channels * dtype.size()} {}

  void write(ByteView bytes) override {
    while (!bytes.empty()) {
      const ByteView part = bytes.first(std::min(bytes.size(), row_size_ - row_.size()));
      row_.insert(row_.end(), part.begin(), part.end());
      bytes = bytes.subspan(part.size());
      if (row_.size() < row_size_) return;
      rows_.write(row_);
      row_.clear();
    }
  }

  void finish() override { rows_.finish(); }

 private:
  RowWriter rows_;
  size_t row_size_;
  std::vector<std::byte> row_;
};

// A picture's rows are never so long that a slab would cut one.
void for_each_row(const Array& array, size_t row_size, const std::function<void(ByteView)>& visit) {
  read_in_slabs(array, {}, Order::c, [&](ByteView slab) {
    for (size_t at = 0; at < slab.size(); at += row_size) visit(slab.subspan(at, row_size));
  });
}

// Each value as `sample`; or without one, as the colour of its place among the labels.
void write_labels(const Array& array, double tolerance, std::optional<Dtype> sample, int colour_type, io::Sink& sink) {
  const Geometry geometry = geometry_of(array.dtype(), array.shape());
  const auto& labels = array.labels();
  const auto zero = std::ranges::find_if(labels, [&](Scalar value) { return to_label(value, tolerance) == Scalar{}; });
  const auto pixel_for = [&](Scalar value) {
    if (sample) return to_item_or_throw(*sample, to_label(value, tolerance));
    // 0 is black, and no other label is.
    const auto label = std::ranges::lower_bound(labels, value, ScalarLess{});
    const png_color colour =
        colour_numbered(label == zero ? 0 : static_cast<size_t>(label - labels.begin()) + (label < zero ? 1 : 0));
    return ItemBuffer{std::byte{colour.red}, std::byte{colour.green}, std::byte{colour.blue}};
  };
  const size_t item_size = array.dtype().size();
  const size_t pixel_size = sample ? sample->size() : 3;
  const RowWriter writer{sink, geometry, colour_type, sample ? pixel_size : 1, false};
  std::vector<std::byte> pixels(geometry.columns * pixel_size);
  for_each_row(array, geometry.columns * item_size, [&](ByteView row) {
    ItemBuffer pixel{};
    for (size_t column = 0; column < geometry.columns; ++column) {
      const std::byte* item = &row[column * item_size];
      if (column == 0 || !std::equal(item - item_size, item, item)) pixel = pixel_for(to_scalar(array.dtype(), item));
      std::copy_n(pixel.begin(), pixel_size, &pixels[column * pixel_size]);
    }
    writer.write(pixels);
  });
  writer.finish();
}

class LabelWriter final : public ItemWriter {
 public:
  LabelWriter(const ArraySpec& header, Settings settings, io::Sink& sink)
      : spool_{header}, tolerance_{header.tolerance}, settings_{std::move(settings)}, sink_{&sink} {}

  void write(ByteView bytes) override { spool_.write(bytes); }

  void finish() override {
    const Array array = spool_.take_array();
    const auto& labels = array.labels();
    const auto first_outside = [&](Dtype sample) {
      return std::ranges::find_if(labels, [&](Scalar value) { return !to_item(sample, to_label(value, tolerance_)); });
    };
    const Dtype narrow{"u1"};
    const Dtype wide{"u2"};
    if (first_outside(narrow) == labels.end()) {
      write_labels(array, tolerance_, narrow, settings_.palette ? PNG_COLOR_TYPE_PALETTE : PNG_COLOR_TYPE_GRAY, *sink_);
    } else if (settings_.palette) {
      if (labels.size() >> colour_bits != 0)
        fail(ErrorCode::limit_exceeded, "it has more labels than a PNG has colours");
      write_labels(array, tolerance_, std::nullopt, PNG_COLOR_TYPE_RGB, *sink_);
    } else if (const auto outside = first_outside(wide); outside != labels.end()) {
      fail(ErrorCode::invalid_argument,
           "a PNG holds whole numbers from 0 to 65535, and not {}; .npy keeps the values, and {} gives colours to look "
           "at",
           to_text(*outside), option_name(settings_, "palette"));
    } else {
      write_labels(array, tolerance_, wide, PNG_COLOR_TYPE_GRAY, *sink_);
    }
  }

 private:
  Spool spool_;
  double tolerance_;
  Settings settings_;
  io::Sink* sink_;
};

}  // namespace

void check_picture(const ArraySpec& header) { geometry_of(header.dtype, header.shape); }

bool is_png_sample(const ArraySpec& header, const Settings& settings) {
  return is_sample_type(header.dtype) && (!settings.palette || geometry_of(header.dtype, header.shape).channels > 1);
}

std::unique_ptr<ItemWriter> make_png_writer(const ArraySpec& header, io::Sink& sink) {
  return std::make_unique<SampleWriter>(sink, geometry_of(header.dtype, header.shape), header.dtype);
}

std::unique_ptr<ItemWriter> make_png_label_writer(const ArraySpec& header, const Settings& settings, io::Sink& sink) {
  return std::make_unique<LabelWriter>(header, settings, sink);
}

}  // namespace streak::formats
