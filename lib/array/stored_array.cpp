#include "array/stored_array.hpp"

#include "array/sources/convert_items.hpp"
#include "array/sources/map_values.hpp"
#include "io/file_kinds.hpp"
#include "spec/place.hpp"
#include "spec/segments.hpp"
#include "spec/values.hpp"
#include "support/text.hpp"

namespace streak::array {
namespace {

template <class Call>
decltype(auto) with_items(const StoredArray& array, const Call& call) {
  if (array.input) return call(*array.input);
  return array.unpacked ? call(*array.unpacked) : call(*array.sequential);
}

}  // namespace

ArraySpec StoredArray::full_spec() const {
  ArraySpec full = spec;
  if (spec.header != HeaderKind::nifti) return full;
  io::check_limit(0, spec.header_size, input->options().max_output);
  Attribute::Binary bytes(spec.header_size);
  input->read(0, bytes);
  set_attribute(full.attributes, attribute::nifti_header, std::move(bytes));
  return full;
}

std::unique_ptr<pipeline::FrameSource> StoredArray::items(pipeline::Pass& pass) const {
  return std::make_unique<pipeline::FrameSource>(
      spec, input ? std::make_shared<pipeline::StrkReader>(input->frames()) : unpacked->frames(), pass);
}

const Options& StoredArray::options() const {
  return with_items(*this, [](auto& items) -> auto& { return items.options(); });
}

void StoredArray::read(uint64_t offset, std::span<std::byte> out) const {
  with_items(*this, [&](auto& items) { items.read(offset, out); });
}

std::shared_ptr<const IndexedFrame> StoredArray::frame_at(uint64_t offset) const {
  return with_items(*this, [&](auto& items) { return items.frame_at(offset); });
}

RunSourcePtr StoredArray::described_items(pipeline::Pass& pass) const {
  RunSourcePtr source = items(pass);
  source->spec = full_spec();
  return source;
}

void StoredArray::for_each_list(const std::function<void(const ItemRuns&)>& visit) const {
  pipeline::Pass pass{pass_options()};
  streak::for_each_list(*items(pass), spec.dtype.size(), visit, options().max_output);
}

Options host_options(Options options) {
  if (options.device != Device::reference) options.device = Device::cpu;
  options.max_output = io::no_limit;
  return options;
}

Array with_npy_header(const StoredArray& array) {
  const ValueMap same{value_spec(array.full_spec()),
                      [](ByteView from, std::span<std::byte> to) { copy_into(to, from); }};
  return map_values(array, HeaderKind::npy, same);
}

Array with_runs_of(ByteView items, ArraySpec spec, const Options& options) {
  spec.check_limits();
  spec.check_file_size(items.size());
  check_fits_word(spec.dtype);
  pipeline::validate_options(options);
  OwnedSpan<Run> runs = find_runs(items, spec.dtype, options);
  return StoredArray::from_runs(std::move(spec), std::move(runs), options);
}

Array with_runs_of(RunSourcePtr source, const Options& options) {
  ArraySpec spec = value_spec(source->spec);
  check_fits_word(spec.dtype);
  OwnedSpan<Run> runs = read_runs(*values_of(std::move(source)), options);
  return StoredArray::from_runs(std::move(spec), std::move(runs), options);
}

std::vector<Array> open_arrays(std::span<const ByteView> encoded, const Options& options) {
  std::vector<Array> arrays;
  arrays.reserve(encoded.size());
  ByteView header_frame;  // Of the last array, if it has its header in one.
  for (const ByteView bytes : encoded) {
    const Reader reader{bytes, options};
    if (!header_frame.empty() && text::as_text(bytes).starts_with(text::as_text(header_frame))) {
      arrays.push_back(StoredArray::make(reader, StoredArray::of(arrays.back()).spec));
      continue;
    }
    const StoredArray& stored = StoredArray::of(arrays.emplace_back(reader));
    Buffer unused;
    const auto first = container::Scanner{stored.input->source()}.next(unused);
    const bool holds_header = first && first->header.size >= stored.spec.header_size;
    header_frame = bytes.first(holds_header ? first->position + codec::header_bytes + first->header.payload_size : 0);
  }
  return arrays;
}

Attributes attributes_like(const StoredArray& model, const ArraySpec& spec) {
  const Shape& shape = spec.shape;
  Attributes attributes = model.full_spec().attributes;
  Shape placed = model.spec.shape;
  if (const auto bands = bands_of(attributes);
      bands && bands->axis < placed.size() && shape.size() + 1 == placed.size()) {
    std::vector<bool> are_dropped(placed.size());
    are_dropped[bands->axis] = true;
    drop_axes(attributes, are_dropped);
    placed.erase(placed.begin() + static_cast<ptrdiff_t>(bands->axis));
  }
  // A series and a mask of it lie in one space.
  const auto in_space = [](Shape axes) {
    axes.resize(spatial_axes, 1);
    return axes;
  };
  if (std::ranges::any_of(attributes, states_place) && in_space(shape) != in_space(placed)) {
    fail(ErrorCode::invalid_argument, "an array of {} cannot take the affine or the spacing of one of {}",
         shape_text(shape), shape_text(model.spec.shape));
  }
  // These say what the model's own values mean.
  for (const char* name : {attribute::rescale, attribute::colour_space, attribute::members, attribute::bands})
    erase_attribute(attributes, name);
  if (spec.dtype.kind() == 'b') erase_value_attributes(attributes);
  erase_segment_extents(attributes);
  if (shape != model.spec.shape && has_attribute(attributes, attribute::layers)) {
    for (const char* name : {attribute::layers, attribute::segments}) erase_attribute(attributes, name);
  }
  return attributes;
}

}  // namespace streak::array
