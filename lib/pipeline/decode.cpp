// source -> unpack -> Frame -> expand -> sink
#include "pipeline/job.hpp"
#include "pipeline/lane_slot.hpp"
#include "pipeline/range_filter.hpp"
#include "pipeline/verifier.hpp"

namespace streak::pipeline {
namespace {

// A fill goes out as one block, again and again. This size stays in the cache.
constexpr size_t fill_block_bytes = 256 * KiB;

// What the slots share.
struct Job {
  RangeFilter frames;
  io::Sink* sink;
  const Request* request;
  bool verify;
};

class DecodeSlot final : public LaneSlot {
 public:
  DecodeSlot(engine::Lane& slot_lane, format::Reader& reader, Job& job)
      : LaneSlot{slot_lane}, job_{&job}, unpacker_{reader.make_unpacker()} {}

  std::optional<uint64_t> take() override {
    const auto part = times.time(Stage::read, [&] { return job_->frames.take(*unpacker_); });
    if (!part) return std::nullopt;
    part_ = *part;
    return part_.frame_size;
  }

  void start() override {
    frame_ = times.time(Stage::unpack, [&] { return unpacker_->unpack(lane->run_buffer); });
    // A fill can be of any length, so it is cut to the range before it is made, and other frames after.
    if (auto* fill = std::get_if<Fill>(&frame_)) {
      *fill = fill->part(part_.start, part_.size);
      part_ = part_.as_whole_frame();
    }
    times.time(Stage::engine,
               [&] { plain_ = std::visit([&](const auto& frame) { return start_making_plain(frame); }, frame_); });
  }

  void finish() override {
    if (std::holds_alternative<Runs>(frame_)) times.time(Stage::wait, [&] { lane->finish_expanding(); });
    if (job_->verify) times.time(Stage::verify, [&] { verifier_.check_plain(plain_, frame_, part_.frame_offset); });
  }

  void emit() override {
    times.time(Stage::write, [&] {
      if (plain_.size() < part_.size) {
        write_repeated(std::get<Fill>(frame_));
      } else {
        write(plain_.subspan(part_.start, part_.size));
      }
    });
  }

 private:
  void write(ByteView bytes) {
    job_->sink->write(bytes);
    job_->request->advance(bytes.size());
  }

  void write_repeated(const Fill& fill) {
    if (job_->sink->take_repeated(fill.pattern(), fill.size())) {
      job_->request->advance(fill.size());
      return;
    }
    for (uint64_t done = 0; done < fill.size(); done += plain_.size()) {
      write(plain_.first(std::min<uint64_t>(fill.size() - done, plain_.size())));
    }
  }

  // The frame's final place, if the sink has one and all of the frame goes there.
  std::span<std::byte> place() const {
    return part_.size == part_.frame_size ? job_->sink->place(part_.output_offset, part_.size) : std::span<std::byte>{};
  }

  std::span<std::byte> place_or_buffer(size_t size) {
    const auto final_place = place();
    return final_place.empty() ? lane->plain_buffer.reserve_whole(size) : final_place;
  }

  ByteView start_making_plain(const Fill& fill) {
    const size_t width = fill.pattern().size();
    const auto block = place_or_buffer(std::min<uint64_t>(fill.size(), fill_block_bytes / width * width));
    repeat_into(block, fill.pattern());
    return block;
  }

  ByteView start_making_plain(const Runs& runs) {
    const auto plain = place_or_buffer(runs.size);
    start_expanding(runs, plain);
    return plain;
  }

  ByteView start_making_plain(const Bytes& bytes) const {
    const auto final_place = place();
    if (final_place.empty()) return bytes.plain;
    std::ranges::copy(bytes.plain, final_place.begin());
    return final_place;
  }

  Job* job_;
  std::unique_ptr<format::Unpacker> unpacker_;
  Verifier verifier_;
  FramePart part_;
  Frame frame_{Bytes{}};
  ByteView plain_;
};

}  // namespace

Report decode(io::Source& source, format::Reader& reader, io::Sink& sink, engine::Engine& engine,
              const Options& options, const Request& request) {
  Job job{.frames = RangeFilter{reader, request.range}, .sink = &sink, .request = &request, .verify = options.verify};
  Report report = run_on_lanes(engine, source, options.threads,
                               [&](engine::Lane& lane) { return std::make_unique<DecodeSlot>(lane, reader, job); });
  report.plain_size = job.frames.bytes_taken();
  report.encoded_size = reader.bytes_taken();
  return report;
}

}  // namespace streak::pipeline
