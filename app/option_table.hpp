// Every option, once: the parser and the shells' completions are both made from this table.
#pragma once

#include <span>

#include "options.hpp"

namespace streak::app {

// A command line, before its options are checked against each other.
struct ParsedArgs : Command {
  bool to_standard_output = false;
  bool has_tolerance = false;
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

  std::string_view first_name() const { return names.substr(0, names.find(',')); }
};

std::span<const OptionRow> option_table();

// For bash, zsh or fish.
std::string completion_script(std::string_view shell);

}  // namespace streak::app
