#include <map>

#include "array/box.hpp"
#include "array/ops/map_values.hpp"
#include "array/statistics.hpp"
#include "io/file_kinds.hpp"
#include "spec/nifti.hpp"
#include "spec/npy.hpp"
#include "spec/record.hpp"
#include "spec/values.hpp"

namespace streak {

using array::StoredArray;

class Array::State {
 public:
  // Throws unless the spec suits the input.
  State(const Reader& encoded, ArraySpec spec, bool is_own_work = false)
      : stored{pipeline::SeekableInput::of(encoded), std::move(spec), is_own_work} {
    stored.spec.check_limits();
    stored.spec.check_file_size(encoded.size());
  }

  // No lock is held meanwhile, since a fork could leave it taken. So two threads may both count.
  const array::Statistics& statistics() {
    if (const std::scoped_lock lock{pool_mutex()}; statistics_) return *statistics_;
    auto found = std::make_unique<const array::Statistics>(array::compute_statistics(stored));
    const std::scoped_lock lock{pool_mutex()};
    if (!statistics_) statistics_ = std::move(found);
    return *statistics_;
  }

  StoredArray stored;

 private:
  std::unique_ptr<const array::Statistics> statistics_;  // Under pool_mutex, until it is set.
};

namespace {

ArraySpec spec_in(const Reader& encoded) {
  std::vector<std::byte> start;
  const auto read_start = [&](size_t size) {
    start.resize(size);
    return ByteView{start}.first(encoded.read(0, start));
  };
  ArraySpec spec = parse_spec(read_start, container::read_attributes(pipeline::SeekableInput::of(encoded)->source()));
  if (spec.is_stream) fail(ErrorCode::invalid_argument, "it is no array: its bytes start with no .npy or NIfTI header");
  return spec;
}

// Streams can be joined, so items alone get their header as one of its own.
void write_encoded(const StoredArray& array, io::Sink& sink) {
  if (!array.spec.header) sink.write(encode(make_npy_header(array.spec)));
  io::read_pieces(io::SourceCursor{array.input->source()}, [&](ByteView piece) { sink.write(piece); });
}

// A new array of `dtype`, with the item that `map` gives for each old one. It keeps the attributes, and a NIfTI header.
Array mapped(const StoredArray& array, Dtype dtype, const array::MapValue& map) {
  ArraySpec spec = value_spec(array.full_spec());
  spec.dtype = dtype;
  erase_attribute(spec.attributes, attribute::members);  // Such as an area.
  if (dtype.kind() != 'b') spec.kind = std::min(spec.kind, ArrayKind::pictures);
  if (dtype.kind() == 'b') {
    for (const char* name : {attribute::rescale, attribute::no_data}) erase_attribute(spec.attributes, name);
  }
  return map_values(array, std::move(spec),
                    array.spec.header == HeaderKind::nifti ? HeaderKind::nifti : HeaderKind::npy, map);
}

ItemBuffer value_item(const ArraySpec& spec, ByteView item) {
  ItemBuffer value{};
  to_values(spec, item, value);
  return value;
}

// Whether each of the sorted values stands for a whole number of its own. From steps of 1 on, any value would.
bool are_classes(const std::vector<Scalar>& values, double tolerance) {
  const auto class_of = [&](Scalar value) { return to_label(value, tolerance).real; };
  return tolerance < 0.5 &&
         std::ranges::all_of(
             values, [&](Scalar value) { return class_of(value) == std::round(class_of(value)); }) &&
         std::ranges::adjacent_find(values, {}, class_of) == values.end();
}

}  // namespace

Array array::with_npy_header(const StoredArray& array) {
  return map_values(array, value_spec(array.full_spec()), HeaderKind::npy,
                    [&](ByteView item, Scalar /*value*/) { return value_item(array.spec, item); });
}

Array::Array(const Reader& encoded) : state_{std::make_shared<State>(encoded, spec_in(encoded))} {}

Array::Array(const std::filesystem::path& encoded, const Options& options) : Array{Reader{encoded, options}} {}

Array::Array(const Reader& encoded, Dtype dtype, const std::vector<uint64_t>& shape, Order order)
    : state_{std::make_shared<State>(encoded, ArraySpec{dtype, shape, order})} {}

Array::Array(ByteView items, Dtype dtype, const std::vector<uint64_t>& shape, Order order, const Options& options) {
  ArraySpec spec{dtype, shape, order};
  spec.check_limits();
  spec.check_file_size(items.size());
  const std::vector<std::byte> start = make_npy_header(spec);
  spec.header_size = start.size();
  spec.header = HeaderKind::npy;
  io::JoinedSource source{start, items};
  std::vector<std::byte> encoded;
  io::VectorSink sink{encoded};
  pipeline::ContextPool::Lease{pipeline::ContextPool::shared(), options}->encode(source, sink);
  state_ = std::make_shared<State>(Reader{std::move(encoded), options}, std::move(spec), true);
}

const StoredArray& StoredArray::of(const Array& array) { return array.state_->stored; }

Array StoredArray::make(const Reader& encoded, ArraySpec spec, bool is_own_work) {
  return Array{std::make_shared<Array::State>(encoded, std::move(spec), is_own_work)};
}

Array StoredArray::from_own_bytes(std::vector<std::byte> encoded, const Options& options) {
  const Reader reader{std::move(encoded), options};
  return make(reader, spec_in(reader), true);
}

Attributes Array::attributes() const { return state_->stored.full_spec().attributes; }

std::optional<Affine> Array::affine() const {
  const auto nifti = nifti_of(attributes());
  return nifti ? std::optional{nifti->affine()} : std::nullopt;
}

std::vector<double> Array::spacing() const {
  const Attributes all = attributes();
  const auto nifti = nifti_of(all);
  auto spacing = nifti ? nifti->spacing() : attribute_or_empty<Attribute::Numbers>(all, attribute::spacing);
  spacing.resize(shape().size());
  std::ranges::replace(spacing, 0, 1);
  return spacing;
}

Dtype Array::dtype() const { return value_dtype(state_->stored.spec); }
const std::vector<uint64_t>& Array::shape() const { return state_->stored.spec.shape; }
Order Array::order() const { return state_->stored.spec.order; }

void Array::read(const std::vector<Slice>& box, std::span<std::byte> out, Order order) const {
  array::read_box(state_->stored, box, out, order);
}

void Array::crops(std::span<const int64_t> corners, const std::vector<uint64_t>& shape, std::span<std::byte> out,
                  Scalar fill) const {
  array::read_crops(state_->stored, corners, shape, out, fill);
}

const std::vector<Scalar>& Array::labels() const { return state_->statistics().labels; }
const std::vector<uint64_t>& Array::counts() const { return state_->statistics().counts; }
const std::vector<double>& Array::centroids() const { return state_->statistics().centroids; }
const std::vector<uint64_t>& Array::bounding_boxes() const { return state_->statistics().bounding_boxes; }

std::vector<uint64_t> Array::locate(Scalar label, uint64_t k) const {
  return array::locate(state_->stored, state_->statistics(), label, k);
}

Array Array::remap(const std::vector<std::pair<Scalar, Scalar>>& old_and_new) const {
  const StoredArray& stored = state_->stored;
  const double tolerance = stored.spec.tolerance;
  // A scaled array's values go after its own header, and so in its byte order.
  const Dtype type =
      stored.spec.scaling && stored.spec.dtype.is_big_endian() ? Dtype{'>' + dtype().str().substr(1)} : dtype();
  std::map<Scalar, ItemBuffer, ScalarLess> new_items;
  for (const auto& [old_label, new_label] : old_and_new) {
    const ItemBuffer item = to_item_or_throw(type, new_label);
    if (const auto value = as_stored(type, old_label)) new_items[*value] = item;
  }
  // The result has no scaling that would excuse a class which is not quite whole.
  const bool holds_classes = stored.spec.scaling && are_classes(labels(), tolerance);
  return mapped(stored, type, [&](ByteView old_item, Scalar value) {
    const Scalar label = to_label(value, tolerance);
    auto named = new_items.find(value);
    if (named == new_items.end() && tolerance > 0) named = new_items.find(label);
    if (named != new_items.end()) return named->second;
    return stored.spec.scaling ? to_item_or_throw(type, holds_classes ? label : value)
                               : value_item(stored.spec, old_item);
  });
}

Array Array::mask(Scalar label) const {
  const StoredArray& stored = state_->stored;
  const auto wanted = as_stored(dtype(), label);
  const Dtype type{"bool"};
  return mapped(stored, type, [&](ByteView /*old_item*/, Scalar value) {
    return ItemBuffer{std::byte{wanted && is_named_by(stored.spec, value, *wanted)}};
  });
}

std::vector<std::byte> Array::encoded() const {
  std::vector<std::byte> bytes;
  io::VectorSink sink{bytes};
  write_encoded(state_->stored, sink);
  return bytes;
}

void Array::save(const std::filesystem::path& encoded) const {
  const StoredArray& stored = state_->stored;
  const HeaderKind own = stored.spec.header.value_or(HeaderKind::npy);
  io::check_suffix(encoded.native(), ".strk");
  const HeaderKind header = array::header_for_name(encoded.native(), own);
  if (header == own && !stored.is_own_work)
    pipeline::ContextPool::Lease{pipeline::ContextPool::shared(), stored.pass_options()}->test(stored.input->source());
  pipeline::write_file(encoded, nullptr, [&](io::Sink& sink) {
    if (header == own) {
      write_encoded(stored, sink);
      return;
    }
    pipeline::Pass pass{stored.pass_options()};
    array::write_strk(stored.described_items(pass), header, sink, pass);
  });
}

}  // namespace streak
