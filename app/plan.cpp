// Names the outputs, and refuses those that collide.
#include "plan.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "console.hpp"
#include "existing.hpp"
#include "files.hpp"
#include "io/file_kinds.hpp"
#include "io/new_file.hpp"

namespace streak::app {
namespace {

using Path = std::filesystem::path;

// What --parents puts under -O. Empty if the input's path has "..".
Path path_with_parents(const Path& input) {
  return std::count(input.begin(), input.end(), "..") > 0 ? "" : ("." / input.relative_path()).lexically_normal();
}

bool has_one_input(const Command& command) { return command.inputs.size() == 1 && command.input_lists.empty(); }

// The input's path under -O, or in a zip. As with cp -r, a tree's root is a part of it only if it has a name. A zip
// stands for one folder: the members of a lone one go straight under -O, and a lone tree goes straight into one.
std::string mirrored_path(const Command& command, Task& task) {
  if (!task.archive.empty()) {
    Path folder = command.parents ? path_with_parents(task.archive) : Path{task.archive}.filename();
    if (has_one_input(command) && !command.parents) folder.clear();
    return (folder.replace_extension() / task.member()).lexically_normal();
  }
  if (command.writes_archive() && has_one_input(command) && task.depth > 0) --task.depth;
  const Path input{task.input};
  if (command.parents) {
    const Path path = path_with_parents(input);
    if (path.empty())
      throw Error{ErrorCode::invalid_argument,
                  "--parents takes no path with '..', which could lead out of the folder of -O"};
    task.depth = std::max(task.depth, static_cast<size_t>(std::ranges::count(path.native(), '/')));
    return path;
  }
  Path tail;
  for (auto part = std::prev(input.end(), static_cast<ptrdiff_t>(task.depth) + 1); part != input.end(); ++part) {
    if (*part != "." && *part != ".." && !part->has_root_directory()) tail /= *part;
  }
  return tail;
}

// Masks are often named after their pictures, which they are not: a.jpg.json.
std::string_view suffix_for_masks(const Command& command, std::string_view picture) {
  const std::string_view array = format_named("npy")->suffix;
  if (io::kind_of_suffix(picture).empty() || picture == array || (command.to != nullptr && !is_strk(command.to)))
    return "";
  if (command.to) return array;
  return is_array_file(file_format_of(fmt::format("a{}", picture))) ? "" : ".raw";
}

// Encoding adds a suffix and decoding takes it off. Converting does both. In between, a name has the suffix of what the
// plain bytes are: x.nii.gz, x.nii.strk; m.png, m.npy.strk.
std::string renamed(const Command& command, std::string name) {
  const FileFormat* format = command.action == Action::encode ? nullptr : file_format_of(name);
  const bool has_header = format != nullptr && !format->stored_suffix.empty();
  if (has_header && command.from && command.from != format) format = nullptr;
  const std::string whole = name;
  const auto cut_suffix = [&] { name.resize(name.size() - io::suffix_of(name).size()); };
  if (format != nullptr && (!is_plain(format) || command.action == Action::convert)) cut_suffix();
  if (format != nullptr && has_header && (!command.to || is_strk(command.to))) name += format->stored_suffix;
  if (format != nullptr && format->holds_masks && name != whole) name += suffix_for_masks(command, io::suffix_of(name));
  if (!command.to) return name != whole ? name : name + ".raw";
  const FileFormat* inner = file_format_of(name);
  if (is_array_file(command.to) &&
      (is_plain(inner) || inner == command.to || (inner != nullptr && inner->stored_suffix == io::suffix_of(name))))
    cut_suffix();
  return name + std::string{command.to->suffix};
}

std::string output_name(const Command& command, Task& task) {
  if (command.output) return *command.output;
  if (task.input == standard_stream) return task.input;
  if (!task.archive.empty() && !command.output_folder) throw UsageError{"a zip's members need -O DIR, or -o"};
  if ((command.has_steps() || command.range) && !command.output_folder)
    throw UsageError{fmt::format("{} needs -o, -O or -c, or a part would get the name of the whole",
                                 command.has_steps() ? command.steps[0].option : "--range")};
  if (!task.is_regular && task.input.starts_with("/dev/") && !command.output_folder) {
    throw Error{ErrorCode::invalid_argument, "no output is made in /dev; name it with -o, or use -c"};
  }
  std::string name = task.input;
  if (const auto& folder = command.output_folder)
    name = *folder + (folder->ends_with('/') ? "" : "/") + mirrored_path(command, task);
  name = renamed(command, name);
  return name == standard_stream ? "./" + name : name;
}

// Returns their number. A task whose output is neither done nor to be replaced gets an error.
size_t drop_done_tasks(const Command& command, std::vector<Task>& tasks) {
  const bool is_join = command.writes_archive() || (command.joins_inputs() && tasks.size() > 1);
  std::vector<Task> left;
  for (Task& task : tasks) {
    struct stat input{};
    if (task.input != standard_stream && stat(task.file().c_str(), &input) != 0) input = {};
    try {
      if (task.error.empty() && task.output != standard_stream && is_done(task.output, input, command.force, is_join))
        continue;
    } catch (const Error& error) {
      task.error = error.what();
    }
    left.push_back(task);
  }
  // A join is done, or else is written from all of its inputs.
  if (is_join && !left.empty() && std::ranges::all_of(left, &std::string::empty, &Task::error)) return 0;
  tasks.swap(left);
  return left.size() - tasks.size();
}

// One name for each file, whatever links and dots lead to its folder. `folders` is a cache.
std::string canonical_name(const std::string& name, std::unordered_map<std::string, std::string>& folders) {
  const size_t leaf = name.rfind('/') + 1;
  const auto [known, is_new] = folders.try_emplace(name.substr(0, leaf));
  if (is_new) {
    std::error_code error;
    const auto resolved = weakly_canonical(absolute(io::folder_of(name), error), error);
    known->second = error ? known->first : (resolved / "").string();
  }
  return known->second + name.substr(leaf);
}

// Both are refused: else nothing would show whose data the output holds. An input that was named twice is done once.
void refuse_shared_outputs(const Command& command, std::vector<Task>& tasks) {
  std::unordered_map<std::string, std::string> folders;
  std::unordered_map<std::string, Task*> owners;
  for (Task& task : tasks) {
    if (!task.error.empty() || task.output == standard_stream) continue;
    const FileFormat* format = command.from ? command.from : file_format_of(task.input);
    if (format && (command.makes_mask_files(*format) || command.draws_label_maps()))
      continue;  // Those are numbered apart.
    const auto [owner, is_first] = owners.emplace(canonical_name(task.output, folders), &task);
    if (is_first) continue;
    if (canonical_name(task.input, folders) == canonical_name(owner->second->input, folders)) {
      task.output.clear();
      continue;
    }
    const auto ours = path_with_parents(task.input);
    const auto theirs = path_with_parents(owner->second->input);
    const bool parents_help = command.output_folder && !command.parents && !ours.empty() && !theirs.empty() &&
                              ours.parent_path() != theirs.parent_path();
    for (const auto& [one, other] : {std::pair{&task, owner->second}, std::pair{owner->second, &task}}) {
      one->error = fmt::format("{} would also be the output of {}{}", one->output, other->input,
                               parents_help ? "; --parents keeps them apart" : "");
    }
  }
  std::erase_if(tasks, [](const Task& task) { return task.output.empty() && task.error.empty(); });
}

// An output that is its own task's input is refused when it is opened. So is the empty file that a shell has made for
// standard output, in a tree that is being walked.
void refuse_inputs_as_outputs(std::vector<Task>& tasks) {
  std::map<io::FileId, const Task*> inputs;
  for (const Task& task : tasks) {
    if (task.is_regular && (task.size > 0 || task.output != standard_stream)) inputs.emplace(task.id, &task);
  }
  for (Task& task : tasks) {
    const bool is_stream = task.output == standard_stream;
    struct stat status{};
    if (!task.error.empty() || (is_stream ? fstat(STDOUT_FILENO, &status) : stat(task.output.c_str(), &status)) != 0)
      continue;
    if (const auto input = inputs.find(io::FileId{status}); input != inputs.end() && input->first != task.id) {
      task.error = fmt::format("{} is the input {}", is_stream ? "standard output" : task.output, input->second->input);
    }
  }
}

void name_members(const Command& command, std::vector<Task>& tasks) {
  for (Task& task : tasks) {
    if (task.input == standard_stream) throw UsageError{"a zip's members need named inputs"};
    if (task.error.empty()) task.output = renamed(command, mirrored_path(command, task));
  }
}

}  // namespace

Plan make_plan(const Command& command) {
  Plan plan = collect_inputs(command);
  if (!command.writes_outputs()) return plan;
  const bool several = plan.tasks.size() > 1;
  const bool joins = command.joins_inputs() || command.writes_archive();
  if (several && command.output.value_or("-") != standard_stream && !joins)
    throw UsageError{"-o takes one input, unless it names a zip; -O takes several, and -c joins them"};
  for (Task& task : plan.tasks) {
    try {
      if (task.error.empty()) task.output = output_name(command, task);
    } catch (const Error& error) {
      task.error = error.what();
    }
  }
  if (several && !joins) refuse_shared_outputs(command, plan.tasks);
  const size_t done_already = command.skip_existing ? drop_done_tasks(command, plan.tasks) : 0;
  if (done_already > 0 && command.remove_inputs) {
    warn(
        command, "--rm",
        fmt::format("{} skipped inputs are not removed; -f in place of --skip-existing does them again", done_already));
  }
  plan.skipped += done_already;
  if (several && (command.force || command.output)) refuse_inputs_as_outputs(plan.tasks);
  if (command.writes_archive()) name_members(command, plan.tasks);
  return plan;
}

}  // namespace streak::app
