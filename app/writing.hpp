// Runs the codec from a reading to an output, in the form that the command and the output's name ask for.
#pragma once

#include "output.hpp"
#include "pipeline/codec.hpp"
#include "reading.hpp"

namespace streak::app {

struct Work {
  const Command* command;
  const Task* task;
  const Reading* reading;
  pipeline::Codec* codec;
  std::vector<std::string>* warnings;
  pipeline::Request request;
};

// The plain bytes as they are.
pipeline::Report decode_to_sink(const Work& work, io::Sink& sink);

// Each of these finishes the output.
pipeline::Report decode_to(const Work& work, Output& output);
pipeline::Report encode_to(const Work& work, Output& output);

}  // namespace streak::app
