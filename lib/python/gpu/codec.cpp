// Plain bytes and arrays in a GPU's memory. The views of one call are contiguous, and on one GPU.
#include <mutex>

#include "../operations.hpp"
#include "array/stored_array.hpp"
#include "batch.hpp"
#include "support/processors.hpp"

namespace streak::python {
namespace {

using namespace nb::literals;
using Views = std::vector<const View*>;
using Blobs = std::vector<std::vector<std::byte>>;

// What is warm from call to call. New pages for a large output would take longer than the GPU does.
struct Workspace {
  CudaContext context;
  Blobs blobs;
};

// Calls take turns at one workspace. A call by a signal handler, from within another, gets its own.
class Lease {
 public:
  Lease() {
    if (is_held) {
      workspace_ = &own_.emplace();
      return;
    }
    lock_ = without_gil([] {
      cudart::current_device();  // In a forked child, this throws before the mutex can be found taken.
      return std::unique_lock{mutex};
    });
    // Never destroyed: at the exit, CUDA may end first.
    if (shared == nullptr) shared = without_gil([] { return new Workspace; });
    workspace_ = shared;
    is_held = true;
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  ~Lease() {
    std::size_t kept = 0;
    for (const auto& blob : workspace_->blobs) kept += blob.capacity();
    if (kept > most_kept_bytes) workspace_->blobs.clear();
    if (lock_) is_held = false;
  }

  Workspace* operator->() const { return workspace_; }

 private:
  static constexpr std::size_t most_kept_bytes = 256 << 20;
  static inline std::mutex mutex;
  static inline Workspace* shared = nullptr;
  static inline thread_local bool is_held = false;

  std::unique_lock<std::mutex> lock_;
  std::optional<Workspace> own_;
  Workspace* workspace_;
};

nb::bytes result_of(ByteView encoded, const Options& options) {
  if (encoded.size() < 4 * MiB) return to_bytes(encoded);  // Asking the system for its processors would take too long.
  return to_bytes(encoded, std::min<size_t>(resolve_threads(options.threads), 8));
}

nb::bytes compress(const View& plain, const nb::dict& keywords, uintptr_t stream) {
  const Options options = to_options(keywords);
  const Lease lease;
  const auto encoded = on_gpu(plain.gpu(), [&] {
    return lease->context.encode(plain.data(), plain.array.nbytes(), options, to_stream(stream));
  });
  return result_of(encoded, options);
}

// Returns each one's size.
std::vector<std::size_t> decompress_into(const std::vector<Input>& blobs, const Views& plain, uintptr_t stream) {
  std::vector<BatchItem> items;
  for (std::size_t index = 0; const Input& blob : blobs) {
    const View& out = *plain.at(index++);
    items.push_back({blob.data(), blob.nbytes(), out.data(), out.array.nbytes()});
  }
  const Lease lease;
  on_gpu(plain.at(0)->gpu(), [&] { lease->context.decode_batch(items, {.poll = poll_signals}, to_stream(stream)); });
  std::vector<std::size_t> sizes;
  for (const BatchItem& item : items) {
    if (item.error) throw Error{*item.error};
    sizes.push_back(item.size);
  }
  return sizes;
}

nb::list encode_batch(const Batch& batch, const nb::dict& keywords, uintptr_t stream) {
  const Options options = to_options(keywords);
  const Lease lease;
  lease->blobs.resize(batch.items().size());
  on_gpu(batch.usable_gpu(),
         [&] { encode_arrays(lease->context, batch.items(), lease->blobs, options, to_stream(stream)); });
  nb::list blobs;
  for (const auto& blob : lease->blobs) blobs.append(result_of(blob, options));
  return blobs;
}

DeviceItems whole(const View& view) { return {view.data(), Dtype{view.dtype()}, view.shape(), view.order()}; }

BoundArray encode_view(const View& view, const nb::dict& keywords, uintptr_t stream) {
  const Options options = to_options(keywords);
  const DeviceItems items = whole(view);
  const Lease lease;
  lease->blobs.resize(1);
  return {on_gpu(view.gpu(), [&] {
    encode_arrays(lease->context, {&items, 1}, lease->blobs, options, to_stream(stream));
    return array::StoredArray::from_own_bytes(lease->blobs.front(), options);
  })};
}

void decode_into(std::span<const Array> arrays, const Batch& batch, const Options& options, uintptr_t stream) {
  std::vector<void*> out;
  for (const DeviceItems& items : batch.items()) out.push_back(const_cast<void*>(items.data));
  const Lease lease;
  on_gpu(batch.usable_gpu(), [&] { decode_arrays(lease->context, arrays, out, options, to_stream(stream)); });
}

void decode_batch(const std::vector<const BoundArray*>& bound, const Batch& batch, const nb::dict& keywords,
                  uintptr_t stream) {
  std::vector<Array> arrays;
  arrays.reserve(bound.size());
  for (const BoundArray* array : bound) arrays.push_back(array->array);
  decode_into(arrays, batch, to_options(keywords), stream);
}

// False, with nothing written, unless the blobs are arrays that the batch holds as they are.
bool decode_blobs(const nb::tuple& blobs, const Batch& batch, const nb::dict& keywords, uintptr_t stream,
                  const nb::callable& before_writing) {
  const Options options = to_options(keywords);
  std::vector<Input> buffers;
  std::vector<ByteView> encoded;
  for (const nb::handle blob : blobs) {
    if (nb::bytes bytes; nb::try_cast(blob, bytes, false)) {
      encoded.emplace_back(static_cast<const std::byte*>(bytes.data()), bytes.size());
    } else {
      encoded.push_back(span_of(buffers.emplace_back(nb::cast<Input>(blob, false))));
    }
  }
  std::vector<Array> arrays;
  try {
    arrays = without_gil([&] { return array::open_arrays(encoded, options); });
  } catch (const Error&) {
    return false;
  }
  if (!batch.holds(arrays)) return false;
  before_writing();
  decode_into(arrays, batch, options, stream);
  return true;
}

struct BoundCudaArray {
  explicit BoundCudaArray(const CudaArray& result) : array{result} {}

  BoundCudaArray(const BoundArray& host, int gpu)
      : blob{host.blob}, array{on_gpu(gpu, [&] { return CudaArray{host.array}.little_endian(); })} {}

  BoundCudaArray(const View& view, const nb::dict& keywords, uintptr_t stream)
      : array{on_gpu(view.gpu(), [items = whole(view), options = to_options(keywords), stream] {
          return CudaArray{items, options, to_stream(stream)};
        })} {}

  BoundArray packed() const {
    const Lease lease;
    return {without_gil([&] { return array.array(&lease->context); }), blob};
  }

  void read(const SliceTuples& box, const View& out, uintptr_t stream) const {
    on_gpu(out.gpu(),
           [&] { array.read(to_slices(box), out.data(), out.array.nbytes(), out.order(), to_stream(stream)); });
  }

  void crops(const Input& corners, const Shape& shape, const View& out, nb::handle fill, uintptr_t stream) const {
    const Scalar value = to_scalar(fill);
    on_gpu(out.gpu(), [&] {
      array.crops(span_of<int64_t>(corners), shape, out.data(), out.array.nbytes(), value, to_stream(stream));
    });
  }

  Input blob;
  CudaArray array;
};

}  // namespace

void bind_gpu_codec(nb::module_& module) {
  module.def("compress_view", compress);
  module.def("decompress_into_views", decompress_into, "blobs"_a.noconvert(), "plain"_a, "stream"_a);
  module.def("encode_batch", encode_batch);
  module.def("encode_view", encode_view);
  module.def("decode_batch", decode_batch);
  module.def("decode_blobs", decode_blobs);

  nb::class_<Batch>(module, "Batch")
      .def(nb::init<const nb::list&, bool, bool>(), "arrays"_a, "is_stacked"_a = false, "is_output"_a = false)
      .def_prop_ro("gpu", &Batch::gpu);

  ArrayMethods<BoundCudaArray>::bind(module, "CudaArray")
      .def(nb::init<const BoundArray&, int>())
      .def(nb::init<const View&, const nb::dict&, uintptr_t>())
      .def("packed", &BoundCudaArray::packed)
      .def("read", &BoundCudaArray::read)
      .def("crops", &BoundCudaArray::crops, "corners"_a.noconvert(), "shape"_a, "out"_a, "fill"_a, "stream"_a);
}

}  // namespace streak::python
