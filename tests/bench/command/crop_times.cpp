// crop_times FILE
//
// Prints the seconds for 64 random crops of 96^3 from a .strk file of a volume on a GPU, and for a memset of as many
// bytes. Each is one call and a wait.
#include <fmt/format.h>

#include <random>

#include <streak/array.hpp>

#include "../timing.hpp"
#include "cuda/gpu/runtime.hpp"

namespace streak::bench {
namespace {

using cudart::check;

void run(const std::string& name) {
  constexpr uint64_t side = 96;
  constexpr size_t count = 64;
  const CudaArray array{Array{name}};
  const size_t size = count * side * side * side * array.array().dtype().size();
  cudart::DeviceBuffer buffer;
  std::byte* out = buffer.reserve(size).data();
  std::mt19937_64 random{1};  // NOLINT(bugprone-random-generator-seed): each run takes the same crops.
  std::vector<int64_t> corners(3 * count);
  const double crops = median_seconds(101, [&] {
    for (size_t at = 0; at < corners.size(); ++at)
      corners[at] = static_cast<int64_t>(random() % (array.array().shape().at(at % 3) - side + 1));
    array.crops(corners, {side, side, side}, out, size);
    check(cudaStreamSynchronize(nullptr), "wait for the crops");
  });
  const double floor = median_seconds(101, [&] {
    check(cudaMemsetAsync(out, 1, size), "write the bytes");
    check(cudaStreamSynchronize(nullptr), "write the bytes");
  });
  fmt::print("{} {}\n", crops, floor);
}

}  // namespace
}  // namespace streak::bench

int main(int argc, char** argv) try {
  if (argc != 2) throw streak::Error{streak::Error::Code::other, "usage: crop_times FILE"};
  streak::bench::run(argv[1]);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
