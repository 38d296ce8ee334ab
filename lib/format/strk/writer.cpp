#include "format/strk/writer.hpp"

#include "format/strk/ledger.hpp"
#include "format/strk/payload.hpp"

namespace streak::strk {
namespace {

class Writer final : public format::Writer {
 public:
  Writer(io::Sink& sink, int level) : sink_{&sink}, level_{level} {}

  std::unique_ptr<format::Packer> make_packer() override;

  // Held back, since the next frame may carry it on: a fill of any length is one frame.
  void write(const Fill& fill) {
    if (open_fill_ && open_fill_->absorb(fill)) return;
    close_fill();
    open_fill_ = fill;
  }

  void write(const PackedFrame& frame) {
    close_fill();
    put(frame);
  }

  uint64_t finish() override {
    close_fill();
    put(ledger_.trailer());
    return written_;
  }

 private:
  void close_fill() {
    if (!open_fill_) return;
    PackingTools tools;
    put(pack_frame(*open_fill_, level_, tools));
    open_fill_.reset();
  }

  void put(PackedFrame frame) {
    frame.header.offset = ledger_.plain_size();
    ledger_.add(frame.header);
    put(to_bytes(frame.header));
    put(frame.payload);
  }

  void put(ByteView bytes) {
    sink_->write(bytes);
    written_ += bytes.size();
  }

  io::Sink* sink_;
  int level_;
  Ledger ledger_;
  std::optional<Fill> open_fill_;
  uint64_t written_ = 0;
};

class Packer final : public format::Packer {
 public:
  Packer(Writer& writer, int level) : writer_{&writer}, level_{level} {}

  void pack(const Frame& frame) override {
    if (const auto* fill = std::get_if<Fill>(&frame)) {
      ready_ = *fill;
    } else {
      ready_ = pack_frame(frame, level_, tools_);
    }
  }

  void write() override {
    std::visit([&](const auto& frame) { writer_->write(frame); }, ready_);
  }

 private:
  Writer* writer_;
  int level_;
  PackingTools tools_;
  std::variant<PackedFrame, Fill> ready_;
};

std::unique_ptr<format::Packer> Writer::make_packer() { return std::make_unique<Packer>(*this, level_); }

}  // namespace

std::unique_ptr<format::Writer> make_writer(io::Sink& sink, int level) { return std::make_unique<Writer>(sink, level); }

}  // namespace streak::strk
