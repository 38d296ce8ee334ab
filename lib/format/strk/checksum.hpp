#pragma once

#include <initializer_list>
#include <memory>

#include "frame/frame.hpp"

struct XXH3_state_s;

namespace streak::strk {

// XXH3, 64 bits, without a seed.
uint64_t checksum(ByteView bytes);
uint64_t checksum_of_joined(std::initializer_list<ByteView> parts);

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

// It costs time by the run, not by the item, and is the same in every coding of the runs.
uint64_t checksum(const Runs& runs);

}  // namespace streak::strk
