#include "format/foreign/reader.hpp"

namespace streak::foreign {

// These formats cannot be cut apart without being parsed, so that is done in order.
class Reader::Unpacker final : public format::Unpacker {
 public:
  explicit Unpacker(Reader& reader) : reader_{&reader} {}

  std::optional<uint64_t> take() override {
    FrameBuilder& frames = reader_->frames_;
    while (!frames.has_frame() && !reader_->parsed_) {
      reader_->parsed_ = !reader_->parser_->parse_more(frames);
      if (reader_->parsed_) frames.finish();
    }
    if (!frames.has_frame()) return std::nullopt;
    frames.hand_over(held_);
    return held_.size;
  }

  Frame unpack(Buffer& /*room*/) override { return held_.frame; }

 private:
  Reader* reader_;
  OwnedFrame held_;
};

Reader::Reader(const Format& format, io::Source& source, const Settings& settings, size_t frame_bytes)
    : input_{source}, parser_{format.parse(input_, settings)}, frames_{parser_->width, frame_bytes} {}

std::unique_ptr<format::Unpacker> Reader::make_unpacker() { return std::make_unique<Unpacker>(*this); }

std::optional<format::Forecast> Reader::forecast() const {
  if (arrays().empty()) return std::nullopt;
  uint64_t size = 0;
  for (const Array& array : arrays()) size = std::min(size + array.size(), max_plain_bytes);
  return format::Forecast{.plain_size = size};
}

}  // namespace streak::foreign
