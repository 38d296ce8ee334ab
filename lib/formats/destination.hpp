#pragma once

#include "io/rewritable_sink.hpp"

namespace streak::formats {

// A writer's sink, with its limit.
class Destination {
 public:
  Destination(io::Sink& sink, uint64_t limit) : sink_{&sink}, limit_{limit} {}

  // Once, before the first write.
  io::Sink& open(bool has_late_header = false) {
    return limited_.emplace(has_late_header ? rewritable_.emplace(*sink_) : *sink_, limit_);
  }

  // After the last write, for a file with a late header.
  void finish(ByteView late_header) {
    if (rewritable_) rewritable_->finish(late_header);
  }

 private:
  io::Sink* sink_;
  uint64_t limit_;
  std::optional<io::RewritableSink> rewritable_;
  std::optional<io::LimitedSink> limited_;
};

}  // namespace streak::formats
