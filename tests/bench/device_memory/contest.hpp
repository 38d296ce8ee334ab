// Ways to move items between a GPU's memory and the host's, and what they are tried on.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cuda/gpu/runtime.hpp"

namespace streak::bench {

using cudart::check;

struct Workload {
  size_t width;
  size_t size;
  const std::byte* items;  // On the device.
  std::byte* loaded;       // Likewise, of the same size.
  const cudart::PinnedMemory* pinned;
  std::span<std::byte> ordinary;  // Host memory that is not pinned.
};

// Thrown by a contender that makes the items larger, and so is left out.
struct Unsuited : std::exception {};

// Each call has ended on the device when it returns.
class Contender {
 public:
  virtual ~Contender() = default;

  // From `items` to host memory. Returns the bytes that they take there.
  virtual size_t save() = 0;
  // From there to `loaded`.
  virtual void load() = 0;
};

struct Entry {
  std::string codec;
  std::string settings;
  std::function<std::unique_ptr<Contender>()> make;  // Late, since each holds much memory.
};

// None in a build without nvCOMP.
std::vector<Entry> nvcomp_entries(const Workload& workload);

}  // namespace streak::bench
