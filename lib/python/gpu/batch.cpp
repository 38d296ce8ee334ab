#include "batch.hpp"

#include <algorithm>

namespace streak::python {
namespace {

std::optional<View> view_of(nb::handle array, bool is_output) {
  if (nb::isinstance<View>(array)) return nb::cast<View>(array);
  if (nb::ndarray<> writable; is_output && nb::try_cast(array, writable, false))
    return View{nb::ndarray<nb::ro>{writable}};
  if (nb::ndarray<nb::ro> readable; !is_output && nb::try_cast(array, readable, false)) return View{readable, false};
  return std::nullopt;
}

// Its items lie alike in both orders.
bool has_one_order(const std::vector<uint64_t>& shape) {
  return std::ranges::count(shape, 0) > 0 || std::ranges::count(shape, 1) + 1 >= std::ssize(shape);
}

}  // namespace

Batch::Batch(const nb::list& arrays, bool is_stacked, bool is_output) {
  for (const nb::handle array : arrays) {
    const auto view = view_of(array, is_output);
    is_usable_ = is_usable_ && view && add(views_.emplace_back(*view), is_stacked);
  }
}

bool Batch::add(const View& view, bool is_stacked) {
  const nb::ndarray<nb::ro>& array = view.array;
  const size_t first_axis = is_stacked ? 1 : 0;
  const auto dtype = view.numpy_dtype();
  if (!view.is_on_gpu() || gpu_.value_or(view.gpu()) != view.gpu() || !dtype || !view.is_aligned() ||
      array.ndim() < first_axis) {
    return false;
  }
  const Order order = to_order(!view.is_contiguous(Order::c, first_axis));
  if (!view.is_contiguous(order, first_axis)) return false;
  const std::vector<uint64_t> shape{array.shape_ptr() + first_axis, array.shape_ptr() + array.ndim()};
  const int64_t step = is_stacked ? array.stride(0) * static_cast<int64_t>(array.itemsize()) : 0;
  for (size_t index = 0; index < (is_stacked ? array.shape(0) : 1); ++index) {
    items_.push_back({view.data<std::byte>() + static_cast<int64_t>(index) * step, *dtype, shape, order});
    gpu_ = view.gpu();
  }
  return true;
}

int Batch::usable_gpu() const {
  if (!is_usable_ || !gpu_) refuse("the arrays are not contiguous arrays of NumPy's dtypes on one GPU");
  return *gpu_;
}

bool Batch::holds(std::span<const Array> arrays) const {
  return std::ranges::equal(items_, arrays, [](const DeviceItems& out, const Array& array) {
    return out.dtype == array.dtype() && out.shape == array.shape() &&
           (out.order == array.order() || has_one_order(out.shape));
  });
}

}  // namespace streak::python
