#include "pipeline/engine_choice.hpp"

namespace streak::pipeline {

bool gpu_pays(Direction direction, uint64_t plain_size, size_t threads) {
  // To encode, the GPU needs each byte in pinned memory. Putting it there costs more than the cpu engine's whole
  // search.
  if (direction == Direction::encode) return false;
  // To decode, it takes expansion off the threads. Three of them already outrun the bus.
  constexpr uint64_t GiB = uint64_t{1} << 30;
  return (threads == 1 && plain_size >= 8 * GiB) || (threads == 2 && plain_size >= 24 * GiB);
}

}  // namespace streak::pipeline
