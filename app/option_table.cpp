#include "option_table.hpp"

#include <fmt/format.h>

#include <cctype>
#include <charconv>

#include "spec/indices.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace streak::app {
namespace {

// The power of two that a unit stands for.
std::optional<size_t> shift_of(std::string_view unit) {
  if (unit.empty() || unit == "B") return 0;
  const size_t prefix = std::string_view{"KMGTPE"}.find(static_cast<char>(std::toupper(static_cast<uint8_t>(unit[0]))));
  const std::string_view rest = unit.substr(1);
  if (prefix == std::string_view::npos || (!rest.empty() && rest != "i" && rest != "iB" && rest != "B"))
    return std::nullopt;
  return 10 * (prefix + 1);
}

// Not CLI11's conversion, which takes -1 for a large size and 010 for 8.
size_t parse_number(std::string_view text, std::string_view option, size_t least, size_t most) {
  const auto number = text::whole_number(text);
  if (number && *number >= least && *number <= most) return *number;
  throw UsageError{fmt::format("{} takes a number from {} to {}, not '{}'", option, least, most, text)};
}

uint64_t parse_size(std::string_view text, std::string_view option) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const auto shift = shift_of({end, text.end()});
  if (error != std::errc{} || !shift || number > io::no_limit >> *shift) {
    throw UsageError{
        fmt::format("{} takes whole sizes below 2^64, such as 4096, 64K or 10GiB, not '{}'", option, text)};
  }
  return number << *shift;
}

io::Range parse_range(std::string_view text) {
  const size_t colon = text.find(':');
  if (colon == std::string_view::npos || text.size() == 1) {
    throw UsageError{fmt::format("--range takes START:LENGTH, not '{}'", text)};
  }
  io::Range range{.length = max_plain_bytes};  // Not the default, so that 0: counts as a range too.
  if (colon > 0) range.start = parse_size(text.substr(0, colon), "--range");
  if (colon + 1 < text.size()) range.length = parse_size(text.substr(colon + 1), "--range");
  return range;
}

Shape checked_shape(std::string_view text, std::string_view option) {
  const Shape shape = parse_shape(text::lower_case(text)).value_or(Shape{});
  if (shape.empty() || shape.size() > max_axes || std::ranges::count(shape, 0) > 0)
    throw UsageError{fmt::format("{} takes lengths such as 480x640, the height first, not '{}'", option, text)};
  return shape;
}

std::string checked_box(std::string_view text) {
  if (parse_indices(text)) return std::string{text};
  throw UsageError{fmt::format("--box takes NumPy's indices, such as 10:74,:,5, not '{}'", text)};
}

double parse_tolerance(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc{} && end == text.end() && number >= 0) return number;
  throw UsageError{fmt::format("--tolerance takes a distance, such as 1 or 0.5, not '{}'", text)};
}

Dtype parse_dtype(std::string_view text) try { return Dtype{text}; } catch (const Error& error) {
  throw UsageError{fmt::format("--dtype: {}", error.what())};
}

size_t parse_frame_size(std::string_view text) {
  const uint64_t size = parse_size(text, "--frame-size");
  if (size >= least_frame_size && size <= max_frame_size) return size;
  throw UsageError{fmt::format("--frame-size takes a size from 4K to 64M, not '{}'", text)};
}

// The place of `text` among `choices`, which have | between them.
size_t parse_choice(std::string_view text, std::string_view option, std::string_view choices) {
  const auto names = text::split(choices, '|');
  const auto found = std::ranges::find(names, text);
  if (found == names.end()) throw UsageError{fmt::format("{} takes {}, not '{}'", option, choices, text)};
  return static_cast<size_t>(found - names.begin());
}

const FileFormat* parse_format(std::string_view name, std::string_view option) {
  parse_choice(name, option, format_choices(option));
  return format_named(name);
}

void parse_device(std::string_view name, Options& options) {
  constexpr std::string_view numbered = "gpu:";
  options.gpu = 0;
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

using Text = const std::string&;

constexpr Actions writing = bit(Action::encode) | bit(Action::decode) | bit(Action::convert);
constexpr Actions testing = bit(Action::test);
constexpr Actions coding = writing | testing;
constexpr Actions tuned = coding | bit(Action::bench);
constexpr Actions reporting = bit(Action::info) | bit(Action::bench);
constexpr Actions on_any_files = coding | reporting;
constexpr Actions comparing = bit(Action::compare);
constexpr Actions all = on_any_files | comparing;
constexpr Actions with_formats = coding | bit(Action::info) | comparing;

// In the order of CountType.
constexpr std::string_view count_types = "u8|u16|u32|u64|u16be|u32be|varint";

template <auto Field, auto Value>
void set(ParsedArgs& args, Text /*value*/) {
  args.*Field = Value;
}

template <int Level>
void set_level(ParsedArgs& args, Text /*value*/) {
  static_assert(Level <= max_level);
  args.options.level = Level;
  args.level_given = true;
}

void decode_unless_testing(ParsedArgs& args, Text /*value*/) {
  if (args.action != Action::test) args.action = Action::decode;
}

void add_remove_small(ParsedArgs& args, Text text) {
  const uint64_t size = parse_number(text, "--remove-small", 0, max_plain_bytes);
  args.steps.push_back({"--remove-small", {}, [size](const Array& array, Connectivity connectivity) {
                          return remove_small(array, size, connectivity);
                        }});
}

void add_fill_holes(ParsedArgs& args, Text /*value*/) {
  args.steps.push_back({"--fill-holes", {}, [](const Array& array, Connectivity) { return fill_holes(array); }});
}

void add_resize(ParsedArgs& args, Text text) {
  const Shape shape = checked_shape(text, "--resize");
  args.steps.push_back({"--resize", {}, [shape](const Array& array, Connectivity) { return resize(array, shape); }});
}

void set_tolerance(ParsedArgs& args, Text text) {
  args.comparison.tolerance = parse_tolerance(text);
  args.has_tolerance = true;
}

void show_version(ParsedArgs& args, Text /*value*/) {
  args.answer =
      fmt::format("streak {} (engines: cpu, {}reference)\n", STREAK_VERSION, STREAK_HAS_CUDA != 0 ? "gpu, " : "");
}

constexpr auto rows = std::to_array<OptionRow>({
    {"-z,--encode,--compress", "", without_subcommand, "encode", set<&ParsedArgs::action, Action::encode>},
    {"-d,--decode,--decompress,--uncompress", "", without_subcommand, "decode", decode_unless_testing},
    {"-t,--test", "", without_subcommand, "test", set<&ParsedArgs::action, Action::test>},
    {"-l,--list", "", without_subcommand, "describe files", set<&ParsedArgs::action, Action::info>},

    {"-r,--recursive", "", on_any_files, "take the files in folders", set<&ParsedArgs::recursive, true>},
    {"--files-from,--filelist", "FILE", on_any_files, "take the files that a list names",
     [](ParsedArgs& args, Text list) { args.input_lists.push_back(list); }},
    {"--null", "", on_any_files, "names in the list end in NUL", set<&ParsedArgs::lists_use_null, true>},

    {"-o,--output", "FILE", writing, "write to this file", [](ParsedArgs& args, Text name) { args.output = name; }},
    {"-O,--output-dir", "DIR", writing, "write into this folder",
     [](ParsedArgs& args, Text name) { args.output_folder = name; }},
    {"--parents", "", writing, "keep the paths of the inputs under -O", set<&ParsedArgs::parents, true>},
    {"-c,--stdout,--to-stdout", "", coding, "write to standard output", set<&ParsedArgs::to_standard_output, true>,
     testing},
    {"-f,--force", "", coding | bit(Action::info), "overwrite files", set<&ParsedArgs::force, true>,
     testing | bit(Action::info)},
    {"--skip-existing", "", writing, "skip inputs whose output exists", set<&ParsedArgs::skip_existing, true>},
    {"-k,--keep", "", coding, "keep the inputs", set<&ParsedArgs::remove_inputs, false>,
     testing | bit(Action::convert)},
    {"--rm", "", coding, "remove each input once its output is proven", set<&ParsedArgs::remove_inputs, true>,
     testing | bit(Action::convert)},
    {"--sparse", "", coding, "make holes in standard output too", set<&ParsedArgs::sparse, true>,
     testing | bit(Action::encode) | bit(Action::convert)},
    {"--no-sparse", "", coding, "make no holes", set<&ParsedArgs::sparse, false>,
     testing | bit(Action::encode) | bit(Action::convert)},
    {"--range", "START:LENGTH", coding & ~bit(Action::convert), "take only these plain bytes",
     [](ParsedArgs& args, Text text) { args.range = parse_range(text); }},
    {"--box", "INDICES", bit(Action::decode) | bit(Action::convert),
     "take only this part of an array, such as 10:74,:,5",
     [](ParsedArgs& args, Text text) { args.steps.push_back({"--box", checked_box(text)}); }},
    {"--salvage", "", bit(Action::decode) | bit(Action::test), "decode what is left of a damaged file",
     set<&ParsedArgs::salvage, true>},
    {"--max-output", "SIZE", coding, "refuse to write more for one input",
     [](ParsedArgs& args, Text text) { args.max_output = parse_size(text, "--max-output"); }},

    {"-0", "", tuned, "plain runs, bit-packed", set_level<0>, testing | bit(Action::decode)},
    {"-1,--fast", "", tuned, "runs and zstd", set_level<1>},
    {"-2", "", tuned, "prediction, the default", set_level<2>},
    {"-3", "", tuned, "level 3", set_level<3>},
    {"-4", "", tuned, "level 4", set_level<4>},
    {"-5", "", tuned, "level 5", set_level<5>},
    {"-6", "", tuned, "context mixing", set_level<6>},
    {"-7", "", tuned, "level 7", set_level<7>},
    {"-8", "", tuned, "level 8", set_level<8>},
    {"-9,--best", "", tuned, "the smallest", set_level<9>},
    {"--width", "N", all, "bytes per item; detected by default",
     [](ParsedArgs& args,
        Text text) { args.format_options.width = args.options.width = parse_number(text, "--width", 1, max_width); }},
    {"--stride", "N", tuned, "items per row; detected by default",
     [](ParsedArgs& args, Text text) { args.options.stride = parse_number(text, "--stride", 0, max_stride); },
     testing | bit(Action::decode)},
    {"--frame-size", "SIZE", tuned, "plain bytes in a frame",
     [](ParsedArgs& args, Text text) { args.options.frame_size = parse_frame_size(text); },
     testing | bit(Action::decode)},
    {"--device", "auto|cpu|gpu|reference", tuned, "where the work is done; auto by default",
     [](ParsedArgs& args, Text name) { parse_device(name, args.options); }},
    {"-T,--threads", "N", all, "the most threads to use",
     [](ParsedArgs& args, Text text) { args.options.threads = parse_number(text, "-T", 0, max_threads); }},
    {"--verify", "", tuned, "compare with the reference engine",
     [](ParsedArgs& args, Text) { args.options.verify = true; }},

    {"--from", "FORMAT", with_formats & ~bit(Action::encode), "the format of the inputs",
     [](ParsedArgs& args, Text name) { args.from = parse_format(name, "--from"); }},
    {"--to", "FORMAT", bit(Action::encode) | bit(Action::convert), "the format of the outputs",
     [](ParsedArgs& args, Text name) { args.to = parse_format(name, "--to"); }},
    {"--shape", "HxW", with_formats, "the shape of plain data, or of masks in CSV",
     [](ParsedArgs& args, Text text) { args.format_options.shape = checked_shape(text, "--shape"); }},
    {"--dtype", "TYPE", with_formats, "the type of the items of plain data",
     [](ParsedArgs& args, Text text) { args.format_options.dtype = parse_dtype(text); }},
    {"--order", "column|row", with_formats, "which way runs go in CSV",
     [](ParsedArgs& args,
        Text text) { args.format_options.by_rows = parse_choice(text, "--order", "column|row") == 1; }},
    {"--column", "TITLE", with_formats & ~bit(Action::encode), "the column of masks to read in CSV",
     [](ParsedArgs& args, Text text) { args.format_options.column = text; }},
    {"--offsets", "", with_formats & ~bit(Action::encode), "in CSV, a start is the gap after the run before",
     [](ParsedArgs& args, Text) { args.format_options.offsets = true; }},
    {"--count-type", count_types, with_formats, "the type of the counts in a file of pairs",
     [](ParsedArgs& args, Text text) {
       args.format_options.count_type = static_cast<CountType>(parse_choice(text, "--count-type", count_types));
     }},
    {"--count-bias", "N", with_formats, "what is added to the counts of pairs",
     [](ParsedArgs& args,
        Text text) { args.format_options.count_bias = parse_number(text, "--count-bias", 0, UINT32_MAX); }},
    {"--value-first", "", with_formats, "pairs start with the value",
     [](ParsedArgs& args, Text) { args.format_options.value_first = true; }},

    {"--polygons", "", with_formats & ~bit(Action::encode), "draw the polygons of COCO, the default",
     [](ParsedArgs& args, Text) { args.format_options.polygons = true; }},
    {"--no-polygons", "", with_formats & ~bit(Action::encode), "skip the polygons of COCO",
     [](ParsedArgs& args, Text) { args.format_options.polygons = false; }},
    {"--palette", "", writing, "to PNG, give labels distinct colours",
     [](ParsedArgs& args, Text) { args.format_options.palette = true; }},
    {"--compression", "NAME", writing, "of TIFF, NRRD or MetaImage: deflate, none, lzw ...",
     [](ParsedArgs& args, Text name) { args.format_options.compression = name; }},
    {"--annotations", "", bit(Action::encode) | bit(Action::convert), "write a COCO annotation file",
     [](ParsedArgs& args, Text) { args.format_options.annotations = true; }},

    {"--labels", "", bit(Action::info) | bit(Action::convert), "list the labels; convert label maps to or from masks",
     [](ParsedArgs& args, Text) { args.format_options.labels = true; }},

    {"--components", "", bit(Action::convert), "number the connected components",
     [](ParsedArgs& args, Text) { args.steps.push_back({"--components", {}, components<Array>}); }},
    {"--keep-largest", "", bit(Action::convert), "keep the largest component of each label",
     [](ParsedArgs& args, Text) { args.steps.push_back({"--keep-largest", {}, keep_largest<Array>}); }},
    {"--remove-small", "N", bit(Action::convert), "remove components of fewer items", add_remove_small},
    {"--fill-holes", "", bit(Action::convert), "fill the holes in each label", add_fill_holes},
    {"--resize", "HxW", bit(Action::convert), "resize by nearest neighbours", add_resize},
    {"--connectivity", "1|2|3", bit(Action::convert), "1 joins items by faces; by default corners join too",
     [](ParsedArgs& args, Text text) {
       args.connectivity = static_cast<int>(parse_number(text, "--connectivity", 1, 3));
     }},
    {"--surface", "", comparing, "also measure the distances between surfaces",
     [](ParsedArgs& args, Text) { args.comparison.surface = true; }},
    {"--tolerance", "X", comparing, "the distance within which surfaces agree", set_tolerance},

    {"--json", "", reporting | comparing | bit(Action::convert), "print a JSON object for each result",
     set<&ParsedArgs::json, true>},
    {"-q,--quiet", "", all, "print errors only", set<&ParsedArgs::verbosity, Verbosity::quiet>},
    {"-v,--verbose", "", all, "print details", set<&ParsedArgs::verbosity, Verbosity::verbose>},
    {"--progress", "", coding | comparing, "always show progress", set<&ParsedArgs::progress, true>},
    {"--no-progress", "", coding | comparing, "never show progress", set<&ParsedArgs::progress, false>},
    {"-h,--help", "", all, "print this help", set<&ParsedArgs::wants_help, true>},
    {"-V,--version", "", all, "print the version", show_version},
    {"--completion", "bash|zsh|fish", without_subcommand, "print a completion script",
     [](ParsedArgs& args, Text shell) { args.answer = completion_script(shell); }},
});

}  // namespace

std::span<const OptionRow> option_table() { return rows; }

}  // namespace streak::app
