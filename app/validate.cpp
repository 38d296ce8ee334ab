#include "validate.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/file_kinds.hpp"

namespace streak::app {
namespace {

// Only by the suffix that streak would give it: .tsv and .jsonl are read, but not written.
const FileFormat* format_of_output(std::string_view output) {
  const FileFormat* format = file_format_of(output);
  const std::string suffix = io::suffix_of(output);
  if (io::is_archive_name(output)) return format_named(suffix == ".npz" ? "npy" : "strk");
  if (format && format->is_written && (suffix == format->suffix || is_array_file(format))) return format;
  throw UsageError{fmt::format("convert needs --to {}; for plain bytes, use decode", format_choices("--to"))};
}

bool is_standard_output(const std::string& name) {
  std::error_code missing;
  return name == standard_stream || name == "/dev/stdout" || std::filesystem::equivalent(name, "/dev/stdout", missing);
}

void validate_archive(const ParsedArgs& parsed) {
  if (parsed.remove_inputs || parsed.range) throw UsageError{"a zip takes neither --rm nor --range"};
  if (io::suffix_of(parsed.output.value_or("")) == ".npz" && parsed.to != format_named("npy"))
    throw UsageError{"an .npz holds .npy files; name it .zip, or use convert --to npy"};
}

}  // namespace

void validate_option(const OptionRow& row, Action action, bool has_subcommand) {
  if (row.actions == without_subcommand ? !has_subcommand : (row.actions & bit(action)) != 0) return;
  throw UsageError{fmt::format("{} takes no {}", action_names.at(static_cast<size_t>(action)), row.first_name())};
}

void validate_files(ParsedArgs& parsed) {
  const int destinations =
      (parsed.output ? 1 : 0) + (parsed.output_folder ? 1 : 0) + (parsed.to_standard_output ? 1 : 0);
  if (destinations > 1) throw UsageError{"-o, -O and -c exclude each other"};
  if (parsed.to_standard_output) parsed.output = standard_stream;
  const bool is_filter =
      !parsed.output &&
      (parsed.inputs.empty() ? parsed.input_lists.empty() : std::ranges::count(parsed.inputs, standard_stream) > 0);
  if (parsed.json && parsed.writes_outputs() && (is_filter || (parsed.output && is_standard_output(*parsed.output))))
    throw UsageError{"--json prints to standard output, so the converted file needs -o"};
  if (parsed.parents && !parsed.output_folder) throw UsageError{"--parents needs -O"};
  if (parsed.lists_use_null && parsed.input_lists.empty()) throw UsageError{"--null is for --files-from"};
  if (parsed.action == Action::compare &&
      (parsed.inputs.size() != 2 || std::ranges::count(parsed.inputs, standard_stream) > 1))
    throw UsageError{"compare takes TRUTH and PREDICTION: two files, or two folders"};
  if (parsed.inputs.empty() && parsed.input_lists.empty()) {
    if (parsed.action == Action::bench) throw UsageError{"bench needs a FILE"};
    parsed.inputs.emplace_back(standard_stream);
  }
  if (parsed.output_folder && std::ranges::count(parsed.inputs, standard_stream) > 0) {
    throw UsageError{"-O needs named inputs; use -o for standard input"};
  }
}

void validate_formats(ParsedArgs& parsed, bool has_subcommand) {
  if (!has_subcommand && (parsed.from || parsed.to)) throw UsageError{"--from and --to need a subcommand"};
  if (parsed.salvage && (parsed.remove_inputs || is_foreign(parsed.from)))
    throw UsageError{"--salvage takes neither --rm nor a foreign format"};
  if (parsed.action == Action::encode || parsed.action == Action::bench) {
    parsed.from = format_named("raw");
    if (!parsed.to) parsed.to = format_named("strk");
  } else if (parsed.action == Action::convert) {
    if (!parsed.to) parsed.to = format_of_output(parsed.output.value_or(""));
    if (parsed.remove_inputs) throw UsageError{"convert takes no --rm: other formats hold more than their runs"};
  } else if (is_plain(parsed.from)) {
    if (!parsed.takes_arrays())
      throw UsageError{fmt::format("--from {} is for convert, --box and --labels", parsed.from->name)};
  } else if (!has_subcommand || parsed.salvage) {
    parsed.from = format_named("strk");
  }
  if (parsed.writes_archive()) validate_archive(parsed);
  if (parsed.remove_inputs && (is_foreign(parsed.from) || (parsed.to && !is_strk(parsed.to))))
    throw UsageError{std::string{foreign_removal}};
}

void validate_masks(const ParsedArgs& parsed) {
  if (parsed.format_options.annotations && parsed.to != format_named("coco"))
    throw UsageError{"--annotations is for --to coco"};
  if (parsed.draws_label_maps() && !is_array_file(parsed.to) && !is_strk(parsed.to))
    throw UsageError{"convert --labels is for formats that hold masks or arrays"};
}

void validate_arrays(ParsedArgs& parsed) {
  if (parsed.has_box() && (parsed.range || parsed.salvage))
    throw UsageError{"--box takes neither --range nor --salvage"};
  const auto joins_items = [](const Step& step) {
    return step.option != "--box" && step.option != "--fill-holes" && step.option != "--resize";
  };
  if (parsed.connectivity && std::ranges::none_of(parsed.steps, joins_items))
    throw UsageError{"--connectivity is for --components, --keep-largest and --remove-small"};
  if (parsed.has_tolerance && !parsed.comparison.surface) throw UsageError{"--tolerance is for --surface"};
  if (parsed.action == Action::compare) parsed.format_options.labels = true;  // So a colour is one value.
  const auto dtype = parsed.format_options.dtype;
  if (!dtype) return;
  const size_t width = std::min(dtype->size(), max_width);
  if (parsed.options.width != 0 && parsed.options.width != width) {
    throw UsageError{fmt::format("--dtype {} has items of {} bytes, but --width is {}", dtype->str(), dtype->size(),
                                 parsed.options.width)};
  }
  parsed.format_options.width = parsed.options.width = width;
}

}  // namespace streak::app
