// The one description of an array. It travels beside the items.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <streak/dtype.hpp>

#include "spec/attributes.hpp"

namespace streak {

// By NumPy's indices, whichever is the fastest.
using Shape = std::vector<uint64_t>;

inline constexpr size_t max_axes = 8;
// The most that is needed to parse a header. A NIfTI header's extensions are skipped.
inline constexpr size_t max_header_bytes = 16 * KiB;
// So many bytes rule out nearly all files that have none.
inline constexpr size_t magic_bytes = 4;

// Where a stored array's dtype and shape are written: before its items, or in the record of its attributes.
enum class HeaderKind : uint8_t { npy, nifti, record };

// What a format says of the axes.
enum class ArrayKind : uint8_t {
  unknown,
  volume,    // The third axis counts the slices.
  pictures,  // The last two axes, before any channels, are a picture's.
  masks,     // The same, and each item is 0 or 1.
  instance,  // One mask from a list, which stands for one object.
};

// A stored item stands for item * slope + intercept.
struct Scaling {
  double slope = 1;
  double intercept = 0;

  bool operator==(const Scaling&) const = default;
};

struct ArraySpec {
  // Of a run's value: an item, or all of a pixel's channels.
  size_t value_size() const { return dtype.size() * channels; }
  // Without the channels.
  Shape pixel_shape() const { return {shape.begin(), shape.end() - (channels > 1 && !shape.empty() ? 1 : 0)}; }
  // In bytes. Throws if that passes 2^63.
  uint64_t items_size() const;
  uint64_t item_count() const { return items_size() / dtype.size(); }
  // Adds a last axis, if there are several.
  void add_channels(size_t count);
  // The axes, from the fastest to the slowest.
  std::vector<size_t> axes_by_speed() const;

  // Throws if there are too many axes, or over 2^63 bytes.
  void check_limits() const;
  // Whether a file of this size holds just the array. Only NIfTI allows more after it.
  bool suits_file(uint64_t file_size) const;
  // Throws if not.
  void check_file_size(uint64_t file_size) const;

  Dtype dtype = {};
  Shape shape = {};
  Order order = Order::c;
  size_t channels = 1;  // If more, the length of the last axis, in C order.
  ArrayKind kind = ArrayKind::unknown;
  // The data is any number of such arrays, or of items if there are no axes. How many shows only at its end.
  bool is_stream = false;
  uint64_t header_size = 0;               // In bytes, up to the first item.
  std::optional<HeaderKind> header = {};  // Nothing if a caller or another format has described it.
  std::optional<Scaling> scaling = {};
  double tolerance = 0;  // How far scaling may have moved a whole number: see values.hpp.
  Attributes attributes = {};
};

// Of unsigned items. Those of a size that no integer has become channels of bytes.
ArraySpec spec_of_width(size_t width, Shape shape);

// "480x640"; "()" for none.
std::string shape_text(const Shape& shape);
// The other way. Nothing unless it is such a text.
std::optional<Shape> parse_shape(std::string_view text);
// Throws if they pass 2^63.
uint64_t shape_bytes(const Shape& shape, size_t item_size);
// Drops axes of length 1, as of a batch or a channel, while there are more than `axes`.
Shape squeezed(Shape shape, size_t axes);
// In items, for each axis.
std::vector<int64_t> strides_of(const Shape& shape, Order order);

bool may_have_header(ByteView start);

// Gives so many of a file's first bytes, or all if they are fewer. They last until the next call.
using ReadStart = std::function<ByteView(size_t)>;

// Of a .npy or NIfTI file; nothing for any other. Throws if its header is cut, wrong, or not that of a numeric array.
std::optional<ArraySpec> parse_header(const ReadStart& read_start);
std::optional<ArraySpec> parse_header(ByteView start);
// Nothing in place of any fault.
std::optional<ArraySpec> try_parse_header(ByteView start);

}  // namespace streak
