// EntryReader and EntryWriter.
#include "array/encode.hpp"
#include "array/sources/transpose.hpp"
#include "formats/array_reader.hpp"
#include "formats/file_reader.hpp"
#include "formats/file_writer.hpp"
#include "formats/masks/label_maps.hpp"
#include "formats/masks/pixels.hpp"
#include "formats/table.hpp"
#include "formats/transforming_reader.hpp"
#include "io/file_kinds.hpp"
#include "io/file_source.hpp"
#include "support/text.hpp"

namespace streak {

using namespace formats;

namespace {

constexpr Options one_thread{.threads = 1, .max_output = io::no_limit};

// An array that reads the file in place then keeps it open.
Array sharing(const std::shared_ptr<io::Source>& file, const Array& opened) {
  const array::StoredArray& stored = array::StoredArray::of(opened);
  if (!stored.input || &stored.input->source() != file.get()) return opened;
  return array::StoredArray::make(pipeline::SeekableInput::reader_of(file, stored.options()), stored.spec);
}

}  // namespace

class EntryReader::State {
 public:
  State(std::shared_ptr<io::Source> file_source, std::string file_name, const FormatOptions& given)
      : source{std::move(file_source)},
        name{std::move(file_name)},
        options{checked(given)},
        format{&detect_format(*source, name, options)} {}

  // It is opened by the first of these two. The second is for reading it all, and throws if that has begun.
  FormatReader& reader() {
    if (!std::exchange(is_opened, true)) file = FileReader::open(*format, *source, name, options);
    if (!file) fail(ErrorCode::invalid_argument, "the reader has failed before");
    return derived.empty() ? *file : *derived.back();
  }
  FormatReader& take() {
    FormatReader& opened = reader();
    if (std::exchange(is_taken, true)) fail(ErrorCode::invalid_argument, "the reader has been read from");
    return opened;
  }
  RunSourcePtr next_source(bool takes_streams) {
    FormatReader& opened = pass ? reader() : take();
    return opened.contents().next_array(pass ? *pass : pass.emplace(one_thread), takes_streams);
  }

  std::shared_ptr<io::Source> source;
  std::string name;
  FormatOptions options;
  const Format* format;
  std::optional<Pass> pass;  // Of `next`.
  std::unique_ptr<FormatReader> file;
  std::vector<std::unique_ptr<FormatReader>> derived;  // Each reads the one before.
  bool is_opened = false;
  bool is_taken = false;
};

EntryReader::EntryReader(const std::filesystem::path& file, const FormatOptions& options)
    : state_{std::make_unique<State>(open_unchanging(file), file.filename(), with_data_files_beside(file, options))} {}

EntryReader::EntryReader(std::span<const std::byte> file, const FormatOptions& options)
    : state_{std::make_unique<State>(std::make_unique<io::MemorySource>(file), "", options)} {}

EntryReader::EntryReader(io::Source& file, std::string name, const FormatOptions& options)
    : EntryReader{std::shared_ptr<io::Source>{std::shared_ptr<void>{}, &file}, std::move(name), options} {}

EntryReader::EntryReader(std::shared_ptr<io::Source> file, std::string name, const FormatOptions& options)
    : state_{std::make_unique<State>(std::move(file), std::move(name), options)} {}

EntryReader::EntryReader(EntryReader&&) noexcept = default;
EntryReader& EntryReader::operator=(EntryReader&&) noexcept = default;
EntryReader::~EntryReader() = default;

const FileFormat& EntryReader::format() const { return public_format(*state_->format); }

size_t EntryReader::size() { return state_->reader().arrays.size(); }

Entry EntryReader::describe(size_t index) {
  if (index >= size()) fail(ErrorCode::invalid_argument, "it lists {} entries, so it has no entry {}", size(), index);
  const ArraySpec& spec = state_->reader().arrays[index];
  Entry entry = entry_of(spec);
  entry.dtype = spec.dtype;
  return entry;
}

Attributes EntryReader::attributes() {
  const FormatReader& reader = state_->reader();
  return reader.arrays.size() == 1 ? reader.arrays[0].attributes : reader.attributes;
}

std::optional<uint64_t> EntryReader::plain_size() { return state_->reader().plain_size(); }

void EntryReader::crop(std::string_view box, const Options& options) {
  const auto indices = parse_indices(box);
  if (!indices)
    fail(ErrorCode::invalid_argument, "a box is NumPy's indices, such as 10:74,:,5, not {}", text::quoted(box));
  state_->derived.push_back(reader_of(state_->take(), *indices, options));
  state_->is_taken = false;
}

void EntryReader::transform(std::function<Array(const Array&)> function, const Options& options) {
  state_->derived.push_back(reader_of(state_->take(), std::move(function), options));
  state_->is_taken = false;
}

void EntryReader::draw_label_maps() {
  state_->derived.push_back(label_maps_of(state_->take()));
  state_->is_taken = false;
}

std::optional<Entry> EntryReader::next() {
  RunSourcePtr source = state_->next_source(true);
  return source ? std::optional{entry_of(std::move(source))} : std::nullopt;
}

std::optional<Array> EntryReader::next_array(const Options& options) {
  const bool is_first = !state_->pass;
  RunSourcePtr source = state_->next_source(false);
  if (!source) return std::nullopt;
  const auto* document = find_attribute<Attributes>(state_->reader().contents().attributes, attribute::document);
  if (is_first && document != nullptr) set_attribute(source->spec.attributes, attribute::document, *document);
  if (source->spec.kind == ArrayKind::instance) source = array::in_order(std::move(source), Order::c, one_thread);
  return array::encode_array(std::move(source), options);
}

io::Report EntryReader::test(Context& context, const io::Request& request) {
  Pass pass{context, request};
  state_->take().test(pass);
  return pass.finish();
}

io::FileInfo EntryReader::info(const std::function<void(const io::FrameInfo&)>& visit) {
  return state_->take().info(visit ? visit : [](const io::FrameInfo&) {});
}

Array EntryReader::array(const Options& options) {
  FormatReader& reader = state_->take();
  reader.keeps_place = true;
  FormatReader& contents = reader.contents();
  if (!state_->options.labels || contents.arrays.empty() || contents.arrays[0].channels == 1) {
    contents.scan_attributes();
    return sharing(state_->source, contents.array(options));
  }
  Pass pass{array::host_options(options)};
  const RunSourcePtr colours = whole_array(contents, pass);
  io::check_limit(0, shape_bytes(colours->spec.pixel_shape(), sizeof(uint32_t)), options.max_output);
  return array::encode_array(labels_of_colours(*colours, reader.warnings), options);
}

std::vector<std::string> EntryReader::warnings() const {
  std::vector<std::string> all;
  if (const auto& reader = state_->derived.empty() ? state_->file : state_->derived.back())
    warn_once(all, reader->all_warnings());
  return all;
}

class EntryWriter::State : public FileWriter {
 public:
  using FileWriter::FileWriter;
};

EntryWriter::EntryWriter(io::Sink& file, const FormatOptions& options) : EntryWriter{file, "", options} {}

EntryWriter::EntryWriter(io::Sink& file, const std::string& name, const FormatOptions& options)
    : state_{std::make_unique<State>(file, name, options)} {}

EntryWriter::EntryWriter(EntryWriter&&) noexcept = default;
EntryWriter& EntryWriter::operator=(EntryWriter&&) noexcept = default;
EntryWriter::~EntryWriter() = default;

void EntryWriter::add(const Entry& entry) {
  Pass pass{one_thread};
  state_->add(*reader_of(entry), pass);
}

void EntryWriter::add(const Array& array) {
  Pass pass{array::StoredArray::of(array).pass_options()};
  state_->add(*reader_of(array), pass);
}

io::Report EntryWriter::add(EntryReader& reader, Context& context, const io::Request& request) {
  Pass pass{context, request};
  return state_->add(reader.state_->take(), pass);
}

void EntryWriter::finish() { state_->finish(); }

bool EntryWriter::has_converted() const { return state_->file().has_converted; }

std::vector<std::string> EntryWriter::warnings() const { return state_->file().warnings; }

}  // namespace streak
