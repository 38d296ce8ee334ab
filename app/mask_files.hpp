// A file of masks, decoded to one .npy each.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "files.hpp"

namespace streak::app {

// Gives every mask of a batch a file of its own, inside its folder.
class MaskNames {
 public:
  explicit MaskNames(const Plan& plan) : plan_{&plan} {}

  std::vector<std::string> assign(const Task& task, std::span<const std::string> ids);

 private:
  bool claim(const std::string& name);

  const Plan* plan_;
  // These are in lower case, which is all the same to some file systems.
  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, size_t> last_number_;
};

// Returns the sizes.
io::Report write_mask_files(const Command& command, Task task, const io::FileSource& input, EntryReader& masks,
                            MaskNames& names, const std::function<void(uint64_t)>& progress);

}  // namespace streak::app
