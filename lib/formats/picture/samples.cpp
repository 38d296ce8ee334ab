#include "formats/picture/samples.hpp"

#include "array/encode.hpp"
#include "array/sources/convert_items.hpp"
#include "spec/values.hpp"
#include "support/text.hpp"

namespace streak::formats {
void check_colour_space(const ArraySpec& spec, std::string_view file) {
  if (const auto* space = find_attribute<std::string>(spec.attributes, attribute::colour_space)) {
    fail(ErrorCode::invalid_argument, "its colours are {}, and {}'s are RGB, or grey from black to white",
         text::quoted(*space), file);
  }
}

HeldArray::HeldArray(RunSourcePtr source)
    : spec_{source->spec}, array_{array::encode_for_rereading(std::move(source), {.threads = 1})} {}

std::optional<Scalar> HeldArray::first_non_sample() const {
  const Dtype sample{"u2"};
  for (const Scalar& value : array_.labels()) {
    if (!to_item(sample, to_label(value, spec_.tolerance))) return value;
  }
  return std::nullopt;
}

std::optional<uint64_t> HeldArray::largest_sample() const {
  if (first_non_sample()) return std::nullopt;
  return array_.labels().empty() ? 0 : static_cast<uint64_t>(to_label(array_.labels().back(), spec_.tolerance).real);
}

RunSourcePtr HeldArray::samples(std::string_view file, std::string_view advice) {
  if (const auto outside = first_non_sample()) {
    fail(ErrorCode::invalid_argument, "{} holds whole numbers from 0 to 65535, and not {}; .npy keeps the values{}",
         file, to_text(*outside), advice);
  }
  ArraySpec spec = spec_;
  spec.dtype = Dtype{largest_sample() > UINT8_MAX ? "u2" : "u1"};
  spec.channels = 1;
  return mapped(spec, [this, dtype = spec.dtype](Scalar value) {
    return to_item_or_throw(dtype, to_label(value, spec_.tolerance));
  });
}

RunSourcePtr HeldArray::colours() {
  const auto& labels = array_.labels();
  if (labels.size() >> 24 != 0) fail(ErrorCode::limit_exceeded, "it has more labels than there are colours");
  const auto zero =
      std::ranges::find_if(labels, [&](Scalar value) { return to_label(value, spec_.tolerance) == Scalar{}; });
  return mapped(spec_of_width(3, spec_.shape), [&labels, zero](Scalar value) {
    const auto label = std::ranges::lower_bound(labels, value, ScalarLess{});
    const auto colour =
        voc_colour(label == zero ? 0 : static_cast<size_t>(label - labels.begin()) + (label < zero ? 1 : 0));
    return ItemBuffer{std::byte{colour[0]}, std::byte{colour[1]}, std::byte{colour[2]}};
  });
}

RunSourcePtr HeldArray::mapped(ArraySpec spec, std::function<ItemBuffer(Scalar)> map) {
  const auto convert = [dtype = spec_.dtype, size = spec.value_size(), map = std::move(map)](ByteView items,
                                                                                             std::span<std::byte> to) {
    ItemBuffer pixel{};
    for (size_t at = 0; at < items.size(); at += dtype.size(), to = to.subspan(size)) {
      if (at == 0 || !std::equal(&items[at - dtype.size()], &items[at], &items[at]))
        pixel = map(to_scalar(dtype, &items[at]));
      std::copy_n(pixel.begin(), size, to.begin());
    }
  };
  return array::converted(array::StoredArray::of(array_).items(pass_), std::move(spec), convert);
}

}  // namespace streak::formats
