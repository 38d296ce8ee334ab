#include "array/box.hpp"
#include "array/gpu/boxes.hpp"
#include "array/gpu/statistics.hpp"
#include "array/locate.hpp"
#include "array/ops/value_map.hpp"
#include "array/ops/words.hpp"
#include "array/runs_on_device.hpp"
#include "array/statistics.hpp"
#include "spec/place.hpp"
#include "spec/values.hpp"

namespace streak {
namespace {

using array::DeviceRunTable;

// Without their corners, fill and output. An array without axes is read as one of a single item.
array::Boxes boxes_of(const ArraySpec& spec, const std::vector<Slice>& box, Order order) {
  if (box.empty()) return {.axes = {{1, 1, 1, 1, 1}}};
  const auto strides = strides_of(spec.shape, spec.order);
  const auto out_strides = strides_of(array::shape_of(box), order);
  array::Boxes boxes{.fastest = spec.axes_by_speed().front()};
  for (size_t axis = 0; axis < box.size(); ++axis) {
    boxes.axes.push_back({spec.shape[axis], strides[axis], box[axis].count, box[axis].step, out_strides[axis]});
    // Such as a last axis of one channel.
    if (strides[axis] == 1 && spec.shape[axis] > 1) boxes.fastest = axis;
  }
  return boxes;
}

void check_alignment(std::string_view name, const void* memory, size_t unit) {
  if (reinterpret_cast<uintptr_t>(memory) % unit != 0)
    fail(ErrorCode::invalid_argument, "the {} is not aligned to {} bytes", name, unit);
}

// Runs the work on a stream of its own, so that it waits for nobody else's.
template <class Work>
auto on_own_stream(int device, const Work& work) {
  const cudart::DeviceScope scope{device};
  const cudart::Stream stream = cudart::make_stream();
  return work(stream.get());
}

DeviceRunTable unpack_values(const array::StoredArray& stored, cudaStream_t stream) {
  if (stored.unpacked) return upload_table(stored.unpacked->runs(), stored.spec, stream);
  DeviceRunTable items = unpack_table(stored, stream);
  const ArraySpec& spec = stored.spec;
  if (!spec.scaling) return items;
  const auto scale = [&](ByteView from, std::span<std::byte> to) { to_values(spec, from, to); };
  return with_values(items, value_dtype(spec).size(), scale, stream);
}

array::LabelTable count_labels(const CudaArray& array, const ArraySpec& spec) {
  auto [words, totals] = add_up_labels(array, array::Position{spec});
  const Dtype dtype = spec.dtype;
  std::vector<std::byte> items(words.size() * dtype.size());
  for (size_t label = 0; label < words.size(); ++label) {
    const uint64_t item = array::item_of_word(array::canonical(words[label], dtype), dtype);
    std::memcpy(&items[label * dtype.size()], &item, dtype.size());
  }
  return {spec, std::move(items), std::move(totals)};
}

// On the same device.
CudaArray beside(const CudaArray& model, const Array& array) {
  const cudart::DeviceScope scope{array::RunsOnDevice::table_of(model).device()};
  return CudaArray{array};
}

// Kernels know no complex numbers or long doubles, so the host counts and maps those.
bool needs_host(const CudaArray& array) { return !array::fits_word(array.dtype()); }

}  // namespace

struct CudaArray::State : std::enable_shared_from_this<State> {
  State(ArraySpec values, const Options& packing, DeviceRunTable runs) : spec{std::move(values)}, options{packing} {
    table.reset(std::make_unique<DeviceRunTable>(std::move(runs)));
  }

  void read(array::Boxes& boxes, void* out, size_t size, CUstream_st* stream) const {
    const DeviceRunTable& runs = cudart::unless_forked(table);
    boxes.out = {static_cast<std::byte*>(out), size};
    cudart::check_device_and_output(runs.device(), boxes.out, stream);
    if (size == 0) return;
    check_alignment("output", out, std::min(spec.dtype.size(), sizeof(uint64_t)));
    cudart::keep_for_graph(shared_from_this(), stream);
    read_boxes(runs, boxes, stream);
  }

  Array pack(CudaContext* context) const {
    const DeviceRunTable& runs = cudart::unless_forked(table);
    return on_own_stream(runs.device(), [&](cudaStream_t stream) {
      if (!packs_on_device)
        return array::StoredArray::from_runs(spec, download_table(runs, spec.dtype, stream), options);
      std::optional<CudaContext> own;
      return array::StoredArray::from_own_bytes(
          pack_table(runs, spec, context != nullptr ? *context : own.emplace(), options, stream), options);
    });
  }

  ArraySpec spec;  // Of the values.
  Options options;
  ProcessLocal<DeviceRunTable> table;
  bool packs_on_device = false;  // Or else its runs go to the host as they are, as an operation's result does.
  Lazy<Array> on_host;
  array::Statistics statistics{
      [this](array::Detail /*detail*/) { return count_labels(CudaArray{shared_from_this()}, spec); }};
};

const ArraySpec& array::RunsOnDevice::spec_of(const CudaArray& array) { return array.state_->spec; }
const Options& array::RunsOnDevice::options_of(const CudaArray& array) { return array.state_->options; }
const DeviceRunTable& array::RunsOnDevice::table_of(const CudaArray& array) {
  return cudart::unless_forked(array.state_->table);
}

CudaArray array::RunsOnDevice::make(ArraySpec spec, const Options& options, DeviceRunTable table) {
  return CudaArray{std::make_shared<CudaArray::State>(std::move(spec), options, std::move(table))};
}

CudaArray::CudaArray(const Array& array) {
  const array::StoredArray& stored = array::StoredArray::of(array);
  const int device = cudart::current_device();
  cudart::release_for_ended_graphs();
  state_ = std::make_shared<State>(value_spec(stored.full_spec()), stored.options(),
                                   on_own_stream(device, [&](cudaStream_t own) { return unpack_values(stored, own); }));
  state_->on_host.get([&] { return array; });
}

CudaArray::CudaArray(const DeviceItems& items, const Options& options, CUstream_st* stream) {
  const ArraySpec spec{items.dtype, items.shape, items.order};
  spec.check_limits();
  pipeline::validate_options(options);
  const size_t width = items.dtype.size();
  if (width > max_width) fail(ErrorCode::invalid_argument, "a GPU finds no runs of items over {} bytes", max_width);
  const int device = cudart::current_device();
  cudart::refuse_capture(stream);
  cudart::DeviceMemoryChecker{device}.check({static_cast<const std::byte*>(items.data), spec.items_size()});
  if (spec.item_count() > 0) check_alignment("input", items.data, width);
  cudart::release_for_ended_graphs();
  const cudart::DeviceScope scope{device};
  const DeviceSpan memory{const_cast<void*>(items.data), width, static_cast<int64_t>(spec.item_count())};
  state_ = std::make_shared<State>(spec, options, array::find_table(memory, stream));
  state_->packs_on_device = true;
}

Dtype CudaArray::dtype() const { return state_->spec.dtype; }
const std::vector<uint64_t>& CudaArray::shape() const { return state_->spec.shape; }
Order CudaArray::order() const { return state_->spec.order; }
const Array& CudaArray::array(CudaContext* context) const {
  return state_->on_host.get([&] { return state_->pack(context); });
}

Attributes CudaArray::attributes() const { return state_->spec.attributes; }
std::optional<Affine> CudaArray::affine() const { return affine_of(state_->spec); }
std::vector<double> CudaArray::spacing() const { return spacing_of(state_->spec); }

array::Statistics& array::RunsOnDevice::statistics_of(const CudaArray& array) {
  return needs_host(array) ? StoredArray::statistics_of(array.array()) : array.state_->statistics;
}

const std::vector<Scalar>& CudaArray::labels() const { return array::RunsOnDevice::statistics_of(*this).labels(); }
const std::vector<uint64_t>& CudaArray::counts() const {
  return array::RunsOnDevice::statistics_of(*this).table(array::Detail::counts).counts;
}
const std::vector<double>& CudaArray::centroids() const {
  return array::RunsOnDevice::statistics_of(*this).table(array::Detail::extents).centroids;
}
const std::vector<uint64_t>& CudaArray::bounding_boxes() const {
  return array::RunsOnDevice::statistics_of(*this).table(array::Detail::extents).bounding_boxes;
}

std::vector<uint64_t> CudaArray::locate(Scalar label, uint64_t k) const {
  if (needs_host(*this)) return array().locate(label, k);
  const Scalar value = labels()[state_->statistics.rank_to_locate(state_->spec, label, k)];
  return array::indices_of(state_->spec, array::find_item(*this, array::word_of_scalar(value, dtype()).value_or(0), k));
}

CudaArray array::remap(const CudaArray& array, const NewLabels& labels) {
  if (needs_host(array)) return beside(array, remap(array.array(), labels));
  return map_runs(array, remap_rule(RunsOnDevice::spec_of(array), labels, [&]() -> auto& { return array.labels(); }));
}

CudaArray CudaArray::remap(const std::vector<std::pair<Scalar, Scalar>>& old_and_new) const {
  return array::remap(*this, array::NewLabels{dtype(), old_and_new});
}

CudaArray CudaArray::mask(Scalar label) const {
  if (needs_host(*this)) return beside(*this, array().mask(label));
  return map_runs(*this, array::mask_rule(state_->spec, label));
}

CudaArray CudaArray::little_endian() const {
  const Dtype old = dtype();
  if (!old.is_big_endian()) return *this;
  const DeviceRunTable& runs = cudart::unless_forked(state_->table);
  const auto reverse = [&](ByteView from, std::span<std::byte> to) { swap_bytes(old, from, to); };
  ArraySpec spec = state_->spec;
  spec.dtype = with_byte_order(old, false);
  // NOLINTNEXTLINE(misc-const-correctness): it is returned.
  CudaArray swapped = array::RunsOnDevice::make(
      spec, state_->options,
      on_own_stream(runs.device(), [&](cudaStream_t own) { return with_values(runs, old.size(), reverse, own); }));
  swapped.state_->packs_on_device = state_->packs_on_device || needs_host(*this);
  return swapped;
}

void CudaArray::read(const std::vector<Slice>& box, void* out, size_t size, Order order, CUstream_st* stream) const {
  const std::vector<Slice> whole = array::whole_box(state_->spec, box, size);
  array::Boxes boxes = boxes_of(state_->spec, whole, order);
  std::vector<int64_t> corner(boxes.axes.size());
  std::ranges::transform(whole, corner.begin(), [](const Slice& slice) { return static_cast<int64_t>(slice.start); });
  boxes.corners = corner;
  state_->read(boxes, out, size, stream);
}

void CudaArray::crops(std::span<const int64_t> corners, const std::vector<uint64_t>& shape, void* out, size_t size,
                      Scalar fill, CUstream_st* stream) const {
  array::count_crops(state_->spec, corners, shape, size);
  std::vector<Slice> box(shape.size());
  std::ranges::transform(shape, box.begin(), [](uint64_t length) { return Slice{.count = length}; });
  array::Boxes boxes = boxes_of(state_->spec, box, Order::c);
  boxes.corners = corners;
  boxes.fill = to_item_or_throw(dtype(), fill);
  state_->read(boxes, out, size, stream);
}

}  // namespace streak
