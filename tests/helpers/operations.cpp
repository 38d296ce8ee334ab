#include "helpers/operations.hpp"

#include <fmt/format.h>

#include "spec/array_spec.hpp"
#include "spec/scalar.hpp"
#include "support/text.hpp"

namespace streak::test {
namespace {

Array random_blocks(Random& random, const Indices& shape, const Options& options) {
  PlainArray plain{Dtype{random.pick({"u1", "i2", "u4", "i8"})}, shape, random.pick({Order::c, Order::fortran})};
  plain.items.resize(shape_bytes(shape, plain.dtype.size()));
  const auto side = random.pick<uint64_t>({1, 3, 9});
  const uint64_t salt = random.between(0, 1000);
  for (size_t item = 0; item < plain.size(); ++item) {
    uint64_t block = salt;
    for (const uint64_t index : plain.indices_of(item)) block = (block + index / side) * 0x9E3779B97F4A7C15 >> 7;
    plain.items[item * plain.dtype.size()] = static_cast<std::byte>(random.between(0, 30) == 0 ? 0 : (block >> 40) % 4);
  }
  return Array{plain.items, plain.dtype, shape, plain.order, options};
}

}  // namespace

LabelPair random_labels(uint64_t seed, uint64_t most_length, const Options& options) {
  Random random{seed};
  Indices shape(3 - seed % 3);
  for (uint64_t& length : shape) length = random.between(most_length / 2, most_length);
  return {random_blocks(random, shape, options), random_blocks(random, shape, options),
          fmt::format("seed {}: {}", seed, shape_text(shape))};
}

std::string digest_of(const Array& array) {
  Data items(shape_bytes(array.shape(), array.dtype().size()));
  array.read({}, items, array.order());
  return fmt::format("{} of {}: {}", shape_text(array.shape()), array.dtype().str(),
                     std::hash<std::string_view>{}(text::as_text(items)));
}

std::string digest_of(const std::vector<Overlap>& table) {
  std::string digest;
  for (const auto& [a, b, count] : table) digest += fmt::format("{} {} {};", to_text(a), to_text(b), count);
  return digest;
}

std::string digest_of(const std::vector<Scores>& table) {
  std::string digest;
  for (const Scores& row : table) {
    digest += fmt::format("{} {} {} {} {:.9g} {:.9g} {:.9g} {:.9g} {:.9g} {:.9g};", to_text(row.label), row.truth,
                          row.prediction, row.both, row.dice, row.iou, row.hd, row.hd95, row.assd, row.nsd);
  }
  return digest;
}

}  // namespace streak::test
