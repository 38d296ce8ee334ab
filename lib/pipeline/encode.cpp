// source -> detect -> find runs -> Frame -> pack -> sink
#include "detect/layout.hpp"
#include "pipeline/job.hpp"
#include "pipeline/lane_slot.hpp"
#include "pipeline/verifier.hpp"

namespace streak::pipeline {
namespace {

struct Input {
  io::Source* source;
  uint64_t claimed = 0;
  bool ended = false;
};

class EncodeSlot final : public LaneSlot {
 public:
  EncodeSlot(engine::Lane& slot_lane, Input& input, format::Writer& writer, const Options& options)
      : LaneSlot{slot_lane}, input_{&input}, options_{&options}, packer_{writer.make_packer()} {}

  std::optional<uint64_t> take() override {
    if (input_->ended) return std::nullopt;
    room_ = lane->plain_buffer.reserve(grid_bytes);
    claim_ = times.time(Stage::read, [&] { return input_->source->claim(room_); });
    input_->claimed += claim_.size;
    input_->ended = claim_.size < grid_bytes;
    return claim_.size > 0 ? std::optional{claim_.size} : std::nullopt;
  }

  void start() override {
    plain_ = times.time(Stage::read, [&] { return input_->source->fetch(claim_, room_); });
    guess_ = times.time(Stage::detect, [&] { return detect::guess_layout(subject()); });
    if (!guess_.dense) start_finding();
  }

  void finish() override {
    auto runs = guess_.dense ? std::nullopt : finish_finding();
    if (runs && !guess_.sure && reconsider_layout(*runs)) {
      start_finding();
      runs = finish_finding();
    }
    times.time(Stage::pack, [&] { packer_->pack(runs ? make_frame(plain_, guess_.layout, *runs) : Bytes{plain_}); });
  }

  void emit() override {
    times.time(Stage::write, [&] { packer_->write(); });
  }

 private:
  detect::Subject subject() const { return {.plain = plain_, .offset = claim_.offset, .given_width = options_->width}; }
  ByteView items() const { return guess_.layout.items(plain_); }
  size_t capacity() const { return run_capacity(plain_.size(), guess_.layout.width); }

  void start_finding() {
    times.time(Stage::engine, [&] { lane->start_finding(items(), guess_.layout.width, capacity()); });
  }

  std::optional<RunList> finish_finding() {
    const auto runs = times.time(Stage::wait, [&] { return lane->finish_finding(); });
    if (options_->verify) {
      times.time(Stage::verify, [&] {
        verifier_.check_found(runs, items(), guess_.layout.width, capacity(), claim_.offset + guess_.layout.phase);
      });
    }
    return runs;
  }

  // True if it has changed.
  bool reconsider_layout(const RunList& runs) {
    const Layout better =
        times.time(Stage::detect, [&] { return detect::second_look(subject(), guess_.layout, runs); });
    return std::exchange(guess_.layout, better) != better;
  }

  Input* input_;
  const Options* options_;
  std::unique_ptr<format::Packer> packer_;
  Verifier verifier_;
  std::span<std::byte> room_;
  io::Claim claim_;
  ByteView plain_;
  detect::Guess guess_;
};

}  // namespace

Report encode(io::Source& source, format::Writer& writer, engine::Engine& engine, const Options& options) {
  Input input{.source = &source};
  Report report = run_on_lanes(engine, source, options.threads, [&](engine::Lane& lane) {
    return std::make_unique<EncodeSlot>(lane, input, writer, options);
  });
  report.plain_size = input.claimed;
  report.encoded_size = writer.finish();
  return report;
}

}  // namespace streak::pipeline
