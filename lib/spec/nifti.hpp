// The header of a NIfTI-1 or NIfTI-2 file that holds its own items, in either byte order.
#pragma once

#include <array>

#include "spec/place.hpp"

namespace streak {

struct NiftiField;

class Nifti {
 public:
  static constexpr size_t max_fixed_size = 540;

  // Without extensions, as the first four bytes state it. 0 if they are of neither version.
  static size_t fixed_size(ByteView start);
  // Nothing if it is another kind of file. Throws if it is cut short. It keeps a copy.
  static std::optional<Nifti> parse(ByteView start);
  // With voxels of size 1, and no orientation. Throws if the format has no such array.
  Nifti(Dtype dtype, const Shape& shape);

  // These two throw if the fields are wrong. The first also does for colours, which are records to nibabel.
  ArraySpec header() const;
  // In bytes, up to the items' end.
  uint64_t file_size() const;
  uint64_t items_offset() const;

  // Of a part of the array, or a resized one: in space, and then in time.
  using Place = std::array<AxisMove, spatial_axes + 1>;

  // As nibabel has them: by the sform, or else the qform, or else around the origin; and a voxel's size along each
  // axis.
  Affine affine() const;
  std::vector<double> spacing() const;
  ItkPlace itk_place() const;
  bool is_big_endian() const { return bytes_[0] == std::byte{0}; }

  // That of such a part, with each voxel where it was.
  Nifti cropped(const Shape& shape, const Place& place) const;
  // That of the same voxels with other items, which are not scaled.
  Nifti with_dtype(Dtype dtype) const;

  void set_shape(const Shape& shape);
  void set_scaling(Scaling scaling);
  // The size of a voxel along the first axes. With no unit, it is in millimetres.
  void set_spacing(std::span<const double> spacing, std::string_view unit);
  // As both forms, if a quaternion can stand for it.
  void set_affine(const Affine& affine, double time_offset);

  // All that comes before the items. `original` is the same of the file that it was parsed from, with the extensions.
  std::vector<std::byte> bytes(std::vector<std::byte> original = {}) const;

 private:
  using Transform = std::array<std::array<long double, spatial_axes + 1>, spatial_axes>;

  explicit Nifti(ByteView bytes) : bytes_{bytes.begin(), bytes.end()} {}

  bool is_version_2() const { return bytes_.size() == max_fixed_size; }
  Dtype in_own_order(std::string_view code) const;
  long double get(const NiftiField& field, size_t index = 0) const;
  void set(const NiftiField& field, size_t index, long double value);

  Shape shape() const;
  void set_dtype(Dtype dtype);
  std::array<long double, 4> quaternion() const;
  Transform qform() const;
  Transform sform() const;
  Transform default_affine() const;
  void crop_space(const Nifti& whole, const Place& place);
  void mirror_quaternion(const Place& place);
  void crop_time(const Nifti& whole, const Place& place);

  std::vector<std::byte> bytes_;
};

// From the attribute `nifti_header`. Nothing if the array has none.
std::optional<Nifti> nifti_of(const Attributes& attributes);

// All that comes before an array's items in a NIfTI file: its own header, with its dtype, shape and scaling, or else a
// new one. The items must be in that header's byte order.
std::vector<std::byte> make_nifti_header(const ArraySpec& spec);

}  // namespace streak
