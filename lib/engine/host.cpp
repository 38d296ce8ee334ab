#include "engine/host.hpp"

#include "engine/steps.hpp"

namespace streak::engine {
namespace {

// Has the reference engine find the runs again.
class VerifiedInput final : public codec::FrameInput {
 public:
  VerifiedInput(FrameInput& input, ThreadState& thread)
      : FrameInput{input.offset, input.size}, input_{&input}, thread_{&thread} {}

  ByteView read(size_t at, std::span<std::byte> buffer) override { return input_->read(at, buffer); }
  ByteView read_all() override { return input_->read_all(); }

  std::optional<RunList> find_runs(Layout layout, size_t most_runs) override {
    const ByteView plain = read_all();
    const auto runs = input_->find_runs(layout, most_runs);
    thread_->timer.time(Stage::verify, [&] { thread_->verifier.check_found(runs, most_runs, plain, layout, offset); });
    return runs;
  }

 private:
  FrameInput* input_;
  ThreadState* thread_;
};

// Where it can, a frame passes through the cache in pieces, and is never in memory as a whole.
class HostInput final : public codec::FrameInput {
 public:
  struct Buffers {
    std::span<std::byte> whole;
    Buffer* piece;
    Buffer* runs;
  };

  HostInput(const EncodeTask& task, const HostKernels& kernels, const Buffers& buffers, ThreadState& thread)
      : FrameInput{task.offset, task.size}, task_{&task}, kernels_{&kernels}, buffers_{buffers}, thread_{&thread} {
    if (!task.plain.empty() || !task.is_cached || kernels.piece_bytes == 0) read_all();
  }

  ByteView read(size_t at, std::span<std::byte> buffer) override {
    return whole_.empty() ? task_->read(offset + at, buffer) : whole_.subspan(at, buffer.size());
  }

  ByteView read_all() override {
    return whole_.empty() ? whole_ = read_whole(*task_, buffers_.whole, *thread_) : whole_;
  }

  std::optional<RunList> find_runs(Layout layout, size_t most_runs) override {
    const RunStorage storage{*buffers_.runs, layout.width, most_runs};
    const auto count = thread_->timer.time(Stage::engine, [&] {
      return whole_.empty() ? find_in_pieces(layout, storage) : kernels_->find(layout.items(whole_), storage);
    });
    return count ? std::optional{storage.first(*count)} : std::nullopt;
  }

 private:
  std::optional<size_t> find_in_pieces(Layout layout, const RunStorage& storage) {
    const auto buffer = buffers_.piece->reserve(kernels_->piece_bytes / layout.width * layout.width);
    const size_t end = layout.phase + layout.items_size(size);
    size_t runs = 0;
    for (size_t at = layout.phase; at < end; at += buffer.size()) {
      const auto part = buffer.first(std::min(buffer.size(), end - at));
      const ByteView items = thread_->timer.time(Stage::read, [&] { return read(at, part); });
      // If the last run goes on in this piece, it is found again in the same place, and gets its old length added.
      const bool goes_on =
          runs > 0 && std::ranges::equal(storage.first(runs).value(runs - 1), items.first(layout.width));
      const size_t first = runs - (goes_on ? 1 : 0);
      const uint32_t carried = goes_on ? storage.lengths[first] : 0;
      const auto found = first < storage.lengths.size() ? kernels_->find(items, storage.from(first)) : std::nullopt;
      if (!found) return std::nullopt;
      storage.lengths[first] += carried;
      runs = first + *found;
    }
    return runs;
  }

  const EncodeTask* task_;
  const HostKernels* kernels_;
  Buffers buffers_;
  ThreadState* thread_;
  ByteView whole_;
};

class HostWorker final : public Worker {
 public:
  explicit HostWorker(const HostKernels& kernels) : kernels_{kernels} {}

  bool encode(const EncodeBatch& batch, size_t /*step*/, ThreadState& thread) override {
    size_t unread = 0;
    for (const EncodeTask& task : batch.tasks) unread += task.size - task.plain.size();
    BumpAllocator memory{unread > 0 ? staging.reserve_whole(unread) : std::span<std::byte>{}};
    for (EncodeTask& task : batch.tasks) {
      HostInput input{task, kernels_, {memory.allocate(task.size - task.plain.size()), &piece_, &runs_}, thread};
      VerifiedInput verified{input, thread};
      const Frame frame = thread.timer.time(Stage::detect, [&] {
        return find_frame(batch.verify ? static_cast<codec::FrameInput&>(verified) : input,
                          batch.params.with(task.hint), task.odd_bytes, thread.workspace);
      });
      finish_encoding(batch, task, frame, thread);
      if (batch.verify) task.host_copy = input.read_all();
    }
    return false;
  }

  bool decode(const DecodeBatch& batch, size_t /*step*/, ThreadState& thread) override {
    for (DecodeTask& task : batch.tasks) {
      const auto frame = unpack(task, runs_, thread);
      if (!frame) continue;
      thread.timer.time(Stage::engine, [&] { finish_decoding(batch, task, *frame, bytes_of(*frame, task), thread); });
    }
    return false;
  }

 private:
  ByteView bytes_of(const Frame& frame, const DecodeTask& task) {
    if (const auto* bytes = std::get_if<Bytes>(&frame)) return bytes->plain;
    const auto* runs = std::get_if<Runs>(&frame);
    if (!runs) return {};
    const auto plain = task.output.size() == runs->size ? task.output : cut_frame_.reserve_whole(runs->size);
    expand_frame(*runs, plain, kernels_);
    return plain;
  }

  HostKernels kernels_;
  Buffer piece_;
  Buffer runs_;
  Buffer cut_frame_;  // For one of which only a part is wanted.
};

class HostEngine final : public Engine {
 public:
  HostEngine(std::string name, const HostKernels& kernels) : name_{std::move(name)}, kernels_{kernels} {}

  std::string name() const override { return name_; }
  std::string detail() const override { return kernels_.name; }
  // The spare workers hold finished batches that wait behind a slow one.
  Limits limits(size_t threads) const override { return {.workers = threads + threads / 2, .background = 0}; }
  std::unique_ptr<Worker> make_worker() override { return std::make_unique<HostWorker>(kernels_); }

 private:
  std::string name_;
  HostKernels kernels_;
};

}  // namespace

std::unique_ptr<Engine> make_host_engine(std::string name, const HostKernels& kernels) {
  return std::make_unique<HostEngine>(std::move(name), kernels);
}

std::unique_ptr<Engine> make_cpu_engine() { return make_host_engine("cpu", best_simd_kernels()); }

std::unique_ptr<Engine> make_reference_engine() { return make_host_engine("reference", reference_kernels); }

}  // namespace streak::engine
