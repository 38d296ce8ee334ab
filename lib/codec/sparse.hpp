// The `sparse` coding, for noise between long runs: the long runs are cut out, and the rest goes to zstd as it stands.
#pragma once

#include "codec/packed_frame.hpp"
#include "codec/section.hpp"
#include "codec/workspace.hpp"

namespace streak::codec {

// The headers lack the sizes.
FrameHeader pack_sparse(const Runs& runs, Workspace& workspace, Payload& payload);
// Cuts out only runs of one byte. Nothing if the bytes are better stored.
std::optional<FrameHeader> pack_sparse(const Bytes& bytes, Workspace& workspace, Payload& payload);

struct UnpackedSparse {
  ByteView plain;
  uint64_t content_check = 0;
};

UnpackedSparse unpack_sparse(const FrameHeader& header, Cursor& payload, Buffer& buffer, Workspace& workspace);

}  // namespace streak::codec
