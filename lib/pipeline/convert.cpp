// source -> unpack -> Frame -> pack -> sink
#include "pipeline/cell_search.hpp"
#include "pipeline/job.hpp"
#include "pipeline/lane_slot.hpp"

namespace streak::pipeline {
namespace {

// Shorter runs cost little to expand, and may be better cut at another width.
constexpr size_t least_mean_run_bytes = 64;

// What the slots share.
struct Job {
  const Request* request;
  CellSearch::Setup search;
  bool keeps_frames;
  uint64_t taken = 0;
};

bool are_as_good_as_an_engines(const Runs& runs) {
  const RunList& list = runs.list;
  if (runs.size / list.count() < least_mean_run_bytes) return false;
  for (size_t run = 1; run < list.count(); ++run) {
    if (std::ranges::equal(list.value(run), list.value(run - 1))) return false;
  }
  return true;
}

class ConvertSlot final : public LaneSlot {
 public:
  ConvertSlot(engine::Lane& slot_lane, Job& job, format::Reader& reader, format::Writer& writer)
      : LaneSlot{slot_lane},
        job_{&job},
        search_{slot_lane, job.search, times, verifier_},
        unpacker_{reader.make_unpacker()},
        packer_{writer.make_packer()} {}

  std::optional<uint64_t> take() override {
    const auto size = times.time(Stage::read, [&] { return unpacker_->take(); });
    size_ = size.value_or(0);
    offset_ = std::exchange(job_->taken, job_->taken + size_);
    return size;
  }

  void start() override {
    const Frame frame = times.time(Stage::unpack, [&] { return unpacker_->unpack(unpacked_); });
    const auto* runs = std::get_if<Runs>(&frame);
    if (job_->keeps_frames || std::holds_alternative<Fill>(frame)) {
      pack(frame, {});
    } else if (runs && are_as_good_as_an_engines(*runs)) {
      pack(times.time(Stage::detect, [&] { return job_->search.framer.frame_of(*runs); }),
           job_->search.verify ? expand(*runs) : ByteView{});
    } else {
      const ByteView plain = runs ? expand(*runs) : std::get<Bytes>(frame).plain;
      search_.start(Cell{plain, offset_});
      pack(search_.finish(), plain);
    }
  }

  void finish() override {}

  void emit() override {
    times.time(Stage::write, [&] { packer_->write(); });
    job_->request->advance(size_);
  }

 private:
  void pack(const Frame& frame, ByteView plain) {
    times.time(Stage::pack, [&] { packer_->pack(frame); });
    if (job_->search.verify && !plain.empty())
      times.time(Stage::verify, [&] { verifier_.check_packed(*packer_, plain, offset_); });
  }

  ByteView expand(const Runs& runs) {
    const auto plain = lane->plain_buffer.reserve_whole(runs.size);
    times.time(Stage::engine, [&] {
      start_expanding(runs, plain);
      lane->finish_expanding();
    });
    if (job_->search.verify) times.time(Stage::verify, [&] { verifier_.check_plain(plain, runs, offset_); });
    return plain;
  }

  Job* job_;
  Verifier verifier_;
  CellSearch search_;
  std::unique_ptr<format::Unpacker> unpacker_;
  std::unique_ptr<format::Packer> packer_;
  Buffer unpacked_;
  uint64_t offset_ = 0;
  uint64_t size_ = 0;
};

}  // namespace

Report convert(io::Source& source, format::Reader& reader, format::Writer& writer, engine::Engine& engine,
               const Options& options, const Request& request) {
  Job job{.request = &request,
          .search = {.framer = {options, writer.wishes()}, .piece_bytes = engine.piece_bytes, .verify = options.verify},
          .keeps_frames = writer.wishes().frames_as_they_are};
  Report report = run_on_lanes(engine, source, options.threads, [&](engine::Lane& lane) {
    return std::make_unique<ConvertSlot>(lane, job, reader, writer);
  });
  report.plain_size = job.taken;
  report.encoded_size = writer.finish();
  return report;
}

}  // namespace streak::pipeline
