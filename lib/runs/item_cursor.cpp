#include "runs/item_cursor.hpp"

#include "runs/kernels.hpp"
#include "support/error.hpp"

namespace streak {
namespace {

constexpr std::array<uint32_t, 1> one_item{1};
// Expanded items are searched in pieces of this size, which stay in the cache.
constexpr size_t piece_bytes = 512 * KiB;

}  // namespace

void ItemCursor::start(const Frame& frame, uint64_t first, uint64_t end) {
  frame_ = frame;
  position_ = first;
  size_ = std::min(plain_size(frame), end);
}

std::optional<Frame> ItemCursor::next_items() {
  const uint64_t left = size_ - position_;
  if (left == 0) return std::nullopt;
  if (held_ > 0 || left < width_) {
    const size_t size = std::min<uint64_t>(width_ - held_, left);
    read_frame(frame_, std::exchange(position_, position_ + size), std::span{item_}.subspan(held_, size));
    held_ = (held_ + size) % width_;
    return held_ > 0 ? std::nullopt : std::optional<Frame>{Bytes{ByteView{item_}.first(width_)}};
  }
  uint64_t size = left / width_ * width_;
  const auto advance = [&] { return std::exchange(position_, position_ + size); };
  const auto* runs = std::get_if<Runs>(&frame_);
  const auto* fill = std::get_if<Fill>(&frame_);
  if (runs != nullptr && runs->layout() == Layout{width_, position_} && runs->size - position_ - size < width_) {
    advance();
    return Runs{.size = size, .list = runs->list};
  }
  if (fill != nullptr && width_ % fill->pattern().size() == 0) return fill->part(advance(), size);
  if (fill != nullptr && size > max_expanded_)
    fail(ErrorCode::limit_exceeded, "the output would pass the limit of {} bytes", max_expanded_);

  // Finding a piece's first run takes as long as passing over those before it.
  size = std::min(size, round_up(std::max(piece_bytes, runs ? runs->size / 8 : 0), width_));
  if (const auto* bytes = std::get_if<Bytes>(&frame_)) return Bytes{bytes->plain.subspan(advance(), size)};
  const auto items = items_.reserve(size);
  read_frame(frame_, advance(), items);
  return Bytes{items};
}

std::optional<ItemRuns> ItemCursor::next_runs() {
  const auto items = next_items();
  if (!items) return std::nullopt;
  if (const auto* runs = std::get_if<Runs>(&*items)) return ItemRuns{runs->list};
  if (const auto* bytes = std::get_if<Bytes>(&*items)) return ItemRuns{find_runs(bytes->plain)};
  const auto item = std::span{item_}.first(width_);
  read_frame(*items, 0, item);
  return ItemRuns{{width_, item, one_item}, plain_size(*items) / width_};
}

void ItemCursor::finish() const {
  if (held_ > 0) fail(ErrorCode::invalid_argument, "the data ends {} bytes into an item of {}", held_, width_);
}

RunList ItemCursor::find_runs(ByteView items) {
  const RunStorage storage{runs_, width_, items.size() / width_};
  return storage.first(kernels_for_width(width_).find(items, storage).value_or(0));
}

bool SourceCopier::add_more(FrameBuilder& out) {
  const auto items = items_.next_items();
  if (!items) {
    const auto frame = source_->next();
    frame ? items_.start(*frame) : items_.finish();
    return frame.has_value();
  }
  if (const auto* bytes = std::get_if<Bytes>(&*items)) out.add_bytes(bytes->plain);
  if (const auto* runs = std::get_if<Runs>(&*items)) {
    for (size_t run = 0; run < runs->list.count(); ++run)
      out.add_run(runs->list.value(run).data(), runs->list.lengths[run]);
  }
  if (const auto* fill = std::get_if<Fill>(&*items)) out.add_fill(*fill);
  return true;
}

void for_each_list(RunSource& source, size_t width, const std::function<void(const ItemRuns&)>& visit,
                   uint64_t max_expanded) {
  ItemCursor cursor{width, max_expanded};
  CallbackSink sink{[&](const Frame& frame) {
    for (cursor.start(frame); const auto runs = cursor.next_runs();) visit(*runs);
  }};
  source.write_to(sink);
  cursor.finish();
}

}  // namespace streak
