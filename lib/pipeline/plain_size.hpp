// The plain size of .strk data, without decoding it. Neither moves the source's position.
#pragma once

#include "io/source.hpp"

namespace streak::pipeline {

// What the trailers state; nothing for a pipe, or if they do not add up.
std::optional<uint64_t> stated_plain_size(const io::Source& source);
// The same for a source with a size, but it throws the reason if they do not add up.
uint64_t plain_size_of(const io::Source& source);

}  // namespace streak::pipeline
