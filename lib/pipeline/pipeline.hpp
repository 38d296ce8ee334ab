// What a Context keeps from call to call: its engines, its threads and their memory.
#pragma once

#include <deque>

#include <streak/streak.hpp>

#include "pipeline/frame_io.hpp"
#include "support/fork.hpp"
#include "support/scheduler.hpp"

namespace streak::pipeline {

// Throws if they are out of range.
void validate_options(const Options& options);

// The rule behind Device::automatic: whether the gpu engine, with CUDA's start, is likely to beat the cpu engine.
bool gpu_pays(uint64_t plain_size, size_t threads);

// One batch between its `take` and its `emit`.
struct Slot {
  // A further one, with no result.
  engine::EncodeTask& add_encode_task();
  void copy_deferred() const noexcept;

  std::unique_ptr<engine::Worker> worker;
  std::vector<engine::DecodeTask> decode_tasks;
  FrameBuffers buffers;
  std::vector<engine::EncodeTask> encode_pool;  // Never shrinks, so that the payloads keep their memory.
  std::span<engine::EncodeTask> encode_tasks;
  std::vector<DeferredCopy> deferred;
  std::vector<DeferredCopy> downloads;  // For the worker.
  std::vector<size_t> items;            // Each task's, in a call for many buffers.
};

class Pipeline {
 public:
  static Pipeline& of(Context& context) { return *context.pipeline_; }

  // A given engine serves every call, whatever the options say.
  explicit Pipeline(std::unique_ptr<engine::Engine> engine = nullptr);

  const Options& options() const { return options_; }
  void set_options(const Options& options);
  // The most that a call may use. Unless the options say, the system is asked, once.
  size_t threads();

  // Begins a call. `measure_work` may read the input, so it is called only if the choice hangs on it.
  void choose_engine(const std::function<uint64_t()>& measure_work);
  const engine::Engine& chosen_engine() const { return *backend_->engine; }
  bool uses_gpu() const { return chosen_engine().limits(1).background > 0; }
  // The steps of a job find their memory here.
  Slot& slot(Turn turn) { return backend_->slots[turn.slot]; }
  engine::ThreadState& thread(Turn turn) { return thread_states_[turn.thread]; }
  void note_frame(size_t size) { largest_frame_ = std::max(largest_frame_, size); }
  // Makes the slots and the threads' memory, for no more than so many batches.
  Schedule make_schedule(uint64_t batches);
  // The report lacks the sizes.
  io::Report run(Job& job, bool profile);

  // Gives up the threads, the GPU, and all but one thread's memory. False if even that is more than is usual.
  bool shrink();

 private:
  struct Backend {
    explicit Backend(std::unique_ptr<engine::Engine> made);

    std::unique_ptr<engine::Engine> engine;
    std::deque<Slot> slots;
  };

  Backend& host_backend(Device device);
  Backend& gpu_backend();
  void add_times(io::Report& report, engine::Seconds wall);

  Options options_;
  size_t processors_ = 0;
  bool has_given_engine_;
  bool gpu_is_unusable_ = false;
  std::unique_ptr<Backend> cpu_;
  std::unique_ptr<Backend> reference_;
  ProcessLocal<Backend> gpu_;
  Backend* backend_ = nullptr;  // Of the call under way.
  ProcessLocal<ThreadPool> thread_pool_;
  std::deque<engine::ThreadState> thread_states_{1};
  size_t largest_frame_ = 0;
  engine::Seconds start_up_{};  // Of the engine and its workers, since the last call.
};

// Where plain bytes go: to a sink, up to `max_output`; else to memory; else nowhere, and they are only checked.
struct PlainOutput {
  io::Sink* sink = nullptr;
  std::optional<std::span<std::byte>> memory;
};

// These three work for any engine and any format.
io::Report encode(Pipeline& pipeline, io::Source& plain, FrameWriter& writer, const io::Request& request);
io::Report decode(Pipeline& pipeline, FrameReader& reader, const PlainOutput& plain, const io::Request& request);
// It takes no salvage, and a range only of a plain source. `header` is plain bytes to put before the reader's.
io::Report convert(Pipeline& pipeline, FrameReader& reader, FrameWriter& writer, const io::Request& request,
                   ByteView header = {});
inline bool is_whole(const io::Request& request) { return !request.salvage && request.range == io::Range{}; }

}  // namespace streak::pipeline
