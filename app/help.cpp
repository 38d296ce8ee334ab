// What --help prints.
#include <fmt/format.h>

#include "option_table.hpp"
#include "support/text.hpp"

namespace streak::app {
namespace {

// It fits a screen of 80 by 24, with the prompt.
constexpr std::string_view summary =
    R"(streak: run-length compression for masks, label volumes, rasters, disk images
  streak encode [FILE...]            FILE -> FILE.strk; without a FILE, a filter
  streak decode [FILE...]            FILE.strk, or a foreign file -> its bytes
  streak convert --to F [FILE...]    to strk npy nifti nrrd tiff png coco ...
  streak compare TRUTH PREDICTION    Dice and IoU; --surface adds distances
  streak test|info|bench [FILE...]   check; describe; measure in memory

  -o FILE, -O DIR, -c      write to FILE or a .zip, into DIR, to standard output
  -r, --files-from LIST    take the files in folders, or those in a list
  -f, --skip-existing      overwrite an output that exists; skip its input
  --rm                     remove each input once its output is proven
  -0 ... -9                -0 plain runs, -1 zstd, -2 (default), -9 smallest
  --width N, --stride N    bytes per item, items per row (default: detected)
  --range START:LENGTH     take only these plain bytes; sizes take K, M, G, T
  --box 10:74,:,5          take a part of an array; info --labels counts it
  --keep-largest, --fill-holes, --remove-small N, --components, --resize HxW
  --max-output N, --verify refuse to write more; check with the reference engine
  --device D, -T N         auto, cpu, gpu, gpu:N or reference; threads
  --from F, --shape HxW, --labels, --palette, --compression: man streak-formats
  -q, -v, --json           print errors only; details; results as JSON
Examples (streak SUBCOMMAND --help and man streak have more):
  streak encode --verify labels.u32
  streak decode -c labels.u32.strk | sha256sum
)";

struct Usage {
  std::string_view arguments;
  std::string_view purpose;
  std::string_view examples;
};

// In the order of Action.
constexpr std::array<Usage, action_names.size()> usages{{
    {"[FILE...]", "Compresses each FILE to FILE.strk, or standard input to standard output.",
     "  streak encode labels.u32\n  streak encode -9 -r masks -O packed\n"},
    {"[FILE...]", "Restores FILE from FILE.strk. It also decodes files of other formats.",
     "  streak decode -c labels.u32.strk | sha256sum\n  streak decode scan.nii.strk --box 12,:,: -o slice.png\n"},
    {"[FILE...]", "Writes each FILE in the format that --to or the output's suffix names.",
     "  streak convert scan.nii.gz --to strk\n  streak convert scan.nii.gz --keep-largest --fill-holes -o "
     "clean.nrrd\n"},
    {"[FILE...]", "Checks every frame of each FILE, and writes nothing.", "  streak test labels.u32.strk\n"},
    {"[FILE...]", "Describes each FILE: its sizes, shape, dtype and attributes.",
     "  streak info -r packed\n  streak info --labels scan.nii.gz\n"},
    {"FILE...", "Measures how fast each FILE is encoded and decoded in memory.", "  streak bench -T1 labels.u32\n"},
    {"TRUTH PREDICTION", "Prints each label's Dice and IoU, for two files or two folders.",
     "  streak compare scan.nii.gz clean.nrrd --surface\n"},
}};

// The first short name and the first long one, with the value.
std::string names_of(const OptionRow& row) {
  const auto names = text::split(row.names, ',');
  const bool has_both = names.size() > 1 && !names[0].starts_with("--");
  return fmt::format("{}{}{}{}{}", names[0], has_both ? ", " : "", has_both ? names[1] : "",
                     row.value.empty() ? "" : " ", row.value);
}

std::string option_line(std::string_view names, std::string_view meaning) {
  constexpr size_t width = 23;
  if (names.size() >= width) return fmt::format("  {}\n  {:{}}{}\n", names, "", width, meaning);
  return fmt::format("  {:{}}{}\n", names, width, meaning);
}

}  // namespace

std::string help_text(std::optional<Action> subcommand) {
  if (!subcommand) return std::string{summary};
  const auto index = static_cast<size_t>(*subcommand);
  const Usage& usage = usages.at(index);
  std::string text =
      fmt::format("streak {} [OPTION...] {}\n{}\n\n", action_names.at(index), usage.arguments, usage.purpose);
  for (const OptionRow& row : option_table()) {
    if ((row.actions & ~row.only_accepted & bit(*subcommand)) == 0) continue;
    const bool is_level = std::isdigit(static_cast<uint8_t>(row.names[1])) != 0;
    if (row.names == "-0") text += option_line("-0 ... -9", "the level: -2 by default, -9 the smallest");
    if (!is_level) text += option_line(names_of(row), row.meaning);
  }
  return fmt::format("{}\nExamples (man streak has more):\n{}", text, usage.examples);
}

}  // namespace streak::app
