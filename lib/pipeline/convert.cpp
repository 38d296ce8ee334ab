// Reader -> writer. Runs are expanded only for a writer that packs, and only to join or cut frames, or where
// new ones may be better.
#include "engine/steps.hpp"
#include "pipeline/job.hpp"
#include "runs/items.hpp"
#include "runs/kernels.hpp"
#include "support/error.hpp"

namespace streak::pipeline {
namespace {

using engine::DecodeTask;

// Shorter runs cost little to expand, and may be better cut at another width.
constexpr size_t least_mean_run_bytes = 64;
// Of the input's frames, in one of the output's.
constexpr size_t most_joined_frames = 4096;
// The first frame is unpacked before any other can start.
constexpr size_t most_header_frame_bytes = 256 * KiB;

bool can_reuse_runs(const Runs& runs, size_t given_width) {
  const RunList& list = runs.list;
  if (given_width != 0 && given_width != list.width) return false;
  // At a known width, they need only be far from dense.
  const size_t most_runs =
      given_width != 0 ? run_capacity(runs.size, list.width) / 4 : runs.size / least_mean_run_bytes;
  return list.count() <= most_runs && by_width(list.width, [&](auto width) {
           const std::byte* values = list.values.data();
           size_t repeats = 0;
           for (size_t at = width; at < list.values.size(); at += width) {
             repeats += std::memcmp(values + at, values + at - width, width) == 0 ? 1U : 0U;
           }
           return repeats == 0;
         });
}

template <class Kind>
const Kind* content_if(const codec::AnyFrame& frame) {
  return std::get_if<Kind>(std::get_if<Frame>(&frame));
}

class ConvertJob final : public WritingJob {
 public:
  ConvertJob(Pipeline& job_pipeline, FrameReader& reader, FrameWriter& writer, const io::Request& job_request,
             ByteView header)
      : WritingJob{job_pipeline, writer, job_request}, reader_{&reader}, header_{header} {
    if (batch.packs) reader.prepare_to_pack(pipeline->options());
    pipeline->choose_engine([] { return 0; });  // An engine sees little of it.
  }

  Schedule make_schedule() override {
    const Schedule schedule = WritingJob::make_schedule();
    inputs_.resize(schedule.slots);
    return schedule;
  }

  // Another format's frames come at the size that was asked of its reader. Those of .strk are joined, and cut to the
  // level's.
  std::optional<Taken> take(Turn turn) override {
    if (fault_) std::rethrow_exception(fault_);
    auto& tasks = pipeline->slot(turn).decode_tasks;
    tasks.clear();
    inputs_[turn.slot].buffers.resize(1);
    const uint64_t start = bytes_taken;
    try {
      for (bool may_join = true; may_join && bytes_taken - start < cutter.size_at(start);) {
        may_join = time(turn, Stage::read, [&] { return add_task(turn, bytes_taken - start); });
        may_join = may_join && tasks.size() < most_joined_frames;
        if (start == 0 && tasks.size() == 1 && batch.packs) look_for_header(turn);
      }
    } catch (const Error&) {
      if (tasks.empty()) throw;
      fault_ = std::current_exception();
    }
    if (tasks.empty()) return std::nullopt;
    return Taken{.size = bytes_taken - start, .is_last = !rest_of_fill_ && reader_->is_at_end()};
  }

  bool process(Turn turn) override {
    Slot& slot = pipeline->slot(turn);
    Input& input = inputs_[turn.slot];
    if (const DecodeTask& task = slot.decode_tasks.front(); is_finished(task.frame)) {
      put_frame(turn, task.offset, task.frame);
      return false;
    }
    for (size_t index = 0; index < slot.decode_tasks.size(); ++index) {
      load(turn, slot.decode_tasks[index], input.buffers[index]);
    }
    DecodeTask& first = slot.decode_tasks.front();
    const bool is_alone = slot.decode_tasks.size() == 1;
    if (is_alone && plain_size(first.frame) <= frame_size()) first.frame = unpack(turn, first, input.buffers[0]);
    const auto* runs = is_alone ? content_if<Runs>(first.frame) : nullptr;
    const auto* bytes = is_alone ? content_if<Bytes>(first.frame) : nullptr;
    if (!batch.packs || (is_alone && content_if<Fill>(first.frame))) {
      put_frame(turn, first.offset, unpack(turn, first, input.buffers[0]));
    } else if (runs != nullptr && can_reuse_runs(*runs, params_at(first.offset).width)) {
      put_runs(turn, first.offset, *runs, input.plain);
    } else {
      const ByteView plain = bytes ? bytes->plain : expand(turn, input.plain);
      cut_into_tasks(turn, first.offset, plain.size(), plain);
      for (Turn own = turn; encode_tasks(*pipeline, batch, own);) ++own.step;
    }
    return false;
  }

  void interrupt() noexcept override { reader_->interrupt(); }

 private:
  struct Input {
    std::deque<FrameBuffers> buffers;  // One for each frame.
    Buffer plain;
  };

  bool is_finished(const codec::AnyFrame& frame) const {
    return reader_->packs_its_own() && std::holds_alternative<codec::PackedFrame>(frame);
  }

  codec::EncodeParams params_at(uint64_t offset) const { return batch.params.with(cutter.hint_at(offset)); }

  // The header is used only if it fills its frame. Otherwise the later frames would not start where the cutter expects.
  void look_for_header(Turn turn) try {
    DecodeTask task = pipeline->slot(turn).decode_tasks.front();
    const uint64_t size = plain_size(task.frame);
    if (size > most_header_frame_bytes) return;
    FrameBuffers& buffers = inputs_[turn.slot].buffers.front();
    load(turn, task, buffers);
    const Frame frame = unpack(turn, task, buffers);
    pipeline->slot(turn).decode_tasks.front().frame = frame;
    std::array<std::byte, codec::FrameCutter::start_bytes> buffer{};
    const auto start = std::span{buffer}.first(std::min<uint64_t>(size, buffer.size()));
    read_frame(frame, 0, start);
    if (const codec::FrameCutter found{frame_size(), start}; found.header_size() >= size) cutter = found;
  } catch (const Error&) {
    pipeline->slot(turn).decode_tasks.clear();
    throw;
  }

  std::optional<codec::AnyFrame> next_frame(FrameBuffers& buffers) {
    return header_.empty() ? reader_->next(buffers) : Bytes{std::exchange(header_, {})};
  }

  // `size` is the batch's so far. True if more frames may join it.
  bool add_task(Turn turn, uint64_t size) {
    auto& tasks = pipeline->slot(turn).decode_tasks;
    auto& buffers = inputs_[turn.slot].buffers;
    buffers.resize(tasks.size() + 1);
    if (!rest_of_fill_) {
      const auto frame = has_ended_ ? std::nullopt : next_frame(buffers.back());
      has_ended_ = !frame;
      if (!frame) return false;
      DecodeTask task{.frame = *frame, .offset = bytes_taken};
      const auto* packed = batch.packs ? std::get_if<codec::PackedFrame>(&*frame) : nullptr;
      if (packed == nullptr || packed->header.coding != codec::Coding::fill) {
        bytes_taken += plain_size(tasks.emplace_back(task).frame);
        return packed != nullptr && !is_finished(*frame);
      }
      load(turn, task, buffers.back());
      rest_of_fill_ = std::get<Fill>(unpack(turn, task, buffers.back()));
    }
    // Whole frames of a fill stay one. What is left at its ends joins the frames beside it.
    const Fill fill = *std::exchange(rest_of_fill_, {});  // NOLINT(bugprone-unchecked-optional-access)
    const uint64_t whole_frames = size == 0 ? fill.size() / frame_size() * frame_size() : 0;
    const uint64_t part = whole_frames > 0 ? whole_frames : std::min(fill.size(), frame_size() - size);
    if (part < fill.size()) rest_of_fill_ = fill.part(part, fill.size() - part);
    tasks.push_back({.frame = fill.part(0, part), .offset = std::exchange(bytes_taken, bytes_taken + part)});
    return true;
  }

  void load(Turn turn, DecodeTask& task, FrameBuffers& buffers) {
    if (!std::holds_alternative<codec::PackedFrame>(task.frame)) return;
    time(turn, Stage::read, [&] { reader_->load({&task, 1}, buffers, pipeline->thread(turn)); });
    if (task.error) std::rethrow_exception(task.error);
  }

  Frame unpack(Turn turn, const DecodeTask& task, FrameBuffers& buffers) {
    return time(turn, Stage::unpack,
                [&] { return unpack_frame(task.frame, buffers.unpacked, pipeline->thread(turn).workspace); });
  }

  void put_runs(Turn turn, uint64_t offset, const Runs& runs, Buffer& buffer) {
    const auto plain = buffer.reserve_whole(batch.verify ? runs.size : 0);
    if (batch.verify) time(turn, Stage::verify, [&] { expand_frame(runs, plain, reference_kernels); });
    const auto detect = [&] { return frame_of(runs, params_at(offset), pipeline->thread(turn).workspace); };
    put_frame(turn, offset, time(turn, Stage::detect, detect), plain);
  }

  ByteView expand(Turn turn, Buffer& buffer) {
    Slot& slot = pipeline->slot(turn);
    const DecodeTask& last = slot.decode_tasks.back();
    const auto plain = buffer.reserve_whole(last.offset + plain_size(last.frame) - slot.decode_tasks.front().offset);
    BumpAllocator memory{plain};
    for (DecodeTask& task : slot.decode_tasks) task.output = memory.allocate(plain_size(task.frame));
    const engine::DecodeBatch decoded{.tasks = slot.decode_tasks, .verify = batch.verify};
    for (size_t step = 0; slot.worker->decode(decoded, step, pipeline->thread(turn));) ++step;
    for (const DecodeTask& task : slot.decode_tasks) {
      if (task.error) std::rethrow_exception(task.error);
    }
    return plain;
  }

  FrameReader* reader_;
  ByteView header_;
  std::deque<Input> inputs_{1};  // For each slot.
  std::optional<Fill> rest_of_fill_;
  std::exception_ptr fault_;  // It waits for the frames before it.
  bool has_ended_ = false;
};

}  // namespace

io::Report convert(Pipeline& pipeline, FrameReader& reader, FrameWriter& writer, const io::Request& request,
                   ByteView header) {
  if (reader.plain_source() != nullptr && header.empty())
    return encode(pipeline, *reader.plain_source(), writer, request);
  if (!is_whole(request)) fail(ErrorCode::invalid_argument, "this conversion takes neither a range nor salvage");
  return ConvertJob{pipeline, reader, writer, request, header}.run();
}

}  // namespace streak::pipeline
