#include "pipeline/resident_codec.hpp"

#include "format/strk/reader.hpp"
#include "format/strk/writer.hpp"
#include "pipeline/codec.hpp"

namespace streak::pipeline {

Report ResidentCodec::encode(engine::ResidentInput plain, io::Sink& sink, const Options& options, CUstream_st* stream) {
  const Options complete = completed(options);
  const auto writer = strk::make_writer(sink, complete.level, workshop_);
  return pipeline::encode(plain, *writer, engines_->prepare(plain, stream), kit_, complete);
}

Report ResidentCodec::decode(io::Source& source, io::Range range, engine::ResidentOutput plain, const Options& options,
                             CUstream_st* stream) {
  const Options complete = completed(options);
  const auto reader = strk::make_reader(source, workshop_);
  return pipeline::decode(*reader, range, plain, engines_->prepare({plain.data, plain.size}, stream), kit_, complete);
}

}  // namespace streak::pipeline
