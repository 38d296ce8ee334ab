// Reads an array's values as the pixels of a mask, or as the classes of a label map.
#pragma once

#include "formats/array_info.hpp"

namespace streak::formats {

// Tells a mask's pixels that are set. Any one value may stand for that. Two would be labels, which a mask would lose.
// NaN, which marks what lies outside in many maps, is not set.
class MaskValues {
 public:
  MaskValues() = default;
  // `advice` ends the message for a second value.
  MaskValues(const ArrayInfo& array, std::string advice);

  bool is_set(ByteView value, uint64_t count);

 private:
  std::optional<Dtype> number_type_;  // Only where equal values may differ in their bytes.
  double tolerance_ = 0;
  std::string advice_;
  std::vector<std::byte> set_value_;
  long double set_number_ = 0;
  uint64_t items_ = 0;
};

class LabelValues {
 public:
  LabelValues() = default;
  // Throws unless a pixel is one number, or RGB of 8 bits.
  explicit LabelValues(const ArrayInfo& array);

  bool are_colours() const { return !type_; }
  // Throws unless it is a whole number of 64 bits.
  long double label_of(ByteView value) const;
  // Counted from this, every label fits 64 bits without a sign.
  long double lowest_label() const { return type_ && type_->kind() != 'u' ? -0x1p63L : 0; }

 private:
  std::optional<Dtype> type_;
  double tolerance_ = 0;
};

inline constexpr std::string_view colour_labels_warning = "its labels are colours, so a class is R + 256 G + 65536 B";

}  // namespace streak::formats
