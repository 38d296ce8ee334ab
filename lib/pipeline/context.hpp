// What the public classes share.
#pragma once

#include <array>

#include "io/file_source.hpp"
#include "pipeline/pipeline.hpp"

namespace streak::pipeline {

// Lends contexts to calls that have none, from any thread.
class ContextPool {
 public:
  class Lease {
   public:
    Lease(ContextPool& pool, const Options& options);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    Context* operator->() const { return context_.get(); }
    Context& operator*() const { return *context_; }

   private:
    ContextPool* pool_;
    std::unique_ptr<Context> context_;
  };

  // Without `keeps_resources`, an idle context has no threads and no GPU, and one thread's memory for default frames.
  explicit constexpr ContextPool(bool keeps_resources) : keeps_resources_{keeps_resources} {}

  // For the free functions, and readers that use no GPU.
  static ContextPool& shared();

 private:
  bool keeps_resources_;
  std::array<std::unique_ptr<Context>, 32> idle_{};
  size_t idle_count_ = 0;
};

}  // namespace streak::pipeline
