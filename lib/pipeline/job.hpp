// The pipeline's routes, for any engine and any format.
#pragma once

#include <functional>

#include <streak/options.hpp>

#include "format/format.hpp"
#include "io/sink.hpp"
#include "io/source.hpp"
#include "pipeline/report.hpp"

namespace streak::pipeline {

// What may differ from one input to the next.
struct Request {
  io::Range range;
  // Is told of each further stretch of plain bytes that is done, by one thread at a time. It may throw, to give up.
  std::function<void(uint64_t)> advance = [](uint64_t) {};
};

// In all, `options.threads` is at least 1.
Report encode(io::Source& source, format::Writer& writer, engine::Engine& engine, const Options& options,
              const Request& request = {});

// `reader` reads from `source`.
Report decode(io::Source& source, format::Reader& reader, io::Sink& sink, engine::Engine& engine,
              const Options& options, const Request& request = {});

// Reads and checks the frames. Their checks cover the runs, so no engine has to expand them.
Report check(io::Source& source, format::Reader& reader, engine::Engine& engine, const Options& options,
             const Request& request = {});
// From one format to another. Only short runs are expanded, and only for a writer that looks for its own. Takes no
// range.
Report convert(io::Source& source, format::Reader& reader, format::Writer& writer, engine::Engine& engine,
               const Options& options, const Request& request = {});

}  // namespace streak::pipeline
