#pragma once

#include <array>
#include <deque>
#include <vector>

#include "runs/frame.hpp"

namespace streak::formats {

// Gathers a parser's runs and bytes into frames. One ends early where runs and bytes change places, or runs are many.
class FrameBuilder {
 public:
  static constexpr size_t most_bytes_at_once = 1 * MiB;

  // Small frames pack worse, but joining them takes writing out their runs.
  enum class SmallFrames : uint8_t { keep, join };

  FrameBuilder(size_t width, size_t frame_size, SmallFrames small_frames)
      : width_{width}, frame_size_{frame_size / width * width}, small_frames_{small_frames} {}

  // `value` is one item.
  void add_run(const std::byte* value, uint64_t count) {
    if (count == 0) return;
    if (open_count_ == 0 || value[0] != open_value_[0] || !std::equal(value + 1, value + width_, &open_value_[1])) {
      close_run();
      std::copy_n(value, width_, open_value_.begin());
    }
    if (count > max_plain_bytes - open_count_) too_large();
    open_count_ += count;
  }

  // Memory for whole items without useful runs, which the caller fills at once.
  std::span<std::byte> add_bytes(size_t size);

  // How many of those would fill the open frame, or the next.
  size_t room() const { return std::min(frame_size_ - open_.size % frame_size_, most_bytes_at_once); }
  // Makes all so far ready. What follows starts a new frame.
  void flush();

  bool has_frame() const { return !ready_.empty(); }
  // The oldest frame. Its memory is exchanged for that of `buffer`, which is used again.
  Frame take_frame(Buffer& buffer);

 private:
  struct OwnedFrame {
    Buffer memory;
    Frame frame;
    uint64_t size = 0;
  };

  void close_run();
  void list_run(uint64_t count);
  void write_out_runs();
  std::span<std::byte> write_out(OwnedFrame& owned);
  Frame listed_runs() const;
  void close_frame();
  void push_open(const Frame& frame);
  void join_open_to_closed();
  void release_closed();
  Buffer take_spare();
  void count_plain(uint64_t items);
  [[noreturn]] static void too_large();

  size_t width_;
  size_t frame_size_;
  SmallFrames small_frames_;
  std::array<std::byte, max_width + 1> open_value_{};
  uint64_t open_count_ = 0;
  uint64_t plain_size_ = 0;

  // The open frame has runs, or bytes, or nothing yet.
  OwnedFrame open_;
  RunStorage runs_;
  size_t run_count_ = 0;
  std::span<std::byte> bytes_;

  OwnedFrame closed_;            // The next may yet join it.
  std::span<std::byte> joined_;  // Its room, once one has.

  std::deque<OwnedFrame> ready_;
  std::vector<Buffer> spare_;
};

}  // namespace streak::formats
