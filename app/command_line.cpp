#include "command_line.hpp"

#include <CLI/CLI.hpp>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "format/strk/level.hpp"
#include "format/text.hpp"
#include "messages.hpp"
#include "option_table.hpp"

namespace streak::app {
namespace {

using Words = std::vector<std::string>;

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

// For the first input, where no subcommand was given.
void refuse_intended_action(const std::string& word) {
  if (word.find_first_of("./") != std::string::npos || access(word.c_str(), F_OK) == 0) return;
  if (action_named(word)) throw UsageError{fmt::format("the subcommand '{}' must come before the options", word)};
  const auto distance = [&](std::string_view name) { return edit_distance(word, name); };
  const std::string_view nearest = std::ranges::min(action_names, {}, distance);
  if (distance(nearest) <= 2) {
    throw UsageError{fmt::format("'{}' is neither a file nor a subcommand; did you mean '{}'?", word, nearest)};
  }
}

// CLI11 would read -10 as -1 -0.
void refuse_unknown_level(std::string_view word) {
  if (!word.starts_with('-') || word.starts_with("--")) return;
  const std::string_view flags = word.substr(0, word.find_first_of("oOT"));  // What follows these is their value.
  const size_t first = flags.find_first_of("0123456789");
  if (first == std::string_view::npos) return;
  const std::string_view digits = flags.substr(first, flags.find_first_not_of("0123456789", first) - first);
  if (digits.size() > 1 || digits[0] - '0' > strk::max_level) {
    throw UsageError{fmt::format("there is no level -{}; the highest is -{}", digits, strk::max_level)};
  }
}

const OptionRow* option_named(std::string_view name) {
  const auto rows = option_table();
  const auto row = std::ranges::find_if(
      rows, [&](const OptionRow& each) { return std::ranges::count(format::split(each.names, ','), name) > 0; });
  return row == rows.end() ? nullptr : &*row;
}

bool takes_value(std::string_view word) {
  const OptionRow* row = word.starts_with('-') ? option_named(word) : nullptr;
  return row != nullptr && !row->value.empty();
}

// After `--output=$UNSET`, CLI11 would take the next word for the value; and `--rm=no` would remove.
void refuse_misplaced_value(std::string_view word) {
  const std::string_view name = word.substr(0, word.find('='));
  if (!word.starts_with("--") || name == word || option_named(name) == nullptr) return;
  if (!takes_value(name)) throw UsageError{fmt::format("{} takes no value", name)};
  if (name.size() + 1 == word.size()) throw UsageError{fmt::format("{} needs a value", word)};
}

void settle_files(Draft& draft) {
  const int destinations = (draft.output ? 1 : 0) + (draft.output_folder ? 1 : 0) + (draft.to_standard_output ? 1 : 0);
  if (destinations > 1) throw UsageError{"-o, -O and -c exclude each other"};
  if (draft.to_standard_output) draft.output = standard_stream;
  if (draft.lists_use_null && draft.input_lists.empty()) throw UsageError{"--null is for --files-from"};
  if (draft.inputs.empty() && draft.input_lists.empty()) {
    if (draft.action == Action::bench) throw UsageError{"bench needs a FILE"};
    draft.inputs.emplace_back(standard_stream);
  }
  if (draft.output_folder && std::ranges::count(draft.inputs, standard_stream) > 0) {
    throw UsageError{"-O needs named inputs; use -o for standard input"};
  }
}

// Only by the suffix that streak would give it: .tsv and .jsonl are read, but not written.
const Format* format_named_by(std::string_view output) {
  for (const Format* format : writable_formats()) {
    if (foreign::suffix_of(output) == suffix_of(*format)) return format;
  }
  throw UsageError{
      fmt::format("convert needs --to {}; for .npy or plain bytes, use decode", names_of(writable_formats()))};
}

void settle_formats(Draft& draft, bool has_subcommand) {
  if (!has_subcommand && (draft.from || draft.to)) throw UsageError{"--from and --to need a subcommand"};
  if (draft.salvage && (draft.remove_inputs || is_foreign(draft.from)))
    throw UsageError{"--salvage takes neither --rm nor a foreign format"};
  if (draft.action == Action::encode || draft.action == Action::bench) {
    draft.from = &raw_format;
    if (!draft.to) draft.to = &strk_format;
  } else if (draft.action == Action::convert) {
    if (!draft.to) draft.to = format_named_by(draft.output.value_or(""));
    if (draft.remove_inputs) throw UsageError{"convert takes no --rm: other formats hold more than their runs"};
  } else if (draft.from == &raw_format) {
    throw UsageError{"--from raw is for convert"};
  } else if (!has_subcommand || draft.salvage) {
    draft.from = &strk_format;
  }
  if (draft.remove_inputs && (is_foreign(draft.from) || is_foreign(draft.to)))
    throw UsageError{std::string{foreign_removal}};
}

// One flat CLI::App: its own subcommands would run two for `streak encode test`, and its own positional arguments would
// split the file name `[a,b]`.
class Parser {
 public:
  explicit Parser(std::optional<Action> subcommand) : subcommand_{subcommand} {
    draft_.action = subcommand.value_or(Action::encode);
    app_.allow_extras();
    app_.set_help_flag();
    for (const OptionRow& row : option_table()) {
      const std::string names{row.names};
      known_[row.value.empty() ? app_.add_flag(names) : app_.add_option(names)->take_all()] = {.row = &row};
    }
  }

  std::optional<Command> parse(const Words& words) {
    const auto dashes = std::ranges::find(words, "--");
    parse_options({words.begin(), dashes});
    if (draft_.answer) {
      print(*draft_.answer);
      return std::nullopt;
    }
    if (!subcommand_ && !draft_.inputs.empty()) refuse_intended_action(draft_.inputs[0]);
    refuse_options_of_other_actions();
    if (dashes != words.end()) draft_.inputs.insert(draft_.inputs.end(), dashes + 1, words.end());
    settle_files(draft_);
    settle_formats(draft_, subcommand_.has_value());
    return static_cast<const Command&>(draft_);
  }

 private:
  struct Known {
    const OptionRow* row = nullptr;
    size_t uses = 0;
  };

  void parse_options(const Words& words) {
    for (size_t i = 0; i < words.size(); ++i) {
      if (i > 0 && takes_value(words[i - 1])) continue;
      refuse_unknown_level(words[i]);
      refuse_misplaced_value(words[i]);
    }
    try {
      app_.parse(Words{words.rbegin(), words.rend()});
    } catch (const CLI::ParseError& error) {
      throw UsageError{error.what()};
    }
    // In order, so that the last of -0 and -1, or of -k and --rm, wins.
    for (const CLI::Option* met : app_.parse_order()) {
      Known& known = known_.at(met);
      const std::string& value = met->results().at(known.uses++);
      if (value.empty()) throw UsageError{fmt::format("{} needs a value", first_name(*known.row))};
      known.row->apply(draft_, value);
    }
    draft_.inputs = app_.remaining();
    for (const std::string& word : draft_.inputs) {
      if (word.size() > 1 && word[0] == '-') throw UsageError{fmt::format("unknown option {}", word)};
    }
  }

  void refuse_options_of_other_actions() const {
    for (const CLI::Option* met : app_.parse_order()) {
      const OptionRow& row = *known_.at(met).row;
      if (row.actions == without_subcommand ? !subcommand_ : (row.actions & bit(draft_.action)) != 0) continue;
      throw UsageError{fmt::format("{} takes no {}",
                                   action_names.at(static_cast<size_t>(subcommand_.value_or(draft_.action))),
                                   first_name(row))};
    }
  }

  static std::string_view first_name(const OptionRow& row) { return row.names.substr(0, row.names.find(',')); }

  std::optional<Action> subcommand_;
  Draft draft_;
  CLI::App app_;
  std::map<const CLI::Option*, Known> known_;
};

}  // namespace

std::optional<Command> parse_command_line(std::span<char* const> words) {
  const bool wants_help =
      words.empty() ? isatty(STDIN_FILENO) == 1 : words[0] == std::string_view{"help"} && access("help", F_OK) != 0;
  if (wants_help) return Parser{std::nullopt}.parse({"--help"});
  const auto action = words.empty() ? std::nullopt : action_named(words[0]);
  return Parser{action}.parse({words.begin() + (action ? 1 : 0), words.end()});
}

}  // namespace streak::app
