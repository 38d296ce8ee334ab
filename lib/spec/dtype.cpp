#include <algorithm>
#include <array>

#include <streak/dtype.hpp>

#include "support/error.hpp"
#include "support/text.hpp"

namespace streak {
namespace {

// Each row is a kind and a size, and then NumPy's other names for it on 64-bit Linux.
constexpr auto names = std::to_array<std::string_view>({
    "b1 bool bool_ ?",
    "i1 int8 byte b",
    "i2 int16 short h",
    "i4 int32 intc i",
    "i8 int64 int long longlong l q",
    "u1 uint8 ubyte B",
    "u2 uint16 ushort H",
    "u4 uint32 uintc I",
    "u8 uint64 uint ulong ulonglong L Q",
    "f2 float16 half e",
    "f4 float32 single f",
    "f8 float64 double float d",
    "f16 float128 longdouble g",
    "c8 complex64 csingle F",
    "c16 complex128 cdouble complex D",
    "c32 complex256 clongdouble G",
});

}  // namespace

Dtype::Dtype(std::string_view name) {
  const std::string_view bare = name.substr(name.find_first_of("<>|=") == 0 ? 1 : 0);
  for (const std::string_view row : names) {
    if (row.find(bare) == std::string_view::npos || std::ranges::count(text::words(row), bare) == 0) continue;
    kind_ = row[0];
    size_ = static_cast<uint8_t>(text::whole_number(row.substr(1, row.find(' ') - 1)).value_or(1));
    is_big_endian_ = name.starts_with('>') && size_ > 1;
    return;
  }
  fail(ErrorCode::invalid_argument, "{} is not one of NumPy's numeric types, such as uint8, float32 or >i2",
       text::quoted(name));
}

std::string Dtype::str() const {
  const char order = is_big_endian_ ? '>' : '<';
  return fmt::format("{}{}{}", size_ == 1 ? '|' : order, kind_, size_);
}

}  // namespace streak
