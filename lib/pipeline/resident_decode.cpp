// source -> unpack -> Frame -> expand -> the GPU's memory
#include "io/memory.hpp"
#include "pipeline/batch_slot.hpp"
#include "pipeline/range_filter.hpp"
#include "pipeline/verifier.hpp"

namespace streak::pipeline {
namespace {

// What the slots share.
struct Job {
  format::Reader* reader;
  RangeFilter frames;
  engine::ResidentOutput plain;
  uint64_t expected_size;
  Pool<Buffer>* buffers;
  Options options;
  bool ended = false;
  std::exception_ptr failure;  // Met inside a batch. It waits, since an earlier frame may fail too.
};

class DecodeSlot final : public TimedSlot {
 public:
  DecodeSlot(engine::ResidentLane lane, Job& job) : lane_{lane}, job_{&job} {}

  std::optional<uint64_t> take() override {
    parts_.clear();
    const uint64_t before = job_->frames.bytes_taken();
    try {
      if (!job_->ended) times.time(Stage::read, [&] { take_batch(); });
    } catch (...) {
      job_->ended = true;
      job_->failure = std::current_exception();
    }
    if (!parts_.empty()) return job_->frames.bytes_taken() - before;
    if (job_->failure) std::rethrow_exception(job_->failure);
    return std::nullopt;
  }

  void start() override {
    auto room = job_->buffers->lend();
    for (size_t index = 0; index < parts_.size(); ++index) {
      const FramePart& part = parts_[index];
      const Frame frame = times.time(Stage::unpack, [&] { return unpackers_[index]->unpack(*room); });
      times.time(Stage::engine, [&] { lane_.expander->add(frame, part.start, target_of(part)); });
      if (job_->options.verify) times.time(Stage::verify, [&] { verify(frame, part); });
    }
    times.time(Stage::engine, [&] { lane_.expander->start_expanding(); });
  }

  void finish() override {
    times.time(Stage::wait, [&] { lane_.expander->finish_expanding(); });
  }

  void emit() override {}

  void abandon() noexcept override { lane_.expander->abandon(); }

 private:
  void take_batch() {
    const uint64_t start = job_->frames.bytes_taken();
    const uint64_t left = job_->expected_size - std::min(start, job_->expected_size);
    const uint64_t end = start + batch_bytes(left, job_->options.threads);
    do {
      if (unpackers_.size() == parts_.size()) unpackers_.push_back(job_->reader->make_unpacker());
      const auto part = job_->frames.take(*unpackers_[parts_.size()]);
      job_->ended = !part;
      if (!part) return;
      io::check_fit(part->output_offset, part->size, job_->plain.size);
      parts_.push_back(*part);
    } while (job_->frames.bytes_taken() < end && parts_.size() < engine::max_batch_frames);
  }

  engine::ResidentOutput target_of(const FramePart& part) const {
    return job_->plain.part(part.output_offset, part.size);
  }

  // In pieces, since a fill can be of any length.
  void verify(const Frame& frame, const FramePart& part) {
    lane_.expander->start_expanding();
    lane_.expander->finish_expanding();
    auto room = job_->buffers->lend();
    for (uint64_t at = 0; at < part.size; at += max_frame_bytes) {
      const engine::ResidentInput made{target_of(part).data + at, std::min<uint64_t>(part.size - at, max_frame_bytes)};
      verifier_.check_part(lane_.finder->download(made, *room), frame, part.frame_offset, part.start + at);
    }
  }

  engine::ResidentLane lane_;
  Job* job_;
  std::vector<std::unique_ptr<format::Unpacker>> unpackers_;
  std::vector<FramePart> parts_;  // Of the frame in each.
  Verifier verifier_;
};

}  // namespace

Report decode(format::Reader& reader, io::Range range, engine::ResidentOutput plain, engine::ResidentEngine& engine,
              ResidentKit& kit, const Options& options) {
  const auto forecast = reader.forecast();
  Job job{.reader = &reader,
          .frames = RangeFilter{reader, range},
          .plain = plain,
          .expected_size = forecast ? range.size_within(forecast->plain_size) : plain.size,
          .buffers = &kit.buffers,
          .options = options};
  Report report = run_batches(engine, kit.crew, options.threads, job.expected_size / grid_bytes + 1,
                              [&](engine::ResidentLane lane) { return std::make_unique<DecodeSlot>(lane, job); });
  report.plain_size = job.frames.bytes_taken();
  report.encoded_size = reader.bytes_taken();
  return report;
}

}  // namespace streak::pipeline
