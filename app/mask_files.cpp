#include "mask_files.hpp"

#include "existing.hpp"
#include "io/sink.hpp"
#include "spec/npy.hpp"
#include "support/text.hpp"

namespace streak::app {
namespace {

// One part of a path, which is not hidden and does not look like an option.
std::string file_stem_for(std::string_view id) {
  constexpr size_t longest = 200;
  size_t size = std::min(id.size(), longest);
  while (size > 0 && size < id.size() && (id[size] & 0xC0) == 0x80) --size;  // Not inside a character.
  std::string stem = text::printable(id.substr(0, size)).substr(0, longest);
  std::ranges::replace_if(stem, [](char letter) { return letter == '/' || letter == '\\'; }, '_');
  if (stem.empty() || stem[0] == '.' || stem[0] == '-') stem.insert(0, 1, '_');
  return stem;
}

}  // namespace

std::vector<std::string> MaskNames::assign(const Task& task, std::span<const std::string> ids) {
  if (taken_.empty()) {
    for (const Task& other : plan_->tasks) claim(other.output);
  }
  const std::string folder = task.output.substr(0, task.output.rfind('/') + 1);
  const std::filesystem::path stem = std::filesystem::path{task.input}.stem();
  const std::string unnamed = stem.extension() == ".npy" ? stem.stem() : stem;
  std::vector<std::string> stems;
  std::unordered_map<std::string, size_t> uses;
  for (const std::string& id : ids)
    ++uses[text::lower_case(stems.emplace_back(folder + file_stem_for(id.empty() ? unnamed : id)))];

  // Ids that stand alone come first, so that a numbered name never takes theirs.
  std::vector<std::string> names(ids.size());
  for (size_t mask = 0; mask < ids.size(); ++mask) {
    if (uses[text::lower_case(stems[mask])] == 1 && claim(stems[mask] + ".npy")) names[mask] = stems[mask] + ".npy";
  }
  for (size_t mask = 0; mask < ids.size(); ++mask) {
    const std::string key = text::lower_case(stems[mask]);
    while (names[mask].empty()) {
      // Padded, so that they sort in the file's order.
      const std::string name =
          fmt::format("{}_{:0{}}.npy", stems[mask], ++last_number_[key], std::to_string(uses[key]).size());
      if (claim(name)) names[mask] = name;
    }
  }
  return names;
}

bool MaskNames::claim(const std::string& name) { return taken_.insert(text::lower_case(name)).second; }

io::Report write_mask_files(const Command& command, Task task, const io::FileSource& input, EntryReader& masks,
                            MaskNames& names, const std::function<void(uint64_t)>& progress) {
  if (command.range) throw Error{ErrorCode::invalid_argument, "a range of masks needs -o or -c"};
  // All is checked before any is written.
  std::vector<std::string> ids(masks.size());
  for (uint64_t total = 0, index = 0; index < ids.size(); ++index) {
    const Entry mask = masks.describe(index);
    const uint64_t size = make_npy_header(mask.dtype, mask.shape).size() + shape_bytes(mask.shape, 1);
    io::check_limit(std::exchange(total, total + size), size, command.max_output);
    ids[index] = mask.id;
  }
  const std::vector<std::string> files = names.assign(task, ids);
  const auto is_skipped = [&](const std::string& name) {
    return command.skip_existing && is_done(name, input.status(), command.force);
  };
  for (const std::string& name : files) {
    if (!is_skipped(name) && !command.force && exists(name)) throw io::FileExists{name};
  }

  for (const std::string& name : files) {
    const Entry mask = masks.next().value_or(Entry{});
    progress(shape_bytes(mask.shape, 1));
    if (is_skipped(task.output = name)) continue;
    Output output{command, task, input};
    EntryWriter writer{output.sink(), {.format = "npy", .by_rows = true}};
    writer.add(mask);
    writer.finish();
    output.finish();
    output.commit();
  }
  return {.plain_size = masks.plain_size().value_or(0), .encoded_size = input.size().value_or(0)};
}

}  // namespace streak::app
