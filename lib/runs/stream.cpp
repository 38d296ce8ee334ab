#include "runs/stream.hpp"

#include "runs/kernels.hpp"

namespace streak {
namespace {

class PieceSource final : public RunSource {
 public:
  PieceSource(ArraySpec array, std::function<ByteView()> next_piece)
      : RunSource{std::move(array)}, next_piece_{std::move(next_piece)} {}

  std::optional<Frame> next() override {
    if (rest_.empty()) rest_ = next_piece_();
    if (rest_.empty()) return std::nullopt;
    const size_t size = std::min(rest_.size(), default_frame_size);
    return Bytes{std::exchange(rest_, rest_.subspan(size)).first(size)};
  }

 private:
  std::function<ByteView()> next_piece_;
  ByteView rest_;
};

class ExpandingSink final : public RunSink {
 public:
  explicit ExpandingSink(io::Sink& sink) : sink_{&sink} {}

  void write(const Frame& frame) override {
    std::visit([this](const auto& content) { put(content); }, frame);
  }
  io::Sink* byte_sink() override { return sink_; }

 private:
  void put(const Bytes& bytes) { sink_->write(bytes.plain); }

  void put(const Runs& runs) {
    const auto plain = buffer_.reserve(runs.size);
    expand_frame(runs, plain, best_simd_kernels());
    sink_->write(plain);
  }

  void put(const Fill& fill) {
    if (sink_->write_repeated(fill.pattern(), fill.size())) return;
    const auto block = buffer_.reserve(std::min(fill.size(), round_up(256 * KiB, fill.pattern().size())));
    repeat_into(block, fill.pattern());
    for (uint64_t done = 0; done < fill.size(); done += block.size())
      sink_->write(block.first(std::min<uint64_t>(block.size(), fill.size() - done)));
  }

  io::Sink* sink_;
  Buffer buffer_;
};

}  // namespace

void RunSource::write_to(RunSink& sink) {
  while (const auto frame = next()) sink.write(*frame);
}

bool RunSource::write_some(RunSink& sink, uint64_t /*runs*/) {
  const auto frame = next();
  if (frame) sink.write(*frame);
  return frame.has_value();
}

std::optional<Frame> RunGenerator::next() {
  if (!builder_) builder_.emplace(spec.value_size());
  return builder_->next(memory_, [this] { return generate(*builder_); });  // NOLINT(bugprone-unchecked-optional-access)
}

RunSourcePtr source_of(ArraySpec spec, std::function<ByteView()> next_piece) {
  return std::make_unique<PieceSource>(std::move(spec), std::move(next_piece));
}

void expand_to(RunSource& source, io::Sink& sink) {
  ExpandingSink expanding{sink};
  source.write_to(expanding);
}

}  // namespace streak
