#pragma once

#include <functional>
#include <map>

#include "masks/counts.hpp"

namespace streak::formats {

// Sorts a picture's runs by their labels. In noise each pixel is a run, and may be a label, so the runs are packed in
// sorted batches of a few bytes each, which are merged at the end.
class LabelSorter {
 public:
  // In the order of their starts. Throws if there are too many.
  void add(uint64_t label, uint64_t start, uint64_t count);
  // Gives the mask of each label, the lowest first, and forgets them all.
  void take_masks(uint64_t area, const std::function<void(uint64_t label, Counts counts)>& visit);

 private:
  struct OpenMask {
    void add(uint64_t start, uint64_t count);

    Counts counts;
    uint64_t end = 0;  // Of its last run.
  };

  void pack_batch();

  std::map<uint64_t, OpenMask> open_batch_;
  // Varints. For each label: its step from the one before, how many counts it has, and those.
  std::vector<std::string> batches_;
  size_t runs_ = 0;
};

}  // namespace streak::formats
