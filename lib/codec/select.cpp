#include "codec/select.hpp"

#include "codec/bitpacked/cpu.hpp"
#include "codec/checksum.hpp"
#include "codec/detect_stride.hpp"
#include "codec/frame_class.hpp"
#include "codec/sparse.hpp"
#include "codec/trials.hpp"
#include "runs/kernels.hpp"

namespace streak::codec {
namespace {

// How an estimate counts, in percent, for each coding that is a candidate. One that takes more time to pack or to load
// must be clearly smaller.
struct Weights {
  size_t sparse = 0;
  size_t runs = 0;
  size_t linked = 0;
  size_t rows = 0;
  size_t mixed = 0;
};

// A frame is packed by the best candidate of the first weights, and then by the best of the second if that promises a
// gain. But labels are first packed from their rows, unless that is given up.
struct Plan {
  Weights first;
  Weights second;
};

// A thorough level has time to spare, and so has a frame of few runs.
constexpr Plan plan_for(FrameClass frame_class, bool has_time) {
  constexpr Weights without_rows{.sparse = 100, .runs = 100};
  // The sparse coding is close to zstd alone, and so the safe choice for noise.
  if (frame_class == FrameClass::noise) {
    const Weights first{.sparse = 88, .runs = 100, .rows = 100};
    return {first, has_time ? Weights{.sparse = 100, .runs = 100, .rows = 100, .mixed = 115} : Weights{}};
  }
  if (has_time) return {without_rows, {.runs = 100, .linked = 102, .rows = 100, .mixed = 100}};
  if (frame_class == FrameClass::enlarged) return {without_rows, {}};
  return {without_rows, {.runs = 100, .linked = 108, .rows = 114}};
}

LengthCounts count_lengths(std::span<const uint32_t> lengths) {
  uint32_t single = 0;
  uint32_t regular = 0;
  for (const uint32_t length : lengths) single += length == 1 ? 1U : 0U;
  for (size_t run = 2; run < lengths.size(); ++run)
    regular += LengthCounts::is_regular(lengths[run], lengths[run - 2]) ? 1U : 0U;
  return {.runs = lengths.size(), .single = single, .regular = regular};
}

constexpr size_t weight_of(Coding coding, const Weights& weights) {
  if (coding == Coding::sparse) return weights.sparse;
  if (coding == Coding::runs) return weights.runs;
  if (coding == Coding::linked) return weights.linked;
  return coding == Coding::rows ? weights.rows : weights.mixed;
}

class Selector {
 public:
  Selector(const Runs& runs, const Level& level, Trials& trials) : runs_{&runs}, level_{&level}, trials_{&trials} {
    add_option({Coding::sparse});
    add_option({Coding::runs});
    add_stride(runs.stride);
  }

  void run() {
    const bool has_sure_stride = runs_->stride > 0 && runs_->stride_certainty != Certainty::doubtful;
    const FrameClass frame_class = classify(count_lengths(runs_->list.lengths), has_sure_stride);
    if (frame_class == FrameClass::labels && level_->predicts()) {
      const bool mixes =
          level_->codings.has(Coding::mixed) && estimate(option_for({Coding::mixed, runs_->stride})) < unsuited;
      pack(option_for({mixes ? Coding::mixed : Coding::linked, runs_->stride}));
      // A GPU comes as far as this. See engine/gpu/pack_kernels.cu.
      if (trials_->is_final() && !level_->is_thorough) return;
    }
    if (level_->predicts()) look_further();
    const Plan plan = plan_for(frame_class, has_time());
    if (packed_ == nullptr) pack_first(plan.first);
    pack_second(plan.second);
  }

 private:
  struct Option {
    Candidate candidate;
    std::optional<Estimate> estimate;
    bool is_tried = false;
  };

  // In place of an estimate: below and above any, whatever the weights.
  static constexpr size_t trusted = 1;
  static constexpr size_t unsuited = size_t{1} << 40;

  size_t count() const { return runs_->list.count(); }
  bool has_time() const { return level_->is_thorough || count() <= 4 * level_->sample_runs; }
  size_t sample_runs() const { return std::min(count(), level_->sample_runs); }
  std::span<Option> options() { return std::span{options_}.first(option_count_); }

  // It is added if it is new.
  Option& option_for(Candidate candidate) {
    const auto found = std::ranges::find(options(), candidate, &Option::candidate);
    return found != options().end() ? *found : options_.at(option_count_++) = {candidate};
  }

  void add_option(Candidate candidate) {
    if (level_->codings.has(candidate.coding)) option_for(candidate);
  }

  void add_stride(size_t stride) {
    if (stride == 0) return;
    add_option({Coding::linked, stride});
    add_option({Coding::rows, stride});
    if (stride != far_.slice) add_option({Coding::mixed, stride});
  }

  // The stride that was found may be that of letters; and a slice can be more like the one before than a row is.
  void look_further() {
    far_ = find_far_repeats(runs_->list, runs_->stride);
    if (runs_->stride_certainty == Certainty::sure) add_stride(find_stride_by_margins(runs_->list));
    if (runs_->stride_certainty != Certainty::given) add_stride(far_.slice);
  }

  // Whether zstd has found nearly all again. It has been very fast then, and little is left to gain.
  bool has_found_repeats() const {
    return packed_ != nullptr && !predicts(packed_->candidate.coding) && !has_time() && 8 * trials_->size() < count();
  }

  // Each sample is packed once.
  Estimate sampled(Option& option) {
    if (!option.estimate)
      option.estimate = trials_->estimate(option.candidate, sample_runs()).value_or(Estimate{unsuited});
    return *option.estimate;
  }

  size_t estimate(Option& option) {
    const size_t stride = option.candidate.stride;
    if (option.candidate.coding == Coding::mixed) {
      // Mixing a sample would take too long. It gains about a quarter on `rows`, where most values are found nearby.
      const Estimate rows = sampled(option_for({Coding::rows, stride}));
      return 2 * rows.unpredicted < sample_runs() ? rows.size * 3 / 4 : unsuited;
    }
    const size_t sample_items = runs_->size / runs_->list.width * sample_runs() / count();
    if (sample_runs() < count() && 3 * stride > sample_items) {
      // The sample has too few rows. A stride that was found by what comes again at it still gets the second try.
      const bool was_found = stride == runs_->stride || stride == far_.slice;
      return was_found && packed_ != nullptr && !has_found_repeats() ? trusted : unsuited;
    }
    return sampled(option).size;
  }

  bool pack(Option& option) {
    option.is_tried = true;
    const bool suits = trials_->pack(option.candidate);
    if (suits) packed_ = &option;
    return suits;
  }

  // Of those not yet tried, the one whose weighted estimate is least, if that is below `to_beat`.
  Option* best_option(const Weights& weights, size_t to_beat) {
    Option* best = nullptr;
    for (Option& option : options()) {
      const size_t weight = option.is_tried ? 0 : weight_of(option.candidate.coding, weights);
      if (weight == 0 || weight * estimate(option) >= to_beat) continue;
      to_beat = weight * estimate(option);
      best = &option;
    }
    return best;
  }

  void pack_first(Weights weights) {
    const auto sample = runs_->list.middle(sample_runs()).lengths;
    // Single items on a background make half of the runs short.
    if (5 * std::ranges::count_if(sample, [](uint32_t length) { return length <= 4; }) <= 2 * std::ssize(sample))
      weights.sparse = 0;
    // zstd finds far repeats better where values and lengths stay together.
    if (far_.are_many) weights.sparse = std::min<size_t>(weights.sparse, 88);
    Option* best = weights.sparse + weights.rows > 0 ? best_option(weights, SIZE_MAX) : nullptr;
    pack(best != nullptr ? *best : option_for({Coding::runs}));
  }

  void pack_second(Weights weights) {
    const Coding first = packed_->candidate.coding;
    if (first == Coding::mixed) weights.mixed = 0;
    const auto is_left = [&](const Option& option) {
      return !option.is_tried && weight_of(option.candidate.coding, weights) > 0;
    };
    if (std::ranges::none_of(options(), is_left)) return;
    // These two do not use repeats, and a sample does not show how much that loses.
    const bool may_miss_repeats = first == Coding::linked || (first == Coding::mixed && far_.are_many);
    // The first coding's weight: the less time is left, the more a second must promise.
    size_t weight = has_time() && first != Coding::mixed ? 105 : 100;
    if (has_found_repeats()) weight = 75;
    const size_t to_beat = may_miss_repeats ? unsuited : weight * estimate(*packed_);
    for (Option* next = nullptr; (next = best_option(weights, to_beat)) != nullptr && !pack(*next);) continue;
  }

  const Runs* runs_;
  const Level* level_;
  Trials* trials_;
  FarRepeats far_;
  std::array<Option, 11> options_;  // Two without a stride, and three for each of three strides.
  size_t option_count_ = 0;
  Option* packed_ = nullptr;  // The last.
};

// Its check is of the payload.
PackedFrame with_payload_check(FrameHeader header, ByteView payload) {
  header.payload_size = static_cast<uint32_t>(payload.size());
  header.content_check = CheckedPieces{header.coding, payload}.checksum();
  return {header, payload};
}

PackedFrame stored(ByteView plain) {
  return with_payload_check({.coding = Coding::stored, .size = plain.size()}, plain);
}

PackedFrame bitpack_or_store(const Runs& runs, Payload& payload, Workspace& workspace) {
  if (bitpacked::pack(runs, workspace, payload)) {
    const auto count = static_cast<uint32_t>(runs.list.count());
    return with_payload_check({.coding = Coding::bitpacked, .layout = runs.layout(), .size = runs.size, .runs = count},
                              payload);
  }
  payload.resize(runs.size);
  expand_frame(runs, payload, best_simd_kernels());
  return stored(payload);
}

}  // namespace

PackedFrame pack(const Fill& fill) {
  const ByteView pattern = fill.pattern();
  return with_payload_check(
      {.coding = Coding::fill, .layout = {.width = pattern.size()}, .size = fill.size(), .runs = 1}, pattern);
}

PackedFrame pack(const Bytes& bytes, const Level& level, Payload& payload, Workspace& workspace) {
  workspace.level = level;
  auto header = level.codings.has(Coding::sparse) ? pack_sparse(bytes, workspace, payload) : std::nullopt;
  if (header && payload.size() < bytes.plain.size()) {
    header->size = bytes.plain.size();
    header->payload_size = static_cast<uint32_t>(payload.size());
    return {*header, payload};
  }
  return stored(bytes.plain);
}

PackedFrame pack(const Runs& runs, const Level& level, Payload& payload, Workspace& workspace) {
  if (level.bitpacks()) return bitpack_or_store(runs, payload, workspace);
  Trials trials{runs, level, payload, workspace};
  Selector{runs, level, trials}.run();
  return trials.best();
}

}  // namespace streak::codec
