// An operation's result on the host: runs that are packed only if they are saved.
#pragma once

#include "array/host_executor.hpp"
#include "pipeline/frame_cache.hpp"
#include "pipeline/frame_source.hpp"
#include "runs/item_cursor.hpp"

namespace streak::array {

// It serves its items' bytes as a SeekableInput does its plain ones. Any thread may call it.
class UnpackedRuns {
 public:
  UnpackedRuns(Dtype dtype, OwnedSpan<Run> runs, const Options& options)
      : dtype_{dtype}, runs_{std::move(runs)}, options_{options} {}

  const OwnedSpan<Run>& runs() const { return runs_; }
  const Options& options() const { return options_; }

  // Of whole items that it has.
  void read(uint64_t offset, std::span<std::byte> out) const;
  std::shared_ptr<const IndexedFrame> frame_at(uint64_t offset) const;
  std::shared_ptr<pipeline::FrameReader> frames() const;

 private:
  RunList list_of(uint64_t start, uint64_t end, Buffer& buffer) const;

  Dtype dtype_;
  OwnedSpan<Run> runs_;
  Options options_;
  pipeline::FrameCache cache_;
};

// Of lists that cover so many items.
std::shared_ptr<pipeline::FrameReader> frames_of(Dtype dtype, uint64_t items, NextRuns next);

// Appends runs whose first item has the number `start`, and returns where they end.
uint64_t add_runs(const ItemRuns& runs, Dtype dtype, uint64_t start, Executor<Array>::Output<Run>& out);
// Both of values that fit a word. The second searches on all threads.
OwnedSpan<Run> read_runs(RunSource& values, const Options& options);
OwnedSpan<Run> find_runs(ByteView items, Dtype dtype, const Options& options);

}  // namespace streak::array
