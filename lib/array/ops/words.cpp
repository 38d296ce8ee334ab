#include "array/ops/words.hpp"

#include "spec/scalar.hpp"

namespace streak::array {

Scalar scalar_of_word(uint64_t word, Dtype dtype) {
  if (dtype.kind() == 'f') return reinterpret<double>(word) + 0.0;  // The sum is never -0.
  return dtype.kind() == 'i' ? static_cast<long double>(static_cast<int64_t>(word)) : static_cast<long double>(word);
}

std::optional<uint64_t> word_of_scalar(Scalar value, Dtype dtype) {
  const auto item = to_item(dtype, value);
  return item ? std::optional{word_of_item(load_word(item->data()), dtype)} : std::nullopt;
}

uint64_t word_or_throw(Scalar value, Dtype dtype) {
  return word_of_item(load_word(to_item_or_throw(dtype, value).data()), dtype);
}

}  // namespace streak::array
