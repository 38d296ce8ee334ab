#include "format/strk/reader.hpp"

#include "format/strk/scanner.hpp"
#include "format/strk/unpack.hpp"

namespace streak::strk {
namespace {

class Unpacker final : public format::Unpacker {
 public:
  Unpacker(Scanner& scanner, const io::Source& source, Workshop& workshop)
      : scanner_{&scanner}, source_{&source}, workshop_{&workshop} {}

  std::optional<uint64_t> take() override {
    const auto next = scanner_->next(payload_);
    if (!next) return std::nullopt;
    frame_ = *next;
    return frame_.header.size;
  }

  Frame unpack(Buffer& room) override {
    if (!tools_) tools_ = workshop_->unpacking_tools.lend();
    const PackedFrame packed{frame_.header, source_->fetch(frame_.payload, frame_.room)};
    const Frame frame = unpack_frame(packed, frame_.position, room, *tools_);
    // Only a sparse or a masked frame can lie in them.
    if (packed.header.coding != Coding::sparse && packed.header.mask == 0) tools_ = {};
    return frame;
  }

 private:
  Scanner* scanner_;
  const io::Source* source_;
  Workshop* workshop_;
  ScannedFrame frame_;
  Buffer payload_;
  Pool<UnpackingTools>::Loan tools_;
};

class Reader final : public format::Reader {
 public:
  Reader(io::Source& source, std::shared_ptr<Workshop> workshop)
      : source_{&source}, workshop_{std::move(workshop)}, scanner_{source} {}

  std::unique_ptr<format::Unpacker> make_unpacker() override {
    return std::make_unique<Unpacker>(scanner_, *source_, *workshop_);
  }

  uint64_t bytes_taken() const override { return scanner_.position() - bytes_skipped_; }

  std::optional<format::Forecast> forecast() const override { return add_up_streams(*source_); }

  uint64_t seek(io::Range range) override {
    const uint64_t size = range == io::Range{} ? 0 : forecast().value_or(format::Forecast{}).plain_size;
    if (size == 0) return 0;
    const uint64_t last = std::clamp<uint64_t>(range.end(), 1, size) - 1;
    const uint64_t first = std::min(range.start, last);
    auto mark = find_bookmark(*source_, size, last);
    if (mark) entry_after_range_ = mark->next;
    if (mark && mark->plain_offset() > first) mark = find_bookmark(*source_, size, first);
    if (mark) scanner_.jump_to(std::move(*mark));
    bytes_skipped_ = scanner_.position();
    return scanner_.plain_size();
  }

  void stop_early() override { scanner_.confirm(entry_after_range_); }

 private:
  io::Source* source_;
  std::shared_ptr<Workshop> workshop_;
  Scanner scanner_;
  uint64_t bytes_skipped_ = 0;
  std::optional<Totals> entry_after_range_;
};

}  // namespace

std::unique_ptr<format::Reader> make_reader(io::Source& source, std::shared_ptr<Workshop> workshop) {
  return std::make_unique<Reader>(source, std::move(workshop));
}

}  // namespace streak::strk
