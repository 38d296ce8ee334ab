// zstd, a whole buffer at a time. Each context is made at its first use: most frames need none.
#pragma once

#include <zstd.h>

#include <memory>
#include <optional>

#include "support/buffer.hpp"

namespace streak::codec {

// What is known of the repeats in some bytes. They may be only chance, and then cost more than they save.
enum class Repeats : uint8_t { likely, either };

class Compressor {
 public:
  // Nothing unless it is smaller. The result lasts until the next call.
  std::optional<ByteView> shrink(ByteView plain, int level, Repeats repeats);

 private:
  ByteView compress(ByteView plain, int level, bool search, Buffer& buffer);

  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{nullptr, ZSTD_freeCCtx};
  Buffer searched_;
  Buffer unsearched_;
};

class Decompressor {
 public:
  // Refuses all but one zstd frame that fits `buffer`. `position` is its offset in the file.
  ByteView restore(ByteView packed, uint64_t position, std::span<std::byte> buffer);

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{nullptr, ZSTD_freeDCtx};
};

}  // namespace streak::codec
