#pragma once

#include <array>
#include <deque>
#include <optional>
#include <vector>

#include "runs/frame.hpp"

namespace streak {

// Gathers runs and bytes into frames. A frame ends early if the input switches between them, or has many runs.
class FrameBuilder {
 public:
  static constexpr size_t most_bytes_at_once = 1 * MiB;

  static constexpr size_t cached_frame_size = 1 * MiB;

  // Throws if the items are too wide.
  explicit FrameBuilder(size_t width, size_t frame_size = cached_frame_size);
  // One that makes no frames: it writes all the items into this memory, and throws rather than pass its end.
  FrameBuilder(size_t width, std::span<std::byte> destination);
  // Of that memory.
  uint64_t filled() const { return open_.size; }

  // For frames that will be packed. Small ones pack worse, but joining them takes writing out their runs.
  void set_frame_size(size_t size, bool joins_small_frames);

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

  // The same, several times as fast, for items of this type.
  template <class Item>
  void add_run_of(Item value, uint64_t count) {
    const uint64_t size = open_count_ * sizeof value;
    const bool is_usual = count - 1 < UINT32_MAX && open_count_ - 1 < UINT32_MAX && plain_size_ < max_plain_bytes / 2 &&
                          run_count_ - 1 < most_runs - 1 && open_.size + size <= frame_size_;
    const auto open = load_word<Item>(open_value_.data());
    if (!is_usual || value == open) [[unlikely]] {
      add_run(reinterpret_cast<const std::byte*>(&value), count);
      return;
    }
    std::memcpy(&runs_.values[run_count_ * sizeof value], &open, sizeof value);
    runs_.lengths[run_count_++] = static_cast<uint32_t>(std::exchange(open_count_, count));
    open_.size += size;
    plain_size_ += size;
    std::memcpy(open_value_.data(), &value, sizeof value);
  }

  // One whose pattern makes up an item.
  void add_fill(const Fill& fill);

  // Memory for whole items without useful runs, which the caller fills at once.
  std::span<std::byte> add_bytes(size_t size);

  // A copy of any number of them.
  void add_bytes(ByteView items);
  // How many of those would fill the open frame, or the next.
  size_t room() const { return std::min(frame_size_ - open_.size % frame_size_, most_bytes_at_once / width_ * width_); }
  // Makes all so far ready. What follows starts a new frame.
  void flush();

  bool has_frame() const { return !ready_.empty(); }

  // The next frame, for which `add_more()` is called until it returns false. Nothing after that. The frame's memory is
  // exchanged for that of `buffer`, which is used again.
  template <class AddMore>
  std::optional<Frame> next(Buffer& buffer, const AddMore& add_more) {
    while (!has_frame() && !has_ended_) step(add_more);
    return has_frame() ? std::optional{take_frame(buffer)} : std::nullopt;
  }
  bool is_at_end() const { return has_ended_ && !has_frame(); }

  // The first bytes of the frames that `next` has yet to give, or all if they are fewer.
  template <class AddMore>
  std::vector<std::byte> peek(size_t size, const AddMore& add_more) {
    while (ready_size_ < size && !has_ended_) step(add_more);
    return ready_bytes(size);
  }

 private:
  static constexpr size_t most_runs = 256 * KiB;

  struct OwnedFrame {
    Buffer memory;
    Frame frame;
    uint64_t size = 0;
  };

  template <class AddMore>
  void step(const AddMore& add_more) {
    has_ended_ = !add_more();
    if (has_ended_) flush();
  }

  Frame take_frame(Buffer& buffer);
  std::vector<std::byte> ready_bytes(size_t size) const;
  std::span<std::byte> take_destination(uint64_t size);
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
  bool joins_small_frames_ = false;
  bool has_ended_ = false;
  bool has_destination_ = false;  // It is `bytes_`.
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
  uint64_t ready_size_ = 0;
  std::vector<Buffer> spare_;
};

}  // namespace streak
