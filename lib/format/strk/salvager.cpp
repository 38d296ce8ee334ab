#include "format/strk/salvager.hpp"

#include <streak/error.hpp>

#include "format/strk/scanner.hpp"
#include "format/strk/unpack.hpp"

namespace streak::strk {
namespace {

// Outside the payloads.
std::optional<std::string> first_fault(const io::Source& source) try {
  scan_whole(source);
  return std::nullopt;
} catch (const Error& error) {
  return error.what();
}

}  // namespace

class Salvager::Unpacker final : public format::Unpacker {
 public:
  explicit Unpacker(Salvager& salvager) : salvager_{&salvager} {}

  std::optional<uint64_t> take() override {
    const Survey& survey = salvager_->survey_;
    const FoundFrame* next =
        salvager_->next_frame_ < survey.frames.size() ? &survey.frames[salvager_->next_frame_] : nullptr;
    range_.start = salvager_->plain_offset_;
    const uint64_t gap = (next ? next->plain_offset : survey.plain_size) - range_.start;
    frame_ = gap == 0 ? next : nullptr;
    range_.length = frame_ ? frame_->header.size : gap;
    if (frame_) ++salvager_->next_frame_;
    salvager_->plain_offset_ += range_.length;
    return range_.length > 0 ? std::optional{range_.length} : std::nullopt;
  }

  Frame unpack(Buffer& room) override {
    if (const auto frame = frame_ && !frame_->is_cut ? try_unpacking(room) : std::nullopt) return *frame;
    const std::scoped_lock lock{salvager_->mutex_};
    salvager_->lost_.push_back(range_);
    return Fill{std::array{std::byte{0}}, range_.length};
  }

 private:
  std::optional<Frame> try_unpacking(Buffer& room) try {
    const io::Claim claim{.offset = frame_->position + header_bytes, .size = frame_->header.payload_size};
    const ByteView payload = salvager_->source_->fetch(claim, payload_.reserve_whole(claim.size));
    return unpack_frame({frame_->header, payload}, frame_->position, room, tools_);
  } catch (const Error&) {
    return std::nullopt;
  }

  Salvager* salvager_;
  const FoundFrame* frame_ = nullptr;  // Null for a gap.
  io::Range range_;
  Buffer payload_;
  UnpackingTools tools_;
};

Salvager::Salvager(io::Source& source) : source_{&source} {
  if (!source.size()) source_ = &held_.emplace(io::read_all(source));
  survey_ = survey(*source_);
  const auto fault = first_fault(*source_);
  if (fault && survey_.frames.empty()) throw Error{*fault + "; no frame is left to salvage"};
  if (fault) survey_.doubts.insert(survey_.doubts.begin(), *fault);
}

std::unique_ptr<format::Unpacker> Salvager::make_unpacker() { return std::make_unique<Unpacker>(*this); }

std::vector<io::Range> Salvager::lost() const {
  std::vector<io::Range> sorted = lost_;
  std::ranges::sort(sorted, {}, &io::Range::start);
  std::vector<io::Range> joined;
  for (const io::Range& range : sorted) {
    if (joined.empty() || joined.back().end() != range.start) joined.push_back({range.start, 0});
    joined.back().length += range.length;
  }
  return joined;
}

}  // namespace streak::strk
