// streak's own files. The pipeline reads and writes them.
#include "array/encode.hpp"
#include "formats/file_reader.hpp"
#include "formats/raw.hpp"
#include "formats/table.hpp"
#include "formats/text/json.hpp"
#include "io/file_kinds.hpp"
#include "runs/kernels.hpp"

namespace streak::formats {
namespace {

// Reads a file's start in order, and leaves it to be read again.
class PeekingSource final : public io::Source {
 public:
  explicit PeekingSource(io::Source& file) : file_{&file} {}

  std::optional<uint64_t> size() const override { return std::nullopt; }
  ByteView read(uint64_t offset, std::span<std::byte> buffer) override {
    if (file_->size()) return file_->read(offset, buffer);
    if (held_.size() < offset + buffer.size())
      held_ = peek_source(*file_, std::max(offset + buffer.size(), 2 * held_.size())).value_or(held_);
    return copy_into(buffer, io::MemorySource{ByteView{held_}}.read(offset, buffer));
  }

 private:
  io::Source* file_;
  std::vector<std::byte> held_;
};

class StrkFile final : public FileReader {
 public:
  StrkFile(ByteReader& in, const FormatOptions& /*options*/) : source_{&in.source()} {}

  // Whole frames are unpacked, so a little more is kept for the next call.
  std::vector<std::byte> peek(size_t size) override {
    if (size > start_.size() && !has_all_) unpack_start(size);
    return {start_.begin(), start_.begin() + static_cast<ptrdiff_t>(std::min(size, start_.size()))};
  }

  std::optional<uint64_t> plain_size() const override try {
    return source_->size() ? std::optional{decoded_size(*source_)} : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // Whatever reads it will meet the damage too.
  }

  FormatReader& contents() override {
    read_attributes();
    return FileReader::contents();
  }

  void scan_attributes() override {
    read_attributes();
    FileReader::scan_attributes();
  }

  Array array(const Options& coding) override {
    Pass unused{Options{}};
    ArraySpec spec = whole_array(*this, unused)->spec;
    if (spec.header == HeaderKind::nifti) erase_attribute(spec.attributes, attribute::nifti_header);
    return array::StoredArray::make(source_->size() ? Reader{*source_, coding} : Reader{io::read_all(*source_), coding},
                                    std::move(spec));
  }

  io::FileInfo info(const std::function<void(const io::FrameInfo&)>& visit) override {
    read_attributes();
    const ArraySpec spec = try_stored_spec();
    const io::FileInfo file = list_frames(*source_, visit);
    if (!spec.is_stream && spec.suits_file(file.plain_size)) arrays = {spec};
    return file;
  }

 private:
  std::shared_ptr<pipeline::FrameReader> frames(const io::Request& request) override {
    if (request.salvage) return std::make_shared<pipeline::SalvageReader>(*source_);
    return std::make_shared<pipeline::StrkReader>(*source_);
  }

  void read_attributes() {
    PeekingSource source{*source_};
    if (!std::exchange(has_attributes_, true)) attributes = with_valid_json(container::read_attributes(source));
  }

  ArraySpec try_stored_spec() try { return stored_spec(); } catch (const Error&) {
    return {.is_stream = true};
  }

  void unpack_start(size_t size) {
    PeekingSource source{*source_};
    Pass pass{Options{.threads = 1}};
    pipeline::FrameSource plain{{.is_stream = true}, std::make_shared<pipeline::StrkReader>(source), pass};
    for (start_.clear(); start_.size() < size;) {
      const auto frame = plain.next();
      has_all_ = !frame;
      if (has_all_) return;
      const size_t held = start_.size();
      start_.resize(std::min<uint64_t>(std::max(size, max_header_bytes), held + streak::plain_size(*frame)));
      read_frame(*frame, 0, std::span{start_}.subspan(held));
    }
  }

  io::Source* source_;
  bool has_attributes_ = false;
  std::vector<std::byte> start_;
  bool has_all_ = false;  // Of the plain bytes, in that.
};

// What would have worked better, for plain bytes that were compressed already. Empty if there is nothing to say.
std::string advice_on(ByteView start, const io::Report& report) {
  const bool hardly_shrinks = report.encoded_size >= report.plain_size / 2;
  // A PNG file is always compressed, and TIFF, NRRD and MetaImage may be.
  if (const Format* format = detect_array_format(start); format != nullptr && !format->stored_suffix.empty() &&
                                                         !may_have_header(start) &&
                                                         (hardly_shrinks || format->own_option != "compression")) {
    const char* cause = format->own_option == "compression" ? "it hardly shrinks" : "it is compressed already";
    return fmt::format("{}; 'streak convert --from {} --to strk' packs its values, and often far better",
                       starts_like_gzip(start) ? "its gzip hides the runs" : cause, format->name);
  }
  if (starts_like_gzip(start))
    return "its gzip hides the runs; unpack it first, as in 'gzip -dc FILE | streak encode -o OUT'";
  if (!hardly_shrinks || io::kind_of_file(start) != io::kind_of_suffix(".h5")) return "";
  return "it hardly shrinks; if the HDF5 is compressed, save it without filters (h5repack -f NONE) or as .npy, and "
         "encode that";
}

// Bytes that are no array's items are stored as they are, under a name that must suit them.
void write_bytes(RunSource& plain, Destination& file) {
  FormatReader& input = *file.input;
  Pass& pass = *file.pass;
  const io::Range range = pass.request.range;
  const std::string suffix = io::inner_suffix_of(file.name);
  if (!io::kind_of_suffix(suffix).empty() && range.start == 0) {
    if (!input.arrays.empty() && input.arrays[0].header_size == 0) io::check_inner_suffix(file.name, "");
    if (const auto start = input.peek(io::kind_bytes); !start.empty())
      io::check_start(file.name, suffix, start, plain_suffix(input));
  }
  const bool is_plain = input.format->is_plain && range == io::Range{};
  const std::vector<std::byte> start = is_plain ? input.peek(signature_bytes) : std::vector<std::byte>{};
  const auto size = range == io::Range{} ? std::nullopt : input.plain_size();
  pipeline::pack(plain, range == io::Range{} ? plain.spec.attributes : Attributes{}, {}, file.out.sink(), pass);
  refuse_partial_file(file, suffix, size);
  if (std::string advice = is_plain ? advice_on(start, pass.report) : ""; !advice.empty())
    input.warnings.push_back(std::move(advice));
}

void write(RunSourcePtr source, Destination& file) {
  ArraySpec& spec = source->spec;
  const FormatReader& input = *file.input;
  if (!spec.shape.empty() && input.options.dtype && is_whole(file.pass->request)) spec.is_stream = false;
  if (spec.is_stream) {
    if (io::inner_suffix_of(file.name) == ".npy" && input.arrays.size() > 1)
      whole_array(*file.input, *file.pass);  // It throws why.
    write_bytes(*source, file);
    return;
  }
  HeaderKind usual = input.format == nullptr ? array::usual_header(spec) : HeaderKind::record;
  if (input.format != nullptr && !input.format->stored_suffix.empty()) usual = HeaderKind::npy;
  const HeaderKind header = array::header_for_name(file.name, usual);
  file.has_converted = header != HeaderKind::record;
  array::write_strk(std::move(source), header, file.out.sink(), *file.pass);
}

}  // namespace

extern constexpr Format strk{.name = "strk",
                             .suffixes = ".strk",
                             .holds = Holds::bytes,
                             .open = make_reader<StrkFile>,
                             .order = std::nullopt,
                             .takes_scaling = true,
                             .takes_affine = true,
                             .takes_segments = true,
                             .scans_attributes = true,
                             .create = make_writer<write>};

}  // namespace streak::formats
