#pragma once

#include "engine/engine.hpp"
#include "engine/gpu/uploader.hpp"

namespace streak::engine::gpu {

// Nothing if the host must unpack the frame, which it also does for some damage.
std::optional<DecodeJob> job_for(const codec::PackedFrame& frame);

// Frames that one launch of the decode kernels takes.
class DecodePlan {
 public:
  struct Target {
    uint64_t start;  // In the frame, of the bytes that are wanted.
    uint64_t size;
    uint64_t output;  // From the launch's.
  };

  void clear();
  // For the GPU to unpack. Returns the number of its job.
  size_t add_packed(DecodeJob job, const std::byte* payload_on_device, Target target);
  // The frame's memory is free on return.
  void add(const Frame& frame, Target target, Uploader& uploader);
  // After the last frame. `destination.put` sends its parts to the device, joined, and returns where they will lie.
  // Short spans finish sooner, and long ones build fewer tables.
  template <class Destination>
  void upload(Destination& destination, uint32_t multiprocessors) {
    list_spans(multiprocessors);
    list_tiles();
    list_tasks();
    on_device_ = destination.put({std::as_bytes(jobs()), std::as_bytes(std::span{spans_}),
                                  std::as_bytes(std::span{tile_jobs_}), std::as_bytes(std::span{tasks_})});
  }

  std::span<const DecodeJob> jobs() const { return jobs_; }
  size_t scratch_bytes() const { return job_scratch_ + tiles_ * sizeof(ExpandTile); }
  DecodeLaunch launch(std::byte* scratch, DecodeStatus* statuses, const std::byte* output) const;

 private:
  void add_job(DecodeJob job, Target target);
  void add_runs(const Runs& runs, Target target, Uploader& uploader);
  void add_fill(const Fill& fill, Target target, Uploader& uploader);
  void list_spans(uint32_t multiprocessors);
  void list_tiles();
  void list_tasks();

  std::vector<DecodeJob> jobs_;
  std::vector<DecodeSpan> spans_;
  std::vector<uint32_t> tile_jobs_;
  std::vector<UnpackTask> tasks_;
  const std::byte* on_device_ = nullptr;  // These four lists.
  size_t job_scratch_ = 0;
  size_t tiles_ = 0;
};

// For a frame that the GPU did not report as decoded. Throws the CPU's error for it.
[[noreturn]] void explain_failure(const codec::PackedFrame& frame, ThreadState& thread);

}  // namespace streak::engine::gpu
