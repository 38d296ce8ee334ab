#include "helpers/array.hpp"

#include <fmt/format.h>

#include <cmath>

#include "spec/npy.hpp"
#include "spec/scalar.hpp"

namespace streak::test {
namespace {

Indices unravel(uint64_t number, const Indices& shape, Order order) {
  Indices indices(shape.size());
  for (size_t rank = 0; rank < shape.size(); ++rank) {
    const size_t axis = order == Order::fortran ? rank : shape.size() - 1 - rank;
    indices[axis] = number % shape[axis];
    number /= shape[axis];
  }
  return indices;
}

Indices random_shape(Random& random, size_t most_items) {
  Indices shape(random.pick<size_t>({0, 1, 2, 2, 3, 3, 3, 4, 5, 8}));
  for (size_t left = shape.size(); uint64_t& length : shape) {
    const auto even = static_cast<size_t>(std::pow(static_cast<double>(most_items), 1.0 / static_cast<double>(left--)));
    length = random.between(0, 60) == 0 ? 0 : random.pick<size_t>({1, 3, even, even, random.between(1, even)});
    most_items = std::max<size_t>(most_items / std::max<uint64_t>(length, 1), 1);
  }
  return shape;
}

Data random_items(Random& random, Dtype dtype, size_t count) {
  std::vector<Data> values{Data(dtype.size())};
  for (const long double number :
       {1.0L, -1.0L, -0.0L, 7.0L, 0.5L, 100.0L, 40000.0L, 0x1p63L, std::nanl(""), -std::nanl("")}) {
    if (const auto item = to_item(dtype, number))
      values.emplace_back(item->begin(), item->begin() + static_cast<ptrdiff_t>(dtype.size()));
  }
  // Not every pattern is a long double.
  for (size_t more = dtype.size() > 8 ? 0 : random.pick<size_t>({0, 5, 300}); more > 0; --more)
    values.push_back(random.bytes(dtype.size()));
  const auto longest = random.pick<size_t>({1, 10, 60, 60, 5000});
  Data items;
  while (items.size() < count * dtype.size()) {
    const bool is_background = random.between(0, 400) == 0;
    const Data& value = values[is_background ? 0 : random.between(0, values.size() - 1)];
    for (size_t left = is_background ? count / 3 : random.between(1, longest); left > 0; --left)
      items.insert(items.end(), value.begin(), value.end());
  }
  items.resize(count * dtype.size());
  return items;
}

// As other writers might have cut it: the header shares a frame, and streams end anywhere.
Data encode_in_pieces(Random& random, ByteView file) {
  Data encoded;
  for (size_t size = 0; !file.empty(); file = file.subspan(size)) {
    size = std::min(file.size(), encoded.empty() ? random.between(1, 20) : random.between(1, 1 + file.size()));
    encoded = joined({encoded, encode(file.first(size), {.width = random.pick<size_t>({0, 0, 1, 3, 4})})});
  }
  return encoded;
}

}  // namespace

Indices PlainArray::indices_of(size_t item) const { return unravel(item, shape, order); }

ByteView PlainArray::at(const std::vector<int64_t>& indices) const {
  uint64_t number = 0;
  for (size_t rank = 0; rank < shape.size(); ++rank) {
    const size_t axis = order == Order::c ? rank : shape.size() - 1 - rank;
    if (indices[axis] < 0 || std::cmp_greater_equal(indices[axis], shape[axis])) return {};
    number = number * shape[axis] + static_cast<uint64_t>(indices[axis]);
  }
  return ByteView{items}.subspan(number * dtype.size(), dtype.size());
}

Data PlainArray::npy() const { return joined({make_npy_header(dtype, shape, order), items}); }

Data PlainArray::box(const std::vector<Slice>& slices, Order out_order) const {
  Indices counts = shape;
  std::ranges::transform(slices, counts.begin(), &Slice::count);
  Data out;
  std::vector<int64_t> indices(shape.size());
  for (uint64_t item = 0, size = shape_bytes(counts, 1); item < size; ++item) {
    const Indices own = unravel(item, counts, out_order);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const Slice slice = axis < slices.size() ? slices[axis] : Slice{};
      indices[axis] = static_cast<int64_t>(slice.start) + static_cast<int64_t>(own[axis]) * slice.step;
    }
    std::ranges::copy(at(indices), std::back_inserter(out));
  }
  return out;
}

Data PlainArray::crops(std::span<const int64_t> corners, const Indices& crop_shape, ByteView fill) const {
  Data out;
  std::vector<int64_t> indices(shape.size());
  for (; !corners.empty(); corners = corners.subspan(shape.size())) {
    for (uint64_t item = 0, size = shape_bytes(crop_shape, 1); item < size; ++item) {
      const Indices own = unravel(item, crop_shape, Order::c);
      for (size_t axis = 0; axis < shape.size(); ++axis)
        indices[axis] = static_cast<int64_t>(static_cast<uint64_t>(corners[axis]) + own[axis]);
      std::ranges::copy(at(indices).empty() ? fill : at(indices), std::back_inserter(out));
    }
  }
  return out;
}

ArraySample random_array(uint64_t seed, size_t most_items) {
  Random random{seed};
  constexpr auto names = std::to_array({"b1", "u1",  "i1", "u2",  ">i2", "u4",  ">u4", "i4",  "u8", ">i8", "f2", ">f2",
                                        "f4", ">f4", "f8", "f16", "c8",  ">c8", "c16", "c32", "u1", "u2",  "u4"});
  PlainArray plain{Dtype{names.at(seed % names.size())}, random_shape(random, most_items),
                   random.pick({Order::c, Order::fortran})};
  plain.items = random_items(random, plain.dtype, shape_bytes(plain.shape, 1));
  const Options options{.level = random.pick({0, 1, 2, 2}),
                        .threads = random.between(1, 3),
                        .frame_size = random.pick<size_t>({0, 4096, 4099, 20'000})};
  const size_t route = random.between(0, 3);
  const auto make = [&] {
    if (route == 0) return Array{plain.items, plain.dtype, plain.shape, plain.order, options};
    if (route == 1) return Array{Reader{encode(plain.items, options), options}, plain.dtype, plain.shape, plain.order};
    return Array{Reader{route == 2 ? encode(plain.npy(), options) : encode_in_pieces(random, plain.npy()), options}};
  };
  return {plain, make(),
          fmt::format("seed {}: {} of {} in {} order, by route {}", seed, shape_text(plain.shape), plain.dtype.str(),
                      plain.order == Order::c ? "C" : "Fortran", route)};
}

std::vector<Slice> random_box(Random& random, const Indices& shape) {
  std::vector<Slice> box(random.between(0, 3) == 0 ? random.between(0, shape.size()) : shape.size());
  for (size_t axis = 0; axis < box.size(); ++axis) {
    const uint64_t length = shape[axis];
    box[axis].count = length;
    if (length == 0 || random.between(0, 3) == 0) continue;
    const auto step = random.pick<int64_t>({1, 1, 1, 1, 1, -1, 2, -3, 50});
    const uint64_t start = random.between(0, length - 1);
    const uint64_t most = 1 + (step < 0 ? start : length - 1 - start) / static_cast<uint64_t>(std::abs(step));
    box[axis] = {start, random.between(0, 40) == 0 ? 0 : random.pick({most, random.between(1, most)}), step};
  }
  return box;
}

Crops random_crops(Random& random, const Indices& shape, size_t count) {
  Crops crops;
  for (const uint64_t length : shape)
    crops.shape.push_back(shape.size() > 3
                              ? random.between(1, 3)
                              : random.pick<uint64_t>({16, random.between(1, std::min<uint64_t>(length, 20) + 2)}));
  for (size_t at = 0; at < count * shape.size(); ++at) {
    const auto corner = static_cast<int64_t>(random.between(0, shape[at % shape.size()] + 3)) - 3;
    crops.corners.push_back(random.between(0, 30) == 0 ? random.pick<int64_t>({INT64_MIN, INT64_MAX, -1000}) : corner);
  }
  return crops;
}

}  // namespace streak::test
