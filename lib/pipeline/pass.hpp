#pragma once

#include <thread>

#include "pipeline/context.hpp"

namespace streak::pipeline {

// One pass over an input: where it runs, what is asked for, and what was done.
class Pass {
 public:
  Pass(Context& context, io::Request asked) : request{std::move(asked)}, pipeline_{&Pipeline::of(context)} {}
  // With a borrowed context.
  explicit Pass(const Options& options);

  Pipeline& pipeline() const { return *pipeline_; }
  const Options& options() const { return pipeline_->options(); }
  // For plain bytes that do not go through the pipeline. It counts them, and now and then polls and reports the
  // progress.
  void advance(uint64_t size);
  // Reports the remaining progress.
  io::Report finish();

  io::Request request;
  io::Report report;

 private:
  std::optional<ContextPool::Lease> lease_;
  Pipeline* pipeline_;
  std::thread::id caller_ = std::this_thread::get_id();  // Only it polls.
  uint64_t unreported_ = 0;
  size_t calls_ = 0;
};

}  // namespace streak::pipeline
