#include "array/sources/transpose.hpp"
#include "formats/masks/label_sorter.hpp"
#include "formats/masks/mask.hpp"
#include "formats/masks/pixels.hpp"

namespace streak::formats {
namespace {

struct Stack {
  uint64_t pictures;
  Shape picture;
  bool counts_last = false;  // It is HxWxN.
};

// Few stacks of NxHxW are so narrow, and most of HxWxN are.
bool looks_like_counting_last(const Shape& shape) {
  const uint64_t shortest = std::min(shape[0], shape[1]);
  return shortest > 4 && (shape[2] <= 4 || shape[2] <= shortest / 3);
}

Stack stack_of(const ArraySpec& spec, const Shape& given, const std::string& option) {
  const bool is_volume = spec.kind == ArrayKind::volume;
  Shape shape = squeezed(spec.pixel_shape(), 3);
  // The slices of one volume follow those of another.
  for (; is_volume && shape.size() > 3; shape.pop_back()) shape[shape.size() - 2] *= shape.back();
  if (shape.size() == 3 && shape[2] == 1) shape.pop_back();  // One channel.
  if (shape.size() == 2) return {1, shape};
  if (shape.size() != 3 || shape[1] * shape[2] == 0)
    fail(ErrorCode::invalid_argument, "the shape {} is neither HxW nor NxHxW", shape_text(spec.shape));

  Stack first{shape[0], {shape[1], shape[2]}};
  Stack last{shape[2], {shape[0], shape[1]}, true};
  if (spec.kind >= ArrayKind::pictures || spec.channels > 1) return first;  // Its format says so.
  if (is_volume && (given.size() != 2 || given == last.picture)) return last;
  if (given == first.picture) return first;
  if (given == last.picture) return last;
  if (given.size() == 2)
    fail(ErrorCode::invalid_argument, "its header gives the shape {}, which holds no masks of {}",
         shape_text(spec.shape), shape_text(given));
  if (!looks_like_counting_last(shape)) return first;
  // Without a header, that option would only cut the bytes in order.
  fail(ErrorCode::invalid_argument,
       "the shape {0} looks like HxWxC or HxWxN, but may be NxHxW; {1}{2} {3} takes {4} masks of that size, and {2} "
       "{5} takes {6}",
       shape_text(spec.shape), given.empty() ? "" : "of a .npy file, ", option, shape_text(last.picture), last.pictures,
       shape_text(first.picture), first.pictures);
}

void set_field(Fields& fields, Field field) {
  std::erase_if(fields, [&](const Field& other) { return other.name == field.name; });
  fields.push_back(std::move(field));
}

// Calls `put(position, count)` for a run's part of each picture, and `end()` when one is full.
template <class Put, class End>
void cut_run(uint64_t count, uint64_t area, uint64_t& position, const Put& put, const End& end) {
  while (count > 0) {
    const uint64_t taken = std::min(count, area - position);
    put(position, taken);
    count -= taken;
    position += taken;
    if (position < area) return;
    position = 0;
    end();
  }
}

}  // namespace

void MaskWriter::write_all(FormatReader& input, Pass& pass, const std::function<void(RunSourcePtr)>& write_array) {
  const bool is_instance = !input.arrays.empty() && input.arrays[0].kind == ArrayKind::instance;
  const size_t entries = attribute_or_empty<std::vector<Attributes>>(input.attributes, attribute::entries).size();
  begin_input(input, is_instance ? input.arrays.size() : entries);
  if (const auto* masks = dynamic_cast<const MaskParser*>(&input); masks != nullptr && is_whole(pass.request)) {
    for (size_t index = 0; index < input.arrays.size(); pass.advance(input.arrays[index++].items_size()))
      add(masks->mask(index));
    return;
  }
  pictures_done_ = 0;
  has_found_label_ = is_instance || entries > 0;
  FormatWriter::write_all(input, pass, write_array);
  if (options().labels && !options().annotations && !has_found_label_)
    file_->warn("it has no value but 0, so it makes no mask");
}

void MaskWriter::write(RunSourcePtr array) {
  const ArraySpec& spec = array->spec;
  const Stack stack = stack_of(spec, file_->input->options.shape, option_name(options(), "shape"));
  // In this order, one picture follows another.
  const Order stack_order = stack.counts_last ? Order::fortran : Order::c;
  const Mask model{.id = attribute_or_empty<std::string>(spec.attributes, attribute::id),
                   .fields = fields_in(spec.attributes),
                   .rows = stack.picture[0],
                   .columns = stack.picture[1],
                   .order = stack.pictures > 1 ? stack_order : spec.order,
                   .json_members = fields_in(spec.attributes, attribute::members)};
  if (checked_area(model.rows, model.columns) == 0 && stack.pictures > 1)
    fail(ErrorCode::invalid_argument, "the shape {} holds no pixels", shape_text(spec.shape));
  const bool splits = options().labels && spec.kind != ArrayKind::instance;
  array = array::in_order(std::move(array), model.order, file_->pass->options());
  splits ? write_labels(*array, model, stack.pictures) : write_masks(*array, model, stack.pictures);
}

Mask MaskWriter::next_picture(const Mask& model, bool is_one_of_several) {
  Mask picture = model;
  if ((is_one_of_several || pictures_done_ > 0) && (options().labels || options().annotations))
    set_field(picture.fields, number_field("frame", pictures_done_));
  ++pictures_done_;
  begin_picture(picture);
  return picture;
}

void MaskWriter::write_masks(RunSource& source, const Mask& model, uint64_t pictures) {
  const uint64_t area = model.rows * model.columns;
  Counts counts;
  const auto end = [&] {
    Mask mask = source.spec.kind == ArrayKind::instance ? model : next_picture(model, pictures > 1);
    mask.counts = std::exchange(counts, {});
    add(std::move(mask));
  };
  uint64_t position = 0;
  const std::string advice = fmt::format("; {} makes a mask of each value", option_name(options(), "labels"));
  for_each_mask_run(source, advice, [&](bool is_set, uint64_t count) {
    cut_run(count, area, position, [&](uint64_t /*start*/, uint64_t length) { append(counts, is_set, length); }, end);
    check_mask_runs(counts.size());
  });
  if (pictures == 1 && area == 0) end();
}

void MaskWriter::write_labels(RunSource& source, const Mask& model, uint64_t pictures) {
  const uint64_t area = model.rows * model.columns;
  // Counted from this, every label fits 64 bits without a sign.
  const long double lowest = source.spec.dtype.kind() == 'u' ? 0 : -0x1p63L;
  LabelSorter labels;
  const auto end = [&] {
    const Mask picture = next_picture(model, pictures > 1);
    labels.take_masks(area, [&](uint64_t label, Counts counts) {
      Mask mask = picture;
      set_field(mask.fields, {"category_id", to_text(lowest + static_cast<long double>(label)), true});
      mask.counts = std::move(counts);
      mask.json_members.clear();
      add(std::move(mask));
      has_found_label_ = true;
    });
  };
  uint64_t position = 0;
  for_each_label_run(source, warnings(), [&](long double label, uint64_t count) {
    const auto put = [&](uint64_t start, uint64_t length) {
      if (label != 0) labels.add(static_cast<uint64_t>(label - lowest), start, length);
    };
    cut_run(count, area, position, put, end);
  });
  if (pictures == 1 && area == 0) end();
}

}  // namespace streak::formats
