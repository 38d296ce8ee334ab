#include <atomic>

#include "array/box.hpp"
#include "array/crops.hpp"
#include "array/encode.hpp"
#include "array/locate.hpp"
#include "array/sources/map_values.hpp"
#include "array/statistics.hpp"
#include "io/file_kinds.hpp"
#include "io/new_file.hpp"
#include "spec/npy.hpp"
#include "spec/place.hpp"
#include "spec/record.hpp"
#include "spec/values.hpp"

namespace streak {

using array::Detail;
using array::StoredArray;

class Array::State {
 public:
  // Throws unless the spec suits the input.
  State(const Reader& encoded, ArraySpec spec, bool is_trusted = false)
      : stored{pipeline::SeekableInput::of(encoded), std::move(spec), is_trusted} {
    stored.spec.check_limits();
    stored.spec.check_file_size(encoded.size());
  }

  explicit State(StoredArray unpacked) : stored{std::move(unpacked)} {}

  StoredArray stored;
  array::Statistics statistics{[this](Detail detail) { return count_labels(stored, detail); }};
  Lazy<array::Locator> locator;
  std::atomic_flag has_located;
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
void copy_encoded(const StoredArray& array, io::Sink& sink) {
  if (!array.spec.header) sink.write(encode(make_npy_header(array.spec)));
  io::read_pieces(io::SourceCursor{array.input->source()}, [&](ByteView piece) { sink.write(piece); });
}

HeaderKind own_header(const StoredArray& array) {
  return array.unpacked ? array::usual_header(array.spec) : array.spec.header.value_or(HeaderKind::npy);
}

void write_encoded(const StoredArray& array, HeaderKind header, io::Sink& sink) {
  if (array.input && header == own_header(array)) {
    copy_encoded(array, sink);
    return;
  }
  pipeline::Pass pass{array.pass_options()};
  array::write_strk(array.described_items(pass), header, sink, pass);
}

// A NIfTI header stays one.
Array mapped(const Array& array, const array::ValueMap& map) {
  const StoredArray& stored = StoredArray::of(array);
  if (stored.unpacked) return map_runs(array, map);
  return map_values(stored, stored.spec.header == HeaderKind::nifti ? HeaderKind::nifti : HeaderKind::npy, map);
}

}  // namespace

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
array::Statistics& StoredArray::statistics_of(const Array& array) { return array.state_->statistics; }

Array StoredArray::make(const Reader& encoded, ArraySpec spec, bool is_trusted) {
  return Array{std::make_shared<Array::State>(encoded, std::move(spec), is_trusted)};
}

Array StoredArray::from_own_bytes(std::vector<std::byte> encoded, const Options& options) {
  const Reader reader{std::move(encoded), options};
  return make(reader, spec_in(reader), true);
}

Array StoredArray::from_runs(ArraySpec spec, array::OwnedSpan<array::Run> runs, const Options& options) {
  auto unpacked = std::make_shared<const array::UnpackedRuns>(spec.dtype, std::move(runs), options);
  return Array{std::make_shared<Array::State>(StoredArray{{}, std::move(spec), true, std::move(unpacked)})};
}

Attributes Array::attributes() const { return state_->stored.full_spec().attributes; }

std::optional<Affine> Array::affine() const { return affine_of(state_->stored.full_spec()); }
std::vector<double> Array::spacing() const { return spacing_of(state_->stored.full_spec()); }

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

const std::vector<Scalar>& Array::labels() const { return state_->statistics.labels(); }
const std::vector<uint64_t>& Array::counts() const { return state_->statistics.table(Detail::counts).counts; }
const std::vector<double>& Array::centroids() const { return state_->statistics.table(Detail::extents).centroids; }
const std::vector<uint64_t>& Array::bounding_boxes() const {
  return state_->statistics.table(Detail::extents).bounding_boxes;
}

std::vector<uint64_t> Array::locate(Scalar label, uint64_t k) const {
  const StoredArray& stored = state_->stored;
  // One item is found sooner by a search from the start. The locator takes two passes, and pays from the second call
  // on.
  if (stored.spec.tolerance == 0 && !state_->has_located.test_and_set()) {
    if (const auto item = array::find_from_start(stored, as_stored(dtype(), label).value_or(label), k))
      return array::indices_of(stored.spec, *item);
  }
  const size_t rank = state_->statistics.rank_to_locate(stored.spec, label, k);
  const array::Locator& locator = state_->locator.get([&] { return array::Locator{stored, labels()}; });
  return array::indices_of(stored.spec, locator.find(rank, k));
}

Array array::remap(const Array& array, const NewLabels& labels) {
  const StoredArray& stored = StoredArray::of(array);
  const ValueMap map = remap_rule(value_spec(stored.full_spec()), labels, [&]() -> auto& { return array.labels(); });
  // A scaled array's values go after its own header, and so in its byte order.
  return mapped(array, stored.spec.scaling && stored.spec.dtype.is_big_endian() ? in_big_endian(map) : map);
}

Array Array::remap(const std::vector<std::pair<Scalar, Scalar>>& old_and_new) const {
  return array::remap(*this, array::NewLabels{dtype(), old_and_new});
}

Array Array::mask(Scalar label) const {
  return mapped(*this, array::mask_rule(value_spec(state_->stored.full_spec()), label));
}

std::vector<std::byte> Array::encoded() const {
  std::vector<std::byte> bytes;
  io::VectorSink sink{bytes};
  write_encoded(state_->stored, own_header(state_->stored), sink);
  return bytes;
}

void Array::save(const std::filesystem::path& encoded) const {
  const StoredArray& stored = state_->stored;
  const HeaderKind own = own_header(stored);
  io::check_suffix(encoded.native(), ".strk");
  const HeaderKind header = array::header_for_name(encoded.native(), own);
  if (header == own && !stored.is_trusted)
    pipeline::ContextPool::Lease{pipeline::ContextPool::shared(), stored.pass_options()}->test(stored.input->source());
  io::write_file(encoded, nullptr, [&](io::Sink& sink) { write_encoded(stored, header, sink); });
}

}  // namespace streak
