// The `bitpacked` coding on the host.
#pragma once

#include "codec/workspace.hpp"
#include "support/cursor.hpp"

namespace streak::codec::bitpacked {

// False unless the payload is smaller than the plain bytes.
bool pack(const Runs& runs, Workspace& workspace, Payload& payload);

// `payload` is the whole of it.
void unpack(const FrameHeader& header, Cursor payload, const RunStorage& list, Workspace& workspace);

}  // namespace streak::codec::bitpacked
