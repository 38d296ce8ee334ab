// The gpu engine. Each worker has a stream and pinned memory of its own, and batches go round the workers as round a
// ring: while one is copied, another is in the kernels and a third is with a thread.
#include "engine/gpu/decoder.hpp"
#include "engine/gpu/downloads.hpp"
#include "engine/gpu/encoder.hpp"
#include "support/error.hpp"

namespace streak::engine {
namespace gpu {
namespace {

// Its pinned memory.
struct WorkerSize {
  size_t exchange_bytes;  // More than fits takes further copies. Packing so much takes far longer.
  size_t staging_bytes;
};

// What a worker may come to hold on the device, for batches of device memory.
constexpr size_t grown_worker_bytes = 170 * MiB;

constexpr WorkerSize for_host_memory{.exchange_bytes = 1 * MiB, .staging_bytes = default_frame_size};
constexpr WorkerSize for_device_memory{.exchange_bytes = 7 * MiB, .staging_bytes = 1 * MiB};

class GpuWorker final : public Worker {
 public:
  GpuWorker(int device, const WorkerSize& size, Timeline& timeline) : device_{device} {
    const cudart::DeviceScope scope{device_};
    state_ = std::make_unique<State>(size, timeline, staging);
    staging = Buffer{state_->queue.pinned_staging()};
  }

  ~GpuWorker() override {
    const cudart::DeviceScope scope{device_, std::nothrow};
    state_.reset();
  }

  bool encode(const EncodeBatch& batch, size_t step, ThreadState& thread) override {
    return on_device(thread.timer.is_on, [&] { return state_->encoder.encode(batch, step, thread); });
  }

  bool decode(const DecodeBatch& batch, size_t step, ThreadState& thread) override {
    return on_device(thread.timer.is_on, [&] { return state_->decoder.decode(batch, step, thread); });
  }

  void gather(std::span<const ByteView> pieces, std::byte* out) override {
    on_device(false, [&] { gather_pieces(state_->queue, pieces, out); });
  }

  void start_downloads(std::span<const DeferredCopy> copies) override {
    on_device(false, [&] { queue_downloads(state_->queue, copies); });
  }

  void finish_downloads() override {
    on_device(false, [&] { state_->queue.wait(); });
  }

  void cancel() noexcept override {
    const cudart::DeviceScope scope{device_, std::nothrow};
    state_->queue.drain();
  }

 private:
  struct State {
    State(const WorkerSize& size, Timeline& timeline, Buffer& staging)
        : queue{size.exchange_bytes, size.staging_bytes, timeline}, encoder{queue, staging} {
      // Now, so that a full card is met before any work starts.
      queue.device_staging.reserve(size.staging_bytes);
      queue.scratch.reserve(2 * usual_encode_scratch(default_frame_size));
    }

    Queue queue;
    Encoder encoder;
    Decoder decoder{queue};
  };

  template <class Step>
  std::invoke_result_t<Step> on_device(bool is_timed, const Step& step) {
    const cudart::DeviceScope scope{device_};
    state_->queue.is_timed = is_timed;
    return step();
  }

  int device_;
  std::unique_ptr<State> state_;
};

class GpuEngine final : public Engine {
 public:
  GpuEngine(int device, Memory usual_memory)
      : device_{device}, card_name_{cudart::start_device(device)}, usual_memory_{usual_memory} {
    const cudart::DeviceScope scope{device_};
    cudart::check_loaded(load_encode_kernels());
    cudart::check_loaded(load_decode_kernels());
    timeline_ = std::make_unique<Timeline>();
  }

  ~GpuEngine() override {
    const cudart::DeviceScope scope{device_, std::nothrow};
    timeline_.reset();
  }

  std::string name() const override { return "gpu"; }

  std::string detail() const override {
    const size_t held = workers_ * (size().exchange_bytes + size().staging_bytes) / MiB;
    return fmt::format("{}, {} MiB pinned", card_name_, held);
  }

  Limits limits(size_t threads) const override {
    if (usual_memory_ == Memory::device) {
      const size_t workers = std::clamp<size_t>(2 * threads, 16, 64);
      return {.workers = workers, .background = workers};
    }
    // A frame's kernels take as long as several frames take to cross the bus.
    constexpr size_t background = 8;
    return {.workers = std::min<size_t>(threads + threads / 2 + background, 25), .background = background};
  }

  std::unique_ptr<Worker> make_worker() override {
    if (usual_memory_ == Memory::device && workers_ > 0) check_room_to_grow();
    auto worker = std::make_unique<GpuWorker>(device_, size(), *timeline_);
    ++workers_;
    return worker;
  }

  ByteView pinned_memory_around(const std::byte* place) const override {
    const cudart::DeviceScope scope{device_};
    return cudart::pinned_memory_around(place);
  }

  StageTimes take_times() override { return timeline_->take_times(); }

 private:
  // Workers that filled the card would leave none of them the memory for a batch.
  void check_room_to_grow() const {
    const cudart::DeviceScope scope{device_};
    if (cudart::card_memory().free < (workers_ + 1) * grown_worker_bytes)
      cudart::check(cudaErrorMemoryAllocation, "add a worker");
  }

  const WorkerSize& size() const { return usual_memory_ == Memory::host ? for_host_memory : for_device_memory; }

  int device_;
  std::string card_name_;
  Memory usual_memory_;
  std::unique_ptr<Timeline> timeline_;
  size_t workers_ = 0;
};

}  // namespace
}  // namespace gpu

std::unique_ptr<Engine> make_gpu_engine(int device, Memory usual_memory) {
  return std::make_unique<gpu::GpuEngine>(device, usual_memory);
}

}  // namespace streak::engine
