// fmt's own code, compiled once. Debian has no static libfmt, and the shared one loads the shared libstdc++, which
// takes as long as encoding a small file. In every file, as FMT_HEADER_ONLY has it, it doubles the time to build.
//
// The functions stay inline, so they cannot clash with a program's own libfmt; `used` has them emitted all the same.
#define FMT_HEADER_ONLY
#define FMT_FORMAT_INL_H_
#include <fmt/format.h>

#undef FMT_FORMAT_INL_H_
#undef FMT_FUNC
#define FMT_FUNC __attribute__((used)) inline
#include <fmt/format-inl.h>

// Which fmt::join leaves to the library, for numbers.
namespace fmt::detail {
template thousands_sep_result<char> thousands_sep_impl(locale_ref);
}
