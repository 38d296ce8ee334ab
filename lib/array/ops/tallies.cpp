#include "array/ops/tallies.hpp"

#include <numeric>

#include "array/ops/radix_sort.hpp"
#include "array/ops/words.hpp"
#include "spec/place.hpp"
#include "spec/scalar.hpp"
#include "support/error.hpp"

namespace streak::array {
namespace {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

long double real_label(const Scores& scores) { return scores.label.real; }

// Before any surface is measured.
Scores with_scores(Scores row, bool has_surface) {
  const auto both = static_cast<double>(row.both);
  const double sum = static_cast<double>(row.truth) + static_cast<double>(row.prediction);
  row.dice = sum == 0 ? nan : 2 * both / sum;
  row.iou = sum == 0 ? nan : both / (sum - both);
  row.hd = row.hd95 = row.assd = sum == 0 || !has_surface ? nan : infinity;
  row.nsd = sum == 0 || !has_surface ? nan : 0;
  return row;
}

// One label's distances from one side.
class Histogram {
 public:
  // It takes its own from the front of the sorted tallies.
  Histogram(std::span<const Tally>& rest, uint64_t number) {
    const auto end = std::ranges::find_if(rest, [&](const Tally& each) { return each.a != number; });
    bins_ = {rest.begin(), end};
    rest = {end, rest.end()};
    for (const Tally& bin : bins_) count += bin.count;
  }

  double largest() const { return distance(bins_.back()); }

  // As numpy.percentile.
  double percentile(double percent) const {
    const double rank = percent / 100 * static_cast<double>(count - 1);
    const auto below = static_cast<uint64_t>(rank);
    return std::lerp(at_rank(below), at_rank(std::min(below + 1, count - 1)), rank - std::floor(rank));
  }

  // Of weight(distance), over all the items.
  template <class Weight>
  double sum(const Weight& weight) const {
    double total = 0;
    for (const Tally& bin : bins_) total += weight(distance(bin)) * static_cast<double>(bin.count);
    return total;
  }

  uint64_t count = 0;

 private:
  static double distance(const Tally& bin) { return std::sqrt(reinterpret<double>(bin.b)); }

  double at_rank(uint64_t rank) const {
    const Tally* bin = bins_.data();
    for (; rank >= bin->count; ++bin) rank -= bin->count;
    return distance(*bin);
  }

  std::span<const Tally> bins_;
};

std::vector<Tally> sorted_together(std::vector<Tally> some, const std::vector<Tally>& others) {
  some.insert(some.end(), others.begin(), others.end());
  return sorted(some, Dtype{"u8"}, Dtype{"u8"});
}

}  // namespace

std::vector<Tally> sorted(const std::vector<Tally>& tallies, Dtype a, Dtype b) {
  std::vector<uint32_t> order(tallies.size());
  std::vector<uint64_t> keys(tallies.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::transform(order, keys.begin(), [&](uint32_t index) { return sort_key(tallies[index].b, b); });
  radix_sort(keys, order);
  std::ranges::transform(order, keys.begin(), [&](uint32_t index) { return sort_key(tallies[index].a, a); });
  radix_sort(keys, order);
  std::vector<Tally> joined;
  joined.reserve(tallies.size());
  for (const uint32_t index : order) {
    const Tally& next = tallies[index];
    if (joined.empty() || joined.back().a != next.a || joined.back().b != next.b) joined.push_back({next.a, next.b, 0});
    joined.back().count += next.count;
  }
  return joined;
}

ScoreTable::ScoreTable(const std::vector<Tally>& pairs, Dtype truth, Dtype prediction, const CompareOptions& options)
    : options_{&options} {
  std::vector<Tally> predicted;
  for (const Tally* last = nullptr; const Tally& pair : pairs) {
    if (last == nullptr || last->a != pair.a) scores_.push_back({scalar_of_word(pair.a, truth)});
    scores_.back().truth += pair.count;
    if (scores_.back().label == scalar_of_word(pair.b, prediction)) scores_.back().both = pair.count;
    predicted.push_back({pair.b, 0, pair.count});
    last = &pair;
  }
  const auto in_truth = static_cast<ptrdiff_t>(scores_.size());
  for (ptrdiff_t row = 0; const Tally& each : sorted(predicted, prediction, prediction)) {
    const Scalar label = scalar_of_word(each.a, prediction);
    while (row < in_truth && real_label(scores_.begin()[row]) < label.real) ++row;
    const bool is_there = row < in_truth && scores_.begin()[row].label == label;
    (is_there ? scores_.begin()[row] : scores_.emplace_back(Scores{label})).prediction = each.count;
  }
  if (std::ssize(scores_) > in_truth) std::ranges::sort(scores_, {}, real_label);

  std::vector<Scalar> wanted = options.labels.value_or(std::vector<Scalar>{});
  std::ranges::sort(wanted, ScalarLess{});
  std::erase_if(scores_, [&](const Scores& row) {
    return options.labels ? !std::ranges::binary_search(wanted, row.label, ScalarLess{}) : row.label == Scalar{};
  });
  for (size_t row = 0; row < scores_.size(); ++row) {
    scores_[row] = with_scores(scores_[row], options.surface);
    if (scores_[row].truth > 0 && scores_[row].prediction > 0) common_.push_back(row);
  }
}

std::vector<Replacement> ScoreTable::numbers(Dtype dtype) const {
  std::vector<Replacement> numbers;
  numbers.reserve(common_.size());
  for (const size_t row : common_)
    numbers.push_back({word_of_scalar(scores_[row].label, dtype).value_or(0), numbers.size() + 1});
  std::ranges::sort(numbers, {}, &Replacement::from);
  return numbers;
}

void ScoreTable::add(const SurfaceDistances& distances) {
  const auto from_truth = sorted_together(distances.from_truth, distances.shared);
  const auto from_prediction = sorted_together(distances.from_prediction, distances.shared);
  std::array<std::span<const Tally>, 2> rest{from_truth, from_prediction};
  // In float32, as in MONAI and in a NIfTI header. So a spacing of 0.8 there is within a tolerance of 0.8.
  const auto is_within = [&](double distance) {
    return static_cast<float>(distance) <= static_cast<float>(options_->tolerance) ? 1.0 : 0.0;
  };
  for (size_t number = 1; number <= common_.size(); ++number) {
    const Histogram there{rest[0], number};
    const Histogram back{rest[1], number};
    const auto items = static_cast<double>(there.count + back.count);
    Scores& row = scores_[common_[number - 1]];
    row.hd = std::max(there.largest(), back.largest());
    row.hd95 = std::max(there.percentile(95), back.percentile(95));
    row.assd = (there.sum(std::identity{}) + back.sum(std::identity{})) / items;
    row.nsd = (there.sum(is_within) + back.sum(is_within)) / items;
  }
}

std::vector<Scores> ScoreTable::rows() const {
  if (!options_->labels) return scores_;
  std::vector<Scores> rows;
  for (const Scalar& label : *options_->labels) {
    const auto found = std::ranges::equal_range(scores_, label, ScalarLess{}, &Scores::label);
    rows.push_back(found.empty() ? with_scores({label}, false) : found.front());
  }
  return rows;
}

std::vector<double> checked_spacing(const CompareOptions& options, const ArraySpec& truth) {
  constexpr ErrorCode invalid = ErrorCode::invalid_argument;
  if (!(options.tolerance >= 0)) fail(invalid, "the tolerance must be 0 or more, not {}", options.tolerance);
  for (const Scalar& label : options.labels.value_or(std::vector<Scalar>{})) {
    if (label.imag != 0 || !std::isfinite(label.real) || label.real != std::trunc(label.real))
      fail(invalid, "labels are whole numbers, not {}", to_text(label));
  }
  if (!options.surface && !options.spacing) return {};
  const std::vector<double> spacing = options.spacing ? *options.spacing : spacing_of(truth);
  if (spacing.size() != truth.shape.size())
    fail(invalid, "the spacing has {} numbers, but the shape is {}", spacing.size(), shape_text(truth.shape));
  for (const double step : spacing) {
    // Its square must be a normal number.
    if (std::isnan(step) || step < 1e-100 || step > 1e100)
      fail(invalid, "a spacing must be above 0 and finite, not {}", step);
  }
  if (options.surface && std::ranges::any_of(truth.shape, [](uint64_t length) { return length > INT32_MAX; }))
    fail(ErrorCode::limit_exceeded, "surfaces are measured along axes of up to {} items", INT32_MAX);
  return spacing;
}

}  // namespace streak::array
