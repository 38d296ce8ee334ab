#include "format/strk/reader.hpp"

#include "format/strk/payload.hpp"
#include "format/strk/scanner.hpp"

namespace streak::strk {
namespace {

class Unpacker final : public format::Unpacker {
 public:
  Unpacker(Scanner& scanner, const io::Source& source) : scanner_{&scanner}, source_{&source} {}

  std::optional<uint64_t> take() override {
    const auto next = scanner_->next(payload_);
    if (!next) return std::nullopt;
    frame_ = *next;
    return frame_.header.size;
  }

  Frame unpack(Buffer& room) override {
    return unpack_frame({frame_.header, source_->fetch(frame_.payload, frame_.room)}, frame_.position, room, tools_);
  }

 private:
  Scanner* scanner_;
  const io::Source* source_;
  ScannedFrame frame_;
  Buffer payload_;
  UnpackingTools tools_;
};

class Reader final : public format::Reader {
 public:
  explicit Reader(io::Source& source) : source_{&source}, scanner_{source} {}

  std::unique_ptr<format::Unpacker> make_unpacker() override { return std::make_unique<Unpacker>(scanner_, *source_); }

  uint64_t bytes_taken() const override { return scanner_.position(); }

  // From the last stream, taking any others to be like it. A fill counts as one frame, however long it is.
  uint64_t estimate_work() const override {
    const uint64_t size = source_->size().value_or(0);
    const auto end = size >= header_bytes ? end_record_at(size - header_bytes) : std::nullopt;
    if (!end || end->encoded_size < header_bytes || end->frames > end->encoded_size / header_bytes) return 0;
    return std::min(end->plain_size / grid_bytes, end->frames) * (size / end->encoded_size) * grid_bytes;
  }

 private:
  std::optional<EndHeader> end_record_at(uint64_t position) const try {
    HeaderBytes room;
    const Header header = parse_header(source_->fetch({.offset = position, .size = header_bytes}, room), position);
    const auto* end = std::get_if<EndHeader>(&header);
    return end ? std::optional{*end} : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // The scanner will report the first fault, which may be an earlier one.
  }

  io::Source* source_;
  Scanner scanner_;
};

}  // namespace

std::unique_ptr<format::Reader> make_reader(io::Source& source) { return std::make_unique<Reader>(source); }

}  // namespace streak::strk
