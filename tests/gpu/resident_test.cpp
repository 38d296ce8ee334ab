#include "support/resident.hpp"

#include <doctest/doctest.h>

#include <future>
#include <thread>

#include <streak/cuda.hpp>

#include "engine/gpu/resources.hpp"
#include "support/codec.hpp"
#include "support/files.hpp"

namespace streak::test {
namespace {

using engine::gpu::check;

std::shared_ptr<std::byte> on_gpu(ByteView bytes) { return engine::make_resident_copy(bytes, 0); }

ResidentMemory gpu_memory() { return {.copy_in = on_gpu, .copy_out = engine::copy_to_host}; }

Data on_host(const std::byte* bytes, size_t size) {
  Data copy(size);
  engine::copy_to_host({bytes, size}, copy);
  return copy;
}

Data some_runs(size_t size, uint64_t seed = 1) {
  Random random{seed};
  return random_runs(random, {.size = size, .width = 4, .mean_run = 100});
}

// Holds the stream up for long enough that work which does not wait for it would come first.
void dawdle(cudaStream_t stream) {
  const auto sleep = [](void* /*nothing*/) { std::this_thread::sleep_for(std::chrono::milliseconds{100}); };
  check(cudaLaunchHostFunc(stream, sleep, nullptr), "hold up a stream");
}

}  // namespace

TEST_CASE("a GPU's memory gives the same file as the host's, and comes back") {
  pipeline::ResidentCodec codec;
  for (uint64_t seed = 0; seed < 400; ++seed) require_resident_matches_host(codec, gpu_memory(), seed, 0);
  for (uint64_t seed = 0; seed < 32; ++seed) require_resident_matches_host(codec, gpu_memory(), seed, 4);
}

TEST_CASE("a batch may hold frames of every kind") {
  pipeline::ResidentCodec codec;
  for (uint64_t seed = 0; seed < 6; ++seed) {
    INFO("seed ", seed);
    Random random{seed};
    const Options options{.level = static_cast<int>(seed % 3), .threads = 1 + seed % 2};
    require_resident_matches_host(codec, gpu_memory(), random_patchwork(random, 24), options, random);
  }
}

TEST_CASE("a batch, or one large frame, may hold more runs than the pinned memory") {
  pipeline::ResidentCodec codec;
  Random random{1};
  const Data plain = random_runs(random, {.size = 16 * grid_bytes + 5, .width = 2, .mean_run = 4});
  for (const int level : {0, 4}) {
    require_resident_matches_host(codec, gpu_memory(), plain, {.level = level, .width = 2, .threads = 1}, random);
  }
}

TEST_CASE("a fill may be longer than a run can be") {
  constexpr size_t size = (size_t{1} << 32) + 1000;
  const Data encoded = write_frames(1, [](size_t) { return Fill{bytes_of("x"), size}; });
  engine::gpu::DeviceBuffer buffer;
  std::byte* plain = buffer.reserve(size);
  CudaContext context;
  REQUIRE(context.decode_into(Reader{encoded}, plain, size) == size);
  CHECK(first_difference(context.encode(plain, size), encoded) == no_difference);
}

TEST_CASE("a context saves to a file, and loads all of it or a range") {
  const Data plain = some_runs(3 * grid_bytes);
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
  Data plain = some_runs(20 * grid_bytes);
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

  Data room(encoded.size() / 2);
  CHECK(contains(failure_of([&] { context.encode_into(out.get(), plain.size(), room); }), "does not fit"));
  CHECK(first_difference(context.encode(out.get(), plain.size()), encoded) == no_difference);
}

TEST_CASE("a context follows the work on the caller's stream") {
  const Data plain = some_runs(grid_bytes);
  const Data encoded = encode(plain);
  const auto model = on_gpu(plain);
  const auto items = on_gpu(plain);
  const auto stream = engine::gpu::make_stream();
  CudaContext context;
  // Warm, since making its buffers may wait for the whole device.
  context.decode_into(Reader{context.encode(items.get(), plain.size())}, items.get(), plain.size());

  dawdle(stream.get());
  check(cudaMemsetAsync(items.get(), 0, plain.size(), stream.get()), "clear");
  context.decode_into(Reader{encoded}, items.get(), plain.size(), stream.get());
  check(cudaStreamSynchronize(stream.get()), "wait");
  CHECK(first_difference(on_host(items.get(), plain.size()), plain) == no_difference);

  check(cudaMemsetAsync(items.get(), 0, plain.size(), stream.get()), "clear");
  dawdle(stream.get());
  check(cudaMemcpyAsync(items.get(), model.get(), plain.size(), cudaMemcpyDeviceToDevice, stream.get()), "copy");
  CHECK(first_difference(context.encode(items.get(), plain.size(), {}, stream.get()), encoded) == no_difference);
}

TEST_CASE("threads may share a context") {
  CudaContext context;
  std::vector<std::future<int64_t>> differences(4);
  for (uint64_t seed = 0; seed < differences.size(); ++seed) {
    differences[seed] = std::async(std::launch::async, [&context, seed] {
      const Data plain = some_runs(3 * grid_bytes, seed);
      return first_difference(context.encode(on_gpu(plain).get(), plain.size()), encode(plain));
    });
  }
  for (auto& difference : differences) CHECK(difference.get() == no_difference);
}

TEST_CASE("each device is used while it is current, and stays so") {
  int devices = 0;
  check(cudaGetDeviceCount(&devices), "count devices");
  const Data plain = some_runs(2 * grid_bytes);
  CudaContext context;
  for (int device = devices - 1; device >= 0; --device) {
    const auto items = engine::make_resident_copy(plain, device);
    CHECK(context.encode(items.get(), plain.size()) == encode(plain, {.device = Device::gpu, .gpu = 0}));
    CHECK(engine::gpu::current_device() == device);
  }
}

}  // namespace streak::test
