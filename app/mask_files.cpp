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

std::vector<std::byte> npy_header(const Entry& mask) { return make_npy_header(mask.dtype, mask.shape, mask.order); }

uint64_t size_of(const Entry& mask) { return shape_bytes(mask.shape, mask.dtype.size()); }

}  // namespace

bool is_skipped(const Command& command, const io::FileSource& input, const std::string& name) {
  return command.skip_existing && is_done(name, input.status(), command.force);
}

void refuse_existing(const Command& command, const io::FileSource& input, std::span<const std::string> names) {
  for (const std::string& name : names) {
    if (!is_skipped(command, input, name) && !command.force && exists(name)) throw io::FileExists{name};
  }
}

std::vector<std::string> ids_of(EntryReader& masks) {
  std::vector<std::string> ids(masks.size());
  for (size_t index = 0; index < ids.size(); ++index) {
    const Entry mask = masks.describe(index);
    std::string image = attribute_or_empty<std::string>(mask.attributes, "image");
    if (const std::string suffix = io::suffix_of(image); !io::kind_of_suffix(suffix).empty())
      image.resize(image.size() - suffix.size());
    ids[index] = mask.id + image;
  }
  return ids;
}

std::vector<std::string> MaskNames::assign(const Task& task, std::span<const std::string> ids,
                                           std::string_view suffix) {
  if (!std::exchange(has_outputs_, true)) {
    // A file of masks has no output of its own, so one of its masks may take that name.
    for (const Task& other : plan_->tasks) {
      const FileFormat* format = file_format_of(other.input);
      if (suffix == ".npy" || format == nullptr || !format->holds_masks) claim(other.output);
    }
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
    const std::string name = stems[mask] + std::string{suffix};
    if (uses[text::lower_case(stems[mask])] == 1 && claim(name)) names[mask] = name;
  }
  for (size_t mask = 0; mask < ids.size(); ++mask) {
    const std::string key = text::lower_case(stems[mask]);
    while (names[mask].empty()) {
      // Padded, so that they sort in the file's order.
      const std::string name =
          fmt::format("{}_{:0{}}{}", stems[mask], ++last_number_[key], std::to_string(uses[key]).size(), suffix);
      if (claim(name)) names[mask] = name;
    }
  }
  return names;
}

bool MaskNames::claim(const std::string& name) { return taken_.insert(text::lower_case(name)).second; }

MaskFiles::MaskFiles(const Command& command, const Task& task, const io::FileSource& input, EntryReader& masks,
                     MaskNames& names)
    : command_{&command},
      task_{task},
      input_{&input},
      masks_{&masks},
      names_{names.assign(task, ids_of(masks), ".npy")} {
  // Before any is written.
  for (uint64_t total = 0, index = 0; index < names_.size(); ++index) {
    const Entry mask = masks.describe(index);
    const uint64_t size = npy_header(mask).size() + size_of(mask);
    io::check_limit(std::exchange(total, total + size), size, command.max_output);
  }
  refuse_existing(command, input, names_);
  open_next_file_if_full();
}

void MaskFiles::write(ByteView bytes) {
  while (!bytes.empty()) {
    const size_t size = std::min<uint64_t>(bytes.size(), left_);
    if (output_) output_->sink().write(bytes.first(size));
    bytes = bytes.subspan(size);
    left_ -= size;
    open_next_file_if_full();
  }
}

void MaskFiles::open_next_file_if_full() {
  while (left_ == 0) {
    if (output_) {
      output_->finish();
      output_->commit();
      output_.reset();
    }
    if (begun_ == names_.size()) return;
    const Entry mask = masks_->describe(begun_);
    task_.output = names_[begun_++];
    left_ = size_of(mask);
    if (is_skipped(*command_, *input_, task_.output)) continue;
    output_.emplace(*command_, task_, *input_).sink().write(npy_header(mask));
  }
}

}  // namespace streak::app
