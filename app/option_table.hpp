// Every option, once: the parser, the help and the shells' completions are all made from this table.
#pragma once

#include <span>

#include "options.hpp"

namespace streak::app {

// A command line, before its options are checked against each other.
struct ParsedArgs : Command {
  bool to_standard_output = false;
  bool has_tolerance = false;
  bool wants_help = false;
  std::optional<std::string> answer;  // To be printed, instead of any work.
};

// A bit for each Action.
using Actions = unsigned;

constexpr Actions bit(Action action) { return 1U << static_cast<unsigned>(action); }

// For the options that stand for a subcommand.
inline constexpr Actions without_subcommand = 0;

struct OptionRow {
  std::string_view names;  // With commas between them. The later long names are other tools' spellings.
  std::string_view value;  // Empty for a flag; FILE, DIR, FORMAT, or words with | between them can be completed.
  Actions actions;
  std::string_view meaning;
  void (*apply)(ParsedArgs& args, const std::string& value);
  // Those that take it, as tar and other callers of a compressor expect, but have no use for it.
  Actions only_accepted = 0;

  std::string_view first_name() const { return names.substr(0, names.find(',')); }
};

std::span<const OptionRow> option_table();

// A summary, or a subcommand's options.
std::string help_text(std::optional<Action> subcommand);
// For bash, zsh or fish.
std::string completion_script(std::string_view shell);

}  // namespace streak::app
