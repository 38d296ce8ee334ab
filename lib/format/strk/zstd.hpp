// zstd, a whole buffer at a time. Each context is made at its first use: most frames need none.
#pragma once

#include <zstd.h>

#include <memory>
#include <optional>

#include "frame/buffer.hpp"

namespace streak::strk {

class Compressor {
 public:
  // Nothing unless it is smaller. The result lasts until the next call.
  std::optional<ByteView> shrink(ByteView plain, int level);

 private:
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{nullptr, ZSTD_freeCCtx};
  Buffer packed_;
};

class Decompressor {
 public:
  // Refuses all but one zstd frame that fits `room`. `position` is its offset in the file.
  ByteView restore(ByteView packed, uint64_t position, std::span<std::byte> room);

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{nullptr, ZSTD_freeDCtx};
};

}  // namespace streak::strk
