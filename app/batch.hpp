// Runs a plan.
#pragma once

#include <functional>

#include "json.hpp"
#include "pairs.hpp"

namespace streak::app {

struct BatchStats {
  ConvertReport json;
  size_t failed = 0;
  uint64_t plain_size = 0;
  uint64_t encoded_size = 0;

  // Runs one of the task's steps, of which only one may fail. A failure is reported under its input's name and counted,
  // and does not stop the rest. A closed pipe is thrown on.
  void attempt(const Task& task, const std::function<void()>& step);
  // For a task that is done.
  void add(const Task& task, const io::Report& report, std::vector<std::string> warnings);
};

// encode, decode, convert and test.
void run_batch(const Command& command, const Plan& plan, BatchStats& stats);
// All the inputs, into one file of masks. It is written only if none fails.
void join_masks(const Command& command, const Plan& plan, BatchStats& stats);
void run_bench(const Command& command, const Plan& plan, BatchStats& stats);
void run_comparison(const Command& command, const Pairs& pairs, BatchStats& stats);
void run_info(const Command& command, const Plan& plan, BatchStats& stats);
void print_labels(const Command& command, const Task& task);

}  // namespace streak::app
