#include "pipeline/pipeline.hpp"

#include "support/error.hpp"
#include "support/processors.hpp"
#include "support/simd.hpp"

namespace streak::pipeline {

using engine::Clock;

void validate_options(const Options& options) {
  constexpr ErrorCode invalid = ErrorCode::invalid_argument;
  if (options.level < 0 || options.level > max_level) {
    fail(invalid, "level {} is not from 0 to {}", options.level, max_level);
  }
  if (options.device > Device::reference) fail(invalid, "the device is not one of streak::Device");
  if (options.width > max_width) fail(invalid, "width {} is over {}", options.width, max_width);
  if (options.stride > max_stride) fail(invalid, "stride {} is over {}", options.stride.value_or(0), max_stride);
  if (options.frame_size != 0 && (options.frame_size < least_frame_size || options.frame_size > max_frame_size)) {
    fail(invalid, "frame size {} is not from {} to {}", options.frame_size, least_frame_size, max_frame_size);
  }
}

// CUDA takes 0.4 s to start. On label data it then saves a thread up to 0.6 s a GiB, and nothing where runs are very
// long. More threads than these come near the bus's rate by themselves.
bool gpu_pays(uint64_t plain_size, size_t threads) { return threads <= 4 && plain_size >= threads * 4096 * MiB; }

engine::EncodeTask& Slot::add_encode_task() {
  const size_t count = encode_tasks.size() + 1;
  if (encode_pool.size() < count) encode_pool.resize(count);
  encode_tasks = std::span{encode_pool}.first(count);
  engine::EncodeTask& task = encode_tasks.back();
  task.host_copy = {};
  task.goes_to_pinned_memory = task.is_payload_on_device = task.is_declined = false;
  task.may_hold_header = true;
  return task;
}

void Slot::copy_deferred() const noexcept {
  size_t size = 0;
  for (const DeferredCopy& copy : deferred) size += copy.from.size();
  for (const auto [from, to] : deferred) {
    if (size > 1 * MiB) {  // Less stays in a core's cache.
      copy_non_temporal(from, to);
    } else {
      std::ranges::copy(from, to);
    }
  }
}

Pipeline::Backend::Backend(std::unique_ptr<engine::Engine> made) : engine{std::move(made)} {
  slots.push_back({.worker = engine->make_worker()});
}

Pipeline::Pipeline(std::unique_ptr<engine::Engine> engine) : has_given_engine_{engine != nullptr} {
  if (engine) gpu_.reset(std::make_unique<Backend>(std::move(engine)));
}

void Pipeline::set_options(const Options& options) {
  validate_options(options);
  options_ = options;
}

size_t Pipeline::threads() {
  if (options_.threads == 0 && processors_ == 0) processors_ = usable_processors();
  return std::min(options_.threads != 0 ? options_.threads : processors_, max_threads);
}

void Pipeline::choose_engine(const std::function<uint64_t()>& measure_work) {
  if (options_.device == Device::gpu || has_given_engine_) {
    backend_ = &gpu_backend();
    return;
  }
  // Asking the system for the threads can take longer than a small job, so that comes last.
  if (options_.device == Device::automatic && !gpu_is_unusable_ &&
      gpu_pays(max_plain_bytes, std::max<size_t>(options_.threads != 0 ? options_.threads : processors_, 1))) {
    const uint64_t work = measure_work();
    try {
      if (gpu_pays(work, 1) && gpu_pays(work, threads())) {
        backend_ = &gpu_backend();
        return;
      }
    } catch (const Error&) {
      gpu_is_unusable_ = true;  // Nobody asked for it, and the CPU gives the same bytes.
    }
  }
  backend_ = &host_backend(options_.device);
}

Pipeline::Backend& Pipeline::host_backend(Device device) {
  auto& backend = device == Device::reference ? reference_ : cpu_;
  if (!backend) {
    backend = std::make_unique<Backend>(device == Device::reference ? engine::make_reference_engine()
                                                                    : engine::make_cpu_engine());
  }
  return *backend;
}

Pipeline::Backend& Pipeline::gpu_backend() {
  if (gpu_.get() == nullptr) {
    const auto start = Clock::now();
    gpu_.reset(std::make_unique<Backend>(engine::make_gpu_engine(options_.gpu, engine::Memory::host)));
    start_up_ += Clock::now() - start;
  }
  return *gpu_.get();
}

Schedule Pipeline::make_schedule(uint64_t batches) {
  const auto limits = backend_->engine->limits(threads());
  auto& slots = backend_->slots;
  size_t count = std::clamp<uint64_t>(batches, 1, limits.workers);
  const auto start = Clock::now();
  try {
    while (slots.size() < count) slots.push_back({.worker = backend_->engine->make_worker()});
  } catch (const Error&) {
    count = slots.size();  // The card is full, but these can do it all.
  }
  start_up_ += Clock::now() - start;
  const size_t thread_count = std::min(threads(), count);
  while (thread_states_.size() < thread_count) thread_states_.emplace_back().timer.is_on = thread({}).timer.is_on;
  return {.threads = thread_count, .slots = count, .background = limits.background};
}

io::Report Pipeline::run(Job& job, bool profile) {
  if (thread_pool_.get() == nullptr) thread_pool_.reset(std::make_unique<ThreadPool>());
  for (auto& state : thread_states_) {
    state.timer.is_on = profile;
    state.timer.times = {};
  }
  const auto start = profile ? Clock::now() : Clock::time_point{};
  const engine::Seconds start_up_before = start_up_;
  io::Report report;
  try {
    report.threads = streak::run(job, *thread_pool_.get(), options_.poll);
  } catch (...) {
    for (const Slot& slot : backend_->slots) slot.worker->cancel();
    std::ignore = backend_->engine->take_times();
    throw;
  }
  if (profile) add_times(report, Clock::now() - start - (start_up_ - start_up_before));
  start_up_ = {};
  report.engine = backend_->engine->name();
  report.engine_detail = backend_->engine->detail();
  return report;
}

void Pipeline::add_times(io::Report& report, engine::Seconds wall) {
  report.seconds.emplace_back("start-up", start_up_.count());
  const engine::StageTimes on_gpu = backend_->engine->take_times();
  for (size_t stage = 0; stage < on_gpu.size(); ++stage) {
    engine::Seconds busy = on_gpu[stage];
    for (const auto& state : thread_states_) busy += state.timer.times[stage];
    report.seconds.emplace_back(engine::stage_names[stage], busy.count());
  }
  report.seconds.emplace_back("wall", wall.count());
}

bool Pipeline::shrink() {
  // Threads were started only if there is memory for them.
  if (thread_states_.size() > 1) thread_pool_.reset();
  while (thread_states_.size() > 1) thread_states_.pop_back();
  for (Backend* backend : {cpu_.get(), reference_.get()}) {
    while (backend != nullptr && backend->slots.size() > 1) backend->slots.pop_back();
  }
  gpu_.reset();
  gpu_is_unusable_ = false;
  processors_ = 0;
  return largest_frame_ <= default_frame_size && options_.level <= Options{}.level &&
         options_.frame_size <= default_frame_size;
}

}  // namespace streak::pipeline
