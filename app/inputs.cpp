// Finds the files that are named, listed or under a folder.
#include <dirent.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "archives.hpp"
#include "console.hpp"
#include "files.hpp"
#include "io/file_kinds.hpp"
#include "plan.hpp"
#include "support/text.hpp"

namespace streak::app {
namespace {

Task task_for(std::string name, const struct stat& status) {
  return {.input = std::move(name),
          .id = io::FileId{status},
          .size = static_cast<uint64_t>(status.st_size),
          .is_regular = S_ISREG(status.st_mode)};
}

bool is_converted_already(const Command& command, const FileFormat* format) {
  return command.to != nullptr && format == command.to && format != command.from && !command.has_steps() &&
         !command.writes_archive() && command.format_options.compression.empty();
}

// By its suffix, since a tree may hold JSON, CSV and pictures of any kind.
bool is_wanted(const Command& command, const FileFormat* format) {
  if (is_plain(command.from) && !is_array_file(command.from)) return !is_strk(format);
  if (command.from) return format == command.from;
  // Folders of segmentations also hold summaries, as JSON or CSV.
  if (command.action == Action::compare) return format != nullptr && !format->holds_masks;
  if (command.action != Action::convert || is_strk(format)) return is_strk(format);
  if (command.draws_label_maps()) return format != nullptr && format->holds_masks;
  return command.format_options.labels ? is_array_file(format) : format != nullptr;
}

bool is_wanted_in_tree(const Command& command, const std::string& name) {
  const FileFormat* format = file_format_of(name);
  return !is_converted_already(command, format) && is_wanted(command, format);
}

bool is_wanted_in_archive(const Command& command, const std::string& path) {
  const FileFormat* format = file_format_of(path);
  return is_wanted(command, format) ||
         (command.from == nullptr && is_array_file(format) && !command.draws_label_maps());
}

// macOS leaves a file named ._NAME beside each that it copies to a foreign file system.
bool is_apple_double(const std::string& name) {
  if (!std::filesystem::path{name}.filename().native().starts_with("._")) return false;
  try {
    return text::as_text(io::FileSource{name}.peek(io::apple_double_signature.size())) == io::apple_double_signature;
  } catch (const Error&) {
    return false;  // Its task will report the reason.
  }
}

class InputCollector {
 public:
  explicit InputCollector(const Command& command) : command_{&command} {}

  void add_named(const std::string& name) {
    struct stat status{};
    const int result = name == standard_stream ? fstat(STDIN_FILENO, &status) : lstat(name.c_str(), &status);
    const bool walks = command_->recursive && name != standard_stream;
    if (result != 0) {
      add_error(name, errno);
    } else if (S_ISLNK(status.st_mode)) {
      add_link(name);
    } else if (walks && S_ISDIR(status.st_mode)) {
      add_tree(name);
    } else if (walks && is_converted_already(*command_, file_format_of(name))) {
      skip(name);
    } else {
      add_file(task_for(name, status));
    }
  }

  // Skipping some files is no failure, but skipping all of them is.
  void require_a_task() const {
    if (!plan.tasks.empty() || plan.skipped == 0) return;
    std::string advice;
    if (skipped_format_ && command_->reads_encoded())
      advice += fmt::format("; --from {} takes the {} files", skipped_format_->name, skipped_format_->suffix);
    if (has_skipped_links_) advice += "; -r follows no symbolic links";
    throw Error{ErrorCode::invalid_argument,
                fmt::format("found {} file{}, but none to take{}", plan.skipped, plan.skipped == 1 ? "" : "s", advice)};
  }

  Plan plan;

 private:
  void add_link(const std::string& name) {
    if (command_->recursive) {
      warn(*command_, name, "skipped: -r follows no symbolic links");
      skip_link(name);
    } else if (struct stat status{}; stat(name.c_str(), &status) != 0) {
      add_error(name, errno);
    } else {
      Task task = task_for(name, status);
      task.is_link = true;
      add_file(std::move(task));
    }
  }

  void add_file(Task task) try {
    if (command_->from == format_named("raw") || !io::is_archive(task.input)) {
      plan.tasks.push_back(std::move(task));
      return;
    }
    if (command_->remove_inputs) throw UsageError{"--rm is refused with a zip"};
    const Archive archive = open_archive(task.input);
    if (archive.members().empty()) throw Error{ErrorCode::invalid_argument, "it has no members"};
    for (const Archive::Member& member : archive.members()) add_member(task, member);
  } catch (const Error& error) {
    plan.tasks.push_back({.input = task.input, .error = error.what()});
  }

  void add_member(const Task& zip, const Archive::Member& member) {
    if (!is_wanted_in_archive(*command_, member.path)) {
      skip(member.path);
      return;
    }
    Task& task = plan.tasks.emplace_back(zip);
    task.archive = zip.input;
    task.input += '/' + member.path;
    task.size = member.size;
    if (!io::stays_in_folder(member.path) && command_->writes_outputs())
      task.error = "its path would lead out of the output's folder";
  }

  void skip(const std::string& name) {
    ++plan.skipped;
    const FileFormat* format = file_format_of(name);
    if (skipped_format_ == nullptr && format != nullptr && !is_plain(format) && !is_wanted_in_tree(*command_, name))
      skipped_format_ = format;
  }

  // A set of masks that lacked some would pass for the whole.
  void skip_link(const std::string& name) {
    has_skipped_links_ = true;
    const bool takes_a_set = command_->action == Action::compare || command_->joins_inputs() ||
                             command_->writes_archive() ||
                             (command_->format_options.labels && command_->writes_masks());
    if (std::error_code unknown;
        takes_a_set && (is_wanted_in_tree(*command_, name) || std::filesystem::is_directory(name, unknown))) {
      plan.tasks.push_back({.input = name,
                            .error = command_->action == Action::compare
                                         ? "links to folders are not followed; name it alone"
                                         : "-r follows no symbolic links; name it without -r"});
    } else {
      ++plan.skipped;
    }
  }

  void add_tree(const std::string& root) {
    const size_t tasks_before = plan.tasks.size();
    add_folder(root, 1);
    if (command_->reads_encoded() && command_->action != Action::compare && plan.tasks.size() == tasks_before) {
      const FileFormat* usual =
          format_named(command_->format_options.labels && command_->writes_masks() ? "png" : "strk");
      if (command_->draws_label_maps()) usual = format_named("coco");
      warn(*command_, root, fmt::format("found no {} file", (command_->from ? command_->from : usual)->suffix));
    }
  }

  void add_folder(const std::string& folder, size_t depth) {  // NOLINT(misc-no-recursion): PATH_MAX bounds it.
    std::vector<std::string> inner;
    for (std::string& name : sorted_names_in(folder)) {
      // A data set is often links to files, and comparing them changes nothing.
      const bool follows = command_->action == Action::compare && is_wanted_in_tree(*command_, name);
      if (struct stat status{}; (follows ? stat : lstat)(name.c_str(), &status) != 0) {
        add_error(name, errno);
      } else if (S_ISDIR(status.st_mode)) {
        inner.push_back(name);
      } else if (S_ISREG(status.st_mode) && is_wanted_in_tree(*command_, name) &&
                 (!command_->reads_encoded() || !is_apple_double(name))) {
        plan.tasks.emplace_back(task_for(std::move(name), status)).depth = depth;
      } else if (S_ISLNK(status.st_mode)) {
        skip_link(name);
      } else {
        skip(name);
      }
    }
    for (const std::string& name : inner) add_folder(name, depth + 1);
  }

  // Not with directory_iterator, which ends the process if memory runs out.
  std::vector<std::string> sorted_names_in(const std::filesystem::path& folder) {
    std::vector<std::string> names;
    const std::unique_ptr<DIR, int (*)(DIR*)> listing{opendir(folder.c_str()), closedir};
    while (listing) {
      errno = 0;
      const dirent* entry = readdir(listing.get());
      if (entry == nullptr) break;
      if (const std::string_view name = entry->d_name; name != "." && name != "..") names.push_back(folder / name);
    }
    if (const int error = errno; error != 0) add_error(folder, error);
    std::ranges::sort(names);
    return names;
  }

  void add_error(const std::string& name, int error) {
    plan.tasks.push_back({.input = name, .error = "cannot open: " + std::generic_category().message(error)});
  }

  const Command* command_;
  const FileFormat* skipped_format_ = nullptr;  // The first that --from would take.
  bool has_skipped_links_ = false;
};

std::vector<std::string> read_input_list(const std::string& list, bool uses_null) try {
  io::FileSource source = open_input(list);
  return parse_input_list(text::as_text(io::read_all(source)), uses_null);
} catch (const Error& error) {
  throw with_subject(display_name(list), error);
}

}  // namespace

std::vector<std::string> parse_input_list(std::string_view text, bool uses_null) {
  if (!uses_null && text::is_utf16(text))
    throw Error{ErrorCode::invalid_argument, "the list is in UTF-16; save it as UTF-8"};
  if (!uses_null && text.find('\0') != std::string_view::npos)
    throw Error{ErrorCode::invalid_argument,
                "the list holds NUL bytes; add --null if they end its names, or else save it as UTF-8"};

  std::vector<std::string> names;
  for (std::string_view name : text::split(text, uses_null ? '\0' : '\n')) {
    if (!uses_null && name.ends_with('\r') && name.end() != text.end()) name.remove_suffix(1);
    if (!uses_null && name.begin() == text.begin() && name.starts_with(text::utf8_mark)) {
      // Whichever of the two files was meant, the other must not be touched.
      if (exists(std::string{name}))
        throw Error{ErrorCode::invalid_argument,
                    "its byte order mark could be a part of the first name; put ./ before that name, or use --null"};
      name.remove_prefix(text::utf8_mark.size());
    }
    if (!name.empty()) names.emplace_back(name == standard_stream ? "./-" : name);
  }
  return names;
}

Plan collect_inputs(const Command& command) {
  InputCollector collector{command};
  for (const std::string& name : command.inputs) collector.add_named(name);
  for (const std::string& list : command.input_lists) {
    for (const std::string& name : read_input_list(list, command.lists_use_null)) collector.add_named(name);
  }
  collector.require_a_task();
  return std::move(collector.plan);
}

}  // namespace streak::app
