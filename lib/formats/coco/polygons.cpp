// COCO's rule for polygons. Corners are rounded to a grid of fifths of a pixel, and an edge is the grid points nearest
// to it, one for each step along its major axis. Where an edge passes the middle of a column, the pixels below are
// inverted.
#include "formats/coco/polygons.hpp"

#include <cmath>

#include "formats/masks/mask.hpp"

namespace streak::formats {
namespace {

constexpr int64_t steps_per_pixel = 5;
// A pixel's middle lies between this step of it and the next.
constexpr int64_t middle_step = 2;
constexpr double max_coordinate = 1e8;

// Not std::lround: negative numbers go towards zero here, as they do in pycocotools.
int64_t to_grid(double steps) { return static_cast<int64_t>(std::trunc(steps + 0.5)); }

struct Point {
  int64_t x;
  int64_t y;
};

Point corner_of(const Polygon& polygon, size_t corner) {
  const double x = polygon[2 * corner];
  const double y = polygon[2 * corner + 1];
  if (std::max(std::abs(x), std::abs(y)) > max_coordinate)
    fail(ErrorCode::limit_exceeded, "a corner of its polygon is over {:.0f} pixels away", max_coordinate);
  return {to_grid(steps_per_pixel * x), to_grid(steps_per_pixel * y)};
}

// One that is not vertical. It is walked towards larger values of its major axis, whichever way it was given.
class Edge {
 public:
  Edge(Point a, Point b) : is_steep_{std::abs(a.y - b.y) > std::abs(a.x - b.x)} {
    if (is_steep_ ? a.y > b.y : a.x > b.x) std::swap(a, b);
    start_ = a;
    steps_ = is_steep_ ? b.y - a.y : b.x - a.x;
    slope_ = static_cast<double>(is_steep_ ? b.x - a.x : b.y - a.y) / static_cast<double>(steps_);
  }

  // The lesser y of the two points between which it goes from `x` to `x` + 1, or back.
  int64_t y_after(int64_t x) const {
    if (!is_steep_) return std::min(across(x - start_.x), across(x + 1 - start_.x));
    int64_t before = 0;
    for (int64_t after = steps_; after - before > 1;) {
      const int64_t step = (before + after) / 2;
      ((across(step) > x) == (slope_ > 0) ? after : before) = step;
    }
    return start_.y + before;
  }

 private:
  // Where it is along its minor axis.
  int64_t across(int64_t step) const {
    return to_grid(static_cast<double>(is_steep_ ? start_.x : start_.y) + slope_ * static_cast<double>(step));
  }

  bool is_steep_;
  Point start_{};
  int64_t steps_ = 0;
  double slope_ = 0;
};

// The first pixel, from 0 to `pixels`, whose middle step is at `step` or later.
int64_t first_pixel_from(int64_t step, uint64_t pixels) {
  return std::clamp<int64_t>((step - middle_step + steps_per_pixel - 1) / steps_per_pixel, 0,
                             static_cast<int64_t>(pixels));
}

// The pixels at which it starts and stops, in turn.
std::vector<uint64_t> crossings_of(const Polygon& polygon, uint64_t rows, uint64_t columns) {
  std::vector<uint64_t> crossings;
  const size_t corners = polygon.size() / 2;
  for (size_t corner = 0; corner < corners; ++corner) {
    const Point a = corner_of(polygon, corner);
    const Point b = corner_of(polygon, (corner + 1) % corners);
    if (a.x == b.x) continue;
    const Edge edge{a, b};
    const int64_t end = first_pixel_from(std::max(a.x, b.x), columns);
    for (int64_t column = first_pixel_from(std::min(a.x, b.x), columns); column < end; ++column) {
      const int64_t row = first_pixel_from(edge.y_after(column * steps_per_pixel + middle_step), rows);
      crossings.push_back(static_cast<uint64_t>(column) * rows + static_cast<uint64_t>(row));
    }
    check_mask_runs(crossings.size());
  }
  std::ranges::sort(crossings);
  return crossings;
}

}  // namespace

Counts draw_polygons(std::span<const Polygon> polygons, uint64_t rows, uint64_t columns) {
  const uint64_t area = checked_area(rows, columns);
  std::vector<std::pair<uint64_t, uint64_t>> runs;
  for (const Polygon& polygon : polygons) {
    const std::vector<uint64_t> crossings = crossings_of(polygon, rows, columns);
    for (size_t at = 0; at + 1 < crossings.size(); at += 2) runs.emplace_back(crossings[at], crossings[at + 1]);
    check_mask_runs(2 * runs.size());
  }
  std::ranges::sort(runs);
  Counts counts;
  uint64_t done = 0;
  for (const auto& [start, stop] : runs) {
    if (stop <= done) continue;
    append(counts, false, std::max(start, done) - done);
    append(counts, true, stop - std::max(start, done));
    done = stop;
  }
  append(counts, false, area - done);
  return counts;
}

}  // namespace streak::formats
