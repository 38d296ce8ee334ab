// What the jobs of encode, decode and convert share.
#pragma once

#include "codec/frame_cutter.hpp"
#include "pipeline/pipeline.hpp"

namespace streak::pipeline {

using engine::Stage;

// Without its tasks.
engine::EncodeBatch make_encode_batch(const Options& options, bool packs);
// As Worker::encode, for a slot's tasks. They end with their XOR keys, and verified if the batch says so.
bool encode_tasks(Pipeline& pipeline, engine::EncodeBatch batch, Turn turn);

class PipelineJob : public Job {
 public:
  PipelineJob(Pipeline& job_pipeline, const io::Request& job_request)
      : pipeline{&job_pipeline}, request{&job_request} {}

  Schedule make_schedule() override { return pipeline->make_schedule(UINT64_MAX); }

 protected:
  template <class Work>
  decltype(auto) time(Turn turn, Stage stage, const Work& work) {
    return pipeline->thread(turn).timer.time(stage, work);
  }

  void advance(uint64_t plain_bytes) const {
    if (request->progress) request->progress(plain_bytes);
  }

  Pipeline* pipeline;
  const io::Request* request;
};

// A job whose batches end as a slot's `encode_tasks`, and go to a writer.
class WritingJob : public PipelineJob {
 public:
  WritingJob(Pipeline& job_pipeline, FrameWriter& writer, const io::Request& job_request);

  io::Report run();
  void emit(Turn turn) final;
  void after_emit(Turn turn) noexcept final;

 protected:
  size_t frame_size() const { return cutter.frame_size(); }
  // Gives the slot a task for each frame of so many plain bytes, which lie in `plain` if they are in memory.
  std::span<engine::EncodeTask> cut_into_tasks(Turn turn, uint64_t offset, uint64_t size, ByteView plain);
  // Or one task whose frame is known. It is packed if the writer wants that.
  void put_frame(Turn turn, uint64_t offset, const codec::AnyFrame& frame, ByteView plain = {});

  engine::EncodeBatch batch;  // Without its tasks.
  codec::FrameCutter cutter;  // It may change only as the first batch is taken.
  uint64_t bytes_taken = 0;

 private:
  FrameWriter* writer_;
};

}  // namespace streak::pipeline
