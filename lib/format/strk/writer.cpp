#include "format/strk/writer.hpp"

#include "format/strk/ledger.hpp"
#include "format/strk/unpack.hpp"
#include "frame/overloaded.hpp"
#include "frame/uncached_copy.hpp"

namespace streak::strk {
namespace {

// A payload that has its place in the sink, but is not there yet.
struct Delivery {
  ByteView payload;
  std::span<std::byte> place;
};

class Writer final : public format::Writer {
 public:
  Writer(io::Sink& sink, size_t level, std::shared_ptr<Workshop> workshop)
      : sink_{&sink},
        level_{levels.at(level)},
        workshop_{std::move(workshop)},
        choosers_{&workshop_->choosers[level]} {}

  format::Wishes wishes() const override {
    return {.grid_bytes = level_.grid_bytes,
            .noise_as_bytes = level_.zstd > 0 && !level_.unhurried(),
            .stride = level_.predict,
            .slices = level_.mix};
  }

  std::unique_ptr<format::Packer> make_packer() override;

  // These two from any thread.
  Pool<CodingChooser>::Loan lend_chooser() { return choosers_->lend(level_); }
  Pool<Payload>::Loan lend_payload() { return workshop_->payloads.lend(); }

  // Held back, since the next frame may carry it on: a fill of any length is one frame.
  Delivery book(const Fill& fill) {
    if (!open_fill_ || !open_fill_->absorb(fill)) {
      close_fill();
      open_fill_ = fill;
    }
    return {};
  }

  Delivery book(const PackedFrame& frame) {
    close_fill();
    put_header(frame.header);
    const auto place = sink_->book(frame.payload.size());
    if (place.empty()) put(frame.payload);
    written_ += place.size();
    return {.payload = frame.payload.first(place.size()), .place = place};
  }

  uint64_t finish() override {
    close_fill();
    put(ledger_.trailer());
    return written_;
  }

 private:
  void close_fill() {
    if (!open_fill_) return;
    const PackedFrame frame = pack_fill(*open_fill_);
    put_header(frame.header);
    put(frame.payload);
    open_fill_.reset();
  }

  void put_header(FrameHeader header) {
    header.offset = ledger_.totals().plain_size;
    ledger_.add(header);
    put(to_bytes(header));
  }

  void put(ByteView bytes) {
    sink_->write(bytes);
    written_ += bytes.size();
  }

  io::Sink* sink_;
  Level level_;
  std::shared_ptr<Workshop> workshop_;
  Pool<CodingChooser>* choosers_;
  Ledger ledger_;
  std::optional<Fill> open_fill_;
  uint64_t written_ = 0;
};

class Packer final : public format::Packer {
 public:
  explicit Packer(Writer& writer) : writer_{&writer} {}

  void pack(const Frame& frame) override {
    std::visit(Overloaded{[&](const Fill& fill) { ready_ = fill; },
                          [&](const auto& other) {
                            payload_ = writer_->lend_payload();
                            ready_ = writer_->lend_chooser()->pack(other, *payload_);
                          }},
               frame);
  }

  Frame read_back(Buffer& room) override {
    if (const auto* fill = std::get_if<Fill>(&ready_)) return *fill;
    return unpack_frame(std::get<PackedFrame>(ready_), 0, room, unpacking_tools_);
  }

  void write() override {
    book();
    deliver();
  }

  void book() override {
    delivery_ = std::visit([&](const auto& frame) { return writer_->book(frame); }, ready_);
  }

  void deliver() noexcept override {
    copy_past_cache(delivery_.payload, delivery_.place.data());
    payload_ = {};
  }

 private:
  Writer* writer_;
  Pool<Payload>::Loan payload_;
  UnpackingTools unpacking_tools_;
  std::variant<PackedFrame, Fill> ready_;
  Delivery delivery_;
};

std::unique_ptr<format::Packer> Writer::make_packer() { return std::make_unique<Packer>(*this); }

}  // namespace

std::unique_ptr<format::Writer> make_writer(io::Sink& sink, int level, std::shared_ptr<Workshop> workshop) {
  return std::make_unique<Writer>(sink, static_cast<size_t>(level), std::move(workshop));
}

}  // namespace streak::strk
