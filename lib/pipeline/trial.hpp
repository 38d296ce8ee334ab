// Times the codec from memory to memory, both ways. Throws unless the bytes come back as they were.
#pragma once

#include <streak/options.hpp>

#include "pipeline/report.hpp"

namespace streak::pipeline {

struct Trial {
  int level = 0;
  Report encoding;
  Report decoding;
};

Trial try_on_host(ByteView plain, const Options& options);
// With the plain bytes in the GPU's memory, as <streak/cuda.hpp> has them.
Trial try_resident(ByteView plain, const Options& options);

}  // namespace streak::pipeline
