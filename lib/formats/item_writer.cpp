#include "formats/item_writer.hpp"

#include "formats/png/writer.hpp"
#include "formats/pnm.hpp"
#include "formats/spool.hpp"
#include "spec/nifti.hpp"
#include "spec/values.hpp"
#include "support/error.hpp"

namespace streak::formats {
namespace {

class AfterHeader final : public ItemWriter {
 public:
  AfterHeader(io::Sink& sink, ByteView header) : sink_{&sink} { sink.write(header); }

  void write(ByteView bytes) override { sink_->write(bytes); }
  bool write_repeated(ByteView pattern, uint64_t size) override { return sink_->write_repeated(pattern, size); }

 private:
  io::Sink* sink_;
};

class Reordering final : public ItemWriter {
 public:
  Reordering(const ArraySpec& array, Order order, std::unique_ptr<ItemWriter> inner)
      : spool_{array}, order_{order}, inner_{std::move(inner)} {}

  void write(ByteView bytes) override { spool_.write(bytes); }

  void finish() override {
    spool_.read(order_, [&](ByteView slab) { inner_->write(slab); });
    inner_->finish();
  }

 private:
  Spool spool_;
  Order order_;
  std::unique_ptr<ItemWriter> inner_;
};

// Changes each item on its way. Writes may cut items.
class Converting final : public ItemWriter {
 public:
  using Convert = std::function<void(ByteView items, std::span<std::byte> values)>;

  Converting(size_t item_size, size_t value_size, Convert convert, std::unique_ptr<ItemWriter> inner)
      : item_size_{item_size}, value_size_{value_size}, convert_{std::move(convert)}, inner_{std::move(inner)} {}

  void write(ByteView bytes) override {
    constexpr size_t piece_bytes = 32 * KiB;  // Whole items of any size.
    while (!bytes.empty()) {
      const ByteView part = bytes.first(std::min(bytes.size(), piece_bytes - held_.size()));
      held_.insert(held_.end(), part.begin(), part.end());
      bytes = bytes.subspan(part.size());
      if (held_.size() == piece_bytes) flush();
    }
  }

  void finish() override {
    flush();
    inner_->finish();
  }

 private:
  void flush() {
    const auto values = values_.reserve(held_.size() / item_size_ * value_size_);
    convert_(held_, values);
    inner_->write(values);
    held_.clear();
  }

  size_t item_size_;
  size_t value_size_;
  Convert convert_;
  std::unique_ptr<ItemWriter> inner_;
  std::vector<std::byte> held_;
  Buffer values_;
};

// For a format that has no bool. Any byte but 0 is true, and Pillow's is 255.
std::unique_ptr<ItemWriter> with_bools_as_numbers(Dtype dtype, std::unique_ptr<ItemWriter> writer) {
  if (dtype.kind() != 'b') return writer;
  const auto convert = [](ByteView items, std::span<std::byte> values) {
    std::ranges::transform(items, values.begin(), [](std::byte item) { return std::byte{item != std::byte{0}}; });
  };
  return std::make_unique<Converting>(1, 1, convert, std::move(writer));
}

std::vector<std::byte> nifti_header(const ArrayInfo& array) {
  const ArraySpec header = array.header();
  Nifti nifti{header.dtype, header.shape};
  if (const auto& attributes = array.attributes) {
    if (attributes->has_rescale_per_frame)
      fail(ErrorCode::unsupported, "its frames differ in Rescale Slope or Intercept, and a NIfTI file holds only one");
    if (attributes->rescale) nifti.set_scaling(*attributes->rescale);
    nifti.set_spacing(attributes->spacing);
  }
  return nifti.bytes();
}

std::unique_ptr<ItemWriter> in_order(Order order, const ArraySpec& array, std::unique_ptr<ItemWriter> writer) {
  if (array.order == order || without_spare_sides(array.shape, 1).size() <= 1) return writer;
  return std::make_unique<Reordering>(array, order, std::move(writer));
}

}  // namespace

std::unique_ptr<ItemWriter> make_item_writer(std::string_view suffix, const ArrayInfo& array, const Settings& settings,
                                             io::Sink& sink) {
  const ArraySpec header = array.header();
  if (suffix == ".npy") return std::make_unique<AfterHeader>(sink, npy_header(array));
  if (suffix == ".png") {
    return is_png_sample(header, settings) ? in_order(Order::c, header, make_png_writer(header, sink))
                                           : make_png_label_writer(header, settings, sink);
  }
  if (suffix == ".pgm" || suffix == ".ppm")
    return with_bools_as_numbers(header.dtype, std::make_unique<PnmWriter>(sink, array, suffix == ".ppm"));
  return with_bools_as_numbers(
      header.dtype, in_order(Order::fortran, header, std::make_unique<AfterHeader>(sink, nifti_header(array))));
}

std::unique_ptr<ItemWriter> with_scaling(const ArraySpec& stored, std::unique_ptr<ItemWriter> writer) {
  const auto convert = [stored](ByteView items, std::span<std::byte> values) { to_values(stored, items, values); };
  return std::make_unique<Converting>(stored.dtype.size(), value_dtype(stored).size(), convert, std::move(writer));
}

}  // namespace streak::formats
