// How the kernels get along with graphs, other streams and a device that is nearly full.
#include <cuda/atomic>
#include <future>
#include <numeric>

#include <streak/device.cuh>

#include "harness.cuh"
#include "samples.hpp"

namespace streak::test {
namespace {

// A decode with light and heavy tiles, then an encode of its output. They share their scratch.
class RoundTrip {
 public:
  explicit RoundTrip(uint64_t seed) : RoundTrip{sample(seed)} {}

  cudaError_t queue(cudaStream_t stream) const {
    size_t bytes = temp_bytes;
    const cudaError_t status = device::decode(temp_.data(), bytes, values_.data(), counts_.data(), runs, items_.data(),
                                              size_, totals_.data(), stream);
    if (status != cudaSuccess) return status;
    return device::encode(temp_.data(), bytes, static_cast<const uint32_t*>(items_.data()), size_, found_values_.data(),
                          found_counts_.data(), runs, totals_.data() + 1, stream);
  }

  // Also wipes the results, so that the next trip has to write them again.
  void verify() const {
    CHECK(totals_.read() == Lengths{size_, runs});
    CHECK(first_difference(items_.read(), reference_decode(expected_.values, expected_.lengths)) == no_difference);
    CHECK(first_difference(found_values_.read(), expected_.values) == no_difference);
    CHECK(first_difference(found_counts_.read(), narrowed<uint32_t>(expected_.lengths)) == no_difference);
    check(cudaMemset(totals_.data(), 0, 2 * sizeof(int64_t)));
    check(cudaMemset(items_.data(), 0, size_ * sizeof(uint32_t)));
    check(cudaDeviceSynchronize());
  }

 private:
  static constexpr int64_t runs = 100'000;
  static constexpr size_t temp_bytes = 1 << 16;

  static Encoded<uint32_t> sample(uint64_t seed) {
    Random random{seed};
    Lengths lengths(runs);
    for (int64_t& length : lengths) length = 1 + below(random, 5);
    for (int giant = 0; giant < 3; ++giant) lengths[below(random, runs)] = 300'000;
    return {random_values<uint32_t>(random, runs), lengths};
  }

  explicit RoundTrip(Encoded<uint32_t> sample)
      : expected_{std::move(sample)}, size_{std::reduce(expected_.lengths.begin(), expected_.lengths.end())} {}

  Encoded<uint32_t> expected_;
  int64_t size_;
  Input<uint32_t> values_{expected_.values};
  Input<uint32_t> counts_{narrowed<uint32_t>(expected_.lengths)};
  Output<uint32_t> items_{static_cast<size_t>(size_)};
  Output<uint32_t> found_values_{runs};
  Output<uint32_t> found_counts_{runs};
  Output<int64_t> totals_{2};
  Output<std::byte> temp_{temp_bytes};
};

TEST_CASE("a captured graph can be replayed") {
  const RoundTrip trip{1};
  const Stream stream = make_stream();
  check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
  check(trip.queue(stream.get()));
  cudaGraph_t captured = nullptr;
  check(cudaStreamEndCapture(stream.get(), &captured));
  const Owner<cudaGraph_t, cudaGraphDestroy> graph{captured};
  cudaGraphExec_t instantiated = nullptr;
  check(cudaGraphInstantiate(&instantiated, graph.get()));
  const Owner<cudaGraphExec_t, cudaGraphExecDestroy> executable{instantiated};

  for (int replay = 0; replay < 3; ++replay) {
    check(cudaGraphLaunch(executable.get(), stream.get()));
    trip.verify();
  }
}

TEST_CASE("many host threads call at once, each on its own stream") {
  constexpr int threads = 8;
  std::vector<RoundTrip> trips;
  std::vector<Stream> streams;
  for (int seed = 0; seed < threads; ++seed) {
    trips.emplace_back(seed);
    streams.push_back(make_stream());
  }
  std::vector<std::future<cudaError_t>> calls(threads);
  for (int k = 0; k < threads; ++k) {
    calls[k] = std::async(std::launch::async, [&, k] {
      cudaError_t status = cudaSuccess;
      for (int repeat = 0; repeat < 5 && status == cudaSuccess; ++repeat) status = trips[k].queue(streams[k].get());
      return status;
    });
  }
  for (auto& call : calls) check(call.get());
  for (const RoundTrip& trip : trips) trip.verify();
}

struct Crowd {
  int arrived;
  int released;
  int gave_up;
};

// Holds its shared memory until it is released. It gives up after some seconds, so that a deadlock fails the test.
__global__ void occupy(Crowd* crowd) {
  constexpr long long patience_cycles = 10'000'000'000;
  atomicAdd(&crowd->arrived, 1);
  const cuda::atomic_ref<int, cuda::thread_scope_device> released{crowd->released};
  for (const long long start = clock64(); released.load() == 0; __nanosleep(1000)) {
    if (clock64() - start < patience_cycles) continue;
    atomicAdd(&crowd->gave_up, 1);
    return;
  }
}

// Tools that run one kernel at a time, such as the sanitizers, cannot run this suite.
TEST_CASE("the kernels finish when only one of their blocks fits on the device" * doctest::test_suite("crowded")) {
  constexpr int room_for_one_block = 46 << 10;  // Each needs between a half of this and all of it.
  int multiprocessors = 0;
  int all_shared = 0;
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  check(cudaDeviceGetAttribute(&all_shared, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  check(cudaFuncSetAttribute(occupy, cudaFuncAttributeMaxDynamicSharedMemorySize, all_shared));
  check(cudaFuncSetAttribute(occupy, cudaFuncAttributePreferredSharedMemoryCarveout, cudaSharedmemCarveoutMaxShared));

  const RoundTrip trip{1};
  const Stream stream = make_stream();
  check(trip.queue(stream.get()));  // Loading a kernel may wait for an idle device, so do that now.
  trip.verify();

  const Output<Crowd> crowd{1};
  check(cudaMemset(crowd.data(), 0, sizeof(Crowd)));
  check(cudaDeviceSynchronize());
  const Stream full = make_stream();
  const Stream nearly_full = make_stream();
  occupy<<<multiprocessors - 1, 1, all_shared, full.get()>>>(crowd.data());
  check(cudaGetLastError());
  occupy<<<1, 1, all_shared - room_for_one_block, nearly_full.get()>>>(crowd.data());
  check(cudaGetLastError());
  for (int arrived = 0; arrived < multiprocessors;) {
    check(cudaMemcpyAsync(&arrived, &crowd.data()->arrived, sizeof(int), cudaMemcpyDeviceToHost, stream.get()));
    check(cudaStreamSynchronize(stream.get()));
  }

  check(trip.queue(stream.get()));
  check(cudaMemsetAsync(&crowd.data()->released, 1, sizeof(int), stream.get()));
  CHECK(crowd.read().front().gave_up == 0);
  trip.verify();
}

}  // namespace
}  // namespace streak::test
