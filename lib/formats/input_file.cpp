#include "formats/input_file.hpp"

#include "array/stored_array.hpp"
#include "formats/encoder.hpp"
#include "formats/foreign_file.hpp"
#include "formats/own_files.hpp"
#include "formats/recognise.hpp"
#include "formats/spool.hpp"
#include "io/file_kinds.hpp"
#include "pipeline/strk_io.hpp"

namespace streak::formats {
namespace {

// These formats carry state from one frame to the next, so all the work is done in order.
class EncoderWriter final : public pipeline::FrameWriter {
 public:
  explicit EncoderWriter(Encoder& encoder) : encoder_{&encoder} {}

  bool takes_packed_frames() const override { return false; }

  void write(const codec::AnyFrame& frame, std::vector<DeferredCopy>& /*deferred*/) override {
    std::visit([&](const auto& content) { add(content); }, std::get<Frame>(frame));
  }

  uint64_t finish() override {
    encoder_->finish();
    return 0;  // Only the encoder's output knows.
  }

 private:
  void add(const Fill& fill) { encoder_->add_repeated(fill.pattern(), fill.size()); }
  void add(const Bytes& bytes) { encoder_->add(bytes.plain); }

  void add(const Runs& runs) {
    const RunList& list = runs.list;
    encoder_->add(runs.head);
    for (size_t run = 0; run < list.count(); ++run) {
      encoder_->add_repeated(list.value(run), list.lengths[run] * list.width);
    }
    encoder_->add(runs.tail);
  }

  Encoder* encoder_;
};

ArrayInfo array_of(const Settings& settings) {
  if (settings.dtype) return info_of({*settings.dtype, settings.shape});
  const ArrayInfo items{.shape = settings.shape, .sample_bytes = settings.width};
  ArrayInfo array = info_of(items.header());
  // Only three bytes are taken for a pixel's colours.
  if (array.shape.size() > items.shape.size() && settings.width != 3) array.look = ArrayInfo::Look::unknown;
  return array;
}

}  // namespace

std::optional<ArrayInfo> InputFile::given_array(const Settings& settings) const {
  const Shape& shape = settings.shape;
  if (arrays().empty()) return shape.empty() ? std::nullopt : std::optional{array_of(settings)};
  ArrayInfo array = stacked(arrays());
  if (!shape.empty() && !format_->holds_masks() && shape != array.shape)
    fail(ErrorCode::invalid_argument, "its shape is {}, not {}", shape_text(array.shape), shape_text(shape));
  return array;
}

void InputFile::check_packed_name(const std::string& name, const std::string& /*own_name*/) {
  // A stream without a shape may hold any file.
  if (!format_->stored_suffix.empty() || !arrays().empty()) io::check_inner_suffix(name, format_->stored_suffix);
}

io::Report InputFile::test(Context& context, const io::Request& request) {
  io::NullSink nowhere;
  return decode(context, nowhere, request);
}

io::FileInfo InputFile::info(const VisitFrame& /*visit*/) {
  if (const auto stated = plain_size()) return {.plain_size = *stated};
  Context context = make_plain_context();
  return {.plain_size = test(context, {}).plain_size};
}

Reader InputFile::open(const Options& options) {
  Context context{{.level = 1, .threads = options.threads}};
  ByteQueue encoded;
  pack(context, encoded, {});
  return Reader{encoded.take_all(), options};
}

io::Report FramedFile::pack(Context& context, io::Sink& sink, const io::Request& request) {
  pipeline::StrkWriter writer{sink};
  return read_frames(context, writer, request);
}

io::Report FramedFile::convert(Context& context, Encoder& encoder, const io::Request& request) {
  EncoderWriter writer{encoder};
  return read_frames(context, writer, request);
}

void require_whole(const io::Request& request) {
  if (request.salvage || request.range != io::Range{})
    fail(ErrorCode::invalid_argument, "this conversion takes neither a range nor salvage");
}

Context make_plain_context() { return Context{{.threads = 1, .max_output = io::no_limit}}; }

std::unique_ptr<InputFile> open_file(io::Source& source, const Format& format, const Settings& settings) {
  if (&format == &strk_format) return make_strk_file(source, settings);
  if (&format == &raw_format) return make_raw_file(source, settings);
  return std::make_unique<ForeignFile>(source, format, settings);
}

Array array_in(InputFile& file, const Options& options) {
  const Reader reader = file.open(options);
  const bool may_have_header = file.arrays().empty() || !file.format().stored_suffix.empty();
  if (const auto own = may_have_header ? array::find_header(reader) : std::nullopt) {
    check_agreement(*own, file.settings());
    return array::StoredArray::make(reader, *own);
  }
  if (const auto given = file.given_array(file.settings())) return array::StoredArray::make(reader, given->header());
  std::array<std::byte, 1 * KiB> start{};
  if (const std::string advice = unpacking_advice(ByteView{start}.first(reader.read(0, start))); !advice.empty())
    fail(ErrorCode::invalid_argument, "its bytes are no array: {}", advice);
  fail(ErrorCode::invalid_argument, "it is no array: it has no .npy or NIfTI header, so it needs {} and {}",
       option_name(file.settings(), "shape"), option_name(file.settings(), "dtype"));
}

}  // namespace streak::formats
