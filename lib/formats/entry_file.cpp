#include "formats/entry_file.hpp"

#include "formats/encoder.hpp"
#include "formats/text/fields.hpp"
#include "runs/frame.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace streak::formats {
namespace {

// Throws unless its parts agree.
ArrayInfo checked_info(const Entry& entry) {
  ArrayInfo array{.shape = entry.shape,
                  .sample_bytes = entry.dtype.size(),
                  .dtype = entry.dtype,
                  .is_column_major = entry.order == Order::fortran};
  array.header().check_limits();
  if (entry.channels != 1) {
    if (entry.channels == 0 || entry.shape.empty() || entry.shape.back() != entry.channels || array.is_column_major)
      fail(ErrorCode::invalid_argument, "an entry's channels are 1, or its last side in C order");
    array.look = look_of_channels(entry.channels);
  }
  if (array.pixel_bytes() > max_width) fail(ErrorCode::unsupported, "items of over {} bytes are not taken", max_width);
  if (entry.values.size() != entry.counts.size() * array.pixel_bytes())
    fail(ErrorCode::invalid_argument, "an entry needs one value for each count");
  uint64_t left = array.size() / array.pixel_bytes();
  const auto fits = [&](uint64_t count) { return std::exchange(left, left - count) >= count; };
  if (!std::ranges::all_of(entry.counts, fits) || left > 0)
    fail(ErrorCode::invalid_argument, "an entry's counts do not add up to its shape {}", shape_text(entry.shape));
  for (const Field& field : entry.fields) {
    if (field.is_number && !is_json_number(field.text))
      fail(ErrorCode::invalid_argument, "the field {} is no number: {}", text::quoted(field.name),
           text::quoted(field.text));
  }
  return array;
}

// An entry's plain bytes, after a header. They are read in order.
class EntrySource final : public io::Source {
 public:
  EntrySource(const Entry& entry, std::vector<std::byte> header) : entry_{&entry}, header_{std::move(header)} {}

  std::optional<uint64_t> size() const override { return std::nullopt; }

  ByteView read(uint64_t offset, std::span<std::byte> buffer) override {
    const size_t width = entry_->dtype.size() * entry_->channels;
    const ByteView header = ByteView{header_}.subspan(std::min<uint64_t>(offset, header_.size()));
    size_t done = copy_into(buffer, header.first(std::min(header.size(), buffer.size()))).size();
    while (done < buffer.size() && run_ < entry_->counts.size()) {
      const Fill run{ByteView{entry_->values}.subspan(run_ * width, width), entry_->counts[run_] * width};
      const size_t size = std::min<uint64_t>(run.size() - in_run_, buffer.size() - done);
      if (size > 0) repeat_into(buffer.subspan(done, size), run.part(in_run_, size).pattern());
      done += size;
      in_run_ += size;
      if (in_run_ < run.size()) break;
      in_run_ = 0;
      ++run_;
    }
    return buffer.first(done);
  }

 private:
  const Entry* entry_;
  std::vector<std::byte> header_;
  size_t run_ = 0;
  uint64_t in_run_ = 0;  // In bytes.
};

}  // namespace

EntryFile::EntryFile(const Entry& entry, const Settings& settings)
    : InputFile{items_format, {.width = entry.dtype.size() * entry.channels, .option_prefix = settings.option_prefix}},
      entry_{&entry},
      array_{checked_info(entry)} {
  // Netpbm takes only what looks like a picture. For masks, the shape decides which side counts them.
  const Format* target = format_by_name(settings.format);
  const bool is_for_masks = target != nullptr && target->holds_masks();
  if (!is_for_masks && array_.look == ArrayInfo::Look::unknown && array_.shape.size() > 1)
    array_.look = ArrayInfo::Look::grey;
}

io::Report EntryFile::decode(Context& /*context*/, io::Sink& sink, const io::Request& /*request*/) {
  EntrySource source{*entry_, {}};
  io::read_pieces(io::SourceCursor{source}, [&](ByteView piece) { sink.write(piece); });
  return {.plain_size = array_.size()};
}

io::Report EntryFile::pack(Context& context, io::Sink& sink, const io::Request& /*request*/) {
  EntrySource source{*entry_, npy_header(array_)};
  return context.encode(source, sink);
}

io::Report EntryFile::convert(Context& /*context*/, Encoder& encoder, const io::Request& /*request*/) {
  const size_t width = array_.pixel_bytes();
  for (size_t run = 0; run < entry_->counts.size(); ++run) {
    const uint64_t count = entry_->counts[run];
    if (count > 0) encoder.add_repeated(ByteView{entry_->values}.subspan(run * width, width), count * width);
  }
  encoder.finish();
  return {.plain_size = array_.size()};
}

}  // namespace streak::formats
