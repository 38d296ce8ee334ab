// Highway compiles this file once for each instruction set.
#include "codec/mixed/mixer.hpp"

#include <algorithm>

#include "support/instruction_set.hpp"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codec/mixed/mixer.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
#include "codec/vectors.hpp"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace streak::codec::HWY_NAMESPACE {
namespace {

void learn(Mixer::Inputs& inputs, bool bit, Probability predicted) {
  constexpr int32_t most_weight = 1 << 20;
  constexpr int32_t memory = 63;
  const Ints error = all((bit ? 65536 : 0) - static_cast<int32_t>(predicted));
  for (size_t at = 0; at < Mixer::context_count; at += vector_size) {
    const Ints change = hn::ShiftRight<16>(error * load(&inputs.logits[at]) + all(32768));
    const Ints weight = load(&inputs.weights[at]) + change;
    store(hn::Min(hn::Max(weight, all(-most_weight)), all(most_weight)), &inputs.weights[at]);

    const Ints one = hn::And(load(&inputs.counters[at]), all(65535));
    const Ints seen = hn::ShiftRight<16>(load(&inputs.counters[at]));
    const Ints step = divide(hn::ShiftLeft<1>(hn::Xor(one, all(bit ? 65535 : 0))), seen + seen + all(3));
    const Ints moved = one + step * all(bit ? 1 : -1);
    store(moved + hn::ShiftLeft<16>(hn::Min(seen + all(1), all(memory))), &inputs.counters[at]);
  }
  for (size_t i = 0; i < Mixer::context_count; ++i) {
    *inputs.counters_at[i] = inputs.counters[i];
    *inputs.weights_at[i] = inputs.weights[i];
  }
}

}  // namespace
}  // namespace streak::codec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace streak::codec {
namespace {

// Converts between probabilities and their logits, which are in 256ths.
class Logistic {
 public:
  static constexpr int most_logit = 3071;

  constexpr Logistic() {
    int logit = -most_logit;
    for (size_t cell = 0; cell < logits_.size(); ++cell) {
      while (probability(logit) < 16 * cell + 8) ++logit;
      logits_[cell] = static_cast<int16_t>(logit);
    }
  }

  static constexpr Probability probability(int logit) {
    const auto distance = static_cast<uint32_t>(logit < 0 ? -logit : logit);
    const uint32_t knot = distance / 128;
    const uint32_t lesser = (knots[knot] * (128 - distance % 128) + knots[knot + 1] * (distance % 128)) / 128;
    return logit < 0 ? lesser : 65536 - lesser;
  }

  int logit(Probability one) const { return logits_[one / 16]; }

 private:
  // 65536 / (1 + e^(i/2)), and at least 1.
  static constexpr std::array<uint32_t, 25> knots{32768, 24743, 17625, 11955, 7812, 4971, 3108, 1921, 1179,
                                                  720,   439,   267,   162,   98,   60,   36,   22,   13,
                                                  8,     5,     3,     2,     1,    1,    1};

  std::array<int16_t, 4096> logits_{};
};

constexpr Logistic logistic;

constexpr auto trust_by_seen = [] {
  std::array<uint8_t, 64> trust{};
  for (const size_t step : {3U, 8U, 31U}) {
    for (uint8_t& level : std::span{trust}.subspan(step)) ++level;
  }
  return trust;
}();

}  // namespace

Mixer::Mixer(int table_bits, size_t kinds)
    : learn_{STREAK_DISPATCH(learn)},
      table_bits_{table_bits},
      counters_{
          reinterpret_cast<Counter*>(memory_.reserve_whole((sizeof(Counter) * context_count) << table_bits).data())},
      weights_(kinds) {
  std::fill_n(counters_, context_count << table_bits, 32768);
  constexpr int32_t first_weight = 10000;
  for (Weights& weights : weights_) weights.fill(first_weight);
}

Probability Mixer::predict(Weights& weights) {
  int64_t sum = 0;
  for (size_t i = 0; i < context_count; ++i) {
    const auto counter = static_cast<uint32_t>(inputs_.counters[i]);
    const int32_t* weight = inputs_.weights_at[i] = &weights[trust_levels * i + trust_by_seen[counter >> 16]];
    const int32_t logit = inputs_.logits[i] = logistic.logit(counter % 65536);
    sum += int64_t{inputs_.weights[i] = *weight} * logit;
  }
  return Logistic::probability(
      static_cast<int>(std::clamp<int64_t>(sum >> 16, -Logistic::most_logit, Logistic::most_logit)));
}

}  // namespace streak::codec
#endif
