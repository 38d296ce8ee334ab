// Single frames, as they are packed and as no encoder would write them.
#pragma once

#include "codec/packed_frame.hpp"
#include "helpers/samples.hpp"

namespace streak::test {

struct OwnedFrame {
  codec::PackedFrame view() const { return {header, payload}; }

  codec::FrameHeader header;
  Data payload;
};

OwnedFrame first_frame(ByteView stream);
Data stream_of(const codec::PackedFrame& frame);

// One small change: to its bits, its length or its header.
OwnedFrame with_bytes_changed(OwnedFrame frame, Random& random);
// With the right content check, if it unpacks at all.
OwnedFrame with_check_mended(OwnedFrame frame);

// Stretches of runs whose lengths and values each need any number of bits, between a head and a tail.
Sample random_stretches(uint64_t seed, size_t most_bytes);
// The first `bitpacked` frame that those give from this seed on.
OwnedFrame bitpacked_frame(uint64_t seed, size_t most_bytes);

}  // namespace streak::test
