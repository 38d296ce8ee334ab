#include "format/strk/writer.hpp"

#include <list>
#include <mutex>

#include "format/strk/choice.hpp"
#include "format/strk/ledger.hpp"
#include "format/strk/unpack.hpp"
#include "frame/overloaded.hpp"

namespace streak::strk {
namespace {

class Writer final : public format::Writer {
 public:
  Writer(io::Sink& sink, const Level& level) : sink_{&sink}, level_{level} {}

  format::Wishes wishes() const override {
    return {.grid_bytes = level_.grid_bytes,
            .noise_as_bytes = level_.zstd > 0 && !level_.unhurried(),
            .stride = level_.predict,
            .slices = level_.mix};
  }

  std::unique_ptr<format::Packer> make_packer() override;

  // From any thread. Choosers hold much memory, so there are only as many as ever work at once.
  template <class Input>
  PackedFrame pack(const Input& input, Payload& payload) {
    std::list<CodingChooser> borrowed;
    if (const std::scoped_lock lock{mutex_}; !idle_choosers_.empty()) {
      borrowed.splice(borrowed.end(), idle_choosers_, idle_choosers_.begin());
    }
    if (borrowed.empty()) borrowed.emplace_back(level_);
    const PackedFrame packed = borrowed.front().pack(input, payload);
    const std::scoped_lock lock{mutex_};
    idle_choosers_.splice(idle_choosers_.begin(), borrowed);
    return packed;
  }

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
    put(pack_fill(*open_fill_));
    open_fill_.reset();
  }

  void put(PackedFrame frame) {
    frame.header.offset = ledger_.totals().plain_size;
    ledger_.add(frame.header);
    put(to_bytes(frame.header));
    put(frame.payload);
  }

  void put(ByteView bytes) {
    sink_->write(bytes);
    written_ += bytes.size();
  }

  io::Sink* sink_;
  Level level_;
  std::mutex mutex_;
  std::list<CodingChooser> idle_choosers_;
  Ledger ledger_;
  std::optional<Fill> open_fill_;
  uint64_t written_ = 0;
};

class Packer final : public format::Packer {
 public:
  explicit Packer(Writer& writer) : writer_{&writer} {}

  void pack(const Frame& frame) override {
    std::visit(Overloaded{[&](const Fill& fill) { ready_ = fill; },
                          [&](const auto& other) { ready_ = writer_->pack(other, payload_); }},
               frame);
  }

  Frame read_back(Buffer& room) override {
    if (const auto* fill = std::get_if<Fill>(&ready_)) return *fill;
    return unpack_frame(std::get<PackedFrame>(ready_), 0, room, unpacking_tools_);
  }

  void write() override {
    std::visit([&](const auto& frame) { writer_->write(frame); }, ready_);
  }

 private:
  Writer* writer_;
  Payload payload_;
  UnpackingTools unpacking_tools_;
  std::variant<PackedFrame, Fill> ready_;
};

std::unique_ptr<format::Packer> Writer::make_packer() { return std::make_unique<Packer>(*this); }

}  // namespace

std::unique_ptr<format::Writer> make_writer(io::Sink& sink, int level) {
  return std::make_unique<Writer>(sink, levels.at(static_cast<size_t>(level)));
}

}  // namespace streak::strk
