#include "pipeline/cell_search.hpp"

namespace streak::pipeline {

void CellSearch::start(const Cell& cell) {
  cell_ = cell;
  // Where it can, the cell passes through the cache in pieces, and is never in memory as a whole.
  const bool in_pieces = setup_->piece_bytes > 0 && cell_.size() > setup_->piece_bytes && !setup_->verify;
  if (!in_pieces || !cell_.is_at_hand()) whole();
  guess_ = times_->time(Stage::detect, [&] { return setup_->framer.guess(subject()); });
  if (!guess_.dense) start_finding();
}

Frame CellSearch::finish() {
  auto runs = guess_.dense ? std::nullopt : finish_finding();
  if (runs && !guess_.sure && reconsider_layout(*runs)) {
    start_finding();
    runs = finish_finding();
  }
  return runs ? frame_of(*runs) : Bytes{whole()};
}

ByteView CellSearch::whole() {
  return times_->time(Stage::read, [&] { return cell_.whole(); });
}

detect::Subject CellSearch::subject() {
  const auto read = [this](size_t at, std::span<std::byte> room) { return cell_.part(at, room); };
  return setup_->framer.subject(cell_.offset(), cell_.size(), read);
}

void CellSearch::start_finding() {
  times_->time(Stage::engine, [&] {
    lane_->start_finding(guess_.layout.width, guess_.layout.items_size(cell_.size()), capacity());
    if (setup_->piece_bytes > 0) {
      add_items_in_pieces();
    } else {
      lane_->add_items(guess_.layout.items(whole()));
    }
  });
}

void CellSearch::add_items_in_pieces() {
  const size_t phase = guess_.layout.phase;
  const size_t end = phase + guess_.layout.items_size(cell_.size());
  std::span<std::byte> room;
  for (size_t at = phase; at < end; at += room.size()) {
    room = times_->time(Stage::wait, [&] { return lane_->piece_room(); });
    const auto read = [&] { return cell_.part(at, room.first(std::min(room.size(), end - at))); };
    if (!lane_->add_items(times_->time(Stage::read, read))) break;
  }
}

std::optional<RunList> CellSearch::finish_finding() {
  const auto runs = times_->time(Stage::wait, [&] { return lane_->finish_finding(); });
  if (setup_->verify) {
    const Layout layout = guess_.layout;
    times_->time(Stage::verify, [&] {
      verifier_->check_found(runs, layout.items(whole()), layout.width, capacity(), cell_.offset() + layout.phase);
    });
  }
  return runs;
}

// True if it has changed.
bool CellSearch::reconsider_layout(const RunList& runs) {
  const auto look = [&] { return detect::second_look(subject(), guess_.layout, runs); };
  const Layout better = times_->time(Stage::detect, look);
  return std::exchange(guess_.layout, better) != better;
}

Frame CellSearch::frame_of(const RunList& list) {
  const size_t tail_size = guess_.layout.tail_size(cell_.size());
  const Runs runs{.size = cell_.size(),
                  .head = cell_.part(0, std::span{head_}.first(guess_.layout.phase)),
                  .list = list,
                  .tail = cell_.part(cell_.size() - tail_size, std::span{tail_}.first(tail_size))};
  return times_->time(Stage::detect, [&] { return setup_->framer.frame_of(runs); });
}

}  // namespace streak::pipeline
