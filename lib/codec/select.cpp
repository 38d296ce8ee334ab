#include "codec/select.hpp"

#include "codec/bitpacked/cpu.hpp"
#include "codec/checksum.hpp"
#include "codec/detect_stride.hpp"
#include "codec/frame_class.hpp"
#include "codec/items.hpp"
#include "codec/sparse.hpp"
#include "codec/trials.hpp"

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
  if (frame_class == FrameClass::noise)
    return {{.sparse = has_time ? 96U : 88U, .runs = 100, .rows = 100}, {.mixed = 115}};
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

class Selector {
 public:
  Selector(const Runs& runs, const Level& level, Trials& trials) : runs_{&runs}, level_{&level}, trials_{&trials} {}

  void run() {
    const bool has_sure_stride = runs_->stride > 0 && runs_->stride_certainty != Certainty::doubtful;
    const FrameClass frame_class = classify(count_lengths(runs_->list.lengths), has_sure_stride);
    if (frame_class == FrameClass::labels && level_->predicts()) {
      const Candidate mixed{Coding::mixed, runs_->stride};
      const bool mixes = level_->codings.has(Coding::mixed) && estimate(mixed) < unsuited;
      pack(mixes ? mixed : Candidate{Coding::linked, runs_->stride});
      // A GPU comes as far as this. See engine/gpu/encode_kernels.cu.
      if (trials_->is_final() && !level_->is_thorough) return;
    }
    if (level_->predicts()) look_further();
    const Plan plan = plan_for(frame_class, has_time());
    if (!packed_) pack_first(plan.first);
    pack_second(plan.second);
  }

 private:
  struct Rated {
    Candidate candidate;
    size_t rating;
  };

  // In place of an estimate. It is above any, even at the highest weight.
  static constexpr size_t unsuited = size_t{1} << 40;

  size_t count() const { return runs_->list.count(); }
  bool has_time() const { return level_->is_thorough || count() <= 4 * level_->sample_runs; }
  size_t sample_runs() const { return std::min(count(), level_->sample_runs); }

  // The stride that was found may be that of letters; and a slice can be more like the one before than a row is.
  void look_further() {
    far_ = find_far_repeats(runs_->list, runs_->stride);
    if (runs_->stride_certainty == Certainty::given) return;
    strides_ = {runs_->stride, runs_->stride_certainty == Certainty::sure ? find_stride_by_margins(runs_->list) : 0,
                far_.slice};
  }

  size_t estimate(Candidate candidate) {
    const auto known = std::ranges::find(estimates_, candidate, &Rated::candidate);
    if (known != estimates_.end()) return known->rating;
    size_t size = 0;
    if (sample_runs() == count() || 3 * candidate.stride <= runs_->size / runs_->list.width * sample_runs() / count()) {
      size = trials_->estimate(candidate, sample_runs()).value_or(unsuited);
    } else {  // The sample has too few rows. A stride that was found by what comes again at it is then trusted.
      size = candidate.stride == runs_->stride || candidate.stride == far_.slice ? 1 : unsuited;
    }
    estimates_.push_back({candidate, size});
    return estimates_.back().rating;
  }

  bool pack(Candidate candidate) {
    tried_.push_back(candidate);
    const bool suits = trials_->pack(candidate);
    if (suits) packed_ = candidate;
    return suits;
  }

  // Each with its weight. None has been tried.
  std::vector<Rated> candidates_of(Weights weights) const {
    const auto is_short = [](uint32_t length) { return length <= 4; };
    const auto sample = runs_->list.middle(sample_runs()).lengths;
    if (2 * std::ranges::count_if(sample, is_short) <= std::ssize(sample)) weights.sparse = 0;
    // zstd finds far repeats better where values and lengths stay together.
    if (far_.are_many) weights.sparse = std::min<size_t>(weights.sparse, 88);
    std::vector<Rated> all;
    const auto add = [&](Candidate candidate, size_t weight) {
      const bool is_new =
          std::ranges::count(tried_, candidate) + std::ranges::count(all, candidate, &Rated::candidate) == 0;
      if (weight > 0 && level_->codings.has(candidate.coding) && is_new) all.push_back({candidate, weight});
    };
    add({Coding::sparse}, weights.sparse);
    add({Coding::runs}, weights.runs);
    for (const size_t stride : strides_) {
      if (stride == 0) continue;
      add({Coding::linked, stride}, weights.linked);
      add({Coding::rows, stride}, weights.rows);
      if (stride != far_.slice && (!packed_ || packed_->coding != Coding::mixed))
        add({Coding::mixed, stride}, weights.mixed);
    }
    return all;
  }

  // What a second candidate's weighted estimate must be below.
  size_t size_to_beat() {
    const Coding coding = packed_->coding;
    // `mixed` and `linked` do not use repeats, and a sample does not show how much that loses.
    if (coding == Coding::mixed) return far_.are_many ? unsuited : 100 * estimate(*packed_);
    if (coding == Coding::linked) return unsuited;
    if (has_time()) return 105 * estimate(*packed_);
    // Where zstd has found nearly all again, it has been very fast too, and little is left to gain.
    return 8 * trials_->size() < count() ? 0 : 100 * estimate(*packed_);
  }

  void pack_first(const Weights& weights) {
    const auto candidates = candidates_of(weights);
    pack(candidates.size() == 1 ? candidates.front().candidate : by_estimate(candidates).front().candidate);
  }

  void pack_second(const Weights& weights) {
    const auto candidates = candidates_of(weights);
    const size_t to_beat = candidates.empty() ? 0 : size_to_beat();
    if (to_beat == 0) return;
    for (const auto& [candidate, size] : by_estimate(candidates)) {
      if (size >= to_beat || pack(candidate)) return;
    }
  }

  // From their weights to their weighted estimates, the least first.
  std::vector<Rated> by_estimate(std::vector<Rated> candidates) {
    for (auto& [candidate, rating] : candidates) rating *= estimate(candidate);
    std::ranges::stable_sort(candidates, {}, &Rated::rating);
    return candidates;
  }

  const Runs* runs_;
  const Level* level_;
  Trials* trials_;
  FarRepeats far_;
  std::array<size_t, 3> strides_{runs_->stride};  // 0 for none.
  std::vector<Rated> estimates_;
  std::vector<Candidate> tried_;
  std::optional<Candidate> packed_;  // The last.
};

// Its check is of the payload.
PackedFrame plain_frame(FrameHeader header, ByteView payload) {
  header.payload_size = static_cast<uint32_t>(payload.size());
  header.content_check = CheckedPieces{header.coding, payload}.checksum();
  return {header, payload};
}

PackedFrame stored(ByteView plain) { return plain_frame({.coding = Coding::stored, .size = plain.size()}, plain); }

PackedFrame bitpack_or_store(const Runs& runs, Payload& payload, Workspace& workspace) {
  if (bitpacked::pack(runs, workspace, payload)) {
    const auto count = static_cast<uint32_t>(runs.list.count());
    return plain_frame({.coding = Coding::bitpacked, .layout = runs.layout(), .size = runs.size, .runs = count},
                       payload);
  }
  payload.resize(runs.size);
  std::byte* out = std::ranges::copy(runs.head, payload.data()).out;
  by_width(runs.list.width, [&](auto width) {
    for (size_t run = 0; run < runs.list.count(); ++run) {
      for (uint32_t left = runs.list.lengths[run]; left > 0; --left, out += width)
        std::memcpy(out, &runs.list.values[run * width], width);
    }
  });
  std::ranges::copy(runs.tail, out);
  return stored(payload);
}

}  // namespace

PackedFrame pack(const Fill& fill) {
  const ByteView pattern = fill.pattern();
  return plain_frame({.coding = Coding::fill, .layout = {.width = pattern.size()}, .size = fill.size(), .runs = 1},
                     pattern);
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
