// Chooses among the copies of a function that Highway has compiled. Its own dispatch needs libhwy, which takes longer
// to load than a small file takes to encode.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace streak {

// As Highway defines them.
enum class InstructionSet : uint8_t { baseline, sse4, avx2, avx512 };

// The best that this processor has, up to the limit.
InstructionSet instruction_set();
// For tests: all sets must give the same results.
void limit_instruction_set(InstructionSet most);

// By instruction set; null where one is not compiled.
template <class Function>
Function* best_copy(const std::array<Function*, 4>& copies) {
  auto set = static_cast<size_t>(instruction_set());
  while (copies[set] == nullptr) --set;
  return copies[set];
}

}  // namespace streak

// After <hwy/highway.h>.
#define STREAK_DISPATCH(name)                               \
  ::streak::best_copy<decltype(HWY_STATIC_DISPATCH(name))>( \
      {HWY_STATIC_DISPATCH(name), HWY_CHOOSE_SSE4(name), HWY_CHOOSE_AVX2(name), HWY_CHOOSE_AVX3(name)})
