#include "engine/gpu/uploader.hpp"

#include "support/simd.hpp"

namespace streak::engine::gpu {
namespace {

constexpr std::array<std::byte, size_t{2} * vector_bytes> margin{};
// The host copies fewer in less time than it takes to queue a copy.
constexpr size_t least_direct_bytes = 48 * KiB;
// Between two payloads. It spans a few other records.
constexpr size_t most_gap_bytes = 4 * KiB;

}  // namespace

void Uploader::clear() {
  blocks_used_ = pinned_sent_ = pinned_used_ = 0;
  block_rest_ = {};
  finder_ = {};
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
  const uintptr_t start = reinterpret_cast<uintptr_t>(bytes.data()) - vector_bytes;
  const size_t size = round_up(bytes.size(), vector_bytes) + margin.size();
  const size_t offset = start - reinterpret_cast<uintptr_t>(stretch_.data());
  const auto holds = [&](size_t before) { return finder_.is_pinned(start - before, before + size); };
  if (stretch_.empty() || offset > stretch_.size() + most_gap_bytes ||
      round_up(offset + size, vector_bytes) > block_rest_.size() || !holds(offset)) {
    if (!holds(0)) return put({bytes});
    end_stretch();
    make_room(size);
    stretch_ = {bytes.data() - vector_bytes, size};
    return block_rest_.data() + vector_bytes;
  }
  stretch_ = {stretch_.data(), std::max(stretch_.size(), offset + size)};
  return block_rest_.data() + offset + vector_bytes;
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
    const size_t size = std::min(bytes.size(), pinned_.size() - pinned_used_);
    copy_non_temporal(bytes.first(size), &pinned_[pinned_used_]);
    pinned_used_ += size;
    block_rest_ = block_rest_.subspan(size);
    bytes = bytes.subspan(size);
  }
}

}  // namespace streak::engine::gpu
