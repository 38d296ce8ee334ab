#pragma once

#include "pipeline/context.hpp"
#include "pipeline/frame_cache.hpp"
#include "pipeline/strk_io.hpp"

namespace streak::pipeline {

// What a Reader, its copies and its arrays share. Any thread may call it.
class SeekableInput {
 public:
  static const std::shared_ptr<SeekableInput>& of(const Reader& reader) { return reader.input_; }
  // One that shares the source, which has a size.
  static Reader reader_of(std::shared_ptr<io::Source> encoded, const Options& options) {
    return Reader{std::make_shared<SeekableInput>(std::move(encoded), options)};
  }

  SeekableInput(std::shared_ptr<io::Source> encoded, const Options& options);

  io::Source& source() const { return *source_; }
  const KnownStreams& streams() const { return streams_; }
  StrkReader frames() const { return StrkReader{*source_, &streams_}; }
  const Options& options() const { return options_; }
  uint64_t plain_size() const { return plain_size_; }

  // As Reader::read.
  size_t read(uint64_t offset, std::span<std::byte> plain);
  // The one that holds this offset, which is below the size.
  std::shared_ptr<const IndexedFrame> frame_at(uint64_t offset) const;
  bool is_cached(uint64_t offset) const { return cache_.find(offset) != nullptr; }

 private:
  std::shared_ptr<const IndexedFrame> frame_unless_within(uint64_t offset, io::Range range) const;
  size_t decode(uint64_t offset, std::span<std::byte> plain);

  std::shared_ptr<io::Source> source_;
  Options options_;
  KnownStreams streams_;
  uint64_t plain_size_;
  ContextPool gpu_contexts_{true};  // They take too long to start for each read.
  FrameCache cache_;
};

}  // namespace streak::pipeline
