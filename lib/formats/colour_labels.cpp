#include "formats/colour_labels.hpp"

#include "formats/array_splitter.hpp"
#include "formats/mask_values.hpp"
#include "io/sink.hpp"

namespace streak::formats {
namespace {

class LabelCollector final : public ArraySplitter {
 public:
  LabelCollector(const InputFile& file, const ArraySpec& labels)
      : ArraySplitter{file.settings(), file.arrays(), Purpose::labels}, spool{labels} {}

  Spool spool;

 private:
  Order begin_array(const ArrayInfo& array) override {
    values_ = LabelValues{array};
    if (values_.are_colours()) warnings.emplace_back(colour_labels_warning);
    return Order::c;
  }

  void put_values(ByteView value, uint64_t count) override {
    const auto label = static_cast<uint32_t>(values_.label_of(value));
    spool.write_run(std::as_bytes(std::span{&label, 1}), count);
  }

  LabelValues values_;
};

}  // namespace

Array label_array_of_colours(InputFile& file, const Options& options, std::vector<std::string>& warnings) {
  const ArraySpec labels{Dtype{"u4"}, file.arrays().front().pixel_shape()};
  io::check_limit(0, labels.items_size(), options.max_output);
  LabelCollector collector{file, labels};
  Context context = make_plain_context();
  file.convert(context, collector, {});
  warnings = collector.warnings;
  return collector.spool.take_array();
}

}  // namespace streak::formats
