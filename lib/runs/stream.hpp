// An array as a stream: its ArraySpec, and its items' bytes as frames, in the spec's order.
#pragma once

#include <memory>

#include <streak/io.hpp>

#include "runs/frame_builder.hpp"
#include "spec/array_spec.hpp"

namespace streak {

class RunSink {
 public:
  virtual ~RunSink() = default;

  virtual void write(const Frame& frame) = 0;
  // Not null if all that it does is expand the frames into this. A source may have a quicker way to the bytes.
  virtual io::Sink* byte_sink() { return nullptr; }
};

template <class Write>
class CallbackSink final : public RunSink {
 public:
  explicit CallbackSink(Write write) : write_{std::move(write)} {}
  void write(const Frame& frame) override { write_(frame); }

 private:
  Write write_;
};

// It is read once, by one of its three functions. Frames come as they were made or stored, so they may cut items, and
// their runs may have any width: read them through for_each_run, a RowCursor or an ItemCursor.
class RunSource {
 public:
  explicit RunSource(ArraySpec array) : spec{std::move(array)} {}
  RunSource(const RunSource&) = delete;
  RunSource& operator=(const RunSource&) = delete;
  virtual ~RunSource() = default;

  // Nothing at the end. The frame lasts until the next call.
  virtual std::optional<Frame> next() = 0;
  // All the frames. A file is then unpacked on several threads, while one at a time calls the sink.
  virtual void write_to(RunSink& sink);
  // The next frames in the same way: at least one, and then only until they have about so many runs. False at the end.
  virtual bool write_some(RunSink& sink, uint64_t runs);

  ArraySpec spec;
};

using RunSourcePtr = std::unique_ptr<RunSource>;

// A source that makes its own runs.
class RunGenerator : public RunSource {
 public:
  using RunSource::RunSource;

  std::optional<Frame> next() override;

 private:
  // Adds a bounded amount of values of `spec.value_size()` bytes, such as a row. False at the end.
  virtual bool generate(FrameBuilder& out) = 0;

  std::optional<FrameBuilder> builder_;
  Buffer memory_;
};

// A source of the items that `next_piece` gives in order, until it gives none.
RunSourcePtr source_of(ArraySpec spec, std::function<ByteView()> next_piece);

// Writes the items' bytes.
void expand_to(RunSource& source, io::Sink& sink);

}  // namespace streak
