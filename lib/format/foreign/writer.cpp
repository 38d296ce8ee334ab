#include "format/foreign/writer.hpp"

namespace streak::foreign {
namespace {

// These formats carry state from one frame to the next, so all the work is done in order.
class Packer final : public format::Packer {
 public:
  explicit Packer(Encoder& encoder) : encoder_{&encoder} {}

  void pack(const Frame& frame) override { frame_ = frame; }
  Frame read_back(Buffer& /*room*/) override { return frame_; }

  void write() override {
    std::visit([&](const auto& frame) { add(frame); }, frame_);
  }

 private:
  void add(const Fill& fill) { encoder_->add_repeated(fill.pattern(), fill.size()); }
  void add(const Bytes& bytes) { encoder_->add(bytes.plain); }

  void add(const Runs& runs) {
    encoder_->add(runs.head);
    const RunList& list = runs.list;
    for (size_t run = 0; run < list.count(); ++run)
      encoder_->add_repeated(list.value(run), list.lengths[run] * list.width);
    encoder_->add(runs.tail);
  }

  Encoder* encoder_;
  Frame frame_{Bytes{}};
};

}  // namespace

std::unique_ptr<format::Packer> Writer::make_packer() { return std::make_unique<Packer>(*encoder_); }

uint64_t Writer::finish() {
  encoder_->finish();
  return output_.flush();
}

}  // namespace streak::foreign
