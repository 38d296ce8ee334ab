#pragma once

#include <streak/streak.hpp>

#include "io/source_view.hpp"
#include "pipeline/codec.hpp"

namespace streak {

class Reader::Input {
 public:
  // `source` has a size.
  Input(std::unique_ptr<io::Source> source, const Options& options);

  io::SourceView view() const { return io::SourceView{*source_}; }
  uint64_t plain_size() const { return plain_size_; }
  const Options& options() const { return options_; }
  pipeline::CodecPool::Loan lend_codec() { return codecs_.lend(options_); }

 private:
  Options options_;
  std::unique_ptr<io::Source> source_;
  uint64_t plain_size_;
  pipeline::CodecPool codecs_;  // One for each read that was ever under way at once.
};

}  // namespace streak
