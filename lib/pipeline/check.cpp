// source -> unpack
#include "pipeline/job.hpp"
#include "pipeline/lane_slot.hpp"
#include "pipeline/range_filter.hpp"

namespace streak::pipeline {
namespace {

class CheckSlot final : public LaneSlot {
 public:
  CheckSlot(engine::Lane& slot_lane, format::Reader& reader, RangeFilter& frames, const Request& request)
      : LaneSlot{slot_lane}, frames_{&frames}, request_{&request}, unpacker_{reader.make_unpacker()} {}

  std::optional<uint64_t> take() override {
    const auto part = times.time(Stage::read, [&] { return frames_->take(*unpacker_); });
    if (!part) return std::nullopt;
    size_ = part->size;
    return part->frame_size;
  }

  void start() override {
    times.time(Stage::unpack, [&] { unpacker_->unpack(lane->run_buffer); });
  }

  void finish() override {}
  void emit() override { request_->advance(size_); }

 private:
  RangeFilter* frames_;
  const Request* request_;
  std::unique_ptr<format::Unpacker> unpacker_;
  uint64_t size_ = 0;
};

}  // namespace

Report check(io::Source& source, format::Reader& reader, engine::Engine& engine, const Options& options,
             const Request& request) {
  RangeFilter frames{reader, request.range};
  Report report = run_on_lanes(engine, source, options.threads, [&](engine::Lane& lane) {
    return std::make_unique<CheckSlot>(lane, reader, frames, request);
  });
  report.plain_size = frames.bytes_taken();
  report.encoded_size = reader.bytes_taken();
  return report;
}

}  // namespace streak::pipeline
