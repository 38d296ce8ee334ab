#include "engine/gpu/runtime.hpp"

#include <dlfcn.h>

#include <atomic>

#include "engine/device_memory.hpp"
#include "engine/gpu/kernels.hpp"
#include "support/error.hpp"

namespace streak::engine::gpu {
namespace {

[[noreturn]] void unusable(std::string_view reason) { fail(ErrorCode::gpu, "cannot use the GPU: {}", reason); }

std::string version_text(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

[[noreturn]] void driver_is_too_old(std::string_view advice = {}) {
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "use the GPU");
  unusable(fmt::format("the driver is for CUDA {}, and this streak needs {}{}", version_text(driver),
                       version_text(CUDART_VERSION), advice));
}

// The runtime has loaded the driver. Linking to it would keep a program from starting where there is none.
template <class Function>
Function* driver_function(const char* name) {
  const std::unique_ptr<void, ReleaseWith<dlclose>> driver{dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD)};
  void* function = driver ? dlsym(driver.get(), name) : nullptr;
  if (function == nullptr) unusable(fmt::format("the driver has no {}", name));
  return reinterpret_cast<Function*>(function);
}

// The driver and the runtime number their errors alike.
void check_driver(CUresult status, std::string_view action) { check(static_cast<cudaError_t>(status), action); }

decltype(&cuPointerGetAttributes) pointer_attributes_function() {
  // Not a local static with a guard, which a fork could leave locked.
  static std::atomic<decltype(&cuPointerGetAttributes)> function;
  if (function == nullptr) function = driver_function<decltype(cuPointerGetAttributes)>("cuPointerGetAttributes");
  return function;
}

}  // namespace

void check(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  std::ignore = cudaGetLastError();  // Or the caller's next check would find it again.
  fail(ErrorCode::gpu, "cannot {}: {}", action, cudaGetErrorString(status));
}

int count_devices() {
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "use the GPU");
  if (driver == 0) unusable("no NVIDIA driver is installed");
  int devices = 0;
  const cudaError_t status = cudaGetDeviceCount(&devices);
  if (status == cudaErrorNoDevice) unusable("the driver finds no device");
  if (status == cudaErrorInsufficientDriver) driver_is_too_old();
  check(status, "use the GPU");
  return devices;
}

PrimaryContext::Scope::Scope(const PrimaryContext& context) noexcept
    : context_{&context}, status_{context.push_(context.context_)} {}

PrimaryContext::Scope::~Scope() {
  if (status_ == CUDA_SUCCESS) std::ignore = context_->pop_(nullptr);
}

void PrimaryContext::Scope::check() const { check_driver(status_, "select the GPU"); }

PrimaryContext::PrimaryContext(int device) {
  if (const int devices = count_devices(); device < 0 || device >= devices) {
    unusable(fmt::format("there is no device {}; the last is {}", device, devices - 1));
  }
  cudaDeviceProp card{};
  check(cudaGetDeviceProperties(&card, device), "use the GPU");
  card_name_ = card.name;
  push_ = driver_function<decltype(cuCtxPushCurrent)>("cuCtxPushCurrent_v2");
  pop_ = driver_function<decltype(cuCtxPopCurrent)>("cuCtxPopCurrent_v2");
  CUdevice handle{};
  check_driver(driver_function<decltype(cuDeviceGet)>("cuDeviceGet")(&handle, device), "use the GPU");
  // Never released, as with the runtime's own: the next call would take 0.3 s to start it again.
  check_driver(driver_function<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain")(&context_, handle),
               "use the GPU");

  const Scope scope{*this};
  scope.check();
  cudaError_t status = load_encode_kernels();
  if (status == cudaSuccess) status = load_decode_kernels();
  if (status == cudaErrorNoKernelImageForDevice) {
    unusable(
        fmt::format("this streak was built without kernels for the {} (sm_{}{})", card_name_, card.major, card.minor));
  }
  if (status == cudaErrorUnsupportedPtxVersion) {
    driver_is_too_old(
        fmt::format(" to translate its kernels; update the driver, or build for sm_{}{}", card.major, card.minor));
  }
  check(status, "use the GPU");
}

CardMemory card_memory() {
  CardMemory memory;
  check(cudaMemGetInfo(&memory.free, &memory.total), "ask for the GPU's memory");
  return memory;
}

bool has_memory_pools(int device) {
  int is_supported = 0;
  check(cudaDeviceGetAttribute(&is_supported, cudaDevAttrMemoryPoolsSupported, device), "use the GPU");
  return is_supported != 0;
}

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a CUDA stream");
  return Stream{stream};
}

Event make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDefault), "create a CUDA event");
  return Event{event};
}

std::span<std::byte> DeviceBuffer::reserve(size_t size) {
  if (!memory_ || size > capacity_) {
    memory_.reset();
    capacity_ = 0;
    const size_t capacity = size + size / 16 + 1;  // With some to spare: growing waits for the whole device.
    void* memory = nullptr;
    check(cudaMalloc(&memory, capacity), "allocate GPU memory");
    memory_.reset(memory);
    capacity_ = capacity;
  }
  return {static_cast<std::byte*>(memory_.get()), size};
}

std::span<std::byte> DeviceBuffer::reserve_between(size_t least, size_t wanted) {
  if (wanted > capacity_) {
    try {
      DeviceBuffer larger;
      larger.reserve(wanted);
      *this = std::move(larger);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the card is full, and less will do.
    }
  }
  return reserve(std::max(least, capacity_));
}

PinnedMemory::PinnedMemory(size_t size) : bytes_{buffer_.reserve_whole(size)} {
  check(cudaHostRegister(bytes_.data(), size, cudaHostRegisterDefault), "pin host memory for the GPU");
  registration_.reset(bytes_.data());
  check(cudaHostGetDevicePointer(reinterpret_cast<void**>(&device_view_), bytes_.data(), 0),
        "map host memory for the GPU");
}

}  // namespace streak::engine::gpu

namespace streak::engine {

int current_device() {
  gpu::count_devices();
  int device = 0;
  gpu::check(cudaGetDevice(&device), "ask for the current GPU");
  return device;
}

void wait_for(cudaStream_t stream) {
  refuse_capture(stream);
  gpu::check(cudaStreamSynchronize(stream), "wait for the caller's stream");
}

bool is_capturing(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  gpu::check(cudaStreamIsCapturing(stream, &status), "ask about the caller's stream");
  return status != cudaStreamCaptureStatusNone;
}

void download(ByteView from, std::span<std::byte> to, cudaStream_t stream) {
  refuse_capture(stream);
  gpu::check(cudaMemcpyAsync(to.data(), from.data(), from.size(), cudaMemcpyDefault, stream), "copy from the GPU");
  wait_for(stream);
}

// The runtime's cudaPointerGetAttributes does not tell the allocation's size.
Allocation find_allocation(uintptr_t address) {
  const auto get_attributes = gpu::pointer_attributes_function();
  Allocation found;
  unsigned type = 0;
  unsigned is_managed = 0;
  int device = 0;
  uintptr_t for_kernels = 0;
  unsigned access = 0;
  std::array names{CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                   CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED,
                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,   CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                   CU_POINTER_ATTRIBUTE_ACCESS_FLAGS};
  std::array<void*, names.size()> values{&found.start, &found.size, &type, &is_managed, &device, &for_kernels, &access};
  gpu::check_driver(get_attributes(names.size(), names.data(), values.data(), address), "look up a device address");
  if (address - found.start >= found.size) return {};
  if (type == CU_MEMORYTYPE_DEVICE) found.device = device;
  found.is_managed = is_managed != 0;
  found.is_pinned = type == CU_MEMORYTYPE_HOST && !found.is_managed && for_kernels == address &&
                    access == CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE;
  return found;
}

}  // namespace streak::engine
