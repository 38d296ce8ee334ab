// A section is a string of bytes inside a payload, as it stands or packed by zstd, after a varint that says which.
#pragma once

#include "codec/workspace.hpp"
#include "support/cursor.hpp"

namespace streak::codec {

// Empties `payload`, and then fills it part by part.
class PayloadWriter {
 public:
  PayloadWriter(Payload& payload, Workspace& workspace) : payload_{&payload}, workspace_{&workspace} {
    payload.clear();
  }

  void bytes(ByteView bytes) { payload_->insert(payload_->end(), bytes.begin(), bytes.end()); }
  void varint(uint32_t value);
  void odd_bytes(const Runs& runs);
  void section(ByteView content, Repeats repeats = Repeats::likely) {
    section(content, workspace_->compressor.shrink(content, workspace_->level.zstd, repeats));
  }
  void section(ByteView content, std::optional<ByteView> packed);

 private:
  Payload* payload_;
  Workspace* workspace_;
};

// The content, in the payload or in `buffer`. Refuses more than `buffer` could hold.
Cursor take_section(Cursor& in, std::span<std::byte> buffer, Workspace& workspace, const char* what);

}  // namespace streak::codec
