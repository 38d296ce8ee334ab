#include "pairs.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <map>

#include "archives.hpp"
#include "console.hpp"
#include "io/file_kinds.hpp"

namespace streak::app {
namespace {

bool is_folder(const std::string& name) {
  std::error_code unknown;
  return name != standard_stream && std::filesystem::is_directory(name, unknown);
}

// A zip stands for a folder, unless it has just one member.
bool has_members(const std::string& name) try {
  return io::is_archive(name) && open_archive(name).members().size() > 1;
} catch (const Error&) {
  return false;  // Its task will report the reason.
}

Plan files_under(Command command, const std::string& name, bool is_folder) {
  // With the slash, a link to a folder is that folder.
  command.inputs = {is_folder && !name.ends_with('/') ? name + '/' : name};
  command.recursive = is_folder;
  try {
    return collect_inputs(command);
  } catch (const Error& error) {
    throw with_subject(display_name(name), error);
  }
}

// Both a/b.nii.gz and a/b.npy.strk have the name a/b.
std::string name_of(const Task& task, const std::string& folder) {
  std::string name = task.input.substr(std::min(folder.size() + (folder.ends_with('/') ? 0 : 1), task.input.size()));
  if (is_strk(file_format_of(name))) name.resize(name.size() - io::suffix_of(name).size());
  if (file_format_of(name) != nullptr) name.resize(name.size() - io::suffix_of(name).size());
  return name;
}

bool is_folder_like(const std::string& name) { return is_folder(name) || has_members(name); }

Pairs pair_of_files(const Command& command) {
  const std::vector<std::string>& names = command.inputs;
  Pairs pairs;
  pairs.truths = files_under(command, names[0], false);
  pairs.predictions = files_under(command, names[1], false).tasks;
  if (pairs.truths.tasks[0].error.empty() && pairs.predictions[0].error.empty() &&
      std::ranges::any_of(names, is_folder_like))
    throw UsageError{"compare takes two files or two folders, not one of each"};
  // So that a missing folder is named, and not the one that is there.
  if (is_folder_like(names[0])) pairs.truths.tasks = pairs.predictions;
  pairs.predictions.resize(1);
  return pairs;
}

}  // namespace

Pairs find_pairs(const Command& command) {
  const std::vector<std::string>& names = command.inputs;
  const auto is_set = [](const std::string& name) { return is_folder(name) || io::is_archive(name); };
  Pairs pairs{.are_folders = std::ranges::all_of(names, is_set) && std::ranges::any_of(names, is_folder_like)};
  if (!pairs.are_folders) return pair_of_files(command);

  std::map<std::string, std::array<std::vector<Task>, 2>> by_name;
  for (size_t role = 0; role < 2; ++role) {
    const Plan found = files_under(command, names[role], is_folder(names[role]));
    if (found.tasks.empty())
      throw Error{ErrorCode::invalid_argument, display_name(names[role]) + ": it holds no files"};
    for (const Task& task : found.tasks) by_name[name_of(task, names[role])].at(role).push_back(task);
    pairs.truths.skipped += found.skipped;
  }
  for (const auto& [name, files] : by_name) {
    const size_t role = files[0].empty() || (files[0].size() == 1 && files[1].size() > 1) ? 1 : 0;
    const std::vector<Task>& own = files.at(role);
    Task& first = pairs.truths.tasks.emplace_back(own[0]);
    if (own.size() > 1) {
      first.error =
          fmt::format("{} has the same name, so it is not clear which to compare", display_name(own[1].input));
    } else if (files.at(1 - role).empty() && first.error.empty()) {
      first.error = fmt::format("it has no partner in {}", display_name(names[1 - role]));
    }
    pairs.predictions.push_back(first.error.empty() ? files[1][0] : Task{});
  }
  return pairs;
}

}  // namespace streak::app
