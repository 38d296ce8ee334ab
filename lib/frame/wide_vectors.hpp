#pragma once

namespace streak {

#ifdef __x86_64__

template <class Work>
[[gnu::target("avx2,bmi,bmi2,popcnt"), gnu::flatten]] auto compiled_for_avx2(const Work& work) {
  return work();
}

// Calls `work`, as compiled for this processor: x86-64's baseline can neither count bits nor narrow a vector of words.
template <class Work>
auto with_wide_vectors(const Work& work) {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") ? compiled_for_avx2(work) : work();
}

#else

template <class Work>
auto with_wide_vectors(const Work& work) {
  return work();
}

#endif

}  // namespace streak
