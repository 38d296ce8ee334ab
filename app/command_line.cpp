#include "command_line.hpp"

#include <CLI/CLI.hpp>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>

#include "format/strk/level.hpp"
#include "help.hpp"
#include "messages.hpp"
#include "pipeline/codec.hpp"

namespace streak::app {
namespace {

using Words = std::vector<std::string>;

constexpr std::array<std::string_view, 5> action_names{"encode", "decode", "test", "info", "bench"};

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

// Not CLI11's conversion, which takes -1 for a large size and 010 for 8.
size_t parse_number(std::string_view text, std::string_view option, size_t least, size_t most) {
  size_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end() || number < least || number > most) {
    throw UsageError{fmt::format("{} takes a number from {} to {}, not '{}'", option, least, most, text)};
  }
  return number;
}

void parse_device(std::string_view name, Options& options) {
  constexpr std::string_view numbered = "gpu:";
  if (name == "auto") {
    options.device = Device::automatic;
  } else if (name == "cpu") {
    options.device = Device::cpu;
  } else if (name == "reference") {
    options.device = Device::reference;
  } else if (name == "gpu" || name.starts_with(numbered)) {
    options.device = Device::gpu;
    if (name != "gpu") options.gpu = static_cast<int>(parse_number(name.substr(numbered.size()), "gpu:N", 0, 1023));
  } else {
    throw UsageError{fmt::format("--device takes auto, cpu, gpu, gpu:N or reference, not '{}'", name)};
  }
}

// CLI11 would read -10 as -1 -0.
void refuse_unknown_level(std::string_view word) {
  if (!word.starts_with('-') || word.starts_with("--")) return;
  const std::string_view flags = word.substr(0, word.find_first_of("oT"));  // What follows these is their value.
  const size_t first = flags.find_first_of("0123456789");
  if (first == std::string_view::npos) return;
  const std::string_view digits = flags.substr(first, flags.find_first_not_of("0123456789", first) - first);
  if (digits.size() > 1 || digits[0] - '0' > strk::max_level) {
    throw UsageError{fmt::format("there is no level -{}; the highest is -{}", digits, strk::max_level)};
  }
}

// CLI11 would take the next word for the value, and `--output=$UNSET FILE` would overwrite FILE.
void refuse_empty_value(std::string_view word) {
  if (word.starts_with("--") && word.find('=') == word.size() - 1)
    throw UsageError{fmt::format("{} needs a value", word)};
}

// One flat CLI::App: its own subcommands would run two for `streak encode test`, and its own positional arguments would
// split the file name `[a,b]`.
class Parser {
 public:
  explicit Parser(std::optional<Action> action)
      : command_{.action = action.value_or(Action::encode)}, action_given_{action.has_value()} {
    app_.allow_extras();
    app_.set_help_flag();
    app_.add_flag("-h,--help", help_);
    app_.add_flag("-V,--version", version_);
    flag("-q,--quiet", [this] { command_.verbosity = Verbosity::quiet; });
    flag("-v,--verbose", [this] { command_.verbosity = Verbosity::verbose; });
    if (action == Action::info || action == Action::bench) app_.add_flag("--json", command_.json);
    if (action != Action::info) add_codec_options();
    if (action != Action::info && action != Action::bench) add_file_options();
    if (!action) {
      flag("-d,--decode,--decompress", [this] {
        if (command_.action != Action::test) command_.action = Action::decode;
      });
      flag("-t,--test", [this] { command_.action = Action::test; });
    }
  }

  std::optional<Command> parse(const Words& words) {
    const auto dashes = std::ranges::find(words, "--");
    parse_options({words.begin(), dashes});
    if (!action_given_ && !command_.inputs.empty()) refuse_intended_action(command_.inputs[0]);
    if (dashes != words.end()) command_.inputs.insert(command_.inputs.end(), dashes + 1, words.end());
    if (help_) print(help_text);
    if (version_) {
      print(fmt::format("streak {} (engines: cpu, {}reference)\n", STREAK_VERSION,
                        engine::gpu_engine_built ? "gpu, " : ""));
    }
    if (help_ || version_) return std::nullopt;
    settle_files();
    return command_;
  }

 private:
  // These act as they are met, so that the last of -0 and -1, or of -q and -v, wins.
  void flag(const std::string& names, const std::function<void()>& act) { flags_[app_.add_flag(names)] = act; }

  void option(const std::string& names, const std::function<void(const std::string&)>& act) {
    app_.add_option_function<std::string>(names, act)->take_last();
  }

  void add_codec_options() {
    Options& options = command_.options;
    for (int level = 0; level <= strk::max_level; ++level) {
      flag(fmt::format("-{}", level), [this, level] {
        command_.options.level = level;
        command_.level_given = true;
      });
    }
    option("--width", [&](const auto& text) { options.width = parse_number(text, "--width", 1, max_width); });
    option("--stride", [&](const auto& text) { options.stride = parse_number(text, "--stride", 0, max_stride); });
    option("--device", [&](const auto& text) { parse_device(text, options); });
    option("-T,--threads",
           [&](const auto& text) { options.threads = parse_number(text, "-T", 0, pipeline::max_threads); });
    app_.add_flag("--verify", options.verify);
  }

  void add_file_options() {
    option("-o,--output", [this](const auto& text) { command_.output = text; });
    app_.add_flag("-c,--stdout", to_stdout_);
    app_.add_flag("-f,--force", command_.force);
    app_.add_flag("-k,--keep");
  }

  void parse_options(const Words& words) {
    for (size_t i = 0; i < words.size(); ++i) {
      if (i > 0 && takes_value(words[i - 1])) continue;
      refuse_unknown_level(words[i]);
      refuse_empty_value(words[i]);
    }
    try {
      app_.parse(Words{words.rbegin(), words.rend()});
    } catch (const CLI::ParseError& error) {
      throw UsageError{error.what()};
    }
    for (const CLI::Option* met : app_.parse_order()) {
      if (const auto act = flags_.find(met); act != flags_.end()) act->second();
    }
    command_.inputs = app_.remaining();
    for (const std::string& word : command_.inputs) {
      if (word.size() > 1 && word[0] == '-') throw UsageError{fmt::format("unknown option {}", word)};
    }
  }

  bool takes_value(const std::string& word) const {
    const CLI::Option* named = word.starts_with('-') ? app_.get_option_no_throw(word) : nullptr;
    return named != nullptr && named->get_items_expected_min() > 0;
  }

  void settle_files() {
    if (command_.output && command_.action == Action::test) throw UsageError{"test writes nothing, so it takes no -o"};
    if (command_.output && command_.output->empty()) throw UsageError{"-o needs a file name"};
    if (command_.output && to_stdout_) throw UsageError{"-o and -c exclude each other"};
    if (to_stdout_) command_.output = standard_stream;
    if (command_.inputs.size() > 1 && command_.output.value_or("-") != standard_stream) {
      throw UsageError{"-o takes one input; -c joins several"};
    }
    if (command_.inputs.empty() && command_.action == Action::bench) throw UsageError{"bench needs a FILE"};
    if (command_.inputs.empty()) command_.inputs.emplace_back(standard_stream);
  }

  Command command_;
  bool action_given_;
  CLI::App app_;
  std::map<const CLI::Option*, std::function<void()>> flags_;
  bool help_ = false;
  bool version_ = false;
  bool to_stdout_ = false;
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
