// A section is a string of bytes inside a payload, as it stands or packed by zstd, after a varint that says which.
#pragma once

#include <vector>

#include "format/appender.hpp"
#include "format/cursor.hpp"
#include "format/strk/zstd.hpp"

namespace streak::strk {

using Payload = std::vector<std::byte>;

// Empties `payload`, and then fills it part by part.
class PayloadBuilder {
 public:
  PayloadBuilder(Payload& payload, Compressor& zstd) : payload_{&payload}, zstd_{&zstd} { payload.clear(); }

  void bytes(ByteView bytes) { payload_->insert(payload_->end(), bytes.begin(), bytes.end()); }
  void varint(uint32_t value);
  void odd_bytes(const Runs& runs);
  void section(ByteView content, Repeats repeats = Repeats::likely) {
    section(content, zstd_->shrink(content, repeats));
  }
  void section(ByteView content, std::optional<ByteView> packed);

 private:
  Payload* payload_;
  Compressor* zstd_;
};

// The content, in the payload or in `room`. Refuses more than `room` could hold.
format::Cursor take_section(format::Cursor& in, std::span<std::byte> room, Decompressor& zstd, const char* what);

}  // namespace streak::strk
