// source -> unpack -> Frame -> expand -> sink
#include "pipeline/job.hpp"
#include "pipeline/lane_slot.hpp"
#include "pipeline/verifier.hpp"

namespace streak::pipeline {
namespace {

// A fill goes out as one block, again and again. This size stays in the cache.
constexpr size_t fill_block_bytes = 256 * KiB;

struct Output {
  io::Sink* sink;
  uint64_t planned = 0;  // The plain size of all the frames taken.
};

class DecodeSlot final : public LaneSlot {
 public:
  DecodeSlot(engine::Lane& slot_lane, format::Reader& reader, Output& output, bool verify)
      : LaneSlot{slot_lane}, output_{&output}, verify_{verify}, unpacker_{reader.make_unpacker()} {}

  std::optional<uint64_t> take() override {
    const auto size = times.time(Stage::read, [&] { return unpacker_->take(); });
    offset_ = output_->planned;
    size_ = size.value_or(0);
    output_->planned += size_;
    return size;
  }

  void start() override {
    frame_ = times.time(Stage::unpack, [&] { return unpacker_->unpack(lane->run_buffer); });
    times.time(Stage::engine,
               [&] { plain_ = std::visit([&](const auto& frame) { return start_making_plain(frame); }, frame_); });
  }

  void finish() override {
    if (std::holds_alternative<Runs>(frame_)) times.time(Stage::wait, [&] { lane->finish_expanding(); });
    if (verify_) times.time(Stage::verify, [&] { verifier_.check_plain(plain_, frame_, offset_); });
  }

  void emit() override {
    times.time(Stage::write, [&] { output_->sink->write_repeated(plain_, size_); });
  }

 private:
  // The frame's final place if the sink has one, else `size` bytes of the lane's.
  std::span<std::byte> room(size_t size) {
    const auto place = output_->sink->place(offset_, size_);
    return place.empty() ? lane->plain_buffer.reserve_whole(size) : place;
  }

  ByteView start_making_plain(const Fill& fill) {
    const size_t width = fill.pattern().size();
    const auto block = room(std::min<uint64_t>(fill.size(), fill_block_bytes / width * width));
    repeat_into(block, fill.pattern());
    return block;
  }

  ByteView start_making_plain(const Runs& runs) {
    const auto plain = room(runs.size);
    std::ranges::copy(runs.head, plain.begin());
    std::ranges::copy(runs.tail, plain.last(runs.tail.size()).begin());
    lane->start_expanding(runs.list, runs.layout().items(plain));
    return plain;
  }

  ByteView start_making_plain(const Bytes& bytes) {
    const auto place = output_->sink->place(offset_, size_);
    if (place.empty()) return bytes.plain;
    std::ranges::copy(bytes.plain, place.begin());
    return place;
  }

  Output* output_;
  bool verify_;
  std::unique_ptr<format::Unpacker> unpacker_;
  Verifier verifier_;
  uint64_t offset_ = 0;
  uint64_t size_ = 0;
  Frame frame_{Bytes{}};
  ByteView plain_;
};

}  // namespace

Report decode(io::Source& source, format::Reader& reader, io::Sink& sink, engine::Engine& engine,
              const Options& options) {
  Output output{.sink = &sink};
  Report report = run_on_lanes(engine, source, options.threads, [&](engine::Lane& lane) {
    return std::make_unique<DecodeSlot>(lane, reader, output, options.verify);
  });
  report.plain_size = output.planned;
  report.encoded_size = reader.bytes_taken();
  return report;
}

}  // namespace streak::pipeline
