#include "pipeline/strk_io.hpp"

#include "support/error.hpp"

namespace streak::pipeline {
namespace {

using codec::PackedFrame;

// `buffer` is as large as the payload, which may lie there already.
void load_payload(io::Source& source, PackedFrame& frame, std::span<std::byte> buffer) {
  if (source.size()) frame.payload = io::read_exactly(source, frame.position + codec::header_bytes, buffer);
  container::remove_xor_key(frame, buffer);
}

Fill zeros(uint64_t size) { return {std::array{std::byte{0}}, size}; }

}  // namespace

void load_payloads(std::span<engine::DecodeTask> tasks, Buffer& payloads,
                   const std::function<io::Source*(size_t task)>& source_of) {
  size_t total = 0;
  for (const auto& task : tasks) total += task.error ? 0 : std::get<PackedFrame>(task.frame).header.payload_size;
  BumpAllocator memory{payloads.reserve_whole(total)};
  for (size_t index = 0; index < tasks.size(); ++index) {
    engine::DecodeTask& task = tasks[index];
    if (task.error) continue;
    auto& frame = std::get<PackedFrame>(task.frame);
    try {
      load_payload(*source_of(index), frame, memory.allocate(frame.header.payload_size));
    } catch (const Error&) {
      task.error = std::current_exception();
    }
  }
}

void StrkReader::load(std::span<engine::DecodeTask> tasks, FrameBuffers& buffers, engine::ThreadState& /*thread*/) {
  load_payloads(tasks, buffers.payloads, [this](size_t /*task*/) { return source_; });
}

uint64_t StrkReader::seek(io::Range range) {
  const uint64_t size = range == io::Range{} ? 0 : size_hint().value_or(container::SizeHint{}).plain_size;
  if (size == 0) return 0;
  const uint64_t last = std::clamp<uint64_t>(end_of(range), 1, size) - 1;
  const uint64_t first = std::min(range.start, last);
  const auto ends = known_ != nullptr ? known_->ends : std::span<const container::StreamEnd>{};
  auto point = container::find_seek_point(*source_, size, last, ends);
  if (point) entry_after_range_ = point->next;
  if (point && point->plain_offset() > first) point = container::find_seek_point(*source_, size, first, ends);
  if (point) scanner_.jump_to(std::move(*point));
  bytes_skipped_ = scanner_.position();
  return scanner_.plain_size();
}

SalvageReader::SalvageReader(io::Source& source)
    : source_{source.size() ? &source : &held_.emplace(io::read_all(source))},
      recovery_{container::recover_frames(*source_)} {}

std::optional<codec::AnyFrame> SalvageReader::next(FrameBuffers& /*buffers*/) {
  if (is_at_end()) return std::nullopt;
  const auto* found = next_frame_ < recovery_.frames.size() ? &recovery_.frames[next_frame_] : nullptr;
  const uint64_t start = std::exchange(plain_offset_, found ? found->plain_offset : recovery_.plain_size);
  if (found == nullptr || start < plain_offset_) return zeros(plain_offset_ - start);
  ++next_frame_;
  plain_offset_ += found->header.size;
  if (found->is_cut) return zeros(found->header.size);
  return PackedFrame{.header = found->header, .position = found->position};
}

// Frames are unpacked here, since only that shows whether they are intact.
void SalvageReader::load(std::span<engine::DecodeTask> tasks, FrameBuffers& buffers, engine::ThreadState& thread) {
  engine::DecodeTask& task = tasks.front();
  if (task.error) return;
  const uint64_t size = plain_size(task.frame);
  if (auto* packed = std::get_if<PackedFrame>(&task.frame)) {
    try {
      load_payload(*source_, *packed, buffers.payloads.reserve_whole(packed->header.payload_size));
      task.frame = thread.timer.time(engine::Stage::unpack,
                                     [&] { return unpack_frame(task.frame, buffers.unpacked, thread.workspace); });
      return;
    } catch (const Error&) {
      task.frame = zeros(size);
    }
  }
  const std::scoped_lock lock{mutex_};
  lost_.push_back({task.offset, size});
}

void SalvageReader::add_damage(io::Report& report) {
  report.damage = recovery_.warnings;
  std::ranges::sort(lost_, {}, &io::Range::start);
  for (const io::Range& range : lost_) {
    if (report.lost.empty() || end_of(report.lost.back()) != range.start) report.lost.push_back({range.start, 0});
    report.lost.back().length += range.length;
  }
}

void StrkWriter::write(const codec::AnyFrame& frame, std::vector<DeferredCopy>& deferred) {
  const auto* packed = std::get_if<PackedFrame>(&frame);
  if (packed == nullptr) {
    writer_.write(std::get<Fill>(std::get<Frame>(frame)));
    return;
  }
  // At level 0, one thread could not copy the output as fast as the others make it.
  if (span_ != nullptr && packed->header.size >= default_frame_size) {
    deferred.push_back({packed->payload, write_header(packed->header)});
  } else {
    writer_.write_header(packed->header);
    sink_->write(packed->payload);
  }
}

std::byte* StrkWriter::write_header(const codec::FrameHeader& header) {
  writer_.write_header(header);
  return span_->reserve(header.payload_size).data();
}

}  // namespace streak::pipeline
