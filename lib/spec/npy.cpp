#include "spec/npy.hpp"

#include "support/error.hpp"
#include "support/text.hpp"

namespace streak {
namespace {

constexpr size_t version_at = npy_magic.size();
constexpr size_t size_at = version_at + 2;

// Version 1 stores the dictionary's size in two bytes, and the others in four.
size_t dictionary_offset(ByteView start) { return size_at + (start[version_at] == std::byte{1} ? 2 : 4); }

// As far as these bytes show.
size_t npy_header_size(ByteView start) {
  uint32_t size = 0;
  if (start.size() < size_at + sizeof size) return size_at + sizeof size;
  std::memcpy(&size, &start[size_at], dictionary_offset(start) - size_at);
  return dictionary_offset(start) + size;
}

// From the start of `key`'s value on. The dictionary is a Python literal.
std::string_view after_key(std::string_view dictionary, std::string_view key) {
  for (const char quote : {'\'', '"'}) {
    const size_t colon = dictionary.find(':', dictionary.find(quote + std::string{key} + quote));
    if (colon != std::string_view::npos) return text::trimmed(dictionary.substr(colon + 1));
  }
  fail(ErrorCode::corrupt, "the .npy header has no {}", key);
}

Dtype parse_dtype(std::string_view rest) {
  if (rest.starts_with('[')) fail(ErrorCode::unsupported, "the .npy file holds records, not numbers");
  const std::string_view name = text::trimmed(rest.substr(0, rest.find_first_of(",}")), " '\"");
  if (text::trimmed(name, "|48") == "O") fail(ErrorCode::unsupported, "the .npy file holds objects, not numbers");
  try {
    return Dtype{name};
  } catch (const Error&) {
    fail(ErrorCode::unsupported, "the .npy type {} is not a plain number", text::quoted(name));
  }
}

Shape parse_tuple(std::string_view rest) {
  const size_t end = rest.find(')');
  if (!rest.starts_with('(') || end == std::string_view::npos) fail(ErrorCode::corrupt, "the .npy shape is no tuple");
  const std::string_view tuple = rest.substr(1, end - 1);
  Shape shape;
  for (std::string_view part : text::split(tuple, ',')) {
    part = text::trimmed(part, " L");  // Python 2 marked its long integers.
    if (part.empty()) continue;
    const auto length = text::whole_number(part);
    if (!length) fail(ErrorCode::corrupt, "the .npy shape {} is not numbers", text::quoted(tuple));
    shape.push_back(*length);
  }
  return shape;
}

Order parse_order(std::string_view rest) {
  if (rest.starts_with("True")) return Order::fortran;
  if (rest.starts_with("False")) return Order::c;
  fail(ErrorCode::corrupt, "the .npy header's fortran_order is neither True nor False");
}

}  // namespace

std::vector<std::byte> make_npy_header(Dtype dtype, const Shape& shape, Order order) {
  std::string lengths;
  for (const uint64_t length : shape) lengths += fmt::format("{}, ", length);
  std::string dictionary = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({})}}", dtype.str(),
                                       order == Order::fortran ? "True" : "False", text::trimmed(lengths, " "));
  constexpr size_t fixed_bytes = size_at + 2;
  constexpr size_t unit = 128;
  dictionary.resize((fixed_bytes + dictionary.size()) / unit * unit + unit - fixed_bytes, ' ');
  dictionary.back() = '\n';
  const std::string header = std::string{npy_magic} + '\1' + '\0' + static_cast<char>(dictionary.size()) +
                             static_cast<char>(dictionary.size() >> 8) + dictionary;
  const ByteView bytes = std::as_bytes(std::span{header});
  return {bytes.begin(), bytes.end()};
}

ArraySpec parse_npy_header(const ReadStart& read_start) {
  const size_t least = npy_header_size({});
  const size_t size = std::max(least, npy_header_size(read_start(least)));
  if (size > max_header_bytes) {
    fail(ErrorCode::limit_exceeded, "the .npy header claims {} bytes, and the limit is {}", size, max_header_bytes);
  }
  const ByteView bytes = read_start(size);
  if (bytes.size() < size) fail(ErrorCode::corrupt, "the .npy header is cut short, after {} bytes", bytes.size());
  if (const int version = std::to_integer<int>(bytes[version_at]); version < 1 || version > 3) {
    fail(ErrorCode::unsupported, "the .npy version {} is not from 1 to 3", version);
  }
  const std::string_view dictionary = text::as_text(bytes.subspan(dictionary_offset(bytes)));
  return {.dtype = parse_dtype(after_key(dictionary, "descr")),
          .shape = parse_tuple(after_key(dictionary, "shape")),
          .order = parse_order(after_key(dictionary, "fortran_order")),
          .header_size = size,
          .header = HeaderKind::npy};
}

}  // namespace streak
