#include "engine/gpu/uploader.hpp"

#include "support/simd.hpp"

namespace streak::engine::gpu {
namespace {

constexpr std::array<std::byte, size_t{2} * vector_bytes> margin{};
// The host copies fewer in less time than it takes to queue a copy.
constexpr size_t least_direct_bytes = 48 * KiB;
// So many cross the bus while the host copies the next.
constexpr size_t most_held_bytes = 512 * KiB;
// Between two payloads. It spans a few other records.
constexpr size_t most_gap_bytes = 4 * KiB;

}  // namespace

void Uploader::clear() {
  blocks_used_ = pinned_sent_ = pinned_used_ = 0;
  block_rest_ = {};
  lookup_ = {};
  stretch_ = {};
  direct_.clear();
}

const std::byte* Uploader::put(std::initializer_list<ByteView> parts) {
  end_stretch();
  size_t size = 0;
  for (const ByteView part : parts) size += part.size();
  const size_t padded = round_up(size, vector_bytes) + margin.size();
  make_room(padded);
  append(ByteView{margin}.first(vector_bytes));
  const std::byte* place = block_rest_.data();
  for (const ByteView part : parts) append(part);
  append(ByteView{margin}.first(padded - size - vector_bytes));
  return place;
}

const std::byte* Uploader::put_lasting(ByteView bytes) {
  const ByteView allocation = lookup_.allocation_of(bytes, cudart::pinned_memory_around);
  // Its margins come from there too.
  const size_t start = allocation.empty() ? 0 : static_cast<size_t>(bytes.data() - allocation.data());
  if (start < vector_bytes || start + bytes.size() + vector_bytes > allocation.size()) return put({bytes});
  const ByteView piece = allocation.subspan(start - vector_bytes, bytes.size() + margin.size());
  if (!lies_within(stretch_, allocation) || !extends_stretch(piece)) {
    end_stretch();
    make_room(round_up(piece.size(), vector_bytes));
    stretch_ = piece;
  }
  stretch_ = {stretch_.data(), piece.data() + piece.size()};
  return block_rest_.data() + (bytes.data() - stretch_.data());
}

bool Uploader::extends_stretch(ByteView piece) const {
  const ptrdiff_t size = piece.data() + piece.size() - stretch_.data();
  return piece.data() >= stretch_.data() && size >= std::ssize(stretch_) &&
         std::cmp_less_equal(size, stretch_.size() + most_gap_bytes + piece.size()) &&
         round_up(static_cast<size_t>(size), vector_bytes) <= block_rest_.size();
}

void Uploader::flush() {
  end_stretch();
  send_appended();
  // They go last. After them, a small copy would wait for other streams' large ones.
  for (const auto [from, to] : direct_) queue_->copy(Stage::upload, to, from);
  direct_.clear();
}

void Uploader::make_room(size_t size) {
  if (size <= block_rest_.size()) return;
  send_appended();
  if (blocks_used_ == blocks_.size()) blocks_.emplace_back();
  // They grow, so that there are few.
  const size_t least = least_block_ << std::min<size_t>(blocks_used_, 4);
  block_rest_ = blocks_[blocks_used_++].reserve(std::max(size, least));
}

void Uploader::end_stretch() {
  const ByteView stretch = std::exchange(stretch_, {});
  const size_t padded = round_up(stretch.size(), vector_bytes);
  if (stretch.size() < least_direct_bytes) {
    append(stretch);
    append(ByteView{margin}.first(padded - stretch.size()));
    return;
  }
  send_appended();
  direct_.push_back({stretch, block_rest_.data()});
  block_rest_ = block_rest_.subspan(padded);
}

void Uploader::send_appended() {
  const ByteView held = pinned_.subspan(pinned_sent_, pinned_used_ - pinned_sent_);
  if (!held.empty()) queue_->copy(Stage::upload, block_rest_.data() - held.size(), held);
  pinned_sent_ = pinned_used_;
}

void Uploader::append(ByteView bytes) {
  while (!bytes.empty()) {
    if (pinned_used_ == pinned_.size()) {
      send_appended();
      queue_->wait();
      pinned_sent_ = pinned_used_ = 0;
    }
    const size_t size = std::min({bytes.size(), pinned_.size() - pinned_used_, most_held_bytes});
    copy_non_temporal(bytes.first(size), &pinned_[pinned_used_]);
    pinned_used_ += size;
    block_rest_ = block_rest_.subspan(size);
    bytes = bytes.subspan(size);
    if (pinned_used_ - pinned_sent_ >= most_held_bytes) send_appended();
  }
}

}  // namespace streak::engine::gpu
