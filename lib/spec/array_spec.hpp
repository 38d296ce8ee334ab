// What the header of a .npy or NIfTI file says of the array after it.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include <streak/dtype.hpp>

#include "support/bytes.hpp"

namespace streak {

// By NumPy's indices, whichever is the fastest.
using Shape = std::vector<uint64_t>;

enum class HeaderKind : uint8_t { npy, nifti };

// A stored item stands for item * slope + intercept.
struct Scaling {
  double slope = 1;
  double intercept = 0;
};

struct ArraySpec {
  Dtype dtype;
  Shape shape;
  Order order = Order::c;
  uint64_t header_size = 0;          // In bytes, up to the first item.
  std::optional<HeaderKind> header;  // Nothing if the caller has given all this.
  std::optional<Scaling> scaling;
  double tolerance = 0;  // How far scaling may have moved a whole number: see values.hpp.

  uint64_t items() const { return items_size() / dtype.size(); }
  // In bytes.
  uint64_t items_size() const;
  // Throws if there are too many sides, or over 2^63 bytes.
  void check_limits() const;
  // Whether a file of this size holds just the array. Only NIfTI allows more after it.
  bool suits_file(uint64_t file_size) const;
  // Throws if not.
  void check_file_size(uint64_t file_size) const;
  // The indices, from the fastest to the slowest.
  std::vector<size_t> axes_by_speed() const;
};

inline constexpr size_t max_axes = 8;
// The most that is needed to parse one. A NIfTI header's extensions are passed over.
inline constexpr size_t max_header_bytes = 16 * KiB;
// So many bytes rule out nearly all other files.
inline constexpr size_t magic_bytes = 4;

// "480x640"; "()" for none.
std::string shape_text(const Shape& shape);
// In bytes. Throws if that passes 2^63.
uint64_t shape_bytes(const Shape& shape, size_t item_size);

bool may_have_header(ByteView start);

// Gives so many of a file's first bytes, or all if they are fewer. They last until the next call.
using ReadStart = std::function<ByteView(size_t)>;

// Nothing if the file is neither kind. Throws if its header is cut, wrong, or not that of a numeric array.
std::optional<ArraySpec> parse_header(const ReadStart& read_start);
std::optional<ArraySpec> parse_header(ByteView start);
// Nothing in place of any fault.
std::optional<ArraySpec> parse_header_if_whole(ByteView start);

}  // namespace streak
