// .strk data that holds an array, which is used without decoding it. See streak-arrays(3).
//
// This is plain C++: it needs neither nvcc nor CUDA's headers.
#pragma once

#include <optional>
#include <utility>

#include <streak/attributes.hpp>
#include <streak/cuda.hpp>
#include <streak/dtype.hpp>

namespace streak {

namespace array {
struct StoredArray;
}  // namespace array

// It never changes, copies share it, and any number of threads may use it at once. Indices are NumPy's and nibabel's.
class Array {
 public:
  // These two throw unless the plain bytes are a whole .npy or NIfTI file of numbers, or the attributes give a shape.
  explicit Array(const Reader& encoded);
  explicit Array(const std::filesystem::path& encoded, const Options& options = {});
  // For plain bytes that are the items alone.
  Array(const Reader& encoded, Dtype dtype, const std::vector<std::uint64_t>& shape, Order order = Order::c);
  // Encodes the items.
  Array(std::span<const std::byte> items, Dtype dtype, const std::vector<std::uint64_t>& shape, Order order = Order::c,
        const Options& options = {});
  // Moving copies, so a moved-from array stays valid.
  Array(const Array&) = default;
  Array& operator=(const Array&) = default;

  // Of the values. Those of a NIfTI file with scaling are nibabel's, in float64.
  Dtype dtype() const;
  const std::vector<std::uint64_t>& shape() const;
  // As it is stored. Reading in this order is the fastest.
  Order order() const;

  // A NIfTI file's own header is among them.
  Attributes attributes() const;
  // Nothing unless it has a NIfTI header, or the attribute `affine`.
  std::optional<Affine> affine() const;
  // An item's size along each axis; 1 where that is not known.
  std::vector<double> spacing() const;

  // Axes without a slice are taken whole. `out` is just as large as the box.
  void read(const std::vector<Slice>& box, std::span<std::byte> out, Order order = Order::c) const;
  // A box of one shape at each corner, in C order. `corners` has an index for each axis of each. What lies outside the
  // array is `fill`.
  void crops(std::span<const std::int64_t> corners, const std::vector<std::uint64_t>& shape, std::span<std::byte> out,
             Scalar fill = {}) const;

  // Every value, sorted as by numpy.unique. The next three are in this order. Each is found once, and kept.
  const std::vector<Scalar>& labels() const;
  const std::vector<std::uint64_t>& counts() const;
  // For each label, the mean index along each axis.
  const std::vector<double>& centroids() const;
  // For each label, a start and a stop along each axis.
  const std::vector<std::uint64_t>& bounding_boxes() const;
  // The indices of a label's k-th item, from 0 in the stored order.
  std::vector<std::uint64_t> locate(Scalar label, std::uint64_t k) const;

  // New arrays, in memory. Labels that are not named stay; the mask is of bool. Both keep the attributes, and a NIfTI
  // header.
  Array remap(const std::vector<std::pair<Scalar, Scalar>>& old_and_new) const;
  Array mask(Scalar label) const;

  // As .strk data, with a header. The file replaces any of its name, but only once it is whole and
  // checked. Its name must not say another kind of file; NAME.npy.strk and NAME.nii.strk get those headers.
  std::vector<std::byte> encoded() const;
  void save(const std::filesystem::path& encoded) const;

 private:
  friend array::StoredArray;
  class State;

  explicit Array(std::shared_ptr<State> state) : state_{std::move(state)} {}

  std::shared_ptr<State> state_;
};

}  // namespace streak
