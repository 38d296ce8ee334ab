#include "pipeline/engine_choice.hpp"

namespace streak::pipeline {

bool gpu_pays(Direction direction, uint64_t plain_size, size_t threads) {
  constexpr uint64_t GiB = uint64_t{1} << 30;
  // To encode, it takes the search off the threads, and saves a lone one up to 0.11 s a GiB. CUDA costs 0.35 s.
  if (direction == Direction::encode) return threads == 1 && plain_size >= 6 * GiB;
  // To decode, it takes expansion off the threads. Three of them already outrun the bus.
  return (threads == 1 && plain_size >= 8 * GiB) || (threads == 2 && plain_size >= 24 * GiB);
}

}  // namespace streak::pipeline
