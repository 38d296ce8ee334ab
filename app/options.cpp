// Reads the command line, and refuses what is misspelt.
#include "options.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "console.hpp"
#include "option_table.hpp"
#include "support/text.hpp"
#include "validate.hpp"

namespace streak::app {
namespace {

using Args = std::vector<std::string>;

std::optional<Action> action_named(std::string_view word) {
  const auto* found = std::ranges::find(action_names, word);
  if (found == action_names.end()) return std::nullopt;
  return static_cast<Action>(found - action_names.begin());
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t cheapest = std::min({row[i] + 1, row[i - 1] + 1, diagonal + (letter == b[i - 1] ? 0 : 1)});
      diagonal = std::exchange(row[i], cheapest);
    }
  }
  return row.back();
}

// By another tool's name for it, or by a slip of the fingers.
std::optional<std::string_view> subcommand_like(std::string_view word) {
  if (word == "cat") return "decode -c";
  if (word == "compress") return "encode";
  if (word == "decompress" || word == "extract") return "decode";
  if (word == "list" || word == "ls") return "info";
  const auto distance = [&](std::string_view name) { return edit_distance(word, name); };
  const std::string_view nearest = std::ranges::min(action_names, {}, distance);
  return distance(nearest) <= 2 ? std::optional{nearest} : std::nullopt;
}

// For the first input, where no subcommand was given.
void refuse_mistyped_subcommand(const Args& inputs) {
  const std::string& word = inputs.front();
  if (word.find_first_of("./") != std::string::npos || access(word.c_str(), F_OK) == 0) return;
  if (action_named(word)) throw UsageError{fmt::format("the subcommand '{}' must come before the options", word)};
  if (const auto meant = subcommand_like(word))
    throw UsageError{fmt::format("'{}' is neither a file nor a subcommand; did you mean '{}'?", word, *meant)};
  // Or a guess at a subcommand would encode its arguments.
  if (inputs.size() > 1 && word != standard_stream)
    throw UsageError{fmt::format("'{}' is neither a file nor a subcommand", word)};
}

// CLI11 would read -10 as -1 -0.
void refuse_unknown_level(std::string_view arg) {
  if (!arg.starts_with('-') || arg.starts_with("--")) return;
  const std::string_view flags = arg.substr(0, arg.find_first_of("oOT"));  // What follows these is their value.
  const size_t first = flags.find_first_of("0123456789");
  if (first == std::string_view::npos) return;
  const std::string_view digits = flags.substr(first, flags.find_first_not_of("0123456789", first) - first);
  if (digits.size() > 1) throw UsageError{fmt::format("there is no level -{}; the highest is -9", digits)};
}

const OptionRow* option_named(std::string_view name) {
  for (const OptionRow& row : option_table()) {
    if (std::ranges::count(text::split(row.names, ','), name) > 0) return &row;
  }
  return nullptr;
}

bool takes_value(std::string_view arg) {
  const OptionRow* row = option_named(arg);
  return row != nullptr && !row->value.empty();
}

// After `--output=$UNSET`, CLI11 would take the next argument for the value; and `--rm=no` would remove.
void refuse_misplaced_value(std::string_view arg) {
  const std::string_view name = arg.substr(0, arg.find('='));
  if (!arg.starts_with("--") || name == arg || option_named(name) == nullptr) return;
  if (!takes_value(name)) throw UsageError{fmt::format("{} takes no value", name)};
  if (name.size() + 1 == arg.size()) throw UsageError{fmt::format("{} needs a value", arg)};
}

// CLI11 takes a value in brackets for a list or an escape, so it sees NUL, which no argument holds, in place of [.
std::string with_replaced(std::string arg, char from, char to) {
  std::ranges::replace(arg, from, to);
  return arg;
}

// One flat CLI::App: its own subcommands would run two for `streak encode test`, and its own positional arguments would
// split the file name `[a,b]`. Returns the options that were given.
std::vector<const OptionRow*> apply_options(Args args, ParsedArgs& parsed) {
  for (size_t i = 0; i < args.size(); ++i) {
    if (i > 0 && takes_value(args[i - 1])) continue;
    refuse_unknown_level(args[i]);
    refuse_misplaced_value(args[i]);
  }
  CLI::App app;
  app.allow_extras();
  app.set_help_flag();
  std::map<const CLI::Option*, const OptionRow*> rows;
  for (const OptionRow& row : option_table()) {
    const std::string names{row.names};
    rows[row.value.empty() ? app.add_flag(names) : app.add_option(names)->take_all()] = &row;
  }
  try {
    for (std::string& arg : args) arg = with_replaced(arg, '[', '\0');
    app.parse(Args{args.rbegin(), args.rend()});
  } catch (const CLI::ParseError& error) {
    throw UsageError{error.what()};
  }
  // In order, so that the last of -0 and -1, or of -k and --rm, wins.
  std::vector<const OptionRow*> given;
  std::map<const CLI::Option*, size_t> uses;
  for (const CLI::Option* option : app.parse_order()) {
    const OptionRow& row = *given.emplace_back(rows.at(option));
    const std::string value = with_replaced(option->results().at(uses[option]++), '\0', '[');
    if (value.empty()) throw UsageError{fmt::format("{} needs a value", row.first_name())};
    row.apply(parsed, value);
  }
  for (const std::string& arg : app.remaining()) {
    const std::string& input = parsed.inputs.emplace_back(with_replaced(arg, '\0', '['));
    if (input.size() > 1 && input[0] == '-') throw UsageError{fmt::format("unknown option {}", input)};
  }
  return given;
}

}  // namespace

const Format* format_named(std::string_view name) { return &*std::ranges::find(file_formats(), name, &Format::name); }

std::string format_choices(std::string_view option) {
  std::string names;
  for (const Format& format : file_formats()) {
    if (format.is_written || option == "--from") (names += names.empty() ? "" : "|") += format.name;
  }
  return names;
}

FormatOptions Command::output_options() const {
  FormatOptions written = settings;
  written.format = to ? to->name : "raw";
  written.max_output = max_output;
  return written;
}

std::optional<Command> parse_command_line(std::span<char* const> args) {
  const bool wants_help =
      args.empty() ? isatty(STDIN_FILENO) == 1 : args[0] == std::string_view{"help"} && access("help", F_OK) != 0;
  const auto subcommand = action_named(args.empty() ? "" : args[0]);
  const Args rest = wants_help ? Args{"--help"} : Args(args.begin() + (subcommand ? 1 : 0), args.end());
  const auto dashes = std::ranges::find(rest, "--");

  ParsedArgs parsed;
  parsed.action = subcommand.value_or(Action::encode);
  const auto given = apply_options({rest.begin(), dashes}, parsed);
  if (parsed.answer) {
    print(*parsed.answer);
    return std::nullopt;
  }
  if (!subcommand && !parsed.inputs.empty()) refuse_mistyped_subcommand(parsed.inputs);
  for (const OptionRow* row : given) validate_option(*row, subcommand.value_or(parsed.action), subcommand.has_value());
  if (dashes != rest.end()) parsed.inputs.insert(parsed.inputs.end(), dashes + 1, rest.end());
  validate_files(parsed);
  validate_arrays(parsed);
  validate_formats(parsed, subcommand.has_value());
  validate_masks(parsed);
  return static_cast<Command&&>(parsed);
}

}  // namespace streak::app
