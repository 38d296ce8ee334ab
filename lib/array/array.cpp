#include <map>

#include "array/box.hpp"
#include "array/map_values.hpp"
#include "array/state.hpp"
#include "header/npy.hpp"
#include "io/sink.hpp"
#include "support/error.hpp"

namespace streak {
namespace {

header::Header header_in(const Reader& encoded) {
  const auto header = array::find_header(encoded);
  if (!header) fail(ErrorCode::invalid_argument, "it is no array: its bytes start with no .npy or NIfTI header");
  return *header;
}

std::vector<std::byte> npy_header_for(const header::Header& header) {
  return header::make_npy_header(header.dtype, header.shape, header.order);
}

Reader encode_joined(ByteView start, ByteView items, const Options& options) {
  io::JoinedSource source{start, items};
  std::vector<std::byte> encoded;
  io::VectorSink sink{encoded};
  pipeline::ContextPool::Lease{pipeline::ContextPool::shared(), options}->encode(source, sink);
  return Reader{std::move(encoded), options};
}

// Streams can be joined, so items alone get their header as one of its own.
void write_encoded(const array::StoredArray& array, io::Sink& sink) {
  if (!array.header.format) sink.write(encode(npy_header_for(array.header)));
  io::read_pieces(io::SourceCursor{array.input->source()}, [&](ByteView piece) { sink.write(piece); });
}

// A NIfTI header is kept, with the voxels' places.
std::vector<std::byte> own_header(const array::StoredArray& array) {
  if (array.header.format != header::Format::nifti) return npy_header_for(array.header);
  io::check_limit(0, array.header.size, array.input->options().max_output);
  std::vector<std::byte> bytes(array.header.size);
  array.input->read(0, bytes);
  return bytes;
}

}  // namespace

std::optional<header::Header> array::find_header(const Reader& encoded) {
  std::vector<std::byte> start;
  return header::parse_header([&](size_t size) {
    start.resize(size);
    return ByteView{start}.first(encoded.read(0, start));
  });
}

Array::State::State(const Reader& encoded, header::Header header)
    : stored{pipeline::SeekableInput::of(encoded), std::move(header)} {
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
    : state_{std::make_shared<State>(encoded, header::Header{dtype, shape, order})} {}

Array::Array(ByteView items, Dtype dtype, const std::vector<uint64_t>& shape, Order order, const Options& options) {
  header::Header header{dtype, shape, order};
  header.check_limits();
  header.check_file_size(items.size());
  const std::vector<std::byte> start = npy_header_for(header);
  header.size = start.size();
  header.format = header::Format::npy;
  state_ = std::make_shared<State>(encode_joined(start, items, options), std::move(header));
}

const array::StoredArray& array::StoredArray::of(const Array& array) { return array.state_->stored; }

Array array::StoredArray::make(const Reader& encoded, header::Header header) {
  return Array{std::make_shared<Array::State>(encoded, std::move(header))};
}

Dtype Array::dtype() const { return state_->stored.header.dtype; }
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
  std::map<Scalar, header::Item, header::ScalarLess> new_items;
  for (const auto& [old_label, new_label] : old_and_new) {
    const header::Item item = header::to_item_or_throw(dtype(), new_label);
    if (const auto value = header::as_stored(dtype(), old_label)) new_items[*value] = item;
  }
  const auto map = [&](ByteView old_item, Scalar value) {
    if (const auto named = new_items.find(value); named != new_items.end()) return named->second;
    header::Item item{};
    copy_into(item, old_item);
    return item;
  };
  const array::StoredArray& stored = state_->stored;
  return Array{Reader{array::map_values(stored, own_header(stored), dtype().size(), map), stored.input->options()}};
}

Array Array::mask(Scalar label) const {
  const auto wanted = header::as_stored(dtype(), label);
  const auto map = [&](ByteView /*old_item*/, Scalar value) {
    return header::Item{std::byte{wanted && header::are_equal(value, *wanted)}};
  };
  const array::StoredArray& stored = state_->stored;
  const auto start = header::make_npy_header(Dtype{"bool"}, shape(), order());
  return Array{Reader{array::map_values(stored, start, 1, map), stored.input->options()}};
}

std::vector<std::byte> Array::encoded() const {
  std::vector<std::byte> bytes;
  io::VectorSink sink{bytes};
  write_encoded(state_->stored, sink);
  return bytes;
}

void Array::save(const std::filesystem::path& encoded) const {
  pipeline::write_file(encoded, nullptr, [&](io::Sink& sink) { write_encoded(state_->stored, sink); });
}

}  // namespace streak
