#include "engine/gpu/list_runs.hpp"

#include "cuda/gpu/pool.hpp"
#include "engine/gpu/decode_plan.hpp"

namespace streak::engine::gpu {
namespace {

// In place of an `Uploader`, whose pinned memory takes longer to set up than one launch takes to run.
class PooledUploads {
 public:
  explicit PooledUploads(cudaStream_t stream) : stream_{stream} {}

  // As the `Uploader`'s.
  const std::byte* put(const std::vector<ByteView>& parts) {
    std::vector<std::byte> joined(vector_bytes);
    for (const ByteView part : parts) joined.insert(joined.end(), part.begin(), part.end());
    joined.resize(round_up(joined.size(), vector_bytes) + vector_bytes);
    auto* place = blocks_.emplace_back(joined.size(), stream_).get<std::byte>();
    cudart::copy_async(place, joined.data(), joined.size(), stream_);
    return place + vector_bytes;
  }

 private:
  cudaStream_t stream_;
  std::deque<cudart::PooledMemory> blocks_;
};

const codec::PackedFrame& frame_in(const DecodeTask& task) {
  if (task.error) std::rethrow_exception(task.error);
  return std::get<codec::PackedFrame>(task.frame);
}

[[noreturn]] void refuse_frame(const DecodeTask& task) {
  ThreadState thread;
  explain_failure(frame_in(task), thread);
}

// Its jobs have no output, so the kernels only unpack and check them.
DecodePlan plan_without_output(std::span<const DecodeTask> tasks, PooledUploads& uploads) {
  std::vector<ByteView> payloads;
  for (const DecodeTask& task : tasks) payloads.push_back(frame_in(task).payload);
  const std::byte* on_device = uploads.put(payloads);
  DecodePlan plan;
  for (const DecodeTask& task : tasks) {
    const auto job = job_for(frame_in(task));
    if (!job) refuse_frame(task);
    plan.add_packed(*job, std::exchange(on_device, on_device + job->header.payload_size), {});
  }
  plan.upload(uploads, cudart::device_attribute(cudaDevAttrMultiProcessorCount));
  return plan;
}

}  // namespace

void list_runs(std::span<const DecodeTask> tasks, std::span<const ListPlace> places, RunArrays out,
               cudaStream_t stream) {
  PooledUploads uploads{stream};
  const DecodePlan plan = plan_without_output(tasks, uploads);
  const auto* places_on_device = reinterpret_cast<const ListPlace*>(uploads.put({std::as_bytes(places)}));
  std::vector<DecodeStatus> statuses(tasks.size());
  const size_t status_bytes = std::span{statuses}.size_bytes();
  const cudart::PooledMemory statuses_on_device{status_bytes, stream};
  const cudart::PooledMemory scratch{plan.scratch_bytes(), stream};

  const DecodeLaunch launch = plan.launch(scratch.get<std::byte>(), statuses_on_device.get<DecodeStatus>(), nullptr);
  cudart::check(launch_decode(launch, stream), "launch a kernel");
  cudart::check(launch_list(launch, {places_on_device, places.size()}, out, stream), "launch a kernel");
  cudart::copy_and_wait(statuses.data(), statuses_on_device.get(), status_bytes, stream);
  for (size_t job = 0; job < tasks.size(); ++job) {
    if (statuses[job] != DecodeStatus::decoded) refuse_frame(tasks[job]);
  }
}

}  // namespace streak::engine::gpu
