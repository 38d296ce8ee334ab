#include "spec/scalar.hpp"

#include <cmath>
#include <limits>
#include <tuple>

#include "spec/half.hpp"
#include "support/error.hpp"

namespace streak {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64 && sizeof(long double) == 16,
              "a Scalar must hold any integer, and NumPy's longdouble");

// A real number's bytes, little-endian.
using Part = std::array<std::byte, sizeof(long double)>;

template <class T>
T read_as(const Part& part) {
  T value{};
  std::memcpy(&value, part.data(), sizeof value);
  return value;
}

template <class T>
Part part_of(T value) {
  Part part{};
  // The x87's long double has padding, which must not be copied.
  std::memcpy(part.data(), &value, sizeof value > 8 && std::numeric_limits<T>::digits == 64 ? 10 : sizeof value);
  return part;
}

size_t part_size(Dtype dtype) { return dtype.kind() == 'c' ? dtype.size() / 2 : dtype.size(); }

long double value_of(Dtype dtype, const Part& part) {
  const size_t size = part_size(dtype);
  const auto word = read_as<uint64_t>(part);
  if (dtype.kind() == 'b') return word != 0 ? 1 : 0;
  if (dtype.kind() == 'u') return static_cast<long double>(word);
  if (dtype.kind() == 'i')
    return static_cast<long double>(static_cast<int64_t>(word << (64 - 8 * size)) >> (64 - 8 * size));
  if (size == 2) return from_half(word);
  if (size == sizeof(float)) return read_as<float>(part);
  return size == sizeof(double) ? read_as<double>(part) : read_as<long double>(part);
}

// As its low bytes.
std::optional<uint64_t> whole_word(Dtype dtype, long double value) {
  const size_t bits = dtype.kind() == 'b' ? 1 : 8 * dtype.size();
  const uint64_t most = UINT64_MAX >> (64 - bits) >> (dtype.kind() == 'i' ? 1 : 0);
  const int64_t least = dtype.kind() == 'i' ? static_cast<int64_t>(~most) : 0;
  if (std::isnan(value) || value < static_cast<long double>(least) || value > static_cast<long double>(most))
    return std::nullopt;
  if (value > INT64_MAX) {
    const auto large = static_cast<uint64_t>(value);
    return static_cast<long double>(large) == value ? std::optional{large} : std::nullopt;
  }
  const auto whole = static_cast<int64_t>(value);
  return static_cast<long double>(whole) == value ? std::optional{static_cast<uint64_t>(whole)} : std::nullopt;
}

std::optional<Part> float_part(Dtype dtype, long double value) {
  const size_t size = part_size(dtype);
  Part part = part_of(value);
  if (size == 2) part = part_of(to_half(value));
  if (size == sizeof(float)) part = part_of(static_cast<float>(value));
  if (size == sizeof(double)) part = part_of(static_cast<double>(value));
  return std::isinf(value_of(dtype, part)) == std::isinf(value) ? std::optional{part} : std::nullopt;
}

void copy_in_order(Dtype dtype, const std::byte* from, std::byte* to) {
  std::copy_n(from, part_size(dtype), to);
  if (dtype.is_big_endian()) std::reverse(to, to + part_size(dtype));
}

std::string number_text(long double value) {
  if (std::isnan(value)) return "nan";
  if (value == std::trunc(value) && std::abs(value) < 0x1p64L) {
    return fmt::format("{}{}", value < 0 ? "-" : "", static_cast<uint64_t>(std::abs(value)));
  }
  const auto narrow = static_cast<double>(value);
  return narrow == value ? fmt::format("{}", narrow) : fmt::format("{:.21g}", value);
}

}  // namespace

Scalar to_scalar(Dtype dtype, const std::byte* item) {
  const auto read = [&](size_t at) {
    Part part{};
    copy_in_order(dtype, item + at, part.data());
    return value_of(dtype, part) + 0.0L;  // The sum is never -0.
  };
  return {read(0), dtype.kind() == 'c' ? read(part_size(dtype)) : 0};
}

std::optional<ItemBuffer> to_item(Dtype dtype, Scalar value) {
  const bool is_complex = dtype.kind() == 'c';
  if (!is_complex && value.imag != 0) return std::nullopt;
  ItemBuffer item{};
  if (!is_complex && dtype.kind() != 'f') {
    const auto word = whole_word(dtype, value.real);
    if (!word) return std::nullopt;
    const size_t unused_bits = 64 - 8 * dtype.size();
    const uint64_t bits = *word << unused_bits;
    const uint64_t stored = dtype.is_big_endian() ? __builtin_bswap64(bits) : bits >> unused_bits;
    std::memcpy(item.data(), &stored, sizeof stored);
    return item;
  }
  for (size_t at = 0; at < dtype.size(); at += part_size(dtype)) {
    const long double number = at == 0 ? value.real : value.imag;
    const auto part = float_part(dtype, number);
    if (!part) return std::nullopt;
    copy_in_order(dtype, part->data(), &item[at]);
  }
  return item;
}

ItemBuffer to_item_or_throw(Dtype dtype, Scalar value) {
  if (const auto item = to_item(dtype, value)) return *item;
  fail(ErrorCode::invalid_argument, "the dtype {} cannot hold {}", dtype.str(), to_text(value));
}

std::optional<Scalar> as_stored(Dtype dtype, Scalar value) {
  const auto item = to_item(dtype, value);
  return item ? std::optional{to_scalar(dtype, item->data())} : std::nullopt;
}

void make_canonical(Dtype dtype, std::span<std::byte> items) {
  if (dtype.kind() == 'i' || dtype.kind() == 'u') return;
  for (size_t at = 0; at < items.size(); at += dtype.size()) {
    Scalar value = to_scalar(dtype, &items[at]);
    if (std::isnan(value.real) || std::isnan(value.imag)) value = std::numeric_limits<long double>::quiet_NaN();
    std::copy_n(to_item_or_throw(dtype, value).begin(), dtype.size(), &items[at]);
  }
}

void swap_bytes(Dtype dtype, ByteView from, std::span<std::byte> to) {
  const size_t size = part_size(dtype);
  for (size_t first = 0; first < from.size(); first += size) {
    for (size_t low = first, high = first + size - 1; low < high; ++low, --high)
      std::tie(to[low], to[high]) = std::pair{from[high], from[low]};
  }
}

std::string to_text(Scalar value) {
  if (value.imag == 0) return number_text(value.real);
  return fmt::format("{}{}{}j", number_text(value.real), value.imag < 0 ? "" : "+", number_text(value.imag));
}

bool ScalarLess::operator()(const Scalar& a, const Scalar& b) const {
  const auto is_nan = [](const Scalar& value) { return std::isnan(value.real) || std::isnan(value.imag); };
  if (is_nan(a) || is_nan(b)) return !is_nan(a);
  return std::tie(a.real, a.imag) < std::tie(b.real, b.imag);
}

Dtype with_byte_order(Dtype dtype, bool is_big_endian) {
  return Dtype{(is_big_endian ? '>' : '<') + dtype.str().substr(1)};
}

}  // namespace streak
