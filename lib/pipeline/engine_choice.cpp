#include "pipeline/engine_choice.hpp"

namespace streak::pipeline {

bool gpu_pays(Direction direction, uint64_t plain_size, size_t threads) {
  constexpr uint64_t GiB = uint64_t{1} << 30;
  return threads == 1 && plain_size >= (direction == Direction::encode ? 12 : 8) * GiB;
}

}  // namespace streak::pipeline
