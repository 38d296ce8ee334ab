#include "naming.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include <streak/error.hpp>

#include "io/new_file.hpp"

namespace streak::app {
namespace {

constexpr std::string_view suffix = ".strk";

// The input's own name, after the folders that are mirrored.
std::string mirrored_path(const Task& task) {
  const std::filesystem::path input{task.input};
  std::filesystem::path tail;
  for (auto part = std::prev(input.end(), static_cast<ptrdiff_t>(task.mirrored_folders) + 1); part != input.end();
       ++part) {
    tail /= *part;
  }
  return tail;
}

std::string output_name(const Command& command, const Task& task) {
  if (command.output) return *command.output;
  if (task.input == standard_stream) return task.input;
  const bool decodes = command.action == Action::decode;
  if (decodes && !has_encoded_name(task.input)) {
    throw Error{fmt::format("the name is not NAME{}; name the output with -o, or use -c", suffix)};
  }
  if (!task.is_regular && task.input.starts_with("/dev/") && !command.output_folder) {
    throw Error{"no output is made in /dev; name it with -o, or use -c"};
  }
  std::string name = task.input;
  if (const auto& folder = command.output_folder)
    name = *folder + (folder->ends_with('/') ? "" : "/") + mirrored_path(task);
  name = decodes ? name.substr(0, name.size() - suffix.size()) : name + std::string{suffix};
  return name == standard_stream ? "./" + name : name;
}

// Spells each output in one way, whatever links and dots lead to its folder.
class Speller {
 public:
  std::string operator()(const std::string& name) {
    const size_t leaf = name.rfind('/') + 1;
    const auto [known, is_new] = folders_.try_emplace(name.substr(0, leaf));
    if (is_new) {
      std::error_code error;
      const auto resolved = weakly_canonical(absolute(io::folder_of(name), error), error);
      known->second = error ? known->first : (resolved / "").string();
    }
    return known->second + name.substr(leaf);
  }

 private:
  std::unordered_map<std::string, std::string> folders_;
};

// Both are refused: else nothing would tell whose data the output holds.
void refuse_shared_outputs(std::vector<Task>& tasks) {
  Speller spelling_of;
  std::unordered_map<std::string, Task*> owners;
  for (Task& task : tasks) {
    if (!task.fault.empty() || task.output == standard_stream) continue;
    const auto [owner, is_first] = owners.emplace(spelling_of(task.output), &task);
    if (is_first) continue;
    for (const auto& [one, other] : {std::pair{&task, owner->second}, std::pair{owner->second, &task}}) {
      one->fault = fmt::format("{} would also be the output of {}", one->output, other->input);
    }
  }
}

// An output that is its own task's input is refused when it is opened.
void refuse_inputs_as_outputs(std::vector<Task>& tasks) {
  std::map<io::FileId, const Task*> inputs;
  for (const Task& task : tasks) {
    if (task.is_regular && task.size > 0) inputs.emplace(task.id, &task);
  }
  for (Task& task : tasks) {
    const bool is_stream = task.output == standard_stream;
    struct stat status{};
    if (!task.fault.empty() || (is_stream ? fstat(STDOUT_FILENO, &status) : stat(task.output.c_str(), &status)) != 0)
      continue;
    if (const auto input = inputs.find(io::FileId{status}); input != inputs.end() && input->first != task.id) {
      task.fault = fmt::format("{} is the input {}", is_stream ? "standard output" : task.output, input->second->input);
    }
  }
}

bool is_done_already(const Task& task) {
  struct stat status{};
  return task.fault.empty() && task.output != standard_stream && stat(task.output.c_str(), &status) == 0 &&
         S_ISREG(status.st_mode);
}

}  // namespace

bool has_encoded_name(std::string_view name) {
  return name.ends_with(suffix) && name.size() > suffix.size() && name[name.size() - suffix.size() - 1] != '/';
}

void name_outputs(const Command& command, Plan& plan) {
  const bool several = plan.tasks.size() > 1;
  if (several && command.output.value_or("-") != standard_stream)
    throw UsageError{"-o takes one input; -O takes several, and -c joins them"};
  for (Task& task : plan.tasks) {
    try {
      if (task.fault.empty()) task.output = output_name(command, task);
    } catch (const Error& error) {
      task.fault = error.what();
    }
  }
  if (several) refuse_shared_outputs(plan.tasks);
  if (command.skip_existing) plan.skipped += std::erase_if(plan.tasks, is_done_already);
  if (several && (command.force || command.output)) refuse_inputs_as_outputs(plan.tasks);
}

}  // namespace streak::app
