// man/streak-mixed.5.md fixes every question and context here: a change to any of them is a new coding.
#include "codec/mixed/mixed.hpp"

#include "codec/mixed/mixer.hpp"
#include "codec/mixed/neighbourhood.hpp"
#include "runs/items.hpp"

namespace streak::codec {
namespace {

enum class Question : uint8_t { goes_on, is_candidate, ends_early, upper_half, is_new, label_bit };
constexpr size_t question_count = 6;
constexpr size_t variants = 32;  // Of each question, each with its own weights.

// A context is a few numbers, hashed.
struct Context {
  template <class... Parts>
  Context(Parts... parts) {
    ((hash = std::rotl(scramble(hash), 32) + static_cast<uint64_t>(parts) + 1), ...);
  }

  uint64_t hash = 0;
};

// Small counts exactly, larger ones by their power of two.
uint64_t scale(int32_t count) {
  const auto size = static_cast<uint32_t>(count);
  return size < 8 ? size : 4 + static_cast<uint64_t>(std::bit_width(size));
}

// Bit i is set if answer i holds.
template <class... Answers>
size_t bits(Answers... answers) {
  size_t all = 0;
  int place = 0;
  ((all |= static_cast<size_t>(answers) << place++), ...);
  return all;
}

// The row above, or the slice before.
struct Reference {
  int32_t distance;    // 0: there is none.
  ptrdiff_t run = -1;  // The one that holds the item `distance` + 1 before the next.
  int32_t reach = 0;   // For how many more items that run lies beside.
};

struct Geometry {
  int32_t items, stride, slice;
};

// One walk for both directions. Encoding, `runs` is complete; decoding, it is filled in, and the truths are ignored.
template <class Coder>
class Walk {
 public:
  // `offset` is for messages.
  Walk(Coder& coder, LabelledRuns runs, Geometry geometry, uint64_t offset)
      : coder_{&coder},
        runs_{runs},
        items_{geometry.items},
        offset_{offset},
        above_{.distance = geometry.stride},
        before_{.distance = geometry.slice},
        around_{geometry.items, geometry.stride, geometry.slice},
        mixer_{std::clamp(static_cast<int>(std::bit_width(static_cast<size_t>(runs.count))), 12, 18),
               question_count * variants} {}

  // Returns the number of labels.
  size_t run() {
    for (run_ = 0; run_ < runs_.count; ++run_) {
      if (position() == items_) refuse(offset_, "the frame ends after {} of its {} runs", run_, runs_.count);
      open_run(run_ == 0 ? 0 : code_label());
      while (position() < items_ && code_more_items()) {
      }
      if constexpr (decoding) runs_.ends[run_] = position();
    }
    if (position() != items_) refuse(offset_, "the runs cover {} items, but the frame has {}", position(), items_);
    return successors_.size();
  }

 private:
  static constexpr bool decoding = std::is_same_v<Coder, RangeDecoder>;
  using Successors = std::array<Label, 4>;

  int32_t position() const { return around_.position(); }
  int32_t true_end() const { return decoding ? 0 : runs_.ends[run_]; }
  Label true_label() const { return decoding ? 0 : runs_.labels[run_]; }
  Label label_of(ptrdiff_t run) const { return run < opened_ ? runs_.labels[run] : no_label; }
  uint64_t length_so_far() const { return scale(position() - runs_.ends[run_ - 1]); }

  void open_run(Label label) {
    if (label == successors_.size()) successors_.push_back({no_label, no_label, no_label, no_label});
    if (run_ > 0) {
      Successors& latest = successors_[label_];
      // Each moves down one place, as far as the label's old place.
      Label moving = label;
      for (Label& place : latest) {
        std::swap(place, moving);
        if (moving == label) break;
      }
    }
    if constexpr (decoding) runs_.labels[run_] = label;
    label_ = label;
    ++opened_;
    around_.append(label, 1);
  }

  void update_references() {
    for (Reference* reference : {&above_, &before_}) {
      auto& [distance, run, reach] = *reference;
      while (distance > 0 && run < run_ && runs_.ends[run] + distance < position()) ++run;
      reach = distance == 0 || run == run_ ? items_ : runs_.ends[run] + distance - position();
    }
  }

  bool ask(Question question, size_t variant, bool truth, const std::array<Context, Mixer::context_count>& contexts) {
    const auto number = static_cast<size_t>(question);
    Mixer::Contexts hashes;
    std::ranges::transform(contexts, hashes.begin(), [&](Context each) { return scramble(8 * each.hash + number); });
    return mixer_.code(*coder_, truth, number * variants + variant, hashes);
  }

  // Whether the next item has `label`. `rival` is another label that it might have; the last two are what else is
  // known.
  bool ask_label(Question question, size_t variant, bool truth, Label label, Label rival, uint64_t hint,
                 uint64_t detail) {
    const uint64_t pattern = around_.pattern(label);
    const auto near = [&](size_t in_plane, size_t in_slices) {
      return pattern & (((uint64_t{1} << in_plane) - 1) | ((uint64_t{1} << in_slices) - 1) << Neighbourhood::in_plane);
    };
    const bool flat = before_.distance == 0;
    return ask(question, variant, truth,
               {{{near(6, 1)},
                 {flat ? near(10, 0) : near(4, 8)},
                 {flat ? near(14, 0) : near(12, 2)},
                 {flat ? near(18, 0) : near(8, 12)},
                 {flat ? near(24, 0) : near(16, 16)},
                 {near(3, 3), std::popcount(near(24, 0)), std::popcount(near(0, 16))},
                 {near(8, 1), label},
                 {near(2, 1), label, rival},
                 {near(5, 1), hint},
                 {near(3, 1), hint, detail}}});
  }

  // False if the run has ended.
  bool code_more_items() {
    update_references();
    const int32_t quiet = std::min({above_.reach - 2, before_.reach - 3, items_ - position()});
    const bool like_above = above_.run < 0 || label_of(above_.run) == label_;
    return quiet >= 2 && like_above ? code_quiet_stretch(quiet) : code_item();
  }

  bool code_item() {
    around_.look_around();
    const auto same_at = [&](size_t neighbour) { return around_.neighbour(neighbour) == label_; };
    const uint64_t length = length_so_far();
    const bool same = ask_label(Question::goes_on, bits(same_at(0), same_at(2), same_at(24), length == 1),
                                position() < true_end(), label_, around_.neighbour(same_at(0) ? 1 : 0), length,
                                32 * scale(before_.reach) + scale(above_.reach));
    if (same) around_.append(label_, 1);
    return same;
  }

  // No edge comes near for `size` items, so one question can cover them all.
  bool code_quiet_stretch(int32_t size) {
    const Label before = label_of(before_.run);
    const size_t state = bits(before == label_, above_.run == run_, above_.run < 0);
    const uint64_t span = scale(size);
    const bool ends = ask(Question::ends_early, state, true_end() < position() + size,
                          {{{state},
                            {state, span},
                            {span, label_},
                            {label_, before},
                            {span, length_so_far()},
                            {span, scale(runs_.ends[run_ - 1] - runs_.ends[run_ - 2])},
                            {state, span, early_ends_ % 8},
                            {label_, label_of(run_ - 1)},
                            {label_, label_of(above_.run + 1)},
                            {std::popcount(early_ends_), span}}});
    early_ends_ = 2 * early_ends_ + (ends ? 1 : 0);
    around_.append(label_, ends ? code_items_left(size, state) : size);
    return !ends;
  }

  // A number below `size`, by halving.
  int32_t code_items_left(int32_t size, size_t state) {
    int32_t low = 0;
    for (int32_t high = size; high - low > 1;) {
      const int32_t middle = (low + high) / 2;
      const size_t sides = bits(low == 0, high == size);
      const uint64_t span = scale(high - low);
      const bool upper = ask(Question::upper_half, sides, true_end() >= position() + middle,
                             {{{sides},
                               {sides, span},
                               {sides, span, state},
                               {sides, span, label_},
                               {sides, span, scale(size)},
                               {low, high},
                               {(position() + middle) % above_.distance, high - low}}});
      (upper ? low : high) = middle;
    }
    return low;
  }

  Label code_label() {
    update_references();
    around_.look_around();
    const auto near = [&](size_t neighbour) { return around_.neighbour(neighbour); };
    const Successors& latest = successors_[label_];
    // clang-format off
    const std::array candidates{
        near(0), near(1), near(24), near(2), near(4), near(25), near(26), label_of(run_ - 2),
        label_of(above_.run + 1), label_of(before_.run + 1), label_of(above_.run + 2),
        near(5), near(30), near(31), near(34),
        label_of(above_.run - 1), label_of(before_.run + 2), label_of(before_.run - 1),
        latest[0], latest[1], latest[2], latest[3]};
    // clang-format on
    size_t asked = 0;
    for (size_t source = 0; source < candidates.size(); ++source) {
      const Label candidate = candidates[source];
      const bool repeated = std::ranges::find(candidates, candidate) != &candidates[source];
      if (candidate == no_label || candidate == label_ || repeated) continue;
      const auto rank = static_cast<size_t>(std::ranges::find(latest, candidate) - latest.begin());
      const uint64_t detail = 16 * asked++ + 2 * rank + bits(candidate == label_of(run_ - 2));
      if (ask_label(Question::is_candidate, source, candidate == true_label(), candidate, label_, source, detail)) {
        return candidate;
      }
    }
    const auto known = static_cast<Label>(successors_.size());
    const bool is_new =
        ask(Question::is_new, 0, true_label() == known, {{{asked}, {label_}, {new_labels_ % 16}, {new_labels_ % 256}}});
    new_labels_ = 2 * new_labels_ + (is_new ? 1 : 0);
    return is_new ? known : code_distant_label(known);
  }

  // A label below `known`, from its highest bit down.
  Label code_distant_label(Label known) {
    const Label beside = label_of(above_.run + 1);
    Label low = 0;
    for (auto bit = static_cast<size_t>(std::bit_width(known - 1)); bit-- > 0;) {
      const Label middle = low | Label{1} << bit;
      if (middle >= known) continue;
      // That label's own bit, if its higher ones agree.
      const auto vote = [&](Label other) { return std::min<Label>((other ^ low) >> bit, 2); };
      const bool set = ask(Question::label_bit, bit, true_label() >= middle,
                           {{{middle},
                             {middle, label_},
                             {middle, label_ / 8},
                             {middle, last_distant_},
                             {middle, beside},
                             {middle, label_of(before_.run)},
                             {bit, vote(label_)},
                             {bit, vote(last_distant_)},
                             {bit, vote(label_), vote(beside)}}});
      if (set) low = middle;
    }
    return last_distant_ = low;
  }

  Coder* coder_;
  LabelledRuns runs_;
  int32_t items_;
  uint64_t offset_;
  Reference above_;
  Reference before_;
  Neighbourhood around_;
  Mixer mixer_;
  ptrdiff_t run_ = 0;
  ptrdiff_t opened_ = 0;    // How many runs have their labels.
  Label label_ = no_label;  // Of the last item.
  Label last_distant_ = 0;
  std::vector<Successors> successors_;  // The labels that have come after each, the latest first.
  uint32_t early_ends_ = 0;             // The latest answers to these two questions, a bit each.
  uint32_t new_labels_ = 0;
};

}  // namespace

bool pack_mixed(const Runs& runs, const Labelling& labelled, Workspace& workspace, Payload& payload) {
  const Geometry geometry{.items = labelled.runs.ends[labelled.runs.count - 1],
                          .stride = static_cast<int32_t>(runs.stride),
                          .slice = static_cast<int32_t>(runs.stride * runs.slice_rows)};
  RangeEncoder coder;
  Walk{coder, labelled.runs, geometry, 0}.run();
  const auto decisions = coder.finish();
  if (!decisions) return false;
  PayloadWriter out{payload, workspace};
  out.odd_bytes(runs);
  out.section(labelled.palette);
  out.varint(static_cast<uint32_t>(runs.slice_rows));
  out.bytes(*decisions);
  return true;
}

void unpack_mixed(const FrameHeader& header, Cursor& payload, const RunStorage& list, Workspace& workspace) {
  BumpAllocator scratch{workspace.scratch, LabelledRuns::bytes_for(header.runs) + list.values.size()};
  const LabelledRuns runs{scratch.allocate(LabelledRuns::bytes_for(header.runs)), header.runs};
  const Cursor palette = take_section(payload, scratch.allocate(list.values.size()), workspace, "the palette");
  const uint64_t start = payload.offset();
  const uint64_t slice = uint64_t{payload.varint("the rows per slice")} * header.stride;
  if (slice > max_slice_items) refuse(start, "a slice of {} items is over the limit of {}", slice, max_slice_items);
  const Geometry geometry{.items = static_cast<int32_t>(header.items()),
                          .stride = static_cast<int32_t>(header.stride),
                          .slice = static_cast<int32_t>(slice)};
  RangeDecoder coder{payload};
  unlabel_runs(runs, Walk{coder, runs, geometry, start}.run(), palette, list);
}

}  // namespace streak::codec
