#pragma once

#include <memory>

#include "spec/array_spec.hpp"

namespace streak::formats {

// The longest side of a mask, a picture or a voxel grid.
inline constexpr uint64_t max_side = uint64_t{1} << 20;

// What some files say of their values, beside the values themselves.
struct Attributes {
  std::vector<std::array<std::byte, 4>> palette;  // RGBA, for each index.
  std::vector<std::byte> clear_pixel;             // The one value that is transparent.
  std::string colour_space;                       // Unless it is RGB, or grey in which 0 is black.
  std::optional<Scaling> rescale;                 // It is not applied to the plain bytes.
  bool has_rescale_per_frame = false;
  std::vector<double> spacing;  // In millimetres, along the first axes. 0 is unknown.
};

// What a file says of some of its plain bytes.
struct ArrayInfo {
  // For a mask or grey, the last two axes are a picture's. For colour, the channels follow them.
  enum class Look : uint8_t { unknown, mask, grey, rgb, with_alpha, other_colour };

  // In bytes. Throws if that passes 2^63.
  uint64_t size() const { return shape_bytes(shape, sample_bytes); }
  // Samples of a size that no integer has become a last side of bytes.
  ArraySpec header() const;
  Order order() const { return is_column_major ? Order::fortran : Order::c; }
  // These two take a colour's channels together.
  size_t pixel_bytes() const { return sample_bytes * (look >= Look::rgb ? shape.back() : 1); }
  Shape pixel_shape() const { return {shape.begin(), shape.end() - (look >= Look::rgb ? 1 : 0)}; }

  Shape shape;
  Look look = Look::unknown;
  size_t sample_bytes = 1;
  std::optional<Dtype> dtype;    // Else they are unsigned and little-endian.
  bool is_column_major = false;  // The first axis is the fastest.
  bool is_nifti = false;         // Its last axis counts the slices.
  double tolerance = 0;          // As a Header's.
  std::string id;
  std::shared_ptr<const Attributes> attributes;  // Null if it has none.
};

// Of a pixel with several channels, in a picture's usual order.
ArrayInfo::Look look_of_channels(uint64_t channels);

// It looks like a picture if its shape does.
ArrayInfo info_of(const ArraySpec& header);

// Them as one array, with a new first axis if there are several. Throws if their shapes differ.
ArrayInfo stacked(std::span<const ArrayInfo> arrays);

// Without sides of 1, as of a batch or a channel, while it has more than `sides`.
Shape without_spare_sides(Shape shape, size_t sides);

std::vector<std::byte> npy_header(const ArrayInfo& array);

}  // namespace streak::formats
