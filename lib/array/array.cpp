#include <map>

#include "array/box.hpp"
#include "array/map_values.hpp"
#include "array/state.hpp"
#include "io/file_kinds.hpp"
#include "io/sink.hpp"
#include "spec/nifti.hpp"
#include "spec/npy.hpp"
#include "spec/values.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace streak {
namespace {

ArraySpec header_in(const Reader& encoded) {
  const auto header = array::find_header(encoded);
  if (!header) fail(ErrorCode::invalid_argument, "it is no array: its bytes start with no .npy or NIfTI header");
  return *header;
}

std::vector<std::byte> npy_header_for(const ArraySpec& header) {
  return make_npy_header(header.dtype, header.shape, header.order);
}

std::vector<std::byte> encode_joined(ByteView start, ByteView items, const Options& options) {
  io::JoinedSource source{start, items};
  std::vector<std::byte> encoded;
  io::VectorSink sink{encoded};
  pipeline::ContextPool::Lease{pipeline::ContextPool::shared(), options}->encode(source, sink);
  return encoded;
}

// Streams can be joined, so items alone get their header as one of its own.
void write_encoded(const array::StoredArray& array, io::Sink& sink) {
  if (!array.header.header) sink.write(encode(npy_header_for(array.header)));
  io::read_pieces(io::SourceCursor{array.input->source()}, [&](ByteView piece) { sink.write(piece); });
}

// Unpacks every frame, and throws at the first damage.
void check_frames(const array::StoredArray& array) {
  const Options& options = array.input->options();
  const Options testing{.threads = options.threads, .max_output = io::no_limit, .poll = options.poll};
  pipeline::ContextPool::Lease{pipeline::ContextPool::shared(), testing}->test(array.input->source());
}

// The plain bytes before new items of this dtype. A NIfTI header is kept, with the voxels' places.
std::vector<std::byte> header_for(const array::StoredArray& array, Dtype dtype) {
  const ArraySpec& old = array.header;
  if (old.header != HeaderKind::nifti) return make_npy_header(dtype, old.shape, old.order);
  std::vector<std::byte> bytes = array.header_bytes();
  const auto nifti = Nifti::parse(bytes);
  return nifti && (dtype != old.dtype || old.scaling) ? nifti->with_dtype(dtype).bytes(bytes) : bytes;
}

// A new array of `dtype`, with the item that `map` gives for each old one.
Array mapped(const array::StoredArray& array, ByteView start, Dtype dtype, const array::MapValue& map) {
  ArraySpec header = parse_header(start).value_or(array.header);
  header.dtype = dtype;  // NIfTI has no bool, and says uint8.
  return array::StoredArray::make(Reader{map_values(array, start, dtype.size(), map), array.input->options()}, header,
                                  true);
}

ItemBuffer value_item(const ArraySpec& header, ByteView item) {
  ItemBuffer value{};
  to_values(header, item, value);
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

std::optional<ArraySpec> array::find_header(const Reader& encoded) {
  std::vector<std::byte> start;
  return parse_header([&](size_t size) {
    start.resize(size);
    return ByteView{start}.first(encoded.read(0, start));
  });
}

std::vector<Array> array::open_arrays(std::span<const ByteView> encoded, const Options& options) {
  std::vector<Array> arrays;
  arrays.reserve(encoded.size());
  ByteView header_frame;  // Of the last array, if it has its header in one.
  for (const ByteView bytes : encoded) {
    const Reader reader{bytes, options};
    if (!header_frame.empty() && text::as_text(bytes).starts_with(text::as_text(header_frame))) {
      arrays.push_back(StoredArray::make(reader, StoredArray::of(arrays.back()).header));
      continue;
    }
    const StoredArray& stored = StoredArray::of(arrays.emplace_back(reader));
    Buffer unused;
    const auto first = container::Scanner{stored.input->source()}.next(unused);
    const bool holds_header = first && first->header.size >= stored.header.header_size;
    header_frame = bytes.first(holds_header ? first->position + codec::header_bytes + first->header.payload_size : 0);
  }
  return arrays;
}

Array array::with_npy_header(const StoredArray& array) {
  const ArraySpec values = value_spec(array.header);
  return mapped(array, npy_header_for(values), values.dtype,
                [&](ByteView item, Scalar /*value*/) { return value_item(array.header, item); });
}

Array::State::State(const Reader& encoded, ArraySpec header, bool is_own_work)
    : stored{pipeline::SeekableInput::of(encoded), std::move(header), is_own_work} {
  stored.header.check_limits();
  stored.header.check_file_size(encoded.size());
}

// No lock is held meanwhile, since a fork could leave it taken. So two threads may both count.
const array::Statistics& Array::State::statistics() {
  if (const std::scoped_lock lock{pool_mutex()}; statistics_) return *statistics_;
  auto found = std::make_unique<const array::Statistics>(array::compute_statistics(stored));
  const std::scoped_lock lock{pool_mutex()};
  if (!statistics_) statistics_ = std::move(found);
  return *statistics_;
}

Array::Array(const Reader& encoded) : state_{std::make_shared<State>(encoded, header_in(encoded))} {}

Array::Array(const std::filesystem::path& encoded, const Options& options) : Array{Reader{encoded, options}} {}

Array::Array(const Reader& encoded, Dtype dtype, const std::vector<uint64_t>& shape, Order order)
    : state_{std::make_shared<State>(encoded, ArraySpec{dtype, shape, order})} {}

Array::Array(ByteView items, Dtype dtype, const std::vector<uint64_t>& shape, Order order, const Options& options) {
  ArraySpec header{dtype, shape, order};
  header.check_limits();
  header.check_file_size(items.size());
  const std::vector<std::byte> start = npy_header_for(header);
  header.header_size = start.size();
  header.header = HeaderKind::npy;
  state_ = std::make_shared<State>(Reader{encode_joined(start, items, options), options}, std::move(header), true);
}

const array::StoredArray& array::StoredArray::of(const Array& array) { return array.state_->stored; }

Array array::StoredArray::make(const Reader& encoded, ArraySpec header, bool is_own_work) {
  return Array{std::make_shared<Array::State>(encoded, std::move(header), is_own_work)};
}

Array array::StoredArray::from_own_bytes(std::vector<std::byte> encoded, const Options& options) {
  const Reader reader{std::move(encoded), options};
  return make(reader, header_in(reader), true);
}

Array array::StoredArray::without_scaling() const {
  StoredArray items = *this;
  items.header.scaling.reset();
  items.header.tolerance = 0;
  return Array{std::make_shared<Array::State>(std::move(items))};
}

std::vector<std::byte> array::StoredArray::header_bytes() const {
  io::check_limit(0, header.header_size, input->options().max_output);
  std::vector<std::byte> bytes(header.header_size);
  input->read(0, bytes);
  return bytes;
}

Dtype Array::dtype() const { return value_dtype(state_->stored.header); }
const std::vector<uint64_t>& Array::shape() const { return state_->stored.header.shape; }
Order Array::order() const { return state_->stored.header.order; }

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
  const array::StoredArray& stored = state_->stored;
  const double tolerance = stored.header.tolerance;
  // A scaled array's values go after its own header, and so in its byte order.
  const Dtype type =
      stored.header.scaling && stored.header.dtype.is_big_endian() ? Dtype{'>' + dtype().str().substr(1)} : dtype();
  std::map<Scalar, ItemBuffer, ScalarLess> new_items;
  for (const auto& [old_label, new_label] : old_and_new) {
    const ItemBuffer item = to_item_or_throw(type, new_label);
    if (const auto value = as_stored(type, old_label)) new_items[*value] = item;
  }
  // The result has no scaling that would excuse a class which is not quite whole.
  const bool holds_classes = stored.header.scaling && are_classes(labels(), tolerance);
  return mapped(stored, header_for(stored, type), type, [&](ByteView old_item, Scalar value) {
    const Scalar label = to_label(value, tolerance);
    auto named = new_items.find(value);
    if (named == new_items.end() && tolerance > 0) named = new_items.find(label);
    if (named != new_items.end()) return named->second;
    return stored.header.scaling ? to_item_or_throw(type, holds_classes ? label : value)
                                 : value_item(stored.header, old_item);
  });
}

Array Array::mask(Scalar label) const {
  const array::StoredArray& stored = state_->stored;
  const auto wanted = as_stored(dtype(), label);
  const Dtype type{"bool"};
  return mapped(stored, header_for(stored, type), type, [&](ByteView /*old_item*/, Scalar value) {
    return ItemBuffer{std::byte{wanted && is_named_by(stored.header, value, *wanted)}};
  });
}

std::vector<std::byte> Array::encoded() const {
  std::vector<std::byte> bytes;
  io::VectorSink sink{bytes};
  write_encoded(state_->stored, sink);
  return bytes;
}

void Array::save(const std::filesystem::path& encoded) const {
  const bool is_nifti = state_->stored.header.header == HeaderKind::nifti;
  const bool needs_npy = is_nifti && io::inner_suffix_of(encoded.native()) == ".npy";
  io::check_suffix(encoded.native(), ".strk");
  io::check_inner_suffix(encoded.native(), is_nifti && !needs_npy ? ".nii" : ".npy");
  const Array saved = needs_npy ? with_npy_header(state_->stored) : *this;
  const array::StoredArray& stored = saved.state_->stored;
  if (!stored.is_own_work) check_frames(stored);
  pipeline::write_file(encoded, nullptr, [&](io::Sink& sink) { write_encoded(stored, sink); });
}

}  // namespace streak
