#include "engine/steps.hpp"

#include "support/error.hpp"

namespace streak::engine {

ByteView read_whole(const EncodeTask& task, std::span<std::byte> buffer, ThreadState& thread) {
  if (!task.plain.empty()) return task.plain;
  return thread.timer.time(Stage::read, [&] { return task.read(task.offset, buffer); });
}

void finish_encoding(const EncodeBatch& batch, EncodeTask& task, const Frame& frame, ThreadState& thread) {
  task.frame = thread.timer.time(Stage::pack, [&] {
    return batch.packs ? pack_frame(frame, batch.params, task.payload, thread.workspace) : frame;
  });
}

std::optional<Frame> unpack(DecodeTask& task, Buffer& buffer, ThreadState& thread) try {
  if (task.error) return std::nullopt;
  return thread.timer.time(Stage::unpack, [&] { return unpack_frame(task.frame, buffer, thread.workspace); });
} catch (const Error&) {
  task.error = std::current_exception();
  return std::nullopt;
}

void finish_decoding(const DecodeBatch& batch, DecodeTask& task, const Frame& frame, ByteView whole,
                     ThreadState& thread) {
  if (const auto* fill = std::get_if<Fill>(&frame)) {
    repeat_into(task.output, fill->part(task.start, task.output.size()).pattern());
    task.plain = task.output;
  } else {
    task.plain = whole.subspan(task.start, task.output.size());
    if (!batch.may_move_last || &task != &batch.tasks.back()) task.plain = copy_into(task.output, task.plain);
  }
  if (!batch.verify) return;
  thread.timer.time(Stage::verify, [&] { thread.verifier.check_plain(task.plain, frame, task.offset, task.start); });
}

}  // namespace streak::engine
