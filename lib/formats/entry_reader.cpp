#include "formats/entry_reader.hpp"

#include "array/stored_array.hpp"
#include "formats/box_file.hpp"
#include "formats/colour_labels.hpp"
#include "formats/recognise.hpp"
#include "io/file_source.hpp"
#include "support/text.hpp"

namespace streak {

using namespace formats;

namespace {

std::unique_ptr<io::Source> open_unchanging(const std::filesystem::path& name) {
  auto file = std::make_unique<io::FileSource>(name.string());
  file->refuse_changes();
  return file;
}

}  // namespace

EntryReader::State::State(io::Source& source, std::string name, const FormatOptions& options)
    : source_{&source},
      name_{std::move(name)},
      settings_{checked(options)},
      format_{&format_to_read(source, name_, settings_)} {}

EntryReader::State::State(std::unique_ptr<io::Source> source, std::string name, const FormatOptions& options)
    : State{*source, std::move(name), options} {
  owned_ = std::move(source);
}

InputFile& EntryReader::State::file() {
  if (!std::exchange(is_opened_, true)) file_ = open_file(*source_, *format_, settings_);
  if (!file_) fail(ErrorCode::invalid_argument, "the reader has failed before");
  return *file_;
}

InputFile& EntryReader::State::take_file() {
  InputFile& opened = file();
  if (std::exchange(is_taken_, true)) fail(ErrorCode::invalid_argument, "the reader has been read from");
  return opened;
}

EntryReader::EntryReader(const std::filesystem::path& file, const FormatOptions& options)
    : state_{std::make_unique<State>(open_unchanging(file), file.filename(), options)} {}

EntryReader::EntryReader(std::span<const std::byte> file, const FormatOptions& options)
    : state_{std::make_unique<State>(std::make_unique<io::MemorySource>(file), "", options)} {}

EntryReader::EntryReader(io::Source& file, std::string name, const FormatOptions& options)
    : state_{std::make_unique<State>(file, std::move(name), options)} {}

EntryReader::EntryReader(EntryReader&&) noexcept = default;
EntryReader& EntryReader::operator=(EntryReader&&) noexcept = default;
EntryReader::~EntryReader() = default;

const FileFormat& EntryReader::format() const { return public_format(*state_->format_); }

size_t EntryReader::size() { return state_->file().own_header() ? 1 : state_->file().arrays().size(); }

Entry EntryReader::describe(size_t index) {
  if (index >= size()) fail(ErrorCode::invalid_argument, "it lists {} entries, so it has no entry {}", size(), index);
  const auto own = state_->file().own_header();
  return own ? Entry{.dtype = own->dtype, .shape = own->shape, .order = own->order}
             : entry_of(state_->file().arrays()[index]);
}

std::optional<uint64_t> EntryReader::plain_size() { return state_->file().plain_size(); }

void EntryReader::crop(std::string_view box, const Options& options) {
  const auto indices = parse_indices(box);
  if (!indices)
    fail(ErrorCode::invalid_argument, "a box is NumPy's indices, such as 10:74,:,5, not {}", text::quoted(box));
  state_->file_ = std::make_unique<BoxFile>(state_->take_file(), *indices, options);
  state_->is_taken_ = false;
}

std::optional<Entry> EntryReader::next() {
  State& state = *state_;
  if (!state.gives_entries_) {
    if (InputFile& file = state.take_file(); !file.masks()) state.collected_ = collect_entries(file);
    state.gives_entries_ = true;
  }
  if (const MaskParser* masks = state.file().masks()) {
    size_t& index = state.next_mask_;
    return index < masks->arrays.size() ? std::optional{entry_of(masks->mask(index++))} : std::nullopt;
  }
  std::deque<Entry>& entries = state.collected_.entries;
  if (entries.empty()) return std::nullopt;
  Entry entry = std::move(entries.front());
  entries.pop_front();
  return entry;
}

io::Report EntryReader::test(Context& context, const io::Request& request) {
  return state_->take_file().test(context, request);
}

io::FileInfo EntryReader::info(const std::function<void(const io::FrameInfo&)>& visit) {
  return state_->take_file().info(visit ? visit : [](const io::FrameInfo&) {});
}

Array EntryReader::array(const Options& options) {
  InputFile& file = state_->take_file();
  const bool has_colours = !file.arrays().empty() && file.arrays().front().look >= ArrayInfo::Look::rgb;
  if (has_colours && state_->settings_.labels)
    return label_array_of_colours(file, options, state_->collected_.warnings);
  return array_in(file, options);
}

std::vector<std::string> EntryReader::warnings() const {
  std::vector<std::string> all;
  if (state_->file_) warn_once(all, state_->file_->warnings());
  warn_once(all, state_->collected_.warnings);
  return all;
}

}  // namespace streak
