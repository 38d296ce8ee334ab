// Which files a command takes, and which output each gets.
#pragma once

#include "io/descriptor.hpp"
#include "options.hpp"

namespace streak::app {

// One input, and where it goes.
struct Task {
  std::string input;
  std::string output;  // Empty if the subcommand writes none. In a zip, the member's path.
  std::string error;   // If not empty, why it cannot be done.
  size_t depth = 0;    // How many of the input's folders, from the innermost, -O mirrors.
  io::FileId id;
  uint64_t size = 0;
  bool is_regular = false;
  bool is_link = false;
  // For a zip's member, whose `input` is the zip's name, a slash and its own path.
  std::string archive = {};

  // The one to open.
  const std::string& file() const { return archive.empty() ? input : archive; }
  std::string member() const { return input.substr(archive.size() + 1); }
};

struct Plan {
  std::vector<Task> tasks;
  size_t skipped = 0;
};

// The names in a --files-from list: one a line, or each ended by a NUL. Empty ones are left out.
std::vector<std::string> parse_input_list(std::string_view text, bool uses_null);

// A task without an output for each file that is named, listed or under a folder. All are found before any work starts,
// so that no output is taken for an input.
Plan collect_inputs(const Command& command);

// Also names the outputs. A task whose output would be another's too, or would destroy an input, gets an error.
Plan make_plan(const Command& command);

}  // namespace streak::app
