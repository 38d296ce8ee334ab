// Reads the command line, and refuses what is misspelt.
#include "options.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "console.hpp"
#include "option_table.hpp"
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

// CLI11 has no setting for these two. It reads -10 as -1 -0, and `--output=$UNSET a` as `--output a`.
void refuse_misread_words(const Args& args, const CLI::App& app) {
  for (size_t i = 0; i < args.size() && args[i] != "--"; ++i) {
    const std::string_view arg = args[i];
    if (!arg.starts_with('-')) continue;
    // Not get_option_no_throw, which ends the process if memory runs out.
    const auto named = app.get_options([&](const CLI::Option* option) { return option->check_name(args[i]); });
    if (!named.empty()) {
      i += static_cast<size_t>(named[0]->get_items_expected_min());
    } else if (arg.starts_with("--")) {
      if (arg.find('=') == arg.size() - 1) throw UsageError{fmt::format("{} needs a value", arg)};
    } else {
      const std::string_view flags = arg.substr(0, arg.find_first_of("oOT"));  // What follows these is their value.
      const std::string_view rest = flags.substr(std::min(flags.find_first_of("0123456789"), flags.size()));
      const std::string_view level = rest.substr(0, rest.find_first_not_of("0123456789"));
      if (level.size() > 1) throw UsageError{fmt::format("there is no level -{}; the highest is -9", level)};
    }
  }
}

// Returns the options that were given. Each is applied as it is met, so the last of -k and --rm wins.
// The inputs are CLI11's extras, since its positional arguments would split the file name `[a,b]`.
std::vector<const OptionRow*> apply_options(const Args& args, ParsedArgs& parsed) try {
  std::vector<const OptionRow*> given;
  CLI::App app;
  app.allow_extras()->set_help_flag();
  for (const OptionRow& row : option_table()) {
    const bool is_flag = row.value.empty();
    CLI::Option* option = is_flag ? app.add_flag(std::string{row.names}) : app.add_option(std::string{row.names});
    option->trigger_on_parse()->each([&, is_flag](const std::string& value) {
      if (is_flag && value != "true") throw UsageError{fmt::format("{} takes no value", row.first_name())};
      if (value.empty()) throw UsageError{fmt::format("{} needs a value", row.first_name())};
      given.emplace_back(&row)->apply(parsed, value);
    });
  }
  refuse_misread_words(args, app);
  app.parse(Args{args.rbegin(), args.rend()});
  parsed.inputs = app.remaining();
  return given;
} catch (const CLI::ParseError& error) {
  throw UsageError{error.what()};
}

}  // namespace

const FileFormat* format_named(std::string_view name) {
  return &*std::ranges::find(file_formats(), name, &FileFormat::name);
}

std::string format_choices(std::string_view option) {
  std::string names;
  for (const FileFormat& format : file_formats()) {
    if (format.is_written || option == "--from") (names += names.empty() ? "" : "|") += format.name;
  }
  return names;
}

FormatOptions Command::output_options() const {
  FormatOptions written = format_options;
  written.format = to ? to->name : "raw";
  written.labels = written.labels && !draws_label_maps();
  written.max_output = max_output;
  return written;
}

std::optional<Command> parse_command_line(std::span<char* const> args) {
  const bool wants_help =
      args.empty() ? isatty(STDIN_FILENO) == 1 : args[0] == std::string_view{"help"} && access("help", F_OK) != 0;
  // Only the first word can be one. CLI11's subcommands would take the file in `streak a.raw test` for one too.
  const auto subcommand = action_named(args.empty() ? "" : args[0]);
  const Args rest = wants_help ? Args{"--help"} : Args(args.begin() + (subcommand ? 1 : 0), args.end());

  ParsedArgs parsed;
  parsed.action = subcommand.value_or(Action::encode);
  const auto given = apply_options(rest, parsed);
  const auto dashes = std::ranges::find(parsed.inputs, "--");
  const Args words{parsed.inputs.begin(), dashes};
  if (dashes != parsed.inputs.end()) parsed.inputs.erase(dashes);
  for (const std::string& word : words) {
    if (word.size() > 1 && word[0] == '-') throw UsageError{fmt::format("unknown option {}", word)};
  }
  if (parsed.wants_help) parsed.answer = help_text(subcommand);
  if (parsed.answer) {
    print(*parsed.answer);
    return std::nullopt;
  }
  if (!subcommand && !words.empty()) refuse_mistyped_subcommand(words);
  for (const OptionRow* row : given) validate_option(*row, subcommand.value_or(parsed.action), subcommand.has_value());
  validate_files(parsed);
  validate_arrays(parsed);
  validate_formats(parsed, subcommand.has_value());
  validate_masks(parsed);
  return static_cast<Command&&>(parsed);
}

}  // namespace streak::app
