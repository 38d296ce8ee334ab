// Plain bytes, as they are.
#include "formats/raw.hpp"

#include "formats/file_reader.hpp"
#include "formats/table.hpp"
#include "io/file_kinds.hpp"
#include "pipeline/frame_readers.hpp"

namespace streak::formats {
namespace {

class PlainFile final : public FileReader {
 public:
  PlainFile(ByteReader& in, const FormatOptions& /*options*/) : source_{&in.source()} {}

  std::vector<std::byte> peek(size_t size) override {
    return peek_source(*source_, size).value_or(std::vector<std::byte>{});
  }
  std::optional<uint64_t> plain_size() const override { return source_->size(); }

 private:
  std::shared_ptr<pipeline::FrameReader> frames(const io::Request& request) override {
    if (request.salvage) fail(ErrorCode::invalid_argument, "only .strk data can be salvaged");
    return std::make_shared<pipeline::PlainReader>(*source_);
  }
  io::Source& plain_file() override { return *source_; }

  io::Source* source_;
};

void write(RunSourcePtr plain, Destination& file) {
  FormatReader& input = *file.input;
  const io::Request& request = file.pass->request;
  const std::string suffix = io::suffix_of(file.name);
  // Pixels alone are no kind of file, whatever they look like.
  if (!input.arrays.empty() && input.arrays[0].header_size == 0) io::check_suffix(file.name, "");
  const auto size = request.range == io::Range{} ? std::nullopt : input.plain_size();
  io::KindChecker checked{file.out.sink(), file.name, io::inner_suffix_of(input.file_name)};
  if (request.salvage) checked.allow_lost_start();
  expand_to(*plain, checked);
  checked.finish();
  const io::Report& report = file.pass->report;
  if (request.salvage && report.damage.empty() && report.lost.empty()) checked.check();
  refuse_partial_file(file, suffix, size);
}

}  // namespace

std::unique_ptr<FormatReader> open_plain_file(ByteReader& in, const FormatOptions& options) {
  return make_reader<PlainFile>(in, options);
}

std::string plain_suffix(const FormatReader& input) {
  const std::string suffix = io::suffix_of(input.file_name);
  return input.format->is_plain ? suffix
                                : io::suffix_of(input.file_name.substr(0, input.file_name.size() - suffix.size()));
}

// A range from the middle of another kind of file, such as a disk's image, may be a whole file.
void refuse_partial_file(const Destination& file, const std::string& suffix, std::optional<uint64_t> input_size) {
  const io::Range range = file.pass->request.range;
  const std::string& input = file.input->file_name;
  const bool is_part = range.start == 0 ? file.pass->report.plain_size == range.length && input_size != range.length
                                        : suffix == io::suffix_of(input) || suffix == io::inner_suffix_of(input);
  if (const std::string_view kind = is_part ? io::kind_of_suffix(suffix) : ""; !kind.empty()) {
    fail(ErrorCode::invalid_argument, "{} would hold only {} of {}; choose another name", file.name,
         range.start == 0 ? "the start" : "a part", kind);
  }
}

extern constexpr Format raw{.name = "raw",
                            .suffixes = "",
                            .holds = Holds::bytes,
                            .is_plain = true,
                            .open = open_plain_file,
                            .create = make_writer<write>};

}  // namespace streak::formats
