#include "support/instruction_set.hpp"

#include <algorithm>
#include <atomic>

namespace streak {
namespace {

std::atomic<InstructionSet> limit{InstructionSet::avx512};

InstructionSet detect() {
#ifdef __x86_64__
  const bool sse4 = __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt") &&
                    __builtin_cpu_supports("pclmul") && __builtin_cpu_supports("aes");
  const bool avx2 = sse4 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                    __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma");
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  if (avx512) return InstructionSet::avx512;
  if (avx2) return InstructionSet::avx2;
  if (sse4) return InstructionSet::sse4;
#endif
  return InstructionSet::baseline;
}

}  // namespace

InstructionSet instruction_set() { return std::min(detect(), limit.load(std::memory_order_relaxed)); }

void limit_instruction_set(InstructionSet most) { limit = most; }

}  // namespace streak
