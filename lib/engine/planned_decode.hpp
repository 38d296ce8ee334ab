// Frames whose payloads lie in device memory, with all that their kernels need set up ahead.
#pragma once

#include <memory>

#include "codec/packed_frame.hpp"
#include "cuda/device.hpp"

namespace streak::engine {

struct DeviceFrame {
  codec::PackedFrame frame;    // With its payload on the host, without an XOR key.
  const std::byte* on_device;  // The same bytes, in a stream of frames; or null.
};

// Frames that follow on from each other, ready to be decoded on a device any number of times.
class PlannedDecode {
 public:
  virtual ~PlannedDecode() = default;

  // Only launches kernels. The device must be current.
  virtual void launch(std::byte* plain, CUstream_st* stream) const = 0;
  // Waits for the stream, and throws the first damaged frame's error.
  virtual void check(CUstream_st* stream) const = 0;
};

std::unique_ptr<PlannedDecode> plan_decode(int device, std::span<const DeviceFrame> frames);

}  // namespace streak::engine
