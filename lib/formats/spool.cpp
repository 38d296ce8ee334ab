#include "formats/spool.hpp"

#include "io/sink.hpp"
#include "runs/frame.hpp"

namespace streak::formats {
namespace {

constexpr size_t frame_bytes = 512 * KiB;

class QueueSource final : public io::Source {
 public:
  explicit QueueSource(ByteQueue& queue) : queue_{&queue} {}

  std::optional<uint64_t> size() const override { return std::nullopt; }
  ByteView read(uint64_t /*offset*/, std::span<std::byte> buffer) override { return queue_->take_into(buffer); }

 private:
  ByteQueue* queue_;
};

}  // namespace

void ByteQueue::write(ByteView bytes) {
  while (!bytes.empty()) {
    if (room_.empty()) {
      // A buffer of the larger size is mapped, so its memory goes back to the system when it is freed.
      Piece& piece = pieces_.emplace_back();
      room_ = piece.bytes = piece.buffer.reserve(written_ < 2 * MiB ? 64 * KiB : 2 * MiB);
    }
    const size_t size = copy_into(room_, bytes.first(std::min(bytes.size(), room_.size()))).size();
    room_ = room_.subspan(size);
    bytes = bytes.subspan(size);
    written_ += size;
  }
}

ByteView ByteQueue::take_into(std::span<std::byte> buffer) {
  size_t done = 0;
  while (done < buffer.size() && taken_ < written_)
    done += copy_into(buffer.subspan(done), take_some(buffer.size() - done)).size();
  return buffer.first(done);
}

std::vector<std::byte> ByteQueue::take_all() {
  std::vector<std::byte> all;
  all.reserve(written_ - taken_);
  for (io::VectorSink sink{all}; taken_ < written_;) sink.write(take_some(SIZE_MAX));
  pieces_.clear();
  return all;
}

// They last until the next call.
ByteView ByteQueue::take_some(size_t most) {
  if (pieces_.front().bytes.empty()) pieces_.pop_front();
  std::span<std::byte>& bytes = pieces_.front().bytes;
  const auto size = std::min<uint64_t>({most, bytes.size(), written_ - taken_});
  taken_ += size;
  return std::exchange(bytes, bytes.subspan(size)).first(size);
}

void Spool::write(ByteView bytes) {
  while (!bytes.empty()) {
    const ByteView part = bytes.first(std::min(bytes.size(), frame_bytes - held_.size()));
    held_.insert(held_.end(), part.begin(), part.end());
    bytes = bytes.subspan(part.size());
    if (held_.size() == frame_bytes) flush();
  }
}

void Spool::write_run(ByteView item, uint64_t count) {
  std::array<std::byte, 4 * KiB> buffer;
  while (count > 0) {
    const auto items = std::span{buffer}.first(std::min<uint64_t>(count, buffer.size() / item.size()) * item.size());
    repeat_into(items, item);
    write(items);
    count -= items.size() / item.size();
  }
}

Array Spool::take_array() {
  flush();
  return {Reader{encoded_.take_all()}, header_.dtype, header_.shape, header_.order};
}

void Spool::read(Order order, const VisitSlab& visit) {
  flush();
  if (encoded_.bytes_written() < header_.items_size() / 4) {
    read_in_slabs(take_array(), {}, order, visit);
    return;
  }
  // An Array would hold such items twice: encoded, and in the cache of frames.
  Buffer buffer;
  const auto items = buffer.reserve(header_.items_size());
  io::SpanSink sink{items};
  QueueSource source{encoded_};
  context_.decode(source, sink);
  read_in_slabs(items, header_, order, visit);
}

void Spool::flush() {
  io::MemorySource source{ByteView{held_}};
  context_.encode(source, encoded_);
  held_.clear();
}

}  // namespace streak::formats
