#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace streak {

// Turns a matrix's runs down the columns into runs along the rows, in time by the runs and not by the items.
//
// A row differs from the one above only where a run starts. So it keeps one row, as runs, and merges each row's starts
// into that. Values have up to 64 bits, and the matrix has fewer than 2^32 rows and columns.
class Transposer {
 public:
  // `for_each_run(visit)` calls `visit(value, count)` for each of the `runs`. It is called twice.
  template <class ForEachRun>
  void start(uint64_t height, uint64_t width, size_t runs, const ForEachRun& for_each_run) {
    height_ = height;
    width_ = width;
    row_ = next_change_ = 0;
    segments_.clear();
    // A counting sort, unless there are far more rows than runs.
    places_.assign(height <= 16 * runs ? height + 1 : 0, 0);
    size_t count = 0;
    walk(for_each_run, true, [&](const Change& change) {
      if (!places_.empty()) ++places_[change.row + 1];
      ++count;
    });
    std::partial_sum(places_.begin(), places_.end(), places_.begin());
    changes_.resize(std::exchange(count, 0));
    walk(for_each_run, false,
         [&](const Change& change) { changes_[places_.empty() ? count++ : places_[change.row]++] = change; });
    if (places_.empty())
      std::ranges::sort(changes_, {}, [](const Change& change) { return uint64_t{change.row} << 32 | change.column; });
  }

  bool is_done() const { return row_ == height_ || segments_.empty(); }

  // Calls `put(value, count)` for the next row's runs, or once for many rows of one value.
  template <class Put>
  void next(const Put& put) {
    const uint64_t alike = merge_changes() - row_;
    if (segments_.size() == 1) {
      put(segments_[0].value, alike * width_);
      row_ += alike;
      return;
    }
    for (uint64_t start = 0; const auto [end, value] : segments_) put(value, end - std::exchange(start, end));
    ++row_;
  }

 private:
  // A run that starts below the first row.
  struct Change {
    uint32_t row;
    uint32_t column;
    uint64_t value;
  };

  struct Segment {
    uint64_t end;
    uint64_t value;
  };

  static void append(std::vector<Segment>& segments, Segment segment) {
    if (!segments.empty() && segments.back().value == segment.value) segments.pop_back();
    segments.push_back(segment);
  }

  template <class ForEachRun, class Visit>
  void walk(const ForEachRun& for_each_run, bool makes_first_row, const Visit& visit) {
    uint64_t row = 0;
    uint64_t column = 0;
    for_each_run([&](uint64_t value, uint64_t count) {
      if (count == 0) return;
      const bool starts_at_top = row == 0;
      if (!starts_at_top) visit(Change{static_cast<uint32_t>(row), static_cast<uint32_t>(column), value});
      const bool passes_top = (row += count) > height_;
      if (row >= height_) {
        column += row / height_;
        row %= height_;
      }
      if (makes_first_row && (starts_at_top || passes_top)) append(segments_, {column + (row > 0 ? 1 : 0), value});
    });
  }

  // Brings the segments to this row, and returns the next row that has a change.
  uint64_t merge_changes();

  uint64_t height_ = 0;
  uint64_t width_ = 0;
  uint64_t row_ = 0;
  std::vector<Change> changes_;  // By row, and then by column.
  size_t next_change_ = 0;
  std::vector<size_t> places_;
  std::vector<Segment> segments_;
  std::vector<Segment> merged_;
};

}  // namespace streak
