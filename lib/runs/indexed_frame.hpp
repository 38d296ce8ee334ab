#pragma once

#include "runs/frame_builder.hpp"
#include "runs/kernels.hpp"

namespace streak {

// Pieces of the plain bytes that have one size, and lie at even steps.
struct Rows {
  uint64_t offset;
  size_t size;
  size_t count = 1;
  int64_t pitch = 0;
};

// An unpacked frame in memory of its own, with a table that finds the run at any place. It never changes.
class IndexedFrame {
 public:
  // Runs are written in whole blocks of this size. Most take just one, and so no branch of their own.
  static constexpr size_t block_bytes = 64;

  IndexedFrame(const Frame& frame, uint64_t offset);

  const Frame& frame() const { return frame_; }
  // In the plain bytes.
  uint64_t offset() const { return offset_; }
  uint64_t end() const { return end_; }
  bool holds(uint64_t offset) const { return offset_ <= offset && offset < end_; }
  size_t memory_size() const { return sizeof *this + memory_size_; }

  // All of them lie in the frame. They go to the start of `out`, and the rest of that may be overwritten.
  void read(const Rows& rows, std::span<std::byte> out) const;

  // Adds the runs of some whole items that lie in it. False, with nothing added, unless it has runs of that width.
  bool add_runs(uint64_t offset, uint64_t size, size_t width, FrameBuilder& out) const;

 private:
  void keep(const Runs& runs);
  // False unless they are of whole items.
  template <size_t Width>
  bool read_whole_items(const Runs& runs, const Rows& rows, std::span<std::byte> out) const;
  // Their offset is from the first item. It writes up to a block past their end.
  template <size_t Width>
  void expand_rows(const Runs& runs, const Rows& rows, std::byte* out) const;

  uint64_t offset_;
  uint64_t end_;
  size_t memory_size_ = 0;
  std::unique_ptr<std::byte[]> memory_;
  Frame frame_;
  std::span<const RunPlace> places_;  // For every 2^shift_ items, their first run or one shortly before.
  int shift_ = 0;
};

// Fills `out` from as many frames as it takes. frame_at(offset) points to the one that holds an offset.
template <class FrameAt>
void read_frames(uint64_t offset, std::span<std::byte> out, const FrameAt& frame_at) {
  for (size_t done = 0; done < out.size();) {
    const auto frame = frame_at(offset + done);
    const size_t size = std::min<uint64_t>(out.size() - done, frame->end() - offset - done);
    frame->read({offset + done, size}, out.subspan(done, size));
    done += size;
  }
}

}  // namespace streak
