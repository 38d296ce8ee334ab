#include "array/sources/convert_items.hpp"

#include "array/sources/transpose.hpp"
#include "runs/item_cursor.hpp"
#include "runs/kernels.hpp"
#include "spec/nifti.hpp"
#include "spec/values.hpp"

namespace streak::array {
namespace {

class ConvertedSource final : public RunSource {
 public:
  ConvertedSource(RunSourcePtr inner, ArraySpec array, ConvertValues convert)
      : RunSource{std::move(array)}, inner_{std::move(inner)}, convert_{std::move(convert)} {}

  std::optional<Frame> next() override {
    for (;;) {
      if (const auto frame = convert_next()) return frame;
      const auto frame = inner_->next();
      if (!frame) return std::nullopt;
      items_.start(*frame);
    }
  }

  void write_to(RunSink& sink) override {
    CallbackSink converting{[&](const Frame& frame) {
      for (items_.start(frame); const auto values = convert_next();) sink.write(*values);
    }};
    inner_->write_to(converting);
  }

 private:
  ByteView convert(ByteView items) {
    const auto values = values_.reserve(items.size() / from_ * to_);
    convert_(items, values);
    return values;
  }

  std::optional<Frame> convert_next() {
    if (wide_size_ > wide_done_) return next_wide_piece();
    const auto items = items_.next_items();
    if (!items) return std::nullopt;
    if (const auto* bytes = std::get_if<Bytes>(&*items)) return Bytes{convert(bytes->plain)};
    const uint64_t size = plain_size(*items) / from_ * to_;
    if (to_ > max_width) {
      std::tie(wide_, wide_size_, wide_done_) = std::tuple{*items, plain_size(*items), 0};
      return next_wide_piece();
    }
    if (const auto* runs = std::get_if<Runs>(&*items))
      return Runs{.size = size, .list = {to_, convert(runs->list.values), runs->list.lengths}};
    ItemBuffer item{};
    read_frame(*items, 0, std::span{item}.first(from_));
    return Fill{convert(ByteView{item}.first(from_)), size};
  }

  // No frame has runs of such values.
  Frame next_wide_piece() {
    const auto items = expanded_.reserve(std::min<uint64_t>(wide_size_ - wide_done_, 32 * KiB * from_));
    read_frame(wide_, std::exchange(wide_done_, wide_done_ + items.size()), items);
    return Bytes{convert(items)};
  }

  RunSourcePtr inner_;
  ConvertValues convert_;
  size_t from_ = inner_->spec.value_size();
  size_t to_ = spec.value_size();
  ItemCursor items_{from_};
  Buffer values_;
  Frame wide_;
  uint64_t wide_size_ = 0;
  uint64_t wide_done_ = 0;
  Buffer expanded_;
};

ArraySpec with_dtype(ArraySpec spec, Dtype dtype) {
  spec.dtype = dtype;
  return spec;
}

}  // namespace

RunSourcePtr converted(RunSourcePtr source, ArraySpec spec, ConvertValues convert) {
  return std::make_unique<ConvertedSource>(std::move(source), std::move(spec), std::move(convert));
}

RunSourcePtr values_of(RunSourcePtr source) {
  if (!source->spec.scaling) return source;
  const ArraySpec& stored = source->spec;
  return converted(std::move(source), value_spec(stored),
                   [&stored](ByteView items, std::span<std::byte> values) { to_values(stored, items, values); });
}

RunSourcePtr with_bools_as_numbers(RunSourcePtr source) {
  if (source->spec.dtype.kind() != 'b') return source;
  ArraySpec numbers = with_dtype(source->spec, Dtype{});
  return converted(std::move(source), std::move(numbers), [](ByteView items, std::span<std::byte> values) {
    std::ranges::transform(items, values.begin(), [](std::byte item) { return std::byte{item != std::byte{0}}; });
  });
}

RunSourcePtr in_byte_order(RunSourcePtr source, bool is_big_endian) {
  const Dtype old = source->spec.dtype;
  if (old.size() == 1 || old.is_big_endian() == is_big_endian) return source;
  ArraySpec swapped = with_dtype(source->spec, with_byte_order(old, is_big_endian));
  return converted(std::move(source), std::move(swapped),
                   [old](ByteView items, std::span<std::byte> values) { swap_bytes(old, items, values); });
}

RunSourcePtr as_nifti_items(RunSourcePtr source, const Options& options) {
  if (const auto own = nifti_of(source->spec.attributes))
    source = in_byte_order(std::move(source), own->is_big_endian());
  make_nifti_header(source->spec);  // It throws before the work of transposing.
  return with_bools_as_numbers(in_order(std::move(source), Order::fortran, options));
}

}  // namespace streak::array
