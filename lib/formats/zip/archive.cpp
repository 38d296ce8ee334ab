#include <unordered_map>

#include <streak/archive.hpp>

#include "formats/file_reader.hpp"
#include "formats/table.hpp"
#include "formats/zip/members.hpp"
#include "io/file_kinds.hpp"
#include "io/file_source.hpp"
#include "pipeline/seekable_input.hpp"
#include "support/text.hpp"

namespace streak {

using namespace formats;

namespace {

bool is_strk_name(std::string_view path) { return path.ends_with(strk.suffixes); }

// Both a/b.png and a/b.npy.strk have the name a/b.
std::string array_name(std::string_view path) {
  const bool is_encoded = is_strk_name(path);
  if (is_encoded) path.remove_suffix(strk.suffixes.size());
  const std::string suffix = io::suffix_of(path);
  const Format* format = suffix.empty() ? nullptr : format_by_suffix(suffix);
  if (format != nullptr && format->is_array_file()) return std::string{path.substr(0, path.size() - suffix.size())};
  return std::string{is_encoded ? path : ""};
}

// macOS adds a member beside each file, with its extended attributes.
bool is_file(std::string_view path) {
  return !path.ends_with('/') && !path.starts_with("__MACOSX/") && !path.substr(path.rfind('/') + 1).starts_with("._");
}

}  // namespace

class Archive::State {
 public:
  explicit State(const std::filesystem::path& file) {
    io::refuse_special_file(file);
    source_ = open_unchanging(file);
    if (!source_->size()) source_ = std::make_shared<io::MemorySource>(io::read_all(*source_));
    io::refuse_placeholder(ByteReader{*source_}.peek(io::kind_bytes));
    constexpr size_t empty_zip_bytes = 22;  // minizip takes such a one for damaged.
    if (source_->size() == empty_zip_bytes && io::is_archive(file)) return;
    stored_ = list_members(*source_);
    for (ZipMember& member : stored_)
      std::ranges::replace(member.path, '\\', '/');  // As Windows tools have written it.
    std::erase_if(stored_, [](const ZipMember& member) { return !is_file(member.path); });
    members.reserve(stored_.size());
    for (ZipMember& member : stored_) {
      std::string name = array_name(member.path);
      members.push_back({std::move(member.path), std::move(name), member.size});
    }
    index_members();
  }

  std::shared_ptr<io::Source> open(size_t index, uint64_t max_size) const {
    if (index >= members.size())
      fail(ErrorCode::invalid_argument, "it has {} members, so it has no member {}", members.size(), index);
    return open_member(source_, stored_[index], is_strk_name(members[index].path), max_size);
  }

  std::vector<Member> members;
  std::unordered_map<std::string_view, size_t> places;  // By paths and names.

 private:
  // Members that would share a name are known by their paths.
  void index_members() {
    places.reserve(2 * members.size());
    for (size_t index = 0; index < members.size(); ++index) {
      if (!places.emplace(members[index].path, index).second)
        fail(ErrorCode::corrupt, "it has two members named {}", text::quoted(members[index].path));
    }
    std::vector<size_t> clashing;
    for (size_t index = 0; index < members.size(); ++index) {
      const Member& member = members[index];
      if (member.name.empty()) continue;
      const auto [place, is_new] = places.emplace(std::string_view{member.path}.substr(0, member.name.size()), index);
      if (!is_new) clashing.insert(clashing.end(), {index, place->second});
    }
    for (const size_t index : clashing) {
      Member& member = members[index];
      if (const auto place = places.find(member.name);
          place != places.end() && members[place->second].path != member.name)
        places.erase(place);
      if (!member.name.empty()) member.name = member.path;
    }
  }

  std::shared_ptr<io::Source> source_;
  std::vector<ZipMember> stored_;
};

Archive::Archive(const std::filesystem::path& file) : state_{std::make_shared<State>(file)} {}

const std::vector<Archive::Member>& Archive::members() const { return state_->members; }

std::optional<size_t> Archive::find(std::string_view path_or_name) const {
  const auto found = state_->places.find(path_or_name);
  return found == state_->places.end() ? std::nullopt : std::optional{found->second};
}

EntryReader Archive::reader(size_t index, FormatOptions options) const {
  std::shared_ptr<io::Source> file = state_->open(index, options.max_output);
  const std::filesystem::path path = members()[index].path;
  options.open_data_file = [archive = *this, folder = path.parent_path(),
                            most = options.max_output](const std::string& name) {
    const auto data = archive.find((folder / name).lexically_normal().native());
    if (!data) fail(ErrorCode::io, "it is not in the zip");
    return archive.state_->open(*data, most);
  };
  return EntryReader{std::move(file), path.filename(), options};
}

Array Archive::array(size_t index, const Options& options) const {
  if (index >= members().size() || !is_strk_name(members()[index].path)) {
    EntryReader file = reader(index, {.max_output = options.max_output});
    if (file.format().name != strk.name) return file.array(options);
  }
  // It is read where it lies, so the array must share its source.
  return Array{pipeline::SeekableInput::reader_of(state_->open(index, options.max_output), options)};
}

}  // namespace streak
