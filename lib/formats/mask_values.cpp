#include "formats/mask_values.hpp"

#include <cmath>
#include <utility>

#include "spec/scalar.hpp"
#include "spec/values.hpp"
#include "support/error.hpp"

namespace streak::formats {

MaskValues::MaskValues(const ArrayInfo& array, std::string advice)
    : tolerance_{array.tolerance}, advice_{std::move(advice)} {
  const char kind = array.dtype ? array.dtype->kind() : 'u';
  if (array.dtype && kind == 'c')
    fail(ErrorCode::unsupported, "the type '{}' is not a plain number", array.dtype->str());
  if ((kind == 'f' || kind == 'b') && array.pixel_bytes() == array.sample_bytes) number_type_ = array.dtype;
}

bool MaskValues::is_set(ByteView value, uint64_t count) {
  const uint64_t item = std::exchange(items_, items_ + count);
  if (is_all_zeros(value)) return false;
  if (std::ranges::equal(value, set_value_)) return true;
  if (number_type_) {
    const long double number = to_label(to_scalar(*number_type_, value.data()), tolerance_).real;
    if (number == 0 || std::isnan(number)) return false;
    if (!set_value_.empty() && number == set_number_) return true;
    set_number_ = number;
  }
  if (!set_value_.empty()) {
    fail(ErrorCode::invalid_argument, "it is not a mask: item {} has a second value that is not zero{}", item, advice_);
  }
  set_value_.assign(value.begin(), value.end());
  return true;
}

LabelValues::LabelValues(const ArrayInfo& array) : tolerance_{array.tolerance} {
  const Dtype dtype = array.header().dtype;
  if (dtype.size() == array.pixel_bytes()) {
    type_ = dtype;
  } else if (array.pixel_bytes() != 3) {
    fail(ErrorCode::invalid_argument, "a label map is grey, indexed, or RGB of 8 bits, but this has {} bytes a pixel",
         array.pixel_bytes());
  }
}

long double LabelValues::label_of(ByteView value) const {
  if (is_all_zeros(value)) return 0;
  if (!type_)
    return std::to_integer<int>(value[0]) | std::to_integer<int>(value[1]) << 8 | std::to_integer<int>(value[2]) << 16;
  const long double label = to_label(to_scalar(*type_, value.data()), tolerance_).real;
  if (type_->kind() == 'f' && (label < -0x1p63L || label >= 0x1p63L || std::trunc(label) != label))
    fail(ErrorCode::invalid_argument, "it is no label map: {} is not a whole number of 64 bits", to_text(label));
  return label;
}

}  // namespace streak::formats
