#pragma once

#include <memory>

#include "frame/frame.hpp"

struct XXH3_state_s;

namespace streak::strk {

// XXH3, 64 bits, without a seed.
uint64_t checksum(ByteView bytes);

class RunningChecksum {
 public:
  RunningChecksum();

  void add(ByteView bytes);
  uint64_t value() const;

 private:
  struct Free {
    void operator()(XXH3_state_s* state) const noexcept;
  };

  std::unique_ptr<XXH3_state_s, Free> state_;
};

// Covers a frame as unpacked, so it costs time by the run, not by the item, and is the same at every level.
uint64_t content_checksum(const Frame& frame);

}  // namespace streak::strk
