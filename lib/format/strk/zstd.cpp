#include "format/strk/zstd.hpp"

#include <new>

#include "format/cursor.hpp"

namespace streak::strk {

std::optional<ByteView> Compressor::shrink(ByteView plain, int level) {
  constexpr size_t too_small_to_shrink = 16;
  if (plain.size() <= too_small_to_shrink) return std::nullopt;
  if (!context_) context_.reset(ZSTD_createCCtx());
  if (!context_) throw std::bad_alloc{};
  const auto room = packed_.reserve(ZSTD_compressBound(plain.size()));
  const size_t size = ZSTD_compressCCtx(context_.get(), room.data(), room.size(), plain.data(), plain.size(), level);
  if (ZSTD_isError(size) != 0) throw Error{fmt::format("zstd failed: {}", ZSTD_getErrorName(size))};
  if (size >= plain.size()) return std::nullopt;
  return room.first(size);
}

ByteView Decompressor::restore(ByteView packed, uint64_t position, std::span<std::byte> room) {
  // libzstd would also take its own old formats, skippable frames, and several frames in a row.
  const auto magic = format::Cursor{packed, position}.little_endian<uint32_t>("zstd's magic number");
  if (magic != ZSTD_MAGICNUMBER || ZSTD_findFrameCompressedSize(packed.data(), packed.size()) != packed.size()) {
    format::refuse(position, "the zstd data is damaged: it is not one whole frame");
  }
  if (!context_) context_.reset(ZSTD_createDCtx());
  if (!context_) throw std::bad_alloc{};
  const size_t size = ZSTD_decompressDCtx(context_.get(), room.data(), room.size(), packed.data(), packed.size());
  if (ZSTD_isError(size) != 0) format::refuse(position, "the zstd data is damaged: {}", ZSTD_getErrorName(size));
  return room.first(size);
}

}  // namespace streak::strk
