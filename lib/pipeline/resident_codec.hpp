#pragma once

#include "format/strk/workshop.hpp"
#include "io/sink.hpp"
#include "io/source.hpp"
#include "pipeline/resident_job.hpp"

namespace streak::pipeline {

// Encodes and decodes .strk data whose plain bytes lie in a GPU's memory, one input at a time. It keeps its threads and
// buffers from one to the next. Each call follows what `stream` holds, and is done when it returns.
class ResidentCodec {
 public:
  explicit ResidentCodec(std::unique_ptr<engine::ResidentEngines> engines = engine::make_resident_engines())
      : engines_{std::move(engines)} {}

  Report encode(engine::ResidentInput plain, io::Sink& sink, const Options& options, CUstream_st* stream = {});
  Report decode(io::Source& source, io::Range range, engine::ResidentOutput plain, const Options& options,
                CUstream_st* stream = {});

 private:
  std::unique_ptr<engine::ResidentEngines> engines_;
  std::shared_ptr<strk::Workshop> workshop_ = std::make_shared<strk::Workshop>();
  ResidentKit kit_;
};

}  // namespace streak::pipeline
