// The pipeline's two directions, for any engine and any format.
#pragma once

#include <streak/options.hpp>

#include "format/format.hpp"
#include "io/sink.hpp"
#include "io/source.hpp"
#include "pipeline/report.hpp"

namespace streak::pipeline {

// In both, `options.threads` is at least 1.
Report encode(io::Source& source, format::Writer& writer, engine::Engine& engine, const Options& options);

// `reader` reads from `source`.
Report decode(io::Source& source, format::Reader& reader, io::Sink& sink, engine::Engine& engine,
              const Options& options);

}  // namespace streak::pipeline
