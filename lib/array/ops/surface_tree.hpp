// Finds the distance from a place to a label's nearest surface item, through a hierarchy of bounding boxes.
//
// The surface's runs are sorted by label, and then along a Z-order curve. Each eight in a row make a node, each eight
// of those a node of the next level, and so on. So a label is a range of entries at every level, and there are no
// pointers.
#pragma once

#include "array/ops/geometry.hpp"

namespace streak::array {

using Spacing = std::array<double, Volume::most_axes>;

// The boxes of eight entries, laid out so that a CPU measures them in vectors. Both ends belong to a box.
struct alignas(32) BoxNode {
  static constexpr uint32_t entries = 8;
  static constexpr uint32_t shift = 3;
  using Ends = std::array<std::array<int32_t, entries>, Volume::most_axes>;

  Ends low;
  Ends high;
};

class SurfaceSearch {
 public:
  static constexpr size_t most_levels = 11;  // For `max_list_size` runs.

  // `best` is that to the nearest among the place's 26 neighbours, or infinity.
  STREAK_HOST_DEVICE double squared_distance(uint64_t label, const Volume::Place& place, double best) const {
    if (best <= least_distance) return best;
    const IndexRange own = ranges[label];
    std::array<Visit, most_levels * BoxNode::entries> stack;
    uint32_t top_level = 0;
    while ((own.first ^ (own.last - 1)) >> BoxNode::shift * top_level >= BoxNode::entries) ++top_level;
    stack[0] = {0, own.first >> BoxNode::shift * top_level >> BoxNode::shift, top_level};
    for (size_t size = 1; size > 0 && best > least_distance;) {
      const Visit visit = stack[--size];
      if (visit.distance >= best) continue;
      const auto distances = distances_to(nodes[level_starts[visit.level] + visit.node], place);
      const uint32_t base = visit.node * BoxNode::entries;
      const uint32_t first = max_of(own.first >> BoxNode::shift * visit.level, base);
      const uint32_t last = min_of((own.last - 1) >> BoxNode::shift * visit.level, base + BoxNode::entries - 1);
      if (visit.level == 0) {
        for (uint32_t entry = first; entry <= last; ++entry) best = min_of(best, distances[entry - base]);
        continue;
      }
      // The nearest is visited first, since it rules out the most.
      uint32_t nearest = first;
      double least = distances[first - base];
      for (uint32_t entry = first + 1; entry <= last; ++entry) {
        nearest = distances[entry - base] < least ? entry : nearest;
        least = min_of(least, distances[entry - base]);
      }
      for (uint32_t entry = first; entry <= last; ++entry) {
        stack[size] = {distances[entry - base], entry, visit.level - 1};
        size += static_cast<size_t>(distances[entry - base] < best) & static_cast<size_t>(entry != nearest);
      }
      stack[size++] = {least, nearest, visit.level - 1};
    }
    return best;
  }

  std::span<const BoxNode> nodes;
  std::array<uint32_t, most_levels + 1> level_starts;  // In those.
  std::span<const IndexRange> ranges;                  // For each label, its entries at level 0.
  Spacing spacing;
  double least_distance;  // Squared, to an item that is no neighbour. It ends a search.

 private:
  struct Visit {
    double distance;
    uint32_t node;
    uint32_t level;
  };

  STREAK_HOST_DEVICE std::array<double, BoxNode::entries> distances_to(const BoxNode& node,
                                                                       const Volume::Place& place) const {
    std::array<double, BoxNode::entries> distances{};
    for (size_t axis = 0; axis < Volume::most_axes; ++axis) {
      const auto index = static_cast<int32_t>(place[axis]);
      for (size_t entry = 0; entry < BoxNode::entries; ++entry) {
        // At most one of the two is above 0.
        const int32_t below = node.low[axis][entry] - index;
        const int32_t above = index - node.high[axis][entry];
        const double gap = ((below & ~(below >> 31)) | (above & ~(above >> 31))) * spacing[axis];
        distances[entry] += gap * gap;
      }
    }
    return distances;
  }
};

// A key that sorts by label, and then keeps near places together.
class ZOrder {
 public:
  ZOrder(const Volume& volume, size_t labels) : axes_{static_cast<int>(volume.axes)} {
    const int label_bits = static_cast<int>(std::bit_width(labels));
    const int index_bits = static_cast<int>(std::bit_width(std::ranges::max(volume.lengths) - 1));
    dropped_bits_ = std::max(index_bits - (64 - label_bits) / axes_, 0);
    place_bits_ = (index_bits - dropped_bits_) * axes_;
    key_bits = label_bits + place_bits_;
  }

  constexpr uint64_t key(uint64_t label, const Volume::Place& place) const {
    uint64_t key = label << place_bits_;
    for (int axis = 0; axis < axes_; ++axis) key |= spread(place[static_cast<size_t>(axis)] >> dropped_bits_) << axis;
    return key;
  }
  constexpr uint64_t label(uint64_t key) const { return key >> place_bits_; }

  int key_bits;

 private:
  // Moves bit i to bit i * axes, by halving the size of the groups that stay together.
  constexpr uint64_t spread(uint64_t bits) const {
    if (axes_ == 1) return bits;
    const bool is_flat = axes_ == 2;
    bits = (bits | bits << (is_flat ? 16 : 32)) & (is_flat ? 0x0000FFFF0000FFFF : 0x001F00000000FFFF);
    bits = (bits | bits << (is_flat ? 8 : 16)) & (is_flat ? 0x00FF00FF00FF00FF : 0x001F0000FF0000FF);
    bits = (bits | bits << (is_flat ? 4 : 8)) & (is_flat ? 0x0F0F0F0F0F0F0F0F : 0x100F00F00F00F00F);
    bits = (bits | bits << (is_flat ? 2 : 4)) & (is_flat ? 0x3333333333333333 : 0x10C30C30C30C30C3);
    return (bits | bits << (is_flat ? 1 : 2)) & (is_flat ? 0x5555555555555555 : 0x1249249249249249);
  }

  int axes_;
  int dropped_bits_;
  int place_bits_;
};

// The memory that a search reads.
struct SurfaceTree {
  OwnedSpan<BoxNode> nodes;
  OwnedSpan<IndexRange> ranges;
  SurfaceSearch search;
};

// Writes the box of each node of a level into the level above. Entries past the last repeat it.
template <class A>
void add_level(Executor<A>& executor, std::span<const BoxNode> below, std::span<BoxNode> above) {
  for_each(
      executor, above.size() * BoxNode::entries, STREAK_LAMBDA(size_t entry, WorkRange) {
        const BoxNode& inner = below[min_of(entry, below.size() - 1)];
        for (size_t axis = 0; axis < Volume::most_axes; ++axis) {
          int32_t low = inner.low[axis][0];
          int32_t high = inner.high[axis][0];
          for (size_t each = 1; each < BoxNode::entries; ++each) {
            low = min_of(low, inner.low[axis][each]);
            high = max_of(high, inner.high[axis][each]);
          }
          above[entry / BoxNode::entries].low[axis][entry % BoxNode::entries] = low;
          above[entry / BoxNode::entries].high[axis][entry % BoxNode::entries] = high;
        }
      });
}

// Of runs whose values are the labels 1 to `labels`, each of which occurs, or 0. The former lie within rows.
template <class A>
SurfaceTree make_surface_tree(Executor<A>& executor, RunSpan surface, size_t labels, Volume volume, Spacing spacing) {
  const auto order_list =
      indices_where(executor, surface.size(), STREAK_LAMBDA(size_t run) { return surface[run].value != 0; });
  const std::span order = order_list.span;
  const ZOrder z_order{volume, labels};
  const auto key_list = sort_by(
      executor, order, z_order.key_bits, STREAK_LAMBDA(uint32_t run) {
        return z_order.key(surface[run].value, volume.place_of((start_of(surface, run) + surface[run].end) / 2));
      });
  const std::span keys = key_list.span;

  const double least_step = *std::min_element(spacing.begin(), spacing.begin() + volume.axes);
  SurfaceSearch search{{}, {}, {}, spacing, 4 * least_step * least_step};
  auto& starts = search.level_starts;
  size_t levels = 0;
  for (size_t count = order.size(); levels == 0 || count > 1; ++levels) {
    count = divide_up(count, BoxNode::entries);
    starts.at(levels + 1) = starts.at(levels) + static_cast<uint32_t>(count);
  }
  const auto node_list = executor.template allocate<BoxNode>(starts.at(levels));
  const auto range_list = executor.template allocate<IndexRange>(labels + 1);
  const std::span nodes = node_list.span;
  const std::span ranges = range_list.span;
  for_each(
      executor, size_t{starts[1]} * BoxNode::entries, STREAK_LAMBDA(size_t entry, WorkRange) {
        const uint32_t run = order[min_of(entry, order.size() - 1)];
        const uint64_t start = start_of(surface, run);
        const Volume::Place place = volume.place_of(start);
        BoxNode& node = nodes[entry / BoxNode::entries];
        for (size_t axis = 0; axis < Volume::most_axes; ++axis) {
          node.low[axis][entry % BoxNode::entries] = static_cast<int32_t>(place[axis]);
          node.high[axis][entry % BoxNode::entries] =
              static_cast<int32_t>(place[axis] + (axis == 0 ? surface[run].end - start - 1 : 0));
        }
        if (entry >= keys.size()) return;
        const uint64_t label = z_order.label(keys[entry]);
        if (entry == 0 || z_order.label(keys[entry - 1]) != label) ranges[label].first = static_cast<uint32_t>(entry);
        if (entry + 1 == keys.size() || z_order.label(keys[entry + 1]) != label)
          ranges[label].last = static_cast<uint32_t>(entry + 1);
      });
  const auto level = [&](size_t index) {
    return nodes.subspan(starts.at(index), starts.at(index + 1) - starts.at(index));
  };
  for (size_t index = 1; index < levels; ++index) add_level(executor, level(index - 1), level(index));
  search.nodes = nodes;
  search.ranges = ranges;
  return {node_list, range_list, search};
}

}  // namespace streak::array
