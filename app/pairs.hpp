// Which prediction `compare` scores against which truth.
#pragma once

#include "plan.hpp"

namespace streak::app {

struct Pairs {
  Plan truths;                    // A file without a partner is among them, with an error.
  std::vector<Task> predictions;  // One for each of those.
  bool are_folders = false;
};

// Two files; or the files in two folders, matched by their paths there without the suffixes of formats.
Pairs find_pairs(const Command& command);

}  // namespace streak::app
