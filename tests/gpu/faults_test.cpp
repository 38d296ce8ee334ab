// Fails each CUDA call in turn. The linker sends the library's calls through the wrappers below.
#include <cuda_runtime_api.h>
#include <doctest/doctest.h>

#include <atomic>

#include <streak/array.hpp>
#include <streak/cuda.hpp>

#include "gpu/memory.hpp"
#include "helpers/codec.hpp"
#include "helpers/operations.hpp"
#include "io/sink.hpp"

namespace {

// The call that takes this to 0 fails. Below that, none does.
std::atomic<int64_t> calls_to_go = 0;

std::atomic<cudaError_t> fault = cudaErrorUnknown;

std::atomic<bool> has_memory_pools = true;

bool strikes() { return --calls_to_go == 0; }

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the linker's names.
#define WRAP(name, parameters, result)             \
  extern "C" cudaError_t __real_##name parameters; \
  extern "C" cudaError_t __wrap_##name parameters { return result; }
#define FAIL_INSTEAD(name, parameters, arguments) \
  WRAP(name, parameters, strikes() ? fault.load() : __real_##name arguments)
// A wait that fails leaves no work running.
#define FAIL_AFTER(name, parameters, arguments) \
  WRAP(name, parameters, __real_##name arguments != cudaSuccess || strikes() ? cudaErrorUnknown : cudaSuccess)

// clang-format off
FAIL_INSTEAD(cudaDriverGetVersion, (int* a), (a))
FAIL_INSTEAD(cudaEventCreateWithFlags, (cudaEvent_t* a, unsigned b), (a, b))
FAIL_INSTEAD(cudaEventElapsedTime, (float* a, cudaEvent_t b, cudaEvent_t c), (a, b, c))
FAIL_INSTEAD(cudaEventRecord, (cudaEvent_t a, cudaStream_t b), (a, b))
FAIL_INSTEAD(cudaFuncGetAttributes, (cudaFuncAttributes* a, const void* b), (a, b))
FAIL_INSTEAD(cudaGetDevice, (int* a), (a))
FAIL_INSTEAD(cudaGetDeviceCount, (int* a), (a))
#ifdef cudaGetDeviceProperties  // CUDA 12 renames it.
FAIL_INSTEAD(cudaGetDeviceProperties_v2, (cudaDeviceProp* a, int b), (a, b))
#else
FAIL_INSTEAD(cudaGetDeviceProperties, (cudaDeviceProp* a, int b), (a, b))
#endif
FAIL_INSTEAD(cudaHostGetDevicePointer, (void** a, void* b, unsigned c), (a, b, c))
FAIL_INSTEAD(cudaHostRegister, (void* a, size_t b, unsigned c), (a, b, c))
FAIL_INSTEAD(cudaLaunchKernelExC, (const cudaLaunchConfig_t* a, const void* b, void** c), (a, b, c))
FAIL_INSTEAD(cudaMalloc, (void** a, size_t b), (a, b))
FAIL_INSTEAD(cudaMallocFromPoolAsync, (void** a, size_t b, cudaMemPool_t c, cudaStream_t d), (a, b, c, d))
FAIL_INSTEAD(cudaMemGetInfo, (size_t* a, size_t* b), (a, b))
FAIL_INSTEAD(cudaMemcpy, (void* a, const void* b, size_t c, cudaMemcpyKind d), (a, b, c, d))
FAIL_INSTEAD(cudaMemcpyAsync, (void* a, const void* b, size_t c, cudaMemcpyKind d, cudaStream_t e), (a, b, c, d, e))
FAIL_INSTEAD(cudaStreamCreateWithFlags, (cudaStream_t* a, unsigned b), (a, b))
FAIL_INSTEAD(cudaStreamIsCapturing, (cudaStream_t a, cudaStreamCaptureStatus* b), (a, b))
FAIL_AFTER(cudaEventSynchronize, (cudaEvent_t a), (a))
FAIL_AFTER(cudaStreamSynchronize, (cudaStream_t a), (a))
WRAP(cudaDeviceGetAttribute, (int* a, cudaDeviceAttr b, int c),
     b == cudaDevAttrMemoryPoolsSupported && !has_memory_pools ? (*a = 0, cudaSuccess) : __real_cudaDeviceGetAttribute(a, b, c))
// clang-format on
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses)

namespace streak::test {
namespace {

// `job` returns whether its result is right.
void fail_each_call_of(const std::function<bool()>& job) {
  int64_t refused = 0;
  for (int64_t call = 1;; ++call) {
    bool is_right = false;
    calls_to_go = call;
    const std::string failure = failure_of([&] { is_right = job(); });
    const bool struck = calls_to_go.exchange(0) <= 0;
    INFO("call ", call, ": ", failure);
    REQUIRE((is_right || (struck && failure.starts_with("cannot "))));
    refused += is_right ? 0 : 1;
    if (struck) continue;
    MESSAGE(std::to_string(call - 1), " calls failed in turn; ", refused,
            " ended in an error, and the rest in the right bytes");
    REQUIRE(refused > 10);
    return;
  }
}

}  // namespace

TEST_CASE("every failed CUDA call ends in an error or the right bytes") {
  Random random{1};
  const Data plain = joined({random_runs(random, {.size = default_frame_size, .width = 4, .mean_run = 2000}),
                             random_volume(random, {.width = 4, .stride = 1024, .rows = 1024}), random.bytes(99'999)});
  const Data encoded = encode(plain);
  const Options options{.device = Device::gpu, .threads = 2};
  fail_each_call_of([&] { return encode(plain, options) == encoded; });
  fail_each_call_of([&] { return decode(encoded, options) == plain; });

  fail_each_call_of([&] {
    io::MemorySource source{encoded};
    io::NullSink nowhere;
    return Context{options}.decode(source, nowhere, {.profile = true}).plain_size == plain.size();
  });
  const auto items = on_gpu(plain);
  fail_each_call_of([&] { return CudaContext{}.encode(items.get(), plain.size(), options) == encoded; });
  const Data packed = encode(plain, {.level = 0});
  const cudart::PinnedMemory pinned{packed.size()};
  fail_each_call_of([&] {
    std::ranges::fill(pinned.bytes(), std::byte{0});
    CudaContext{}.encode_into(items.get(), plain.size(), pinned.bytes(), {.level = 0});
    return std::ranges::equal(pinned.bytes(), packed);
  });
  // With one context, which must be as good as new after each failure.
  CudaContext context;
  fail_each_call_of([&] {
    const Data back(plain.size());
    const auto target = on_gpu(back);
    context.decode_into(Reader{encoded, options}, target.get(), back.size());
    return on_host(target.get(), back.size()) == plain && context.encode(items.get(), plain.size(), options) == encoded;
  });
  const auto resident = on_gpu(encoded);
  fail_each_call_of([&] {
    const auto target = on_gpu(Data(plain.size()));
    CudaDecoder decoder{resident.get(), encoded.size()};
    decoder.decode_into(target.get(), plain.size());
    decoder.check();
    return on_host(target.get(), plain.size()) == plain;
  });
  const Array array{bytes_of("abc"), Dtype{"u1"}, {3}};
  const std::vector<int64_t> corners(500, 1);
  fail_each_call_of([&] {
    const auto target = on_gpu(Data(corners.size()));
    CudaArray{array}.crops(corners, {1}, target.get(), corners.size());
    return on_host(target.get(), corners.size()) == Data(corners.size(), std::byte{'b'});
  });
  const ByteView words = ByteView{plain}.first(2 * default_frame_size);
  const Array labels{words, Dtype{"u4"}, {words.size() / 4096, 1024}};
  fail_each_call_of([&] {
    const auto target = on_gpu(Data(words.size()));
    CudaArray{labels}.read({}, target.get(), words.size());
    const CudaArray found{DeviceItems{target.get(), labels.dtype(), labels.shape()}};
    return found.array(&context).encoded() == labels.encoded();
  });
  const LabelPair pair = random_labels(0, 9);
  keep_largest(CudaArray{pair.a});  // CUB's first queries are not tried again, so they must not be the ones to fail.
  fail_each_call_of([&] {
    const CudaArray largest = keep_largest(CudaArray{pair.a});
    return largest.counts() == keep_largest(pair.a).counts() &&
           digest_of(overlap(largest, CudaArray{pair.b})) == digest_of(overlap(keep_largest(pair.a), pair.b));
  });
}

TEST_CASE("a GPU without memory pools gives any number of crops") {
  has_memory_pools = false;
  const CudaArray array{Array{bytes_of("abc"), Dtype{"u1"}, {3}}};
  std::vector<int64_t> corners(1000, 1);
  corners.back() = 2;
  const auto target = on_gpu(Data(corners.size()));
  array.crops(corners, {1}, target.get(), corners.size());
  CHECK(on_host(target.get(), corners.size()) == joined({Data(999, std::byte{'b'}), bytes_of("c")}));
  has_memory_pools = true;
}

TEST_CASE("a driver that cannot translate the kernels is named as the cause") {
  fault = cudaErrorUnsupportedPtxVersion;
  std::string failure;
  // The kernels are loaded by one of the first calls.
  for (int64_t call = 1; call < 8; ++call) {
    calls_to_go = call;
    failure += failure_of([] { encode(Data(100), {.device = Device::gpu}); });
  }
  calls_to_go = 0;
  fault = cudaErrorUnknown;
  CHECK(failure.find("to translate its kernels; update the driver, or build for sm_") != std::string::npos);
}

}  // namespace streak::test
