// Sends one input through the context.
#pragma once

#include <streak/streak.hpp>

#include "archives.hpp"
#include "mask_files.hpp"
#include "progress.hpp"
#include "remove.hpp"

namespace streak::app {

// What a batch's tasks share.
struct BatchState {
  const Command* command;
  Progress progress;
  MaskNames mask_names;
  std::optional<ArchiveOutput> archive = {};
};

struct TaskResult {
  io::Report report;
  std::vector<std::string> warnings;
  std::vector<std::string> advice;        // On what would work better. A command gives each once.
  std::optional<PendingRemoval> removal;  // If --rm may now remove the input.
  std::vector<NewMember> members;         // For the batch's zip.
};

// With `max_size` it runs beside other tasks. It then does nothing, and returns nothing, if the input is larger
// or must run alone.
std::optional<TaskResult> transcode(BatchState& batch, const Task& task, Context& context,
                                    std::optional<uint64_t> max_size = std::nullopt);

}  // namespace streak::app
