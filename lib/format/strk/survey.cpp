#include "format/strk/survey.hpp"

#include <map>
#include <utility>

#include "format/cursor.hpp"
#include "format/strk/ledger.hpp"
#include "format/strk/record_finder.hpp"

namespace streak::strk {
namespace {

// Sorts records into streams. A header does not name its stream, so where an end record is lost, that takes judging.
class Surveyor {
 public:
  // The records up to an end record, or up to the file's end.
  void add(std::span<const Record> records) {
    const auto* end = std::get_if<EndHeader>(&records.back().header);
    const uint64_t stated_start = end ? records.back().end() - std::min(end->encoded_size, records.back().end()) : 0;
    for (const Record& record : records) {
      const bool at_stated_start =
          record.follows_damage && last_position_ < stated_start && stated_start <= record.position;
      if (!frames_.empty() && (at_stated_start || cannot_belong(record))) close_stream(nullptr);
      if (const auto* frame = std::get_if<FrameHeader>(&record.header)) add_frame(*frame, record);
      last_position_ = record.position;
    }
    if (!end) return;
    note_gap(stated_start);
    close_stream(end);
    streams_end_ = records.back().end();
  }

  Survey finish(uint64_t file_size) {
    if (frames_.empty()) {
      note_gap(file_size);
    } else {
      close_stream(nullptr);
    }
    return std::move(survey_);
  }

 private:
  // Unless it is a frame that was repeated, or moved as a whole.
  bool cannot_belong(const Record& record) const {
    const auto* frame = std::get_if<FrameHeader>(&record.header);
    if (!frame) return false;
    const auto later = frames_.lower_bound(frame->offset);
    if (later != frames_.end() && to_bytes(later->second.header) == to_bytes(*frame))
      return record.follows_damage && frame->offset == 0;
    const bool overlaps_earlier = later != frames_.begin() && plain_end(std::prev(later)->second) > frame->offset;
    return overlaps_earlier ||
           (later != frames_.end() && (record.follows_damage || later->first < frame->offset + frame->size));
  }

  void add_frame(const FrameHeader& frame, const Record& record) {
    if (frames_.empty() && frame.offset == 0) note_gap(record.position);
    if (frame.offset > max_plain_bytes - frame.size) return;
    const FoundFrame found{.header = frame, .position = record.position, .is_cut = record.is_cut};
    frames_.emplace(frame.offset, found);
  }

  void note_gap(uint64_t next_start) {
    if (streams_end_ && *streams_end_ < next_start) {
      doubt(fmt::format("the {} bytes at offset {} belong to no stream, and may have been one",
                        next_start - *streams_end_, *streams_end_));
    }
    streams_end_.reset();
  }

  void close_stream(const EndHeader* end) {
    const uint64_t reached = frames_.empty() ? 0 : plain_end(frames_.rbegin()->second);
    const uint64_t size = std::max(reached, end ? end->plain_size : 0);
    if (size > max_plain_bytes - survey_.plain_size) throw Error{too_many_plain_bytes};
    Ledger ledger;
    for (auto& [offset, frame] : frames_) {
      ledger.add(frame.header);
      frame.plain_offset = survey_.plain_size + offset;
      survey_.frames.push_back(frame);
    }
    if (end && ledger.totals().plain_size == size && ledger.totals().chain != end->stream_check) {
      survey_.doubts.push_back(fmt::format("the frames from plain offset {} on are whole, but one is from another file",
                                           survey_.plain_size));
    }
    survey_.plain_size += size;
    if (!end) doubt("a stream's end is lost");
    frames_.clear();
    streams_end_.reset();
  }

  void doubt(std::string_view cause) {
    survey_.doubts.push_back(fmt::format("{}: more may be missing at plain offset {}, and has no zeros in its place",
                                         cause, survey_.plain_size));
  }

  static uint64_t plain_end(const FoundFrame& frame) { return frame.header.offset + frame.header.size; }

  Survey survey_;
  std::map<uint64_t, FoundFrame> frames_;  // Of the open stream, by their offset in it.
  uint64_t last_position_ = 0;
  std::optional<uint64_t> streams_end_ = 0;  // Where the next stream should start, until that has been checked.
};

}  // namespace

Survey survey(const io::Source& source) {
  Surveyor surveyor;
  std::vector<Record> records;
  for (RecordFinder finder{source}; const auto record = finder.next();) {
    records.push_back(*record);
    if (std::holds_alternative<EndHeader>(record->header)) surveyor.add(std::exchange(records, {}));
  }
  if (!records.empty()) surveyor.add(records);
  return surveyor.finish(source.size().value_or(0));
}

}  // namespace streak::strk
