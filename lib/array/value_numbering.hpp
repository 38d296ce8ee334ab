#pragma once

#include <numeric>

#include "codec/palette.hpp"
#include "spec/values.hpp"

namespace streak::array {

// Gives runs small numbers that stand for their values, so that a value is looked at once.
class ValueNumbering {
 public:
  // The spec must outlive it.
  explicit ValueNumbering(const ArraySpec& spec) : spec_{&spec} {}

  // Each run's number. It lasts until the next call.
  std::span<const codec::Label> label(const RunList& list) {
    if (list.width > max_width) {
      const auto labels = as_span_of<codec::Label>(workspace_.labels.reserve(list.count() * sizeof(codec::Label)));
      std::iota(labels.begin(), labels.end(), 0);
      palette_ = list.values;
      return labels;
    }
    const codec::Labelling labelled = label_runs(list, workspace_, std::min(count(), list.count()));
    palette_ = labelled.palette;
    runs_ = labelled.runs;
    return {labelled.runs.labels, list.count()};
  }
  // The same with their ends, unless the items are wider than `max_width`.
  const std::optional<codec::LabelledRuns>& runs() const { return runs_; }

  size_t count() const { return palette_.size() / spec_->dtype.size(); }
  // Several numbers may have the same.
  Scalar value(size_t label) const { return value_of(*spec_, &palette_[label * spec_->dtype.size()]); }
  // All of those, as items of the values' dtype.
  ByteView values() {
    if (!spec_->scaling) return palette_;
    const auto values = values_.reserve(count() * value_dtype(*spec_).size());
    to_values(*spec_, palette_, values);
    return values;
  }

 private:
  const ArraySpec* spec_;
  codec::Workspace workspace_;
  ByteView palette_;
  Buffer values_;
  std::optional<codec::LabelledRuns> runs_;
};

}  // namespace streak::array
