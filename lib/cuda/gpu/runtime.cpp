#include "cuda/gpu/runtime.hpp"

#include <cuda.h>
#include <dlfcn.h>

#include <array>
#include <atomic>

namespace streak::cudart {
namespace {

[[noreturn]] void unusable(std::string_view reason) { fail(ErrorCode::gpu, "cannot use the GPU: {}", reason); }

std::string version_text(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

[[noreturn]] void driver_is_too_old(std::string_view advice = {}) {
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "use the GPU");
  unusable(fmt::format("the driver is for CUDA {}, and this streak needs {}{}", version_text(driver),
                       version_text(CUDART_VERSION), advice));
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

cudaDeviceProp properties_of(int device) {
  cudaDeviceProp card{};
  check(cudaGetDeviceProperties(&card, device), "use the GPU");
  return card;
}

// Found once the runtime has loaded the driver. Linking to that would keep a program from starting where there is none.
template <class Function>
class DriverFunction {
 public:
  explicit constexpr DriverFunction(const char* name) noexcept : name_{name} {}

  Function* get() {
    if (function_ != nullptr) return function_;
    const std::unique_ptr<void, ReleaseWith<dlclose>> driver{dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD)};
    void* found = driver ? dlsym(driver.get(), name_) : nullptr;
    if (found == nullptr) unusable(fmt::format("the driver has no {}", name_));
    return function_ = reinterpret_cast<Function*>(found);
  }
  // After a `get`.
  Function* known() const noexcept { return function_; }

 private:
  const char* name_;
  std::atomic<Function*> function_ = nullptr;
};

// None of these has a lock, which a fork could leave taken.
constinit DriverFunction<decltype(cuCtxPushCurrent)> push_context{"cuCtxPushCurrent_v2"};
constinit DriverFunction<decltype(cuCtxPopCurrent)> pop_context{"cuCtxPopCurrent_v2"};
constinit DriverFunction<decltype(cuDeviceGet)> get_device{"cuDeviceGet"};
constinit DriverFunction<decltype(cuDevicePrimaryCtxRetain)> retain_context{"cuDevicePrimaryCtxRetain"};
constinit DriverFunction<decltype(cuPointerGetAttributes)> get_pointer_attributes{"cuPointerGetAttributes"};
constinit std::array<std::atomic<CUcontext>, 256> primary_contexts{};

// The driver and the runtime number their errors alike.
void check_driver(CUresult status, std::string_view action) { check(static_cast<cudaError_t>(status), action); }

// Null until it is started.
CUcontext primary_context(int device) noexcept {
  const auto index = static_cast<size_t>(device);
  return index < primary_contexts.size() ? primary_contexts[index].load() : nullptr;
}

void retain_primary_context(int device) {
  if (const int devices = count_devices(); device < 0 || device >= devices) {
    unusable(fmt::format("there is no device {}; the last is {}", device, devices - 1));
  }
  push_context.get();
  pop_context.get();
  CUdevice handle{};
  check_driver(get_device.get()(&handle, device), "use the GPU");
  // Never released, as with the runtime's own: the next call would take 0.3 s to start it again.
  CUcontext context = nullptr;
  check_driver(retain_context.get()(&context, handle), "use the GPU");
  primary_contexts.at(static_cast<size_t>(device)) = context;
}

}  // namespace

void check(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  std::ignore = cudaGetLastError();  // Or the caller's next check would find it again.
  fail(ErrorCode::gpu, "cannot {}: {}", action, cudaGetErrorString(status));
}

void check_loaded(cudaError_t status) {
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorUnsupportedPtxVersion) {
    const cudaDeviceProp card = properties_of(current_device());
    const std::string architecture = fmt::format("sm_{}{}", card.major, card.minor);
    if (status == cudaErrorUnsupportedPtxVersion)
      driver_is_too_old(" to translate its kernels; update the driver, or build for " + architecture);
    unusable(fmt::format("this streak was built without kernels for the {} ({})", card.name, architecture));
  }
  check(status, "use the GPU");
}

std::string start_device(int device) {
  retain_primary_context(device);
  return properties_of(device).name;
}

DeviceScope::DeviceScope(int device) {
  if (primary_context(device) == nullptr) retain_primary_context(device);
  check_driver(push_context.known()(primary_context(device)), "use the GPU");
}

DeviceScope::DeviceScope(int device, std::nothrow_t /*tag*/) noexcept
    : is_pushed_{primary_context(device) != nullptr && push_context.known()(primary_context(device)) == CUDA_SUCCESS} {}

DeviceScope::~DeviceScope() {
  if (is_pushed_) std::ignore = pop_context.known()(nullptr);
}

CardMemory card_memory() {
  CardMemory memory;
  check(cudaMemGetInfo(&memory.free, &memory.total), "ask for the GPU's memory");
  return memory;
}

uint32_t device_attribute(cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, current_device()), "use the GPU");
  return static_cast<uint32_t>(value);
}

Stream make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a CUDA stream");
  return Stream{stream};
}

Event make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, flags), "create a CUDA event");
  return Event{event};
}

void order_after(cudaStream_t later, cudaStream_t earlier) {
  refuse_capture(later);
  const Event event = make_event(cudaEventDisableTiming);
  check(cudaEventRecord(event.get(), earlier), "record a CUDA event");
  check(cudaStreamWaitEvent(later, event.get()), "order two CUDA streams");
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

int current_device() {
  int device = 0;
  const cudaError_t status = cudaGetDevice(&device);
  if (status != cudaSuccess) count_devices();  // Which throws a better reason, if it has one.
  check(status, "use the GPU");
  return device;
}

void wait_for(cudaStream_t stream) {
  refuse_capture(stream);
  check(cudaStreamSynchronize(stream), "wait for the GPU");
}

bool is_capturing(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(stream, &status), "ask about the caller's stream");
  return status != cudaStreamCaptureStatusNone;
}

void copy_async(void* to, const void* from, size_t size, cudaStream_t stream) {
  refuse_capture(stream);
  if (size > 0) check(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream), "copy to or from the GPU");
}

// The runtime's cudaPointerGetAttributes does not give the allocation's size.
Allocation find_allocation(uintptr_t address) {
  Allocation found;
  unsigned type = 0;
  unsigned is_managed = 0;
  int device = 0;
  uintptr_t for_kernels = 0;
  unsigned access = 0;
  std::array names{CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                   CU_POINTER_ATTRIBUTE_MEMORY_TYPE,      CU_POINTER_ATTRIBUTE_IS_MANAGED,
                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,   CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                   CU_POINTER_ATTRIBUTE_ACCESS_FLAGS,     CU_POINTER_ATTRIBUTE_BUFFER_ID};
  std::array<void*, names.size()> values{&found.start, &found.size,  &type,   &is_managed,
                                         &device,      &for_kernels, &access, &found.id};
  check_driver(get_pointer_attributes.get()(names.size(), names.data(), values.data(), address),
               "look up a device address");
  if (address - found.start >= found.size) return {};
  if (type == CU_MEMORYTYPE_DEVICE) found.device = device;
  found.is_managed = is_managed != 0;
  found.is_pinned = type == CU_MEMORYTYPE_HOST && !found.is_managed && for_kernels == address &&
                    access == CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE;
  return found;
}

}  // namespace streak::cudart
