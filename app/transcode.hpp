// Sends one input through the codec, for encode, decode or test.
#pragma once

#include "pipeline/codec.hpp"
#include "progress.hpp"
#include "remover.hpp"

namespace streak::app {

struct Transcoded {
  pipeline::Report report;
  std::string_view warning;
  std::optional<Replaced> replaced;  // If --rm may now remove the input.
};

// Does nothing, and returns nothing, if the input has more than `most_plain_bytes`.
std::optional<Transcoded> transcode(const Command& command, const Task& task, pipeline::Codec& codec,
                                    Progress& progress, uint64_t most_plain_bytes = io::no_limit);

}  // namespace streak::app
