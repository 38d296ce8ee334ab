// A file of masks, decoded to one .npy each.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "output.hpp"

namespace streak::app {

// Gives every mask of a batch a file of its own, inside its folder.
class MaskNames {
 public:
  explicit MaskNames(const Plan& plan) : plan_{&plan} {}

  std::vector<std::string> assign(const Task& task, std::span<const std::string> ids, std::string_view suffix);

 private:
  bool claim(const std::string& name);

  const Plan* plan_;
  bool has_outputs_ = false;  // The tasks' own are taken.
  // These are in lower case, which is all the same to some file systems.
  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, size_t> last_number_;
};

// For the many files of one input: whether --skip-existing leaves one; and, before any is written, that none is in the
// way.
bool is_skipped(const Command& command, const io::FileSource& input, const std::string& name);
void refuse_existing(const Command& command, const io::FileSource& input, std::span<const std::string> names);

// For each entry that the reader lists: its id, or the name of a label map's image without a picture's suffix.
std::vector<std::string> ids_of(EntryReader& masks);

// Takes the plain bytes of a reader's masks.
class MaskFiles final : public io::Sink {
 public:
  MaskFiles(const Command& command, const Task& task, const io::FileSource& input, EntryReader& masks,
            MaskNames& names);

  void write(ByteView bytes) override;

 private:
  void open_next_file_if_full();

  const Command* command_;
  Task task_;
  const io::FileSource* input_;
  EntryReader* masks_;
  std::vector<std::string> names_;
  size_t begun_ = 0;
  uint64_t left_ = 0;
  std::optional<Output> output_;  // Nothing for a mask that is skipped.
};

}  // namespace streak::app
