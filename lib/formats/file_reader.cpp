#include "formats/file_reader.hpp"

#include "array/encode.hpp"
#include "formats/table.hpp"
#include "io/file_kinds.hpp"
#include "io/file_source.hpp"
#include "spec/record.hpp"

namespace streak::formats {
namespace {

class DecodedSource final : public io::Source {
 public:
  explicit DecodedSource(const Reader& reader) : reader_{reader} {}

  std::optional<uint64_t> size() const override { return reader_.size(); }
  ByteView read(uint64_t offset, std::span<std::byte> buffer) override {
    return buffer.first(offset < reader_.size() ? reader_.read(offset, buffer) : 0);
  }

 private:
  Reader reader_;
};

void check_dtype(const ArraySpec& spec, std::optional<Dtype> given) {
  if (given && given != spec.dtype)
    fail(ErrorCode::invalid_argument, "its header gives the dtype {}, not {}", spec.dtype.str(), given->str());
}

}  // namespace

std::unique_ptr<io::Source> open_unchanging(const std::filesystem::path& file) {
  auto source = std::make_unique<io::FileSource>(file.string());
  source->refuse_changes();
  return source;
}

FormatOptions with_data_files_beside(const std::filesystem::path& file, FormatOptions options) {
  if (options.open_data_file) return options;
  options.open_data_file = [folder = file.parent_path()](const std::string& name) {
    io::refuse_special_file(folder / name);
    return open_unchanging(folder / name);
  };
  return options;
}

void check_shape(const ArraySpec& spec, const Shape& given) {
  if (given.empty() || given == spec.shape || (!spec.header && given == spec.pixel_shape())) return;
  fail(ErrorCode::invalid_argument, "its header gives the shape {}, not {}", shape_text(spec.shape), shape_text(given));
}

std::unique_ptr<FormatReader> FileReader::open(const Format& format, io::Source& source, std::string name,
                                               const FormatOptions& options, bool is_inner) {
  auto in = std::make_unique<ByteReader>(source);
  // A stream without a header may start with any bytes.
  if (is_foreign(format) && (format.has_signature != nullptr || format.resembles != nullptr))
    io::refuse_placeholder(in->peek(32));
  auto reader = format.is_plain && !is_inner ? open_plain_file(*in, options) : format.open(*in, options);
  if (!reader->arrays.empty()) check_dtype(reader->arrays.front(), options.dtype);
  dynamic_cast<FileReader&>(*reader).input_ = std::move(in);
  reader->format = &format;
  reader->file_name = std::move(name);
  reader->options = options;
  return reader;
}

ArraySpec FileReader::given_spec() const {
  ArraySpec spec =
      options.dtype ? ArraySpec{*options.dtype, options.shape} : spec_of_width(options.width, options.shape);
  if (options.shape.empty()) spec.shape.clear();  // Any channels have no axis to follow.
  spec.is_stream = true;
  return spec;
}

RunSourcePtr FileReader::plain(Pass& pass) {
  ArraySpec spec = arrays.empty() ? given_spec() : ArraySpec{.is_stream = true};
  if (!arrays.empty() && arrays.front().header_size == 0 && is_whole(pass.request)) spec = stacked(arrays);
  for (const auto& [key, value] : attributes) {
    if (!has_attribute(spec.attributes, key)) spec.attributes.push_back({key, value});
  }
  return std::make_unique<pipeline::FrameSource>(std::move(spec), frames(pass.request), pass);
}

ArraySpec FileReader::stored_spec() {
  std::vector<std::byte> start;
  return parse_spec([&](size_t size) { return ByteView{start = peek(size)}; }, attributes);
}

FormatReader& FileReader::contents() {
  if (inner_) return *inner_;
  if (!arrays.empty() || std::exchange(has_looked_, true)) return *this;
  // Items that fill the given shape are not searched for a header.
  if (attributes.empty() && !options.shape.empty() && plain_size() == given_spec().items_size()) return *this;
  ArraySpec spec = stored_spec();
  if (!spec.is_stream) {
    if (const auto size = plain_size()) spec.check_file_size(*size);
    check_dtype(spec, options.dtype);
    // Of a stack, two lengths say which axes are a mask's.
    if (options.shape.size() != 2 || spec.shape.size() <= 2) check_shape(spec, options.shape);
    arrays = {std::move(spec)};
  } else if (const Format* found = detect_array_format(peek(signature_bytes))) {
    inner_ = open(*found, plain_file(), file_name, options, true);
  }
  return inner_ ? *inner_ : *this;
}

RunSourcePtr FileReader::items(Pass& pass) {
  if (arrays.empty() || arrays.front().header_size == 0 || !is_whole(pass.request)) return plain(pass);
  ArraySpec spec = arrays.front();
  if (spec.header == HeaderKind::nifti) {
    io::check_limit(0, spec.header_size, max_attribute_bytes);
    set_attribute(spec.attributes, attribute::nifti_header, peek(spec.header_size));
  }
  return std::make_unique<pipeline::FrameSource>(std::move(spec), frames(pass.request), pass);
}

// Bytes that are no array after all are stored as they are.
void FileReader::scan_attributes() try {
  const bool has_record = format == &strk && !attributes.empty();
  if (arrays.empty() && (has_record || (options.dtype && !options.shape.empty()))) {
    ArraySpec spec = stored_spec();
    if (const auto size = plain_size(); !spec.is_stream && (!size || spec.suits_file(*size)))
      arrays = {std::move(spec)};
  }
} catch (const Error&) {
  return;
}

std::vector<std::string> FileReader::all_warnings() const {
  std::vector<std::string> all = warnings;
  if (inner_) warn_once(all, inner_->warnings);
  return all;
}

void FileReader::test(Pass& pass) { pass.report = decode(pass.pipeline(), *frames(pass.request), {}, pass.request); }

io::FileInfo FileReader::info(const std::function<void(const io::FrameInfo&)>& visit) {
  io::FileInfo file = FormatReader::info(visit);
  file.encoded_size = format->is_plain ? file.plain_size : input().source().size().value_or(input().offset());
  return file;
}

io::Source& FileReader::plain_file() {
  const Options quick{.level = 1, .threads = 1, .max_output = io::no_limit};
  Pass pass{quick};
  return *(plain_file_ = std::make_unique<DecodedSource>(array::encode_bytes(*plain(pass), pass, quick)));
}

std::optional<container::SizeHint> Parser::size_hint() const {
  const auto size = plain_size();
  return size ? std::optional{container::SizeHint{.plain_size = *size}} : std::nullopt;
}

std::shared_ptr<pipeline::FrameReader> Parser::frames(const io::Request& request) {
  if (request.salvage) fail(ErrorCode::invalid_argument, "only .strk data can be salvaged");
  return {std::shared_ptr<void>{}, this};
}

}  // namespace streak::formats
