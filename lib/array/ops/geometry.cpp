#include "array/ops/geometry.hpp"

#include "spec/attributes.hpp"
#include "support/error.hpp"

namespace streak::array {

StoredAxes::StoredAxes(const ArraySpec& spec) : items{spec.item_count()} {
  lengths.fill(1);
  for (const size_t axis : spec.axes_by_speed()) {
    if (spec.shape[axis] == 1) continue;
    lengths[count] = spec.shape[axis];
    numbers[count++] = axis;
  }
}

Volume::Volume(const ArraySpec& spec) {
  const StoredAxes stored{spec};
  if (stored.count > most_axes) {
    fail(ErrorCode::invalid_argument, "items have neighbours along up to {} axes, but the shape is {}", most_axes,
         shape_text(spec.shape));
  }
  if (has_attribute(spec.attributes, attribute::entries))
    fail(ErrorCode::invalid_argument, "it is a stack of separate masks, and no volume; take them one by one");
  axes = std::max<size_t>(stored.count, 1);
  std::copy_n(stored.lengths.begin(), most_axes, lengths.begin());
  // Beyond three axes, those of length 1 stand for a batch or a channel.
  is_flat = spec.shape.size() <= most_axes && stored.count < spec.shape.size();
}

}  // namespace streak::array
