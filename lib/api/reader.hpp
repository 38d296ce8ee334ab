#pragma once

#include <streak/streak.hpp>

#include "frame/pool.hpp"
#include "io/source_view.hpp"
#include "pipeline/codec.hpp"

namespace streak {

class Reader::Input {
 public:
  Input(ByteView encoded, const Options& options);
  Input(std::vector<std::byte>&& encoded, const Options& options);
  Input(const std::filesystem::path& encoded, const Options& options);

  io::SourceView view() const { return io::SourceView{*source_}; }
  uint64_t plain_size() const { return plain_size_; }
  const Options& options() const { return options_; }
  Pool<pipeline::Codec>::Loan lend_codec() { return codecs_.lend(options_); }

 private:
  std::unique_ptr<io::Source> open(const std::filesystem::path& name);
  uint64_t measure() const;

  Options options_;
  std::vector<std::byte> owned_;
  std::unique_ptr<io::Source> source_;
  uint64_t plain_size_ = measure();
  Pool<pipeline::Codec> codecs_;  // One for each read that was ever under way at once.
};

}  // namespace streak
