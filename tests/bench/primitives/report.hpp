// The benchmark's table, and the targets that its rows are held to.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

namespace streak::bench {

struct Timing {
  const char* method;
  double seconds;
  bool correct;
};

struct Row {
  const char* direction;
  std::string lengths;
  bool skewed;
  int item_bytes;
  int64_t items;
  int64_t runs;
  Timing streak;
  std::vector<Timing> baselines;
};

class Report {
 public:
  // A launch takes longer than the floor of a small job, so only rows this large have a target for it.
  static constexpr int64_t full_bytes = int64_t{1} << 30;

  explicit Report(double copy_rate) : copy_rate_{copy_rate} {
    std::puts(
        "direction bytes lengths                   items    streak  floor target  lead  baselines (microseconds)");
  }

  void add(const Row& row) {
    const auto bytes = static_cast<double>(row.items * row.item_bytes + row.runs * (row.item_bytes + count_bytes));
    const double share = bytes / copy_rate_ / row.streak.seconds;
    const double target = row.items == full_bytes / row.item_bytes ? target_share(row) : 0;
    const double lead = std::ranges::min(row.baselines, {}, &Timing::seconds).seconds / row.streak.seconds;
    std::printf("%-9s %5d %-20s %10lld %9.1f %5.1f%% %5.0f%% %5.2f ", row.direction, row.item_bytes,
                row.lengths.c_str(), static_cast<long long>(row.items), row.streak.seconds * 1e6, share * 100,
                target * 100, lead);
    for (const Timing& baseline : row.baselines) std::printf(" %s=%.1f", baseline.method, baseline.seconds * 1e6);
    note_if_wrong(row.streak);
    for (const Timing& baseline : row.baselines) note_if_wrong(baseline);
    const bool missed = share < target || lead < 1 / tolerated_slowdown;
    std::puts(missed ? "  MISSED" : "");
    ++rows_;
    missed_ += missed ? 1 : 0;
  }

  // Returns whether every result was right. Speed is reported, and never fails a run.
  bool finish() const {
    std::printf("%d rows, %d missed a target, %d wrong results\n", rows_, missed_, wrong_);
    return wrong_ == 0;
  }

 private:
  static constexpr int count_bytes = 4;
  static constexpr double tolerated_slowdown = 1.05;

  static double target_share(const Row& row) {
    // A sample's mean may fall a little short of its law's.
    const double mean = 1.02 * static_cast<double>(row.items) / static_cast<double>(row.runs);
    if (row.skewed || mean >= 1024) return 0.90;
    if (mean >= 32) return 0.80;
    return row.item_bytes == 1 ? 0.55 : 0.70;
  }

  void note_if_wrong(const Timing& timing) {
    if (timing.correct) return;
    std::printf("  WRONG:%s", timing.method);
    ++wrong_;
  }

  double copy_rate_;
  int rows_ = 0;
  int missed_ = 0;
  int wrong_ = 0;
};

}  // namespace streak::bench
