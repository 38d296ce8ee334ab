#include "formats/mask_cutter.hpp"

#include <cmath>

#include "spec/scalar.hpp"

namespace streak::formats {
namespace {

struct Stack {
  uint64_t pictures;
  Shape sides;
  bool counts_last = false;  // It is HxWxN.
};

// Few stacks of NxHxW are so narrow, and most of HxWxN are.
bool looks_like_counting_last(const Shape& shape) {
  const uint64_t least_side = std::min(shape[0], shape[1]);
  return least_side > 4 && (shape[2] <= 4 || shape[2] <= least_side / 3);
}

Stack stack_of(const ArrayInfo& array, const Settings& settings) {
  Shape shape = without_spare_sides(array.pixel_shape(), 3);
  // The slices of one volume follow those of another.
  for (; array.is_nifti && shape.size() > 3; shape.pop_back()) shape[shape.size() - 2] *= shape.back();
  if (shape.size() == 3 && shape[2] == 1) shape.pop_back();  // One channel.
  if (shape.size() == 2) return {1, shape};
  if (shape.size() != 3 || shape[1] * shape[2] == 0)
    fail(ErrorCode::invalid_argument, "the shape {} is neither HxW nor NxHxW", shape_text(array.shape));
  Stack first{shape[0], {shape[1], shape[2]}};
  Stack last{shape[2], {shape[0], shape[1]}, true};
  if (array.look != ArrayInfo::Look::unknown) return first;  // Its format says so.
  if (array.is_nifti && (settings.shape.size() != 2 || settings.shape == last.sides)) return last;
  if (settings.shape == first.sides) return first;
  if (settings.shape == last.sides) return last;
  if (settings.shape.size() == 2) {
    fail(ErrorCode::invalid_argument, "its header gives the shape {}, which holds no masks of {}",
         shape_text(array.shape), shape_text(settings.shape));
  }
  if (!looks_like_counting_last(shape)) return first;
  // Without a header, that option would only cut the bytes in order.
  const std::string option = option_name(settings, "shape");
  fail(ErrorCode::invalid_argument,
       "the shape {0} looks like HxWxC or HxWxN, but may be NxHxW; {1}{2} {3} takes {4} masks of that size, and {2} "
       "{5} takes {6}",
       shape_text(array.shape), settings.shape.empty() ? "" : "of a .npy file, ", option, shape_text(last.sides),
       last.pictures, shape_text(first.sides), first.pictures);
}

void set_field(Fields& fields, Field field) {
  std::erase_if(fields, [&](const Field& other) { return other.name == field.name; });
  fields.push_back(std::move(field));
}

}  // namespace

MaskCutter::MaskCutter(MaskWriter& writer, const Settings& settings, std::span<const ArrayInfo> arrays, std::string id,
                       Fields fields)
    : ArraySplitter{settings, arrays, settings.labels ? Purpose::labels : Purpose::mask},
      writer_{&writer},
      model_{.id = std::move(id), .fields = std::move(fields)} {}

void MaskCutter::finish() {
  ArraySplitter::finish();
  if (settings().labels && !settings().annotations && !has_found_label_)
    warnings.emplace_back("it has no value but 0, so it makes no mask");
}

Order MaskCutter::begin_array(const ArrayInfo& array) {
  values_ = MaskValues{array, fmt::format("; {} makes a mask of each value", option_name(settings(), "labels"))};
  if (settings().labels) {
    classes_ = LabelValues{array};
    if (classes_.are_colours()) warn_once(warnings, colour_labels_warning);
  }
  const Stack stack = stack_of(array, settings());
  pictures_in_array_ = stack.pictures;
  model_.rows = stack.sides[0];
  model_.columns = stack.sides[1];
  if (checked_area(model_.rows, model_.columns) == 0 && stack.pictures > 1)
    fail(ErrorCode::invalid_argument, "the shape {} holds no pixels", shape_text(array.shape));
  // In this order, one picture follows another.
  const Order stack_order = stack.counts_last ? Order::fortran : Order::c;
  return model_.order = stack.pictures > 1 ? stack_order : array.order();
}

void MaskCutter::put_values(ByteView value, uint64_t count) {
  const bool splits = settings().labels;
  const long double label = splits ? classes_.label_of(value) : 0;
  const bool is_set = !splits && values_.is_set(value, count);
  const uint64_t area = model_.rows * model_.columns;
  while (count > 0) {
    const uint64_t taken = std::min(count, area - position_);
    if (!splits) {
      append(counts_, is_set, taken);
      check_mask_runs(counts_.size());
    } else if (label != 0) {
      labels_.add(static_cast<uint64_t>(label - classes_.lowest_label()), position_, taken);
    }
    count -= taken;
    position_ += taken;
    if (position_ == area) end_picture();
  }
}

void MaskCutter::end_array() {
  if (pictures_in_array_ == 1 && model_.rows * model_.columns == 0) end_picture();
}

void MaskCutter::end_picture() {
  Mask picture = model_;
  const bool is_one_of_several = pictures_in_array_ > 1 || pictures_done_ > 0;
  if (is_one_of_several && (settings().labels || settings().annotations))
    set_field(picture.fields, number_field("frame", pictures_done_));
  writer_->begin_picture(picture);
  labels_.take_masks(position_, [&](uint64_t label, Counts counts) {
    Mask mask = picture;
    set_field(mask.fields, {"category_id", to_text(classes_.lowest_label() + static_cast<long double>(label)), true});
    mask.counts = std::move(counts);
    writer_->add(std::move(mask));
    has_found_label_ = true;
  });
  if (!settings().labels) {
    picture.counts = std::exchange(counts_, {});
    writer_->add(std::move(picture));
  }
  ++pictures_done_;
  position_ = 0;
}

}  // namespace streak::formats
