#include "engine/planned_decode.hpp"

#include "engine/gpu/decode_plan.hpp"
#include "support/error.hpp"

namespace streak::engine {
namespace gpu {
namespace {

// The frames of one launch share the scratch with those of the next. So much still fills a large card.
constexpr size_t most_scratch_bytes = 256 * MiB;

class GpuPlannedDecode final : public PlannedDecode {
 public:
  GpuPlannedDecode(int device, std::span<const DeviceFrame> frames) : device_{device} {
    const cudart::DeviceScope scope{device_};
    cudart::check_loaded(load_decode_kernels());
    // A plan grows with the output, of which a few bytes of input can claim any amount.
    uint64_t size = 0;
    for (const DeviceFrame& each : frames) size += each.frame.header.size;
    if (const size_t total = cudart::card_memory().total; size > total) {
      fail(ErrorCode::limit_exceeded, "the output takes {} bytes, and the GPU has only {}", size, total);
    }
    state_ = std::make_unique<State>(frames);
  }

  ~GpuPlannedDecode() override {
    const cudart::DeviceScope scope{device_, std::nothrow};
    state_.reset();
  }

  void launch(std::byte* plain, cudaStream_t stream) const override {
    DecodeStatus* statuses = state_->statuses.data();
    for (const DecodePlan& plan : state_->plans) {
      cudart::check(launch_decode(plan.launch(state_->scratch, statuses, plain), stream), "launch a kernel");
      statuses += plan.jobs().size();
    }
  }

  void check(cudaStream_t stream) const override {
    std::vector<DecodeStatus> statuses(state_->statuses.size());
    cudart::copy_and_wait(statuses.data(), state_->statuses.data(), state_->statuses.size_bytes(), stream);
    for (const auto& [job, frame] : state_->packed) {
      if (statuses[job] != DecodeStatus::damaged) continue;
      std::vector<std::byte> payload(frame.payload.size());
      cudart::copy_and_wait(payload.data(), frame.payload.data(), payload.size(), stream);
      ThreadState thread;
      explain_failure({frame.header, payload, frame.position}, thread);
    }
  }

 private:
  struct State {
    explicit State(std::span<const DeviceFrame> frames) {
      Timeline timeline;
      Queue queue{1 * MiB, 0, timeline};
      Uploader uploader{queue, queue.pinned_exchange(), 64 * KiB};
      const size_t jobs = make_plans(frames, uploader);
      size_t scratch_bytes = 0;
      for (DecodePlan& plan : plans) {
        plan.upload(uploader, queue.card().multiprocessors);
        scratch_bytes = std::max(scratch_bytes, plan.scratch_bytes());
      }
      const std::vector<DecodeStatus> none(jobs);
      const std::byte* status_bytes = uploader.put({std::as_bytes(std::span{none})});
      statuses = {reinterpret_cast<DecodeStatus*>(const_cast<std::byte*>(status_bytes)), jobs};
      uploader.flush();
      queue.wait();
      memory = uploader.take_memory();
      scratch = memory.emplace_back().reserve(scratch_bytes).data();
    }

    // Returns the number of jobs.
    size_t make_plans(std::span<const DeviceFrame> frames, Uploader& uploader) {
      ThreadState thread;
      size_t jobs_before = 0;
      uint64_t offset = 0;
      for (const auto& [frame, on_device] : frames) {
        if (plans.empty() || plans.back().scratch_bytes() >= most_scratch_bytes) {
          jobs_before += plans.empty() ? 0 : plans.back().jobs().size();
          plans.emplace_back();
        }
        const DecodePlan::Target target{.start = 0, .size = frame.header.size, .output = offset};
        offset += target.size;
        if (const auto job = job_for(frame)) {
          const std::byte* payload = on_device != nullptr ? on_device : uploader.put({frame.payload});
          packed.push_back({jobs_before + plans.back().add_packed(*job, payload, target),
                            {frame.header, {payload, frame.payload.size()}, frame.position}});
        } else {
          plans.back().add(unpack_frame(frame, thread.runs, thread.workspace), target, uploader);
        }
      }
      return jobs_before + (plans.empty() ? 0 : plans.back().jobs().size());
    }

    std::vector<DecodePlan> plans;
    std::vector<std::pair<size_t, codec::PackedFrame>> packed;  // By job. Their payloads are on the device.
    std::deque<cudart::DeviceBuffer> memory;
    std::span<DecodeStatus> statuses;
    std::byte* scratch = nullptr;
  };

  int device_;
  std::unique_ptr<State> state_;
};

}  // namespace
}  // namespace gpu

std::unique_ptr<PlannedDecode> plan_decode(int device, std::span<const DeviceFrame> frames) {
  return std::make_unique<gpu::GpuPlannedDecode>(device, frames);
}

}  // namespace streak::engine
