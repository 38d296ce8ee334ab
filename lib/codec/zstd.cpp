#include "codec/zstd.hpp"

#include <zstd_errors.h>

#include <new>

#include "support/cursor.hpp"

namespace streak::codec {

namespace {

size_t checked(size_t result) {
  if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) throw std::bad_alloc{};
  if (ZSTD_isError(result) != 0) fail(ErrorCode::other, "zstd failed: {}", ZSTD_getErrorName(result));
  return result;
}

}  // namespace

std::optional<ByteView> Compressor::shrink(ByteView plain, int level, Repeats repeats) {
  constexpr size_t too_small_to_shrink = 16;
  if (plain.size() <= too_small_to_shrink) return std::nullopt;
  ByteView best = plain;
  const auto keep_if_smaller = [&](ByteView packed) { best = packed.size() < best.size() ? packed : best; };
  keep_if_smaller(compress(plain, level, true, searched_));
  // Without repeats, a byte takes a bit or more.
  if (repeats == Repeats::either && best.size() > plain.size() / 8)
    keep_if_smaller(compress(plain, level, false, unsearched_));
  return best.size() < plain.size() ? std::optional{best} : std::nullopt;
}

ByteView Compressor::compress(ByteView plain, int level, bool search, Buffer& buffer) {
  if (!context_) context_.reset(ZSTD_createCCtx());
  if (!context_) throw std::bad_alloc{};
  const auto set = [&](ZSTD_cParameter name, int value) {
    checked(ZSTD_CCtx_setParameter(context_.get(), name, value));
  };
  // The stable interface cannot turn the search off, but a tiny hash table and a long minimum match nearly do. 0 is the
  // level's own choice.
  set(ZSTD_c_compressionLevel, search ? level : 1);
  set(ZSTD_c_hashLog, search ? 0 : 6);
  set(ZSTD_c_minMatch, search ? 0 : 7);
  const auto out = buffer.reserve(ZSTD_compressBound(plain.size()));
  return out.first(checked(ZSTD_compress2(context_.get(), out.data(), out.size(), plain.data(), plain.size())));
}

ByteView Decompressor::restore(ByteView packed, uint64_t position, std::span<std::byte> buffer) {
  // libzstd would also take its own old formats, skippable frames, and several frames in a row.
  const auto magic = Cursor{packed, position}.little_endian<uint32_t>("zstd's magic number");
  if (magic != ZSTD_MAGICNUMBER || ZSTD_findFrameCompressedSize(packed.data(), packed.size()) != packed.size()) {
    refuse(position, "the zstd data is damaged: it is not one whole frame");
  }
  if (!context_) context_.reset(ZSTD_createDCtx());
  if (!context_) throw std::bad_alloc{};
  const size_t size = ZSTD_decompressDCtx(context_.get(), buffer.data(), buffer.size(), packed.data(), packed.size());
  if (ZSTD_isError(size) != 0) refuse(position, "the zstd data is damaged: {}", ZSTD_getErrorName(size));
  return buffer.first(size);
}

}  // namespace streak::codec
