// The pipeline's two directions for plain bytes in a GPU's memory. A slot here carries a batch of frames.
#pragma once

#include <streak/options.hpp>

#include "engine/resident.hpp"
#include "format/format.hpp"
#include "frame/pool.hpp"
#include "pipeline/crew.hpp"
#include "pipeline/report.hpp"

namespace streak::pipeline {

// What is kept between jobs. One may last a millisecond: less than it takes to start threads or to fault in memory.
struct ResidentKit {
  Crew crew;
  Pool<Buffer> buffers;
};

// In both, `options.threads` is at least 1.
Report encode(engine::ResidentInput plain, format::Writer& writer, engine::ResidentEngine& engine, ResidentKit& kit,
              const Options& options);

// Throws rather than pass the end of `plain`.
Report decode(format::Reader& reader, io::Range range, engine::ResidentOutput plain, engine::ResidentEngine& engine,
              ResidentKit& kit, const Options& options);

}  // namespace streak::pipeline
