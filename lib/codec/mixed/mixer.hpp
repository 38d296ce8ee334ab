// Predicts yes-or-no decisions from several contexts at once, and learns. All in integers, so every machine agrees.
// man/streak-mixed.5.md fixes every number here.
#pragma once

#include <array>
#include <vector>

#include "codec/mixed/range_coder.hpp"
#include "support/buffer.hpp"

namespace streak::codec {

class Mixer {
 public:
  static constexpr size_t context_count = 10;
  using Contexts = std::array<uint64_t, context_count>;  // Hashes, of which the high bits are used.

  // A counter's weight depends on how much it has seen.
  static constexpr size_t trust_levels = 4;
  using Weights = std::array<int32_t, trust_levels * context_count>;  // In 65536ths.
  using Counter = int32_t;  // The probability of a 1, and above its 16 bits how many decisions it has seen.

  // What a prediction was made from. The numbers fill whole vectors.
  struct Inputs {
    alignas(64) std::array<int32_t, 16> counters{};
    std::array<int32_t, 16> weights{};
    std::array<int32_t, 16> logits{};
    std::array<Counter*, context_count> counters_at;
    std::array<int32_t*, context_count> weights_at;
  };

  // Each context has 2^`table_bits` counters. Decisions of one kind share their weights.
  Mixer(int table_bits, size_t kinds);

  template <class Coder>
  bool code(Coder& coder, bool truth, size_t kind, const Contexts& contexts) {
    // All addresses first, so that the cache misses overlap.
    for (size_t i = 0; i < context_count; ++i) {
      inputs_.counters_at[i] = &counters_[i << table_bits_ | contexts[i] >> (64 - table_bits_)];
      inputs_.counters[i] = *inputs_.counters_at[i];
    }
    const Probability one = predict(weights_[kind]);
    const bool bit = coder.code(truth, one);
    learn_(inputs_, bit, one);
    return bit;
  }

 private:
  Probability predict(Weights& weights);

  Inputs inputs_;
  void (*learn_)(Inputs& inputs, bool bit, Probability one);
  int table_bits_;
  Buffer memory_;  // For huge pages: the counters are read at random.
  Counter* counters_;
  std::vector<Weights> weights_;
};

}  // namespace streak::codec
