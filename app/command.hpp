// What the user asked for, and the subcommands that do it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <streak/options.hpp>

namespace streak::app {

enum class Action : uint8_t { encode, decode, test, info, bench };
enum class Verbosity : uint8_t { quiet, normal, verbose };
enum class Status : uint8_t { done = 0, failed = 1, bad_usage = 2 };

// As an input or an output.
inline constexpr std::string_view standard_stream = "-";

struct Command {
  Action action = Action::encode;
  std::vector<std::string> inputs;    // At least one.
  std::optional<std::string> output;  // Else each is named after its input.
  bool force = false;
  bool json = false;
  bool level_given = false;
  Verbosity verbosity = Verbosity::normal;
  Options options;
};

Status run_encode(const Command& command);
Status run_decode(const Command& command);
Status run_test(const Command& command);
Status run_info(const Command& command);
Status run_bench(const Command& command);

}  // namespace streak::app
