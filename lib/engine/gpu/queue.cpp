#include "engine/gpu/queue.hpp"

namespace streak::engine::gpu {
namespace {

Seconds time_between(cudaEvent_t begin, cudaEvent_t end) {
  float milliseconds = 0;
  cudart::check(cudaEventElapsedTime(&milliseconds, begin, end), "time the GPU");
  return std::chrono::duration<float, std::milli>{milliseconds};
}

}  // namespace

Timeline::Timeline() {
  const cudart::Stream stream = cudart::make_stream();
  cudart::check(cudaEventRecord(origin_.get(), stream.get()), "time the GPU");
  cudart::check(cudaEventSynchronize(origin_.get()), "time the GPU");
}

void Timeline::add(Stage stage, cudaEvent_t begin, cudaEvent_t end) {
  const Seconds start = time_between(origin_.get(), begin);
  const Seconds length = time_between(begin, end);
  const std::scoped_lock lock{mutex_};
  intervals_.push_back({start, start + length, stage});
}

StageTimes Timeline::take_times() {
  const std::scoped_lock lock{mutex_};
  std::ranges::sort(intervals_, {}, &Interval::begin);
  StageTimes busy{};
  StageTimes counted_until{};
  for (const auto& [begin, end, stage] : std::exchange(intervals_, {})) {
    Seconds& until = counted_until[static_cast<size_t>(stage)];
    busy[static_cast<size_t>(stage)] += std::max(end, until) - std::max(begin, until);
    until = std::max(end, until);
  }
  return busy;
}

Queue::Queue(size_t exchange_bytes, size_t staging_bytes, Timeline& timeline)
    : exchange_bytes_{exchange_bytes},
      pinned_{exchange_bytes + staging_bytes},
      card_{cudart::device_attribute(cudaDevAttrMultiProcessorCount),
            cudart::device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)},
      timeline_{&timeline} {}

cudaEvent_t Queue::begin_timing(Stage stage) {
  if (timed_count_ == timed_.size()) timed_.emplace_back();
  TimedWork& work = timed_[timed_count_++];
  work.stage = stage;
  cudart::check(cudaEventRecord(work.begin.get(), stream()), "time the GPU");
  return work.end.get();
}

void Queue::copy(Stage stage, std::byte* to, ByteView from) {
  timed(stage, [&] {
    cudart::check(cudaMemcpyAsync(to, from.data(), from.size(), cudaMemcpyDefault, stream()),
                  "copy to or from the GPU");
  });
}

// The driver stages copies to ordinary memory too, but for one thread at a time.
void Queue::download(const std::byte* from, std::span<std::byte> to, std::span<std::byte> bounce_buffer) {
  for (size_t at = 0; at < to.size(); at += bounce_buffer.size()) {
    const size_t size = std::min(bounce_buffer.size(), to.size() - at);
    copy(Stage::download, bounce_buffer.data(), {from + at, size});
    wait();
    copy_into(to.subspan(at), bounce_buffer.first(size));
  }
}

void Queue::wait() {
  cudart::check(cudaStreamSynchronize(stream()), "finish work on the GPU");
  for (const TimedWork& work : std::span{timed_}.first(std::exchange(timed_count_, 0))) {
    timeline_->add(work.stage, work.begin.get(), work.end.get());
  }
}

void Queue::drain() noexcept {
  std::ignore = cudaStreamSynchronize(stream());
  timed_count_ = 0;
}

}  // namespace streak::engine::gpu
