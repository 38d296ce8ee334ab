#include "pipeline/pass.hpp"

namespace streak::pipeline {

Pass::Pass(const Options& options)
    : lease_{std::in_place, ContextPool::shared(), options}, pipeline_{&Pipeline::of(**lease_)} {}

void Pass::advance(uint64_t size) {
  report.plain_size += size;
  unreported_ += size;
  // A call may cost more than a small mask does.
  if (++calls_ % 64 == 0 || unreported_ >= default_frame_size) finish();
}

io::Report Pass::finish() {
  if (const auto poll = pipeline_->options().poll; poll != nullptr && std::this_thread::get_id() == caller_) poll();
  if (request.progress && unreported_ > 0) request.progress(unreported_);
  unreported_ = 0;
  return report;
}

}  // namespace streak::pipeline
