#pragma once

#include <string_view>

namespace streak::app {

inline constexpr std::string_view help_text =
    R"(streak: run-length compression for masks, label volumes, rasters and disk images

  streak encode [FILE...]          FILE -> FILE.strk; the input stays
  streak decode [FILE...]          FILE.strk -> FILE
  streak test   [FILE...]          check everything, write nothing
  streak info   [--json] [FILE...] sizes, ratio, runs, width, stride, frames
  streak bench  [--json] FILE...   speed and ratio in memory, by engine and level
  streak [-d|-t] [FILE...]         encode, decode or test, as gzip is called
Without a FILE, or with -, it reads standard input and writes standard output.

  -o FILE, -c   write to FILE, or to standard output
  -f            overwrite files; send encoded data to a terminal
  -0 ... -9     -0 plain runs, -1 adds zstd, -2 (default) prediction, -9 smallest
  --width N, --stride N   bytes per item, items per row (default: detected)
  --device D    auto (default), cpu, gpu, gpu:N or reference
  -T N          threads (default: all)
  --verify      compare with the reference engine as the data flows
  -q, -v        print errors only; print the engine and each stage's time

  streak encode --verify labels.u32
  streak decode -c labels.u32.strk | sha256sum
  tar -I streak -cf masks.tar.strk masks/
)";

}  // namespace streak::app
