#include "runs/frame_builder.hpp"

#include "runs/kernels.hpp"
#include "support/error.hpp"

namespace streak {
namespace {

// Among bytes, a shorter run is written out: a frame of its own would cost more.
constexpr size_t least_run_to_end_bytes = 64 * KiB;
// Writing out longer ones would take most of the time for an image that is mostly holes.
constexpr size_t longest_joined_run = 1 * MiB;

}  // namespace

FrameBuilder::FrameBuilder(size_t width, size_t frame_size) : width_{width}, frame_size_{frame_size / width * width} {
  if (width > max_width) fail(ErrorCode::unsupported, "items of over {} bytes are not taken", max_width);
}

FrameBuilder::FrameBuilder(size_t width, std::span<std::byte> destination) : FrameBuilder{width, max_plain_bytes} {
  has_destination_ = true;
  bytes_ = destination;
}

std::span<std::byte> FrameBuilder::take_destination(uint64_t size) {
  if (size > bytes_.size() - open_.size) fail(ErrorCode::corrupt, "it holds more than its shape does");
  return bytes_.subspan(std::exchange(open_.size, open_.size + size), size);
}

void FrameBuilder::set_frame_size(size_t size, bool joins_small_frames) {
  close_frame();
  release_closed();
  frame_size_ = size / width_ * width_;
  joins_small_frames_ = joins_small_frames;
}

void FrameBuilder::add_fill(const Fill& fill) {
  std::array<std::byte, max_width> item{};
  repeat_into(item, fill.pattern());
  add_run(item.data(), fill.size() / width_);
}

void FrameBuilder::add_bytes(ByteView items) {
  while (!items.empty()) {
    const size_t size = std::min(items.size(), room());
    copy_into(add_bytes(size), std::exchange(items, items.subspan(size)).first(size));
  }
}

std::span<std::byte> FrameBuilder::add_bytes(size_t size) {
  close_run();
  if (has_destination_) return take_destination(size);
  count_plain(size / width_);
  if (run_count_ > 0 || open_.size + size > frame_size_) close_frame();
  if (bytes_.empty()) bytes_ = open_.memory.reserve(std::max(frame_size_, most_bytes_at_once));
  return bytes_.subspan(std::exchange(open_.size, open_.size + size), size);
}

void FrameBuilder::flush() {
  close_run();
  close_frame();
  release_closed();
}

Frame FrameBuilder::take_frame(Buffer& buffer) {
  const Frame frame = ready_.front().frame;
  spare_.push_back(std::exchange(buffer, std::move(ready_.front().memory)));
  ready_size_ -= ready_.front().size;
  ready_.pop_front();
  return frame;
}

std::vector<std::byte> FrameBuilder::ready_bytes(size_t size) const {
  std::vector<std::byte> bytes(std::min<uint64_t>(size, ready_size_));
  for (std::span rest{bytes}; const OwnedFrame& owned : ready_) {
    const size_t part = std::min<uint64_t>(rest.size(), owned.size);
    if (part > 0) read_frame(owned.frame, 0, std::exchange(rest, rest.subspan(part)).first(part));
  }
  return bytes;
}

void FrameBuilder::close_run() {
  const uint64_t count = std::exchange(open_count_, 0);
  if (count == 0) return;
  count_plain(count);
  const uint64_t size = count * width_;
  const ByteView value = ByteView{open_value_}.first(width_);
  if (run_count_ == most_runs && joins_small_frames_) write_out_runs();
  if (has_destination_) {
    repeat_into(take_destination(size), value);
  } else if (size >= frame_size_) {
    close_frame();
    open_.size = size;
    push_open(Fill{value, size});
  } else if (!bytes_.empty() && size < least_run_to_end_bytes && open_.size + size <= frame_size_) {
    repeat_into(bytes_.subspan(std::exchange(open_.size, open_.size + size), size), value);
  } else {
    list_run(count);
  }
}

void FrameBuilder::list_run(uint64_t count) {
  if (!bytes_.empty() || run_count_ == most_runs || open_.size + count * width_ > frame_size_) close_frame();
  if (run_count_ == 0) runs_ = RunStorage{open_.memory, width_, most_runs};
  std::copy_n(open_value_.begin(), width_, &runs_.values[run_count_ * width_]);
  runs_.lengths[run_count_++] = static_cast<uint32_t>(count);
  open_.size += count * width_;
}

// The frame goes on as bytes. Ended here, it could be over half full, and never be joined.
void FrameBuilder::write_out_runs() {
  open_.frame = listed_runs();
  bytes_ = write_out(open_);
  run_count_ = 0;
}

// Makes it a frame of bytes. Returns the room of a whole frame, which starts with them.
std::span<std::byte> FrameBuilder::write_out(OwnedFrame& owned) {
  Buffer memory = take_spare();
  const std::span<std::byte> room = memory.reserve(frame_size_);
  read_frame(owned.frame, 0, room.first(owned.size));
  spare_.push_back(std::exchange(owned.memory, std::move(memory)));
  owned.frame = Bytes{room.first(owned.size)};
  return room;
}

Frame FrameBuilder::listed_runs() const { return simplified({.size = open_.size, .list = runs_.first(run_count_)}); }

void FrameBuilder::close_frame() {
  if (open_.size > 0 && !has_destination_) push_open(run_count_ > 0 ? listed_runs() : Bytes{bytes_.first(open_.size)});
}

void FrameBuilder::push_open(const Frame& frame) {
  open_.frame = frame;
  const bool has_long_runs = bytes_.empty() && open_.size > longest_joined_run * std::max<size_t>(run_count_, 1);
  const bool stays_alone = !joins_small_frames_ || has_long_runs;
  if (stays_alone || closed_.size + open_.size > frame_size_) release_closed();
  if (closed_.size > 0) {
    join_open_to_closed();
  } else {
    closed_ = std::exchange(open_, {.memory = take_spare()});
  }
  if (stays_alone || closed_.size >= frame_size_) release_closed();
  run_count_ = 0;
  bytes_ = {};
}

void FrameBuilder::join_open_to_closed() {
  if (joined_.empty()) joined_ = write_out(closed_);
  read_frame(open_.frame, 0, joined_.subspan(closed_.size, open_.size));
  closed_.size += std::exchange(open_.size, 0);
  closed_.frame = Bytes{joined_.first(closed_.size)};
}

void FrameBuilder::release_closed() {
  ready_size_ += closed_.size;
  if (closed_.size > 0) ready_.push_back(std::exchange(closed_, {}));
  joined_ = {};
}

Buffer FrameBuilder::take_spare() {
  if (spare_.empty()) return {};
  Buffer buffer = std::move(spare_.back());
  spare_.pop_back();
  return buffer;
}

void FrameBuilder::count_plain(uint64_t items) {
  uint64_t size = 0;
  if (__builtin_mul_overflow(items, width_, &size) || size > max_plain_bytes - plain_size_) too_large();
  plain_size_ += size;
}

void FrameBuilder::too_large() { fail(ErrorCode::limit_exceeded, "{}", too_many_plain_bytes); }

}  // namespace streak
