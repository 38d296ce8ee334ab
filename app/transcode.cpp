// The subcommands that send each input through the codec: encode, decode and test.
#include <fmt/core.h>

#include <streak/error.hpp>

#include "files.hpp"
#include "messages.hpp"
#include "pipeline/codec.hpp"
#include "summary.hpp"

namespace streak::app {
namespace {

constexpr std::string_view suffix = ".strk";

std::string encoded_name(const std::string& input) { return input + std::string{suffix}; }

std::string decoded_name(const std::string& input) {
  const size_t stem = input.size() - std::min(input.size(), suffix.size());
  if (!input.ends_with(suffix) || stem == 0 || input[stem - 1] == '/') {
    throw Error{fmt::format("the name is not NAME{}; name the output with -o, or use -c", suffix)};
  }
  return input.substr(0, stem);
}

std::string output_name(const Command& command, const std::string& input, std::string (*derive)(const std::string&)) {
  if (command.output) return *command.output;
  if (input == standard_stream) return input;
  const std::string name = derive(input);
  return name == standard_stream ? "./" + name : name;
}

template <class Work>
Status transcode_each(const Command& command, const Work& work) {
  pipeline::Codec codec{command.options};
  return for_each_input(command, [&](const std::string& input) {
    const pipeline::Report report = work(codec, input);
    if (command.verbosity == Verbosity::verbose) note(summary(input, report));
  });
}

}  // namespace

Status run_encode(const Command& command) {
  return transcode_each(command, [&](pipeline::Codec& codec, const std::string& name) {
    io::FileSource input = open_input(name);
    Output output{output_name(command, name, encoded_name), name, input, command.force};
    if (!command.force && output.sink().file().is_terminal()) {
      throw Error{"encoded data is not written to a terminal; redirect it, or use -o or -f"};
    }
    auto report = codec.encode(input, output.sink());
    output.commit();
    return report;
  });
}

Status run_decode(const Command& command) {
  return transcode_each(command, [&](pipeline::Codec& codec, const std::string& name) {
    io::FileSource input = open_encoded_input(name, command.force);
    Output output{output_name(command, name, decoded_name), name, input, command.force};
    auto report = codec.decode(input, output.sink());
    output.commit();
    return report;
  });
}

Status run_test(const Command& command) {
  return transcode_each(command, [&](pipeline::Codec& codec, const std::string& name) {
    io::FileSource input = open_encoded_input(name, command.force);
    io::NullSink nowhere;
    return codec.decode(input, nowhere);
  });
}

}  // namespace streak::app
