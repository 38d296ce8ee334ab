// source -> detect -> find runs -> Frame -> pack -> sink
#include "io/range_source.hpp"
#include "pipeline/cell_search.hpp"
#include "pipeline/job.hpp"
#include "pipeline/lane_slot.hpp"

namespace streak::pipeline {
namespace {

// What the slots share.
struct Job {
  io::Source* source;
  const Request* request;
  CellSearch::Setup search;
  uint64_t claimed = 0;
  bool ended = false;
};

class EncodeSlot final : public LaneSlot {
 public:
  EncodeSlot(engine::Lane& slot_lane, Job& job, format::Writer& writer)
      : LaneSlot{slot_lane},
        job_{&job},
        search_{slot_lane, job.search, times, verifier_},
        packer_{writer.make_packer()} {}

  std::optional<uint64_t> take() override {
    if (job_->ended) return std::nullopt;
    times.time(Stage::read, [&] { take_hole_or_cell(); });
    job_->claimed += size();
    job_->ended = size() < job_->search.framer.grid_bytes();
    return size() > 0 ? std::optional{size()} : std::nullopt;
  }

  void start() override {
    if (hole_size_ == 0) search_.start(cell_);
  }

  void finish() override {
    if (hole_size_ > 0) {
      packer_->pack(Fill{std::array{std::byte{0}}, hole_size_});
      return;
    }
    const Frame frame = search_.finish();
    times.time(Stage::pack, [&] { packer_->pack(frame); });
    if (!job_->search.verify) return;
    times.time(Stage::verify, [&] { verifier_.check_packed(*packer_, search_.whole(), cell_.offset()); });
  }

  void emit() override {
    times.time(Stage::write, [&] { packer_->write(); });
    job_->request->advance(size());
  }

 private:
  // A hole counts only in whole cells, which would each be a fill anyway. So it changes no byte of the output.
  void take_hole_or_cell() {
    io::Source& source = *job_->source;
    const size_t grid = job_->search.framer.grid_bytes();
    hole_size_ = source.skip(source.zeros_ahead() / grid * grid);
    if (hole_size_ == 0) cell_ = Cell{source, lane->plain_buffer.reserve_whole(grid)};
  }

  uint64_t size() const { return hole_size_ > 0 ? hole_size_ : cell_.size(); }

  Job* job_;
  Verifier verifier_;
  CellSearch search_;
  std::unique_ptr<format::Packer> packer_;
  uint64_t hole_size_ = 0;  // If not 0, there is no cell.
  Cell cell_;
};

}  // namespace

Report encode(io::Source& source, format::Writer& writer, engine::Engine& engine, const Options& options,
              const Request& request) {
  io::RangeSource wanted{source, request.range};
  Job job{
      .source = &wanted,
      .request = &request,
      .search = {.framer = {options, writer.wishes()}, .piece_bytes = engine.piece_bytes, .verify = options.verify}};
  Report report = run_on_lanes(engine, source, options.threads,
                               [&](engine::Lane& lane) { return std::make_unique<EncodeSlot>(lane, job, writer); });
  report.plain_size = job.claimed;
  report.encoded_size = writer.finish();
  return report;
}

}  // namespace streak::pipeline
