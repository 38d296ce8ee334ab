#include "container/salvage.hpp"

#include <map>
#include <set>
#include <utility>

#include "container/record_finder.hpp"
#include "container/scanner.hpp"
#include "support/error.hpp"

namespace streak::container {
namespace {

// The values that the chain takes in the stream that this end record closes, as far as its trailer still states them.
std::set<uint64_t> chains_in_trailer(io::Source& source, const EndHeader& end, uint64_t stream_end) {
  std::set<uint64_t> chains{end.stream_check};
  try {
    const Index index = read_index(source, end, stream_end).value_or(Index{});
    for (const Totals& entry : index.entries) chains.insert(entry.chain);
  } catch (const Error&) {
    return chains;  // The index lies in a bad sector.
  }
  return chains;
}

// The position of a first frame that leads to one of `chains`, and after which no frame goes back.
std::optional<uint64_t> proven_start(std::span<const Record> records, const std::set<uint64_t>& chains) {
  std::optional<uint64_t> proven;
  uint64_t start = 0;
  uint64_t reached = 0;
  IndexBuilder builder;
  for (const Record& record : records) {
    if (const auto* attributes = std::get_if<AttributesHeader>(&record.header)) {
      std::tie(start, builder) = std::pair{record.position, IndexBuilder{}};
      builder.add(*attributes);
    }
    const auto* frame = std::get_if<FrameHeader>(&record.header);
    if (!frame) continue;
    if (frame->offset < std::exchange(reached, frame->plain_end())) proven.reset();
    const bool follows_attributes = builder.totals().encoded_size > 0 && builder.totals().plain_size == 0;
    if (frame->offset == 0 && !follows_attributes)
      std::tie(start, builder) = std::pair{record.position, IndexBuilder{}};
    builder.add(*frame);
    if (chains.contains(builder.totals().chain)) proven = start;
  }
  return proven;
}

// Sorts records into streams. A header does not name its stream, so where an end record is lost, that takes judging.
class StreamSorter {
 public:
  explicit StreamSorter(io::Source& source) : source_{&source} {}

  // The records up to an end record, or up to the file's end.
  void add(std::span<const Record> records) {
    const auto* end = std::get_if<EndHeader>(&records.back().header);
    if (!end) {
      add_frames(records, 0);
      return;
    }
    const uint64_t stream_end = records.back().end();
    if (is_a_repeated_end(records, *end)) {
      note_gap(stream_end);
    } else {
      // Bytes that were put in or taken out move the start that an end record states.
      const auto proven = proven_start(records, chains_in_trailer(*source_, *end, stream_end));
      const uint64_t start = proven.value_or(stream_end - std::min(end->encoded_size, stream_end));
      add_frames(records, start);
      if (!proven) note_wrong_size(stream_end - first_position_, end->encoded_size);
      note_gap(start);
      close_stream(end);
    }
    last_end_ = *end;
    streams_end_ = first_position_ = stream_end;
  }

  Recovery finish(uint64_t file_size) {
    if (frames_.empty()) {
      note_gap(file_size);
    } else {
      close_stream(nullptr);
    }
    return std::move(recovery_);
  }

 private:
  // `start` is where the last of their streams is thought to begin.
  void add_frames(std::span<const Record> records, uint64_t start) {
    for (uint64_t last_end = 0; const Record& record : records) {
      const bool could_hold_an_end = record.follows_damage && last_end + header_bytes <= start;
      if (!frames_.empty() && ((could_hold_an_end && start <= record.position) || cannot_belong(record))) {
        close_stream(nullptr);
        first_position_ = std::min(start, record.position);
      }
      if (const auto* frame = std::get_if<FrameHeader>(&record.header)) add_frame(*frame, record);
      if (const auto* attributes = std::get_if<AttributesHeader>(&record.header)) {
        note_gap(record.position);
        attributes_ = *attributes;
      }
      last_end = record.is_cut ? record.position + header_bytes : record.end();
    }
  }

  // It has no frames, and no space for them.
  bool is_a_repeated_end(std::span<const Record> records, const EndHeader& end) const {
    const auto is_frame = [](const Record& record) { return std::holds_alternative<FrameHeader>(record.header); };
    return last_end_ && to_bytes(end) == to_bytes(*last_end_) && std::ranges::none_of(records, is_frame) &&
           records.back().end() - first_position_ < end.encoded_size;
  }

  // Unless it is a frame that was repeated, or moved as a whole.
  bool cannot_belong(const Record& record) const {
    const auto* frame = std::get_if<FrameHeader>(&record.header);
    if (!frame) return std::holds_alternative<AttributesHeader>(record.header);
    const auto later = frames_.lower_bound(frame->offset);
    if (later != frames_.end() && to_bytes(later->second.header) == to_bytes(*frame))
      return record.follows_damage && frame->offset == 0;
    const bool overlaps_earlier =
        later != frames_.begin() && std::prev(later)->second.header.plain_end() > frame->offset;
    return overlaps_earlier || (later != frames_.end() && (record.follows_damage || later->first < frame->plain_end()));
  }

  void add_frame(const FrameHeader& frame, const Record& record) {
    if (frames_.empty() && frame.offset == 0) note_gap(record.position);
    if (frame.offset > max_plain_bytes - frame.size) return;
    const FoundFrame found{.header = frame, .position = record.position, .is_cut = record.is_cut};
    frames_.emplace(frame.offset, found);
  }

  void note_gap(uint64_t next_start) {
    if (streams_end_ && *streams_end_ < next_start) {
      warn_of_gap(fmt::format("the {} bytes at offset {} belong to no stream, and may have been one",
                              next_start - *streams_end_, *streams_end_));
    }
    streams_end_.reset();
  }

  // Damage that takes away or repeats the join of two streams can look like damage inside one.
  void note_wrong_size(uint64_t found_size, uint64_t stated_size) {
    if (found_size == stated_size) return;
    uint64_t unbroken = 0;
    for (const auto& [offset, frame] : frames_) {
      if (offset != unbroken) break;
      unbroken = frame.header.plain_end();
      if (frame.is_cut) break;
    }
    recovery_.warnings.push_back(fmt::format(
        "a stream of {} bytes has {}: if files were joined, the frames from plain offset {} on may be out of place",
        stated_size, found_size, recovery_.plain_size + unbroken));
  }

  void close_stream(const EndHeader* end) {
    const uint64_t reached = frames_.empty() ? 0 : frames_.rbegin()->second.header.plain_end();
    const uint64_t size = std::max(reached, end ? end->plain_size : 0);
    if (size > max_plain_bytes - recovery_.plain_size) fail(ErrorCode::limit_exceeded, "{}", too_many_plain_bytes);
    IndexBuilder builder;
    if (const auto attributes = std::exchange(attributes_, std::nullopt)) builder.add(*attributes);
    for (auto& [offset, frame] : frames_) {
      builder.add(frame.header);
      frame.plain_offset = recovery_.plain_size + offset;
      recovery_.frames.push_back(frame);
    }
    if (end && builder.totals().plain_size == size && builder.totals().chain != end->stream_check) {
      recovery_.warnings.push_back(fmt::format(
          "the frames from plain offset {} on are whole, but one is from another file, or their attributes are lost",
          recovery_.plain_size));
    }
    recovery_.plain_size += size;
    if (!end) warn_of_gap("a stream's end is lost");
    frames_.clear();
    streams_end_.reset();
  }

  void warn_of_gap(std::string_view cause) {
    recovery_.warnings.push_back(fmt::format(
        "{}: more may be missing at plain offset {}, and has no zeros in its place", cause, recovery_.plain_size));
  }

  io::Source* source_;
  Recovery recovery_;
  std::map<uint64_t, FoundFrame> frames_;       // Of the open stream, by their offset in it.
  uint64_t first_position_ = 0;                 // Of the open stream, as far as is known.
  std::optional<AttributesHeader> attributes_;  // Of the open stream.
  std::optional<EndHeader> last_end_;
  std::optional<uint64_t> streams_end_ = 0;  // Where the next stream should start, until that has been checked.
};

}  // namespace

Recovery recover_frames(io::Source& source) {
  StreamSorter sorter{source};
  std::vector<Record> records;
  for (RecordFinder finder{source}; const auto record = finder.next();) {
    records.push_back(*record);
    if (std::holds_alternative<EndHeader>(record->header)) sorter.add(std::exchange(records, {}));
  }
  if (!records.empty()) sorter.add(records);
  Recovery recovery = sorter.finish(source.size().value_or(0));
  try {
    scan_whole(source);
  } catch (const Error& error) {
    if (recovery.frames.empty()) fail(error.code(), "{}; no frame is left to salvage", error.what());
    recovery.warnings.insert(recovery.warnings.begin(), error.what());
  }
  return recovery;
}

}  // namespace streak::container
