#include <algorithm>
#include <set>

#include "fuzz/targets.hpp"
#include "json.hpp"
#include "mask_files.hpp"
#include "options.hpp"
#include "plan.hpp"
#include "support/text.hpp"

namespace streak::fuzz {
namespace {

void check_command(const app::Command& command) {
  require(collect([&](io::Sink&) { frame_size(command.options); }).has_value(), "the options are in range");
  require(!command.inputs.empty() || !command.input_lists.empty(), "there is an input");
  const bool encodes = command.action == app::Action::encode || command.action == app::Action::convert;
  require(!encodes || command.to != nullptr, "an encoder has a format");
  const bool loses_something = command.salvage || app::is_foreign(command.from) || app::is_foreign(command.to);
  require(!command.remove_inputs || !loses_something, "--rm comes only where the output stands for the input");
}

void check_mask_names(std::span<const std::string> ids) {
  const app::Plan plan{.tasks = {{.input = "in/masks.json", .output = "out/masks"}}};
  std::set<std::string> seen;
  for (const std::string& name : app::MaskNames{plan}.assign(plan.tasks[0], ids, ".npy")) {
    require(name.starts_with("out/") && name.rfind('/') == 3 && name[4] != '.', "a mask's file is in its folder");
    require(name.size() < 256 && seen.insert(text::lower_case(name)).second, "a mask has a name of its own");
  }
}

}  // namespace

void read_command(ByteView input) {
  const std::string_view text = text::as_text(input);
  const auto is_control = [](uint8_t letter) { return letter < ' ' || letter == 0x7F; };
  std::string shown = text::printable(text) + app::json_line(text, app::StrkInfo{});
  shown.pop_back();  // The line's end.
  require(std::ranges::none_of(shown, is_control), "no control code is shown");
  collect([&](io::Sink&) { app::parse_input_list(text, text.size() % 2 == 0); });

  const auto parts = text::split(text, ' ');
  std::vector<std::string> args(parts.begin(), parts.end());
  check_mask_names(args);
  std::vector<char*> pointers(args.size());
  std::ranges::transform(args, pointers.begin(), [](std::string& arg) { return arg.data(); });
  try {
    if (const auto command = app::parse_command_line(pointers)) check_command(*command);
  } catch (const app::UsageError& error) {
    require(*error.what() != '\0', "bad usage has a message");
  }
}

}  // namespace streak::fuzz
