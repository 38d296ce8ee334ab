// Where an array's items lie in space, by its NIfTI header or else by its attributes.
#pragma once

#include "spec/array_spec.hpp"

namespace streak {

// An affine places so many axes.
inline constexpr size_t spatial_axes = 3;

// As Array's.
std::optional<Affine> affine_of(const ArraySpec& spec);
std::vector<double> spacing_of(const ArraySpec& spec);

// The attribute `affine` has the first three rows.
std::optional<Affine> affine_attribute(const Attributes& attributes);
void set_affine(Attributes& attributes, const Affine& affine);

// 0 for a unit that is not known.
double millimetres_in(std::string_view unit);

// The attribute `bands`: which of its source's bands a map still has.
struct Bands {
  size_t axis = max_axes;  // Past the last if it has only one.
  double first = 0;
  double step = 1;
};
std::optional<Bands> bands_of(const Attributes& attributes);
void set_bands(Attributes& attributes, Bands bands);

// What ITK, and so 3D Slicer, makes of an array. Of a NIfTI header's two forms it may take another than nibabel does.
struct ItkPlace {
  // For one that has no affine: from the origin, with x to the left and y to the back.
  Affine affine_or_usual() const;

  std::optional<Affine> affine;
  std::vector<double> spacing;  // For each axis.
  double time_offset = 0;       // Of the fourth axis.
};
ItkPlace itk_place_of(const ArraySpec& spec);

// Where a part of an array lies along one axis, or a resized array, in the old indices.
struct AxisMove {
  long double first = 0;
  long double step = 1;
};

// Keeps each item in its place, and drops the attributes that no longer hold. The spec has its new shape already.
void move_place(ArraySpec& spec, std::span<const AxisMove> moves);
// After that, for axes that the spec no longer has. A NIfTI header cannot follow.
void drop_axes(Attributes& attributes, const std::vector<bool>& are_dropped);

}  // namespace streak
