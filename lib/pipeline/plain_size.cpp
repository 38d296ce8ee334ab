#include "pipeline/plain_size.hpp"

#include "format/strk/scanner.hpp"

namespace streak::pipeline {

std::optional<uint64_t> stated_plain_size(const io::Source& source) {
  const auto forecast = strk::add_up_streams(source);
  return forecast ? std::optional{forecast->plain_size} : std::nullopt;
}

uint64_t plain_size_of(const io::Source& source) {
  const auto stated = stated_plain_size(source);
  return stated ? *stated : strk::scan_whole(source);
}

}  // namespace streak::pipeline
