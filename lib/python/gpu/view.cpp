#include "view.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

namespace streak::python {
namespace {

using namespace nb::literals;
using Code = nb::dlpack::dtype_code;

struct NamedDtype {
  nb::dlpack::dtype dlpack() const { return {static_cast<uint8_t>(code), bits, 1}; }

  std::string_view name;
  Code code;
  uint8_t bits;
};

constexpr auto dtypes = std::to_array<NamedDtype>({
    {"bool", Code::Bool, 8},
    {"uint8", Code::UInt, 8},
    {"uint16", Code::UInt, 16},
    {"uint32", Code::UInt, 32},
    {"uint64", Code::UInt, 64},
    {"int8", Code::Int, 8},
    {"int16", Code::Int, 16},
    {"int32", Code::Int, 32},
    {"int64", Code::Int, 64},
    {"bfloat16", Code::Bfloat, 16},
    {"float16", Code::Float, 16},
    {"float32", Code::Float, 32},
    {"float64", Code::Float, 64},
    {"complex64", Code::Complex, 64},
    {"complex128", Code::Complex, 128},
});

View import_capsule(const nb::ndarray<nb::ro>& array, bool is_writable) {
  View view{array, is_writable};
  if (!view.is_aligned()) refuse("the array's items are not aligned");
  return view;
}

// Memory that consumers have let go of. Their work on it may still be queued, on streams that we do not know:
// torch's record_stream reaches only its own memory. So it is freed after a wait for the whole GPU, which many share.
class ReleasedMemory {
 public:
  // The GPU is current.
  static void add(int gpu, std::unique_ptr<cudart::PooledMemory> memory, std::size_t size) {
    static std::mutex mutex;
    static auto& by_gpu = *new std::map<int, ReleasedMemory>;  // Never destroyed: at the exit, CUDA may end first.
    ReleasedMemory due;
    {
      const std::scoped_lock lock{mutex};
      ReleasedMemory& held = by_gpu[gpu];
      held.blocks_.push_back(std::move(memory));
      held.size_ += size;
      if (held.size_ < most_bytes && held.blocks_.size() < most_blocks) return;
      std::swap(due, held);
    }
    std::ignore = cudaDeviceSynchronize();
  }

 private:
  static constexpr std::size_t most_bytes = 128 << 20;
  static constexpr std::size_t most_blocks = 256;

  std::vector<std::unique_ptr<cudart::PooledMemory>> blocks_;
  std::size_t size_ = 0;
};

// The memory of an array that no framework has made. Our own work on it is on the legacy default stream.
class OwnMemory {
 public:
  OwnMemory(std::size_t size, int gpu) : gpu_{gpu}, size_{size} {
    on_gpu(gpu, [&] { memory_ = std::make_unique<cudart::PooledMemory>(size, cudaStreamLegacy); });
  }
  OwnMemory(const OwnMemory&) = delete;
  OwnMemory& operator=(const OwnMemory&) = delete;

  ~OwnMemory() {
    try {
      on_gpu(gpu_, [&] { ReleasedMemory::add(gpu_, std::move(memory_), size_); });
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): CUDA has ended, or this is a forked child.
    }
  }

  void* get() const { return memory_->get(); }

  // Makes the stream wait for our work so far.
  void share_with(uintptr_t consumer) const {
    if (to_stream(consumer) == cudaStreamLegacy) return;
    on_gpu(gpu_, [&] { cudart::order_after(to_stream(consumer), cudaStreamLegacy); });
  }

 private:
  int gpu_;
  std::size_t size_;
  std::unique_ptr<cudart::PooledMemory> memory_;
};

nb::ndarray<nb::array_api> as_array(nb::pointer_and_handle<OwnMemory> memory, const std::vector<size_t>& shape,
                                    std::string_view dtype, int gpu) {
  const auto* found = std::ranges::find(dtypes, dtype, &NamedDtype::name);
  if (found == dtypes.end()) throw nb::type_error(("a GPU has no arrays of " + std::string{dtype}).c_str());
  return {memory.p->get(),         shape.size(), shape.data(), memory.h, nullptr, found->dlpack(),
          nb::device::cuda::value, gpu};
}

nb::bytes download(const View& view, uintptr_t stream) {
  const NewBytes bytes{view.array.nbytes()};
  on_gpu(view.gpu(),
         [&] { cudart::copy_and_wait(bytes.memory.data(), view.data(), bytes.memory.size(), to_stream(stream)); });
  return bytes.object;
}

// It has read the host's memory on return.
void upload(const View& view, const Input& items, uintptr_t stream) {
  if (items.nbytes() != view.array.nbytes()) refuse("the arrays differ in size");
  on_gpu(view.gpu(), [&] { cudart::copy_and_wait(view.data(), items.data(), items.nbytes(), to_stream(stream)); });
}

}  // namespace

std::vector<uint64_t> View::shape() const { return {array.shape_ptr(), array.shape_ptr() + array.ndim()}; }

std::string View::dtype() const {
  const auto* found = std::ranges::find(dtypes, array.dtype(), &NamedDtype::dlpack);
  if (found == dtypes.end()) throw nb::type_error("the array's dtype is none of NumPy's, nor bfloat16");
  return std::string{found->name};
}

std::optional<Dtype> View::numpy_dtype() const {
  const auto* found = std::ranges::find(dtypes, array.dtype(), &NamedDtype::dlpack);
  return found == dtypes.end() || found->name == "bfloat16" ? std::nullopt : std::optional{Dtype{found->name}};
}

bool View::is_on_gpu() const {
  return array.device_type() == nb::device::cuda::value || array.device_type() == nb::device::cuda_managed::value;
}

bool View::is_aligned() const {
  return array.size() == 0 || reinterpret_cast<uintptr_t>(array.data()) % std::max<size_t>(array.itemsize(), 1) == 0;
}

bool View::is_contiguous(Order order, size_t first_axis) const {
  int64_t expected = 1;
  for (size_t rank = first_axis; rank < array.ndim() && array.size() > 0; ++rank) {
    const size_t axis = order == Order::c ? array.ndim() - 1 - (rank - first_axis) : rank;
    if (array.shape(axis) > 1 && array.stride(axis) != expected) return false;
    expected *= static_cast<int64_t>(array.shape(axis));
  }
  return true;
}

void bind_gpu_view(nb::module_& module) {
  module.def("current_gpu", [] { return without_gil(cudart::current_device); });
  module.def("wait_for", [](int gpu, uintptr_t stream) { on_gpu(gpu, [&] { cudart::wait_for(to_stream(stream)); }); });
  // The first refuses what is read-only, and leaves the capsule to the second.
  module.def(
      "view", [](const nb::ndarray<>& array) { return import_capsule(nb::ndarray<nb::ro>{array}, true); },
      "capsule"_a.noconvert());
  module.def(
      "view", [](const nb::ndarray<nb::ro>& array) { return import_capsule(array, false); }, "capsule"_a.noconvert());

  nb::class_<View>(module, "View")
      .def_prop_ro("gpu", &View::gpu)
      .def_prop_ro("address", [](const View& self) { return reinterpret_cast<uintptr_t>(self.data()); })
      .def_prop_ro("shape", [](const View& self) { return nb::tuple{nb::cast(self.shape())}; })
      .def_prop_ro("dtype", &View::dtype)
      .def_ro("is_writable", &View::is_writable)
      .def("is_contiguous", [](const View& self, bool is_fortran) { return self.is_contiguous(to_order(is_fortran)); })
      .def("download", download)
      .def("upload", upload, "items"_a.noconvert(), "stream"_a);

  nb::class_<OwnMemory>(module, "Memory")
      .def(nb::init<std::size_t, int>())
      .def("as_array", as_array)
      .def("share_with", &OwnMemory::share_with);
}

}  // namespace streak::python
