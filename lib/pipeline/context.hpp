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

  // Unless it keeps them whole, an idle context has no threads and no GPU, and one thread's memory for default frames.
  explicit constexpr ContextPool(bool keeps_whole) : keeps_whole_{keeps_whole} {}

  // For the free functions, and readers that use no GPU.
  static ContextPool& shared();

 private:
  bool keeps_whole_;
  std::array<std::unique_ptr<Context>, 32> idle_{};
  size_t idle_count_ = 0;
};

// Makes a regular file of what `fill` writes, and then gives it the name. So it never meets a pipe, or raises SIGPIPE.
// `input` is as for io::NewFile.
void write_file(const std::filesystem::path& name, const io::FileSource* input,
                const std::function<void(io::Sink&)>& fill);

}  // namespace streak::pipeline
