#include "format/strk/reader.hpp"

#include <streak/error.hpp>

#include "format/strk/scanner.hpp"
#include "format/strk/unpack.hpp"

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

  // From the end records, each of which leads to the one before.
  uint64_t estimate_work() const override {
    constexpr int most_streams = 4096;
    uint64_t work = 0;
    uint64_t position = source_->size().value_or(0);
    for (int stream = 0; stream < most_streams && position >= header_bytes; ++stream) {
      const auto end = end_record_at(position - header_bytes);
      if (!end || end->encoded_size < header_bytes || end->encoded_size > position) return 0;
      work += end->listed_size;
      position -= end->encoded_size;
    }
    return work;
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
