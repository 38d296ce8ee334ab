// The `linked` coding on the host.
#pragma once

#include <functional>

#include "codec/packed_frame.hpp"
#include "codec/palette.hpp"

namespace streak::codec::linked {

struct Packed {
  bool is_final;  // No other coding need be tried.
  uint64_t content_check;
};

// Nothing if the runs do not suit it.
std::optional<Packed> pack(const Runs& runs, const Labelling& labelled, Workspace& workspace, Payload& payload);

// `payload` starts after the head and the tail, which are in `runs`. Returns the content check.
uint64_t unpack(const FrameHeader& header, Cursor& payload, const Runs& runs, const RunStorage& list,
                Workspace& workspace);

// For a frame that is intact, and has no head or tail. `change` makes the new values of the old, and `changed` is the
// runs after that. The result lies in `buffer`.
PackedFrame with_new_values(const PackedFrame& frame, const std::function<void(ByteView, std::span<std::byte>)>& change,
                            const Labelling& changed, Buffer& buffer);

// `keys` is scratch for a word for each label.
uint64_t content_check(const Runs& runs, const Labelling& labelled, uint64_t* keys);

}  // namespace streak::codec::linked
