// the GPU's memory -> detect -> find runs -> Frame -> pack -> sink
#include "frame/run_cursor.hpp"
#include "pipeline/batch_slot.hpp"
#include "pipeline/framer.hpp"
#include "pipeline/verifier.hpp"

namespace streak::pipeline {
namespace {

// What the slots share.
struct Job {
  engine::ResidentInput plain;
  format::Writer* writer;
  Framer framer;
  Pool<Buffer>* buffers;
  Options options;
  size_t claimed = 0;
};

// One cell of the encoder's grid, of which the host sees only samples and runs, unless it is dense.
struct ResidentCell {
  engine::Search search() const {
    const Layout layout = guess.layout;
    return {.items = bytes.part(layout.phase, layout.items_size(bytes.size)),
            .width = layout.width,
            .capacity = run_capacity(bytes.size, layout.width)};
  }

  Runs with(const RunList& list) const {
    return {.size = bytes.size,
            .head = first_bytes.first(guess.layout.phase),
            .list = list,
            .tail = last_bytes.last(guess.layout.tail_size(bytes.size))};
  }

  uint64_t offset = 0;
  engine::ResidentInput bytes;
  std::vector<detect::Place> places;  // Those of detection, and then the two ends.
  ByteView first_bytes;
  ByteView last_bytes;
  detect::Guess guess;
  Pool<Buffer>::Loan whole;  // A packer may refer to it until the frame is written.
};

class EncodeSlot final : public TimedSlot {
 public:
  EncodeSlot(engine::Finder& finder, Job& job) : finder_{&finder}, job_{&job} {}

  std::optional<uint64_t> take() override {
    const size_t grid = job_->framer.grid_bytes();
    const size_t left = job_->plain.size - job_->claimed;
    if (left == 0) return std::nullopt;
    size_ = std::min<size_t>(left, std::max<size_t>(batch_bytes(left, job_->options.threads) / grid, 1) * grid);
    offset_ = std::exchange(job_->claimed, job_->claimed + size_);
    return size_;
  }

  void start() override {
    cut_into_cells();
    times.time(Stage::engine, [&] { start_gathering(); });
    under_way_ = Step::gathering;
  }

  bool go_on() override {
    if (under_way_ == Step::fetching) return false;
    if (under_way_ == Step::gathering) {
      start_finding();
      under_way_ = Step::finding;
    } else {
      times.time(Stage::engine, [&] { finder_->start_fetching_runs(); });
      under_way_ = Step::fetching;
    }
    return true;
  }

  void finish() override {
    while (packers_.size() < cells_.size()) packers_.push_back(job_->writer->make_packer());
    for (size_t index = 0; index < cells_.size(); ++index) pack(cells_[index], *packers_[index]);
  }

  // At level 0, one thread could not copy the output as fast as it comes.
  void emit() override {
    times.time(Stage::write, [&] {
      for (size_t index = 0; index < cells_.size(); ++index) packers_[index]->book();
    });
  }

  void settle() noexcept override {
    times.time(Stage::write, [&] {
      for (size_t index = 0; index < cells_.size(); ++index) packers_[index]->deliver();
    });
    cells_.clear();
  }

  void abandon() noexcept override { finder_->abandon(); }

 private:
  enum class Step : uint8_t { gathering, finding, fetching };

  void cut_into_cells() {
    const size_t grid = job_->framer.grid_bytes();
    for (size_t at = 0; at < size_; at += grid) {
      const size_t size = std::min(grid, size_ - at);
      auto places = detect::fixed_places(size);
      const size_t end_size = std::min(size, max_width);
      places.insert(places.end(), {{.at = 0, .size = end_size}, {.at = size - end_size, .size = end_size}});
      cells_.push_back(
          {.offset = offset_ + at, .bytes = job_->plain.part(offset_ + at, size), .places = std::move(places)});
    }
  }

  void start_gathering() {
    std::vector<engine::ResidentInput> parts;
    for (const ResidentCell& cell : cells_) {
      for (const auto [at, size] : cell.places) parts.push_back(cell.bytes.part(at, size));
    }
    finder_->start_gathering(parts);
  }

  void start_finding() {
    auto samples = times.time(Stage::read, [&] { return finder_->finish_gathering(); });
    std::vector<engine::Search> searches;
    for (ResidentCell& cell : cells_) {
      times.time(Stage::detect, [&] { look_at(cell, samples.first(cell.places.size())); });
      samples = samples.subspan(cell.places.size());
      if (!cell.guess.dense) searches.push_back(cell.search());
    }
    times.time(Stage::engine, [&] { finder_->start_finding(searches); });
  }

  void look_at(ResidentCell& cell, std::span<const ByteView> samples) const {
    const auto read = [&](size_t at, std::span<std::byte> /*room*/) {
      return samples[static_cast<size_t>(std::ranges::find(cell.places, at, &detect::Place::at) - cell.places.begin())];
    };
    cell.guess = job_->framer.guess(job_->framer.subject(cell.offset, cell.bytes.size, read));
    cell.first_bytes = samples[samples.size() - 2];
    cell.last_bytes = samples.back();
  }

  void pack(ResidentCell& cell, format::Packer& packer) {
    auto runs = cell.guess.dense ? std::nullopt : times.time(Stage::wait, [&] { return finder_->next_runs(); });
    if (runs && !cell.guess.sure && times.time(Stage::detect, [&] { return reconsider_layout(cell, *runs); })) {
      runs = times.time(Stage::wait, [&] { return finder_->find(cell.search()); });
    }
    const ByteView whole = !runs || job_->options.verify ? download(cell) : ByteView{};
    const auto detect = [&] { return runs ? job_->framer.frame_of(cell.with(*runs)) : Bytes{whole}; };
    times.time(Stage::pack, [&] { packer.pack(times.time(Stage::detect, detect)); });
    if (job_->options.verify) times.time(Stage::verify, [&] { verifier_.check_packed(packer, whole, cell.offset); });
  }

  // True if it has changed. The runs stand for every byte, so the new samples need not come from the GPU.
  bool reconsider_layout(ResidentCell& cell, const RunList& list) const {
    const Runs runs = cell.with(list);
    RunReader reader{runs};
    const auto read = [&](size_t at, std::span<std::byte> room) { return reader.read(at, room); };
    const Layout better = detect::second_look(job_->framer.subject(cell.offset, runs.size, read), runs.layout(), list);
    return std::exchange(cell.guess.layout, better) != better;
  }

  ByteView download(ResidentCell& cell) {
    cell.whole = job_->buffers->lend();
    return times.time(Stage::download, [&] { return finder_->download(cell.bytes, *cell.whole); });
  }

  engine::Finder* finder_;
  Job* job_;
  size_t offset_ = 0;  // Of the batch.
  size_t size_ = 0;
  Step under_way_ = Step::gathering;
  std::vector<ResidentCell> cells_;
  std::vector<std::unique_ptr<format::Packer>> packers_;
  Verifier verifier_;
};

}  // namespace

Report encode(engine::ResidentInput plain, format::Writer& writer, engine::ResidentEngine& engine, ResidentKit& kit,
              const Options& options) {
  Job job{.plain = plain,
          .writer = &writer,
          .framer = Framer{options, writer.wishes()},
          .buffers = &kit.buffers,
          .options = options};
  const size_t grid = job.framer.grid_bytes();
  Report report =
      run_batches(engine, kit.crew, options.threads, round_up(plain.size, grid) / grid,
                  [&](engine::ResidentLane lane) { return std::make_unique<EncodeSlot>(*lane.finder, job); });
  report.plain_size = plain.size;
  report.encoded_size = writer.finish();
  return report;
}

}  // namespace streak::pipeline
