#include "formats/item_writer.hpp"

#include "formats/png_writer.hpp"
#include "formats/pnm.hpp"
#include "formats/spool.hpp"
#include "header/nifti.hpp"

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
  Reordering(const header::Header& array, Order order, std::unique_ptr<ItemWriter> inner)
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

std::unique_ptr<ItemWriter> in_order(Order order, const header::Header& array, std::unique_ptr<ItemWriter> writer) {
  if (array.order == order || without_spare_sides(array.shape, 1).size() <= 1) return writer;
  return std::make_unique<Reordering>(array, order, std::move(writer));
}

}  // namespace

std::unique_ptr<ItemWriter> make_item_writer(std::string_view suffix, const ArrayInfo& array, io::Sink& sink) {
  const header::Header header = array.header();
  if (suffix == ".npy") return std::make_unique<AfterHeader>(sink, npy_header(array));
  if (suffix == ".pgm" || suffix == ".ppm") return std::make_unique<PnmWriter>(sink, array, suffix == ".ppm");
  if (suffix != ".png")
    return in_order(Order::fortran, header,
                    std::make_unique<AfterHeader>(sink, header::Nifti{header.dtype, header.shape}.bytes()));
  return is_png_sample(header.dtype) ? in_order(Order::c, header, make_png_writer(header, sink))
                                     : make_png_label_writer(header, sink);
}

}  // namespace streak::formats
