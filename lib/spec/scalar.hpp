// Items to their values, and back.
#pragma once

#include <array>
#include <optional>

#include <streak/dtype.hpp>

#include "support/bytes.hpp"

namespace streak {

inline constexpr size_t max_item_bytes = 32;
using ItemBuffer = std::array<std::byte, max_item_bytes>;  // As many of these as the type has.

// As numpy.unique sees it: -0 is 0, and any bool but 0 is 1.
Scalar to_scalar(Dtype dtype, const std::byte* item);
// Floats take the nearest value. Nothing if the type has none for it.
std::optional<ItemBuffer> to_item(Dtype dtype, Scalar value);
// The same, but it throws.
ItemBuffer to_item_or_throw(Dtype dtype, Scalar value);
// The value that the item would have.
std::optional<Scalar> as_stored(Dtype dtype, Scalar value);

// Gives the items that numpy.unique joins the same bytes.
void make_canonical(Dtype dtype, std::span<std::byte> items);
// Into the other byte order, for items of more than a byte. The two may be the same memory.
void swap_bytes(Dtype dtype, ByteView from, std::span<std::byte> to);

// Such as 7, 0.5, nan or 1+2j.
std::string to_text(Scalar value);

// NumPy's order. All NaNs are one value, which comes last.
struct ScalarLess {
  bool operator()(const Scalar& a, const Scalar& b) const;
};

inline bool are_equal(const Scalar& a, const Scalar& b) { return !ScalarLess{}(a, b) && !ScalarLess{}(b, a); }

Dtype with_byte_order(Dtype dtype, bool is_big_endian);

}  // namespace streak
