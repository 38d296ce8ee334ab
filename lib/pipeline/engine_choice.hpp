// The rule behind `--device auto`. man/streak-performance.7.md has the measurements.
#pragma once

#include <cstddef>
#include <cstdint>

namespace streak::pipeline {

enum class Direction : uint8_t { encode, decode };

// Whether the gpu engine, with the time that CUDA takes to start, is no slower than the cpu engine.
bool gpu_pays(Direction direction, uint64_t plain_size, size_t threads);

}  // namespace streak::pipeline
