// source -> detect -> find runs -> Frame -> pack -> sink
#include "io/range_source.hpp"
#include "pipeline/cell.hpp"
#include "pipeline/framer.hpp"
#include "pipeline/job.hpp"
#include "pipeline/lane_slot.hpp"
#include "pipeline/verifier.hpp"

namespace streak::pipeline {
namespace {

// What the slots share.
struct Job {
  io::Source* source;
  const Request* request;
  Framer framer;
  bool verify;
  size_t piece_bytes;
  uint64_t claimed = 0;
  bool ended = false;
};

class EncodeSlot final : public LaneSlot {
 public:
  EncodeSlot(engine::Lane& slot_lane, Job& job, format::Writer& writer)
      : LaneSlot{slot_lane}, job_{&job}, packer_{writer.make_packer()} {}

  std::optional<uint64_t> take() override {
    if (job_->ended) return std::nullopt;
    times.time(Stage::read, [&] { take_hole_or_cell(); });
    job_->claimed += size();
    job_->ended = size() < job_->framer.grid_bytes();
    return size() > 0 ? std::optional{size()} : std::nullopt;
  }

  void start() override {
    if (hole_size_ > 0) return;
    // Where it can, the cell passes through the cache in pieces, and is never in memory as a whole.
    const bool in_pieces = job_->piece_bytes > 0 && cell_.size() > job_->piece_bytes && !job_->verify;
    if (!in_pieces || !cell_.is_at_hand()) whole();
    guess_ = times.time(Stage::detect, [&] { return job_->framer.guess(subject()); });
    if (!guess_.dense) start_finding();
  }

  void finish() override {
    if (hole_size_ > 0) {
      packer_->pack(Fill{std::array{std::byte{0}}, hole_size_});
      return;
    }
    auto runs = guess_.dense ? std::nullopt : finish_finding();
    if (runs && !guess_.sure && reconsider_layout(*runs)) {
      start_finding();
      runs = finish_finding();
    }
    times.time(Stage::pack, [&] { packer_->pack(runs ? frame_of(*runs) : Bytes{whole()}); });
    if (job_->verify) times.time(Stage::verify, [&] { verifier_.check_packed(*packer_, whole(), cell_.offset()); });
  }

  void emit() override {
    times.time(Stage::write, [&] { packer_->write(); });
    job_->request->advance(size());
  }

 private:
  // A hole counts only in whole cells, which would each be a fill anyway. So it changes no byte of the output.
  void take_hole_or_cell() {
    io::Source& source = *job_->source;
    const size_t grid = job_->framer.grid_bytes();
    hole_size_ = source.skip(source.zeros_ahead() / grid * grid);
    if (hole_size_ == 0) cell_ = Cell{source, lane->plain_buffer.reserve_whole(grid)};
  }

  uint64_t size() const { return hole_size_ > 0 ? hole_size_ : cell_.size(); }

  ByteView whole() {
    return times.time(Stage::read, [&] { return cell_.whole(); });
  }

  detect::Subject subject() {
    const auto read = [this](size_t at, std::span<std::byte> room) { return cell_.part(at, room); };
    return job_->framer.subject(cell_.offset(), cell_.size(), read);
  }

  size_t capacity() const { return run_capacity(cell_.size(), guess_.layout.width); }

  void start_finding() {
    times.time(Stage::engine, [&] {
      lane->start_finding(guess_.layout.width, guess_.layout.items_size(cell_.size()), capacity());
      if (job_->piece_bytes > 0) {
        add_items_in_pieces();
      } else {
        lane->add_items(guess_.layout.items(whole()));
      }
    });
  }

  void add_items_in_pieces() {
    const size_t phase = guess_.layout.phase;
    const size_t end = phase + guess_.layout.items_size(cell_.size());
    std::span<std::byte> room;
    for (size_t at = phase; at < end; at += room.size()) {
      room = times.time(Stage::wait, [&] { return lane->piece_room(); });
      const auto read = [&] { return cell_.part(at, room.first(std::min(room.size(), end - at))); };
      if (!lane->add_items(times.time(Stage::read, read))) break;
    }
  }

  std::optional<RunList> finish_finding() {
    const auto runs = times.time(Stage::wait, [&] { return lane->finish_finding(); });
    if (job_->verify) {
      const Layout layout = guess_.layout;
      times.time(Stage::verify, [&] {
        verifier_.check_found(runs, layout.items(whole()), layout.width, capacity(), cell_.offset() + layout.phase);
      });
    }
    return runs;
  }

  // True if it has changed.
  bool reconsider_layout(const RunList& runs) {
    const auto look = [&] { return detect::second_look(subject(), guess_.layout, runs); };
    const Layout better = times.time(Stage::detect, look);
    return std::exchange(guess_.layout, better) != better;
  }

  Frame frame_of(const RunList& list) {
    const size_t tail_size = guess_.layout.tail_size(cell_.size());
    const Runs runs{.size = cell_.size(),
                    .head = cell_.part(0, std::span{head_}.first(guess_.layout.phase)),
                    .list = list,
                    .tail = cell_.part(cell_.size() - tail_size, std::span{tail_}.first(tail_size))};
    return times.time(Stage::detect, [&] { return job_->framer.frame_of(runs); });
  }

  Job* job_;
  std::unique_ptr<format::Packer> packer_;
  Verifier verifier_;
  uint64_t hole_size_ = 0;  // If not 0, there is no cell.
  Cell cell_;
  detect::Guess guess_;
  std::array<std::byte, max_width> head_{};
  std::array<std::byte, max_width> tail_{};
};

}  // namespace

Report encode(io::Source& source, format::Writer& writer, engine::Engine& engine, const Options& options,
              const Request& request) {
  io::RangeSource wanted{source, request.range};
  Job job{.source = &wanted,
          .request = &request,
          .framer = Framer{options, writer.wishes()},
          .verify = options.verify,
          .piece_bytes = engine.piece_bytes};
  Report report = run_on_lanes(engine, source, options.threads,
                               [&](engine::Lane& lane) { return std::make_unique<EncodeSlot>(lane, job, writer); });
  report.plain_size = job.claimed;
  report.encoded_size = writer.finish();
  return report;
}

}  // namespace streak::pipeline
