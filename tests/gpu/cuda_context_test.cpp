#include <cuda.h>
#include <dlfcn.h>
#include <doctest/doctest.h>

#include <future>
#include <thread>

#include <streak/cuda.hpp>

#include "cuda/device.hpp"
#include "gpu/memory.hpp"
#include "helpers/codec.hpp"
#include "helpers/device.hpp"
#include "helpers/files.hpp"

namespace streak::test {
namespace {

using cudart::check;

Data some_runs(size_t size, uint64_t seed = 1) {
  Random random{seed};
  return random_runs(random, {.size = size, .width = 4, .mean_run = 100});
}

// Holds the stream up for long enough that work which does not wait for it would come first.
void hold_up(cudaStream_t stream) {
  const auto sleep = [](void* /*nothing*/) { std::this_thread::sleep_for(std::chrono::milliseconds{100}); };
  check(cudaLaunchHostFunc(stream, sleep, nullptr), "hold up a stream");
}

}  // namespace

TEST_CASE("a GPU's memory gives the same file as the host's, and comes back") {
  pipeline::Pipeline pipeline{engine::make_gpu_engine(0, engine::Memory::device)};
  for (uint64_t seed = 0; seed < 400; ++seed) require_device_matches_host(pipeline, gpu_memory(), seed, 0);
  for (uint64_t seed = 0; seed < 32; ++seed) require_device_matches_host(pipeline, gpu_memory(), seed, 4);
}

TEST_CASE("a batch may hold frames of every kind") {
  pipeline::Pipeline pipeline{engine::make_gpu_engine(0, engine::Memory::device)};
  for (uint64_t seed = 0; seed < 6; ++seed) {
    INFO("seed ", seed);
    Random random{seed};
    const Options options{.level = static_cast<int>(seed % 3), .threads = 1 + seed % 2};
    require_device_matches_host(pipeline, gpu_memory(), random_frames(random, 24), options, random);
  }
}

TEST_CASE("each buffer of a batch gets its own bytes, or its own error") {
  CudaContext context;
  for (const Options& options : {Options{}, Options{.level = 0, .threads = 1}, Options{.threads = 2, .verify = true}}) {
    require_batches_match_host([&](std::span<BatchItem> items) { context.encode_batch(items, options); },
                               [&](std::span<BatchItem> items) { context.decode_batch(items, options); }, gpu_memory(),
                               options, 1500);
  }
}

TEST_CASE("a buffer in host memory fails alone in its batch") {
  Data plain = some_runs(100 * KiB);
  const auto on_device = on_gpu(plain);
  Data encoded(max_encoded_size(plain.size()));
  Data unused(encoded.size());
  std::vector<BatchItem> items{{plain.data(), plain.size(), unused.data(), unused.size()},
                               {on_device.get(), plain.size(), encoded.data(), encoded.size()}};
  CudaContext context;
  context.encode_batch(items);
  CHECK(contains(items[0].error.value_or(Error{Error::Code::other, ""}).what(), "not all in a GPU's memory"));
  encoded.resize(items[1].size);
  CHECK(encoded == encode(plain));

  items = {{encoded.data(), encoded.size(), plain.data(), plain.size()},
           {encoded.data(), encoded.size(), on_device.get(), plain.size()}};
  context.decode_batch(items);
  CHECK(contains(items[0].error.value_or(Error{Error::Code::other, ""}).what(), "not all in a GPU's memory"));
  CHECK(items[1].size == plain.size());
}

TEST_CASE("so does one whose encoded bytes are null, or in device memory") {
  const Data plain = some_runs(100 * KiB);
  const Data encoded = encode(plain);
  const auto items = on_gpu(plain);
  const auto misplaced = on_gpu(encoded);
  CudaContext context;
  for (std::byte* wrong : {misplaced.get(), static_cast<std::byte*>(nullptr)}) {
    std::vector<BatchItem> saved{{items.get(), plain.size(), wrong, encoded.size()}};
    std::vector<BatchItem> loaded{{wrong, encoded.size(), items.get(), plain.size()},
                                  {encoded.data(), encoded.size(), items.get(), plain.size()}};
    context.encode_batch(saved);
    context.decode_batch(loaded);
    CHECK(contains(saved[0].error.value_or(Error{Error::Code::other, ""}).what(), "not in the host's memory"));
    CHECK(contains(loaded[0].error.value_or(Error{Error::Code::other, ""}).what(), "not in the host's memory"));
    CHECK(loaded[1].size == plain.size());
  }
  const auto save = [&] { context.encode_into(items.get(), plain.size(), {misplaced.get(), encoded.size()}); };
  CHECK(code_of(save) == Error::Code::invalid_argument);
}

TEST_CASE("a batch, or one large frame, may hold more runs than the pinned memory") {
  pipeline::Pipeline pipeline{engine::make_gpu_engine(0, engine::Memory::device)};
  Random random{1};
  const Data plain = random_runs(random, {.size = 16 * default_frame_size + 5, .width = 2, .mean_run = 4});
  for (const int level : {0, 4}) {
    require_device_matches_host(pipeline, gpu_memory(), plain, {.level = level, .width = 2, .threads = 1}, random);
  }
}

TEST_CASE("a fill may be longer than a run can be") {
  constexpr size_t size = (size_t{1} << 32) + 1000;
  const Data encoded = write_frames(1, [](size_t) { return Fill{bytes_of("x"), size}; });
  cudart::DeviceBuffer buffer;
  std::byte* plain = buffer.reserve(size).data();
  CudaContext context;
  REQUIRE(context.decode_into(Reader{encoded}, plain, size) == size);
  CHECK(first_difference(context.encode(plain, size), encoded) == no_difference);
}

TEST_CASE("a context saves to a file, and loads all of it or a range") {
  const Data plain = some_runs(3 * default_frame_size);
  const Folder folder;
  CudaContext context;
  context.encode_file(on_gpu(plain).get(), plain.size(), folder / "saved", {.level = 1});
  CHECK(first_difference(folder.read("saved"), encode(plain, {.level = 1})) == no_difference);

  const Reader reader{folder / "saved"};
  const auto out = on_gpu(Data(plain.size()));
  CHECK(context.read(reader, plain.size() - 100, out.get(), 999) == 100);
  CHECK(first_difference(on_host(out.get(), 100), ByteView{plain}.last(100)) == no_difference);
  CHECK(context.decode_into(reader, out.get(), plain.size()) == plain.size());
  CHECK(first_difference(on_host(out.get(), plain.size()), plain) == no_difference);
}

TEST_CASE("a context refuses what does not fit, damage and host memory, and is then as good as new") {
  Data plain = some_runs(20 * default_frame_size);
  const Data encoded = encode(plain);
  Data damaged = encoded;
  damaged[damaged.size() / 2] ^= std::byte{1};
  const auto out = on_gpu(Data(plain.size(), ~plain.back()));
  CudaContext context;
  const auto load = [&](ByteView file, void* to, size_t size) {
    return failure_of([&] { context.decode_into(Reader{file, {.threads = 2}}, to, size); });
  };
  CHECK(contains(load(encoded, out.get(), plain.size() - 1), "does not fit"));
  CHECK(on_host(out.get() + plain.size() - 1, 1)[0] == ~plain.back());
  CHECK(load(damaged, out.get(), plain.size()).starts_with("offset "));
  CHECK(contains(load(encoded, plain.data(), plain.size()), "not all in a GPU's memory"));
  CHECK(load(encoded, out.get(), plain.size()).empty());

  Data buffer(encoded.size() / 2);
  CHECK(contains(failure_of([&] { context.encode_into(out.get(), plain.size(), buffer); }), "does not fit"));
  CHECK(first_difference(context.encode(out.get(), plain.size()), encoded) == no_difference);
}

TEST_CASE("a context follows the work on the caller's stream") {
  const Data plain = some_runs(default_frame_size);
  const Data encoded = encode(plain);
  const auto model = on_gpu(plain);
  const auto items = on_gpu(plain);
  const auto stream = cudart::make_stream();
  CudaContext context;
  // Warm, since making its buffers may wait for the whole device.
  context.decode_into(Reader{context.encode(items.get(), plain.size())}, items.get(), plain.size());

  hold_up(stream.get());
  check(cudaMemsetAsync(items.get(), 0, plain.size(), stream.get()), "clear");
  context.decode_into(Reader{encoded}, items.get(), plain.size(), stream.get());
  check(cudaStreamSynchronize(stream.get()), "wait");
  CHECK(first_difference(on_host(items.get(), plain.size()), plain) == no_difference);

  check(cudaMemsetAsync(items.get(), 0, plain.size(), stream.get()), "clear");
  hold_up(stream.get());
  check(cudaMemcpyAsync(items.get(), model.get(), plain.size(), cudaMemcpyDeviceToDevice, stream.get()), "copy");
  CHECK(first_difference(context.encode(items.get(), plain.size(), {}, stream.get()), encoded) == no_difference);
}

TEST_CASE("threads may share a context") {
  CudaContext context;
  std::vector<std::future<int64_t>> differences(4);
  for (uint64_t seed = 0; seed < differences.size(); ++seed) {
    differences[seed] = std::async(std::launch::async, [&context, seed] {
      const Data plain = some_runs(3 * default_frame_size, seed);
      return first_difference(context.encode(on_gpu(plain).get(), plain.size()), encode(plain));
    });
  }
  for (auto& difference : differences) CHECK(difference.get() == no_difference);
}

TEST_CASE("each device is used while it is current, and stays so") {
  int devices = 0;
  check(cudaGetDeviceCount(&devices), "count devices");
  const Data plain = some_runs(2 * default_frame_size);
  CudaContext context;
  for (int device = devices - 1; device >= 0; --device) {
    check(cudaSetDevice(device), "select a device");
    const auto items = on_gpu(plain);
    CHECK(context.encode(items.get(), plain.size()) == encode(plain, {.device = Device::gpu, .gpu = 0}));
    CHECK(cudart::current_device() == device);
  }
}

TEST_CASE("the gpu engine leaves a thread without a CUDA context as it finds it") {
  const Data plain = some_runs(3 * default_frame_size);
  const std::unique_ptr<void, int (*)(void*)> driver{dlopen("libcuda.so.1", RTLD_LAZY), dlclose};
  const auto get_context = reinterpret_cast<decltype(&cuCtxGetCurrent)>(dlsym(driver.get(), "cuCtxGetCurrent"));
  std::jthread{[&] {
    CHECK(decode(encode(plain, {.device = Device::gpu}), {.device = Device::gpu}) == plain);
    CUcontext context = nullptr;
    CHECK(get_context(&context) == CUDA_SUCCESS);
    CHECK(context == nullptr);
  }};
}

TEST_CASE("a forked child is told that CUDA is gone, can destroy its contexts, and can use the CPU") {
  const Data plain = some_runs(8 * default_frame_size);
  const auto items = on_gpu(plain);
  std::optional<CudaContext> device_context{std::in_place};
  std::optional<Context> host_context{Options{.device = Device::gpu}};
  const Data encoded = device_context->encode(items.get(), plain.size());
  REQUIRE(host_context->encode(plain) == encoded);
  CHECK(holds_in_a_child([&] {
    const bool is_refused = code_of([&] { device_context->encode(items.get(), plain.size()); }) == Error::Code::gpu &&
                            code_of([&] { host_context->encode(plain); }) == Error::Code::gpu;
    device_context.reset();
    host_context.reset();
    return is_refused && encode(plain) == encoded;
  }));
  CHECK(device_context->encode(items.get(), plain.size()) == encoded);
}

}  // namespace streak::test
