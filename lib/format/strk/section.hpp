// A section is a string of bytes inside a payload, as it stands or packed by zstd, after a varint that says which.
#pragma once

#include "format/appender.hpp"
#include "format/cursor.hpp"
#include "format/strk/zstd.hpp"

namespace streak::strk {

constexpr size_t section_bound(size_t content_size) { return format::Appender::max_varint_bytes + content_size; }

// A `zstd_level` of 0 never packs.
void put_section(format::Appender& out, ByteView content, Compressor& zstd, int zstd_level);

// The content, in the payload or in `room`. Refuses more than `room` could hold.
format::Cursor take_section(format::Cursor& in, std::span<std::byte> room, Decompressor& zstd, const char* what);

}  // namespace streak::strk
