// Makes an engine of two functions that run on the calling thread.
#pragma once

#include "engine/engine.hpp"

namespace streak::engine {

struct HostKernels {
  const char* name;
  // How many runs were put in `room`; nothing if they do not fit.
  std::optional<size_t> (*find)(ByteView items, const RunRoom& room);
  void (*expand)(const RunList& runs, std::span<std::byte> items);
  size_t piece_bytes = 0;
};

Engine make_host_engine(std::string name, const HostKernels& kernels, size_t threads);

}  // namespace streak::engine
