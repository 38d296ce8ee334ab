// The surfaces of labels, and the distances between two of them.
#pragma once

#include "array/ops/surface_tree.hpp"

namespace streak::array {

// Cuts a run of an inner row where its items start or stop being surface. Both of its ends are.
template <class Out>
STREAK_HOST_DEVICE void add_surface(RunSpan runs, size_t run, const Volume& volume,
                                    std::array<RunSearch, Volume::most_adjacent_rows>& searches, Out& out) {
  const uint64_t value = runs[run].value;
  const uint64_t last = runs[run].end - 1;
  bool was_surface = true;
  for (uint64_t item = start_of(runs, run) + 1; item < last;) {
    uint64_t next = last;
    bool is_surface = false;
    for (size_t row = 0; row < volume.adjacent_rows(); ++row) {
      const Run other = runs[searches[row].find(runs, item + volume.offset_to(row))];
      next = min_of(next, other.end - volume.offset_to(row));
      is_surface |= other.value != value;
    }
    out.add_if(is_surface != was_surface, Run{item, was_surface ? value : 0});
    was_surface = is_surface;
    item = next;
  }
  out.add_if(!was_surface, Run{last, 0});
}

// Keeps the items that share a face with another value or with the edge. No two neighbouring runs may be equal.
template <class A>
OwnedSpan<Run> surface_of(Executor<A>& executor, RunSpan labels, Volume volume) {
  const OwnedSpan<Run> run_list = cut_at_rows(executor, labels, volume.rows());
  const RunSpan runs = run_list;
  return executor.template collect<Run>(
      runs.size(), STREAK_LAMBDA(WorkRange range, auto& out) {
        std::array<RunSearch, Volume::most_adjacent_rows> searches{};
        for (size_t run = range.first; run < range.last; ++run) {
          if (runs[run].value != 0 && !volume.is_outer_row(volume.place_of(start_of(runs, run))))
            add_surface(runs, run, volume, searches, out);
          out.add(runs[run]);
        }
      });
}

// Looks for a label among the 26 items around one, for items that never decrease. A fair prediction's surface mostly
// lies there, and the rows' searches then need only step on.
class NeighbourSearch {
 public:
  // Infinity if there is none.
  STREAK_HOST_DEVICE double squared_distance(RunSpan runs, uint64_t label, uint64_t item, const Volume::Place& place,
                                             const Volume& volume, const Spacing& spacing) {
    double best = std::numeric_limits<double>::infinity();
    size_t row = 0;
    const auto search_row = [&](int dy, int dz) {
      RunSearch& search = searches_[row++];
      const double along_y = dy != 0 ? spacing[1] * spacing[1] : 0;
      const double along_z = dz != 0 ? spacing[2] * spacing[2] : 0;
      const auto y = static_cast<uint64_t>(dy);  // -1 wraps around.
      const auto z = static_cast<uint64_t>(dz);
      if (along_y + along_z >= best || place[1] + y >= volume.lengths[1] || place[2] + z >= volume.lengths[2]) return;
      const uint64_t middle = item + y * volume.stride(1) + z * volume.stride(2);
      const size_t run = search.find(runs, middle);
      const size_t before = run - (static_cast<size_t>(place[0] > 0) & (start_of(runs, run) == middle));
      const size_t after =
          run + (static_cast<size_t>(place[0] + 1 < volume.lengths[0]) & (runs[run].end == middle + 1));
      if (runs[before].value == label || runs[after].value == label)
        best = min_of(best, spacing[0] * spacing[0] + along_y + along_z);
      if (runs[run].value == label) best = along_y + along_z;
    };
    // The nearest come first, since they rule out the others.
    search_row(0, 0);
    search_row(-1, 0), search_row(1, 0), search_row(0, -1), search_row(0, 1);
    search_row(-1, -1), search_row(1, -1), search_row(-1, 1), search_row(1, 1);
    return best;
  }

 private:
  std::array<RunSearch, 9> searches_{};
};

// From each item of one surface that the other lacks, to the other's nearest item of that label.
template <class A>
std::vector<Tally> count_distances(Executor<A>& executor, RunSpan from, RunSpan to, size_t labels, Volume volume,
                                   Spacing spacing) {
  const SurfaceTree tree = make_surface_tree(executor, to, labels, volume, spacing);
  const SurfaceSearch search = tree.search;
  const auto run_list =
      merge(executor, from, to, STREAK_LAMBDA(uint64_t own, uint64_t other) { return own != other ? own : 0; });
  const RunSpan runs = run_list;
  const auto end_list = tabulate<uint64_t>(
      executor, runs.size(),
      STREAK_LAMBDA(size_t run) { return runs[run].value != 0 ? runs[run].end - start_of(runs, run) : 0; });
  const std::span ends = end_list.span;
  const auto work = STREAK_LAMBDA(WorkRange range, auto& sums) {
    NeighbourSearch neighbours;
    for_each_part(ends, range, [&](size_t run, uint64_t rank, size_t) {
      const uint64_t label = runs[run].value;
      const uint64_t item = start_of(runs, run) + rank;
      const Volume::Place place = volume.place_of(item);
      const double nearby = neighbours.squared_distance(to, label, item, place, volume, spacing);
      sums.add(label, reinterpret<uint64_t>(search.squared_distance(label, place, nearby)), 1);
    });
  };
  return executor.sum_by_key(executor.scan(ends), work, merge_grain);
}

}  // namespace streak::array
