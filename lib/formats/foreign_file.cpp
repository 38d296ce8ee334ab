#include "formats/foreign_file.hpp"

#include "formats/masks.hpp"
#include "io/file_kinds.hpp"
#include "pipeline/pipeline.hpp"

namespace streak::formats {

using pipeline::Pipeline;

namespace {

std::unique_ptr<Parser> start_parser(const Format& format, ByteReader& in, const Settings& settings) {
  // A stream without a header may start with any bytes.
  if (format.has_signature != nullptr || format.resembles != nullptr) io::refuse_placeholder(in.peek(32));
  return format.parse(in, settings);
}

}  // namespace

// These formats cannot be cut apart without being parsed, so that is done in order.
class ForeignFile::Frames final : public pipeline::FrameReader {
 public:
  explicit Frames(ForeignFile& file)
      : file_{&file}, frames_{file.parser_->width, file.frame_size_, file.small_frames_} {}

  std::optional<codec::AnyFrame> next(pipeline::FrameBuffers& buffers) override {
    if (!file_->added_header_.empty() && !std::exchange(has_given_header_, true)) return Bytes{file_->added_header_};
    while (!frames_.has_frame() && !is_parsed_) {
      is_parsed_ = !file_->parser_->parse_more(frames_);
      if (is_parsed_) frames_.flush();
    }
    return frames_.has_frame() ? std::optional{frames_.take_frame(buffers.unpacked)} : std::nullopt;
  }

  bool is_at_end() const override { return is_parsed_ && !frames_.has_frame(); }
  uint64_t bytes_read() const override { return file_->input_.offset(); }
  void interrupt() noexcept override { file_->source_->interrupt(); }

  std::optional<container::SizeHint> size_hint() const override {
    const auto size = file_->plain_size();
    return size ? std::optional{container::SizeHint{.plain_size = *size}} : std::nullopt;
  }

 private:
  ForeignFile* file_;
  FrameBuilder frames_;
  bool has_given_header_ = false;
  bool is_parsed_ = false;
};

ForeignFile::ForeignFile(io::Source& source, const Format& format, const Settings& settings, size_t frame_size)
    : FramedFile{format, settings},
      source_{&source},
      input_{source},
      parser_{start_parser(format, input_, settings)},
      frame_size_{frame_size} {
  shrink_frames_of_noise();
  const auto first = parser_->arrays.empty() ? parser_->own_header : parser_->arrays.front().header();
  if (first) check_agreement(*first, {.dtype = settings.dtype});
}

const MaskParser* ForeignFile::masks() const { return dynamic_cast<const MaskParser*>(parser_.get()); }

bool ForeignFile::has_fields() const {
  return masks() != nullptr &&
         (!arrays().front().id.empty() || std::ranges::any_of(masks()->all_fields, names_or_scores, &Field::name));
}

void ForeignFile::check_packed_name(const std::string& name, const std::string& own_name) {
  if (!arrays().empty() && io::inner_suffix_of(name) == ".npy") {
    gets_npy_header_ = true;
  } else {
    InputFile::check_packed_name(name, own_name);
  }
}

std::optional<uint64_t> ForeignFile::plain_size() const {
  if (arrays().empty()) return std::nullopt;
  uint64_t size = 0;
  for (const ArrayInfo& array : arrays()) size = std::min(size + array.size(), max_plain_bytes);
  return size;
}

io::Report ForeignFile::decode(Context& context, io::Sink& sink, const io::Request& request) {
  return decode_to(context, &sink, request);
}

io::Report ForeignFile::test(Context& context, const io::Request& request) {
  parser_->is_only_tested = true;
  return decode_to(context, nullptr, request);
}

io::Report ForeignFile::pack(Context& context, io::Sink& sink, const io::Request& request) {
  const Options& options = Pipeline::of(context).options();
  frame_size_ = frame_size(options);
  if (options.level >= Options{}.level) small_frames_ = FrameBuilder::SmallFrames::join;
  if (options.frame_size == 0 && options.level <= Options{}.level) shrink_frames_of_noise();
  if (gets_npy_header_) added_header_ = npy_header(stacked(arrays()));
  return FramedFile::pack(context, sink, request);
}

io::FileInfo ForeignFile::info(const VisitFrame& visit) {
  io::FileInfo file = InputFile::info(visit);
  file.encoded_size = source_->size().value_or(input_.offset());
  return file;
}

// Each thread holds a frame several times over, and noise gains little from large ones.
void ForeignFile::shrink_frames_of_noise() {
  const uint64_t size = plain_size().value_or(0);
  if (size <= 2 * frame_size_ || !parser_->holds_noise()) return;
  frame_size_ = std::min<uint64_t>(frame_size_, std::max<uint64_t>(std::bit_floor(size / 64), 256 * KiB));
}

io::Report ForeignFile::read_frames(Context& context, pipeline::FrameWriter& writer, const io::Request& request) {
  require_whole(request);
  Frames frames{*this};
  return pipeline::convert(Pipeline::of(context), frames, writer, request);
}

io::Report ForeignFile::decode_to(Context& context, io::Sink* sink, const io::Request& request) {
  if (request.salvage) fail(ErrorCode::invalid_argument, "only .strk data can be salvaged");
  Frames frames{*this};
  return pipeline::decode(Pipeline::of(context), frames, {.sink = sink}, request);
}

}  // namespace streak::formats
