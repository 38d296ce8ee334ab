// What the user asked for.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include <streak/formats.hpp>
#include <streak/operations.hpp>

#include "io/file_kinds.hpp"
#include "io/source.hpp"
#include "support/limits.hpp"

namespace streak::app {

// Each is false for null.
inline bool is_strk(const FileFormat* format) { return format != nullptr && format->name == "strk"; }
inline bool is_plain(const FileFormat* format) { return format != nullptr && format->is_plain; }
// Such as .npy, NIfTI, PNG or TIFF.
inline bool is_array_file(const FileFormat* format) {
  return format != nullptr && (format->is_plain ? !format->suffix.empty() : !format->stored_suffix.empty());
}
inline bool is_foreign(const FileFormat* format) { return format != nullptr && !is_strk(format) && !is_plain(format); }

// There must be one.
const FileFormat* format_named(std::string_view name);
// Those that --from or --to takes, as "strk|pairs|...".
std::string format_choices(std::string_view option);

enum class Action : uint8_t { encode, decode, convert, test, info, bench, compare };
inline constexpr std::array<std::string_view, 7> action_names{"encode", "decode", "convert", "test",
                                                              "info",   "bench",  "compare"};

enum class Verbosity : uint8_t { quiet, normal, verbose };

// As an input or an output.
inline constexpr std::string_view standard_stream = "-";

inline constexpr std::string_view foreign_removal =
    "--rm is refused with foreign formats, which hold more than their runs";

class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// One option that changes an array: a box, or else an operation.
struct Step {
  std::string_view option;
  std::string box;
  std::function<Array(const Array&, Connectivity)> operation;
};

struct Command {
  Action action = Action::encode;
  std::vector<std::string> inputs;
  std::vector<std::string> input_lists;
  bool lists_use_null = false;
  bool recursive = false;

  std::optional<std::string> output;  // Else each is named after its input.
  std::optional<std::string> output_folder;
  bool parents = false;
  bool force = false;
  bool skip_existing = false;
  bool remove_inputs = false;
  bool salvage = false;
  std::optional<bool> sparse;
  uint64_t max_output = io::no_limit;
  std::optional<io::Range> range;
  std::vector<Step> steps;  // In the order in which they are applied.
  Connectivity connectivity;
  CompareOptions comparison;

  const FileFormat* from = nullptr;  // Else it is detected for each input.
  const FileFormat* to = nullptr;    // For encode and convert.
  FormatOptions format_options{.option_prefix = "--"};

  bool json = false;
  std::optional<bool> progress;
  Verbosity verbosity = Verbosity::normal;

  bool level_given = false;
  Options options{.device = Device::automatic};

  bool has_steps() const { return !steps.empty(); }
  bool has_box() const { return std::ranges::count(steps, "--box", &Step::option) > 0; }
  bool writes_outputs() const { return action <= Action::convert; }
  bool makes_mask_files(const FileFormat& format) const {
    return action == Action::decode && format.holds_masks && output_folder && !has_steps();
  }
  bool writes_masks() const { return to != nullptr && to->holds_masks; }
  bool draws_label_maps() const { return action == Action::convert && format_options.labels && !writes_masks(); }
  // Whether the outputs are the members of a zip.
  bool writes_archive() const { return action != Action::decode && output && io::is_archive_name(*output); }
  // Whether all the inputs go into one file of masks.
  bool joins_inputs() const {
    return writes_masks() && output && !writes_archive() &&
           (format_options.labels || format_options.annotations || std::ranges::any_of(inputs, io::is_archive_name));
  }
  // For the output's writer.
  FormatOptions output_options() const;
  bool takes_arrays() const { return has_steps() || format_options.labels; }
  bool reads_encoded() const { return !is_plain(from); }
};

// `args` leaves out the program's name. Returns nothing if they asked for help or the like, which it has printed.
std::optional<Command> parse_command_line(std::span<char* const> args);

}  // namespace streak::app
