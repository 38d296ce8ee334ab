#pragma once

#include "container/index.hpp"
#include "spec/attributes.hpp"

namespace streak::container {

// Writes one .strk stream to a sink.
class Writer {
 public:
  // Without attributes there is no record of them.
  explicit Writer(io::Sink& sink, const Attributes& attributes = {});

  // Held back, since the next frame may carry it on: a fill of any length is one frame.
  void write(const Fill& fill);
  // The caller puts the payload after it.
  void write_header(const FrameHeader& header);
  // After the last frame. Returns the stream's size.
  uint64_t finish();

 private:
  void close_fill();
  void put_header(FrameHeader header);

  io::Sink* sink_;
  IndexBuilder index_;
  std::optional<Fill> open_fill_;
};

}  // namespace streak::container
