// Many arrays on a GPU, taken from Python in one call.
#pragma once

#include <optional>

#include <streak/array.hpp>

#include "view.hpp"

namespace streak::python {

class Batch {
 public:
  // Each is a View or a DLPack capsule. If `is_stacked`, there is one, whose first index is the arrays'.
  Batch(const nb::list& arrays, bool is_stacked, bool is_output);

  // Nothing unless there are some, and all are on one GPU, aligned, contiguous, of NumPy's dtypes, and writable if they
  // are outputs. Python then takes them one by one, and reports what is wrong.
  std::optional<int> gpu() const { return is_usable_ ? gpu_ : std::nullopt; }
  // Or throws.
  int usable_gpu() const;
  std::span<const DeviceItems> items() const { return items_; }
  // Whether each has the dtype, the shape and the order of its array.
  bool holds(std::span<const Array> arrays) const;

 private:
  bool add(const View& view, bool is_stacked);

  std::vector<View> views_;
  std::vector<DeviceItems> items_;
  std::optional<int> gpu_;
  bool is_usable_ = true;
};

}  // namespace streak::python
