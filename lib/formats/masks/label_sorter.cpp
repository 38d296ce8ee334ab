#include "formats/masks/label_sorter.hpp"

#include <queue>

#include "formats/masks/mask.hpp"

namespace streak::formats {
namespace {

constexpr size_t runs_per_batch = size_t{1} << 14;

void put_varint(std::string& packed, uint64_t number) {
  for (; number >= 0x80; number >>= 7) packed += static_cast<char>(number | 0x80);
  packed += static_cast<char>(number);
}

uint64_t take_varint(std::string_view& packed) {
  uint64_t number = 0;
  for (size_t shift = 0;; shift += 7) {
    const uint64_t byte = static_cast<uint8_t>(packed.front());
    packed.remove_prefix(1);
    number |= (byte & 0x7F) << shift;
    if (byte < 0x80) return number;
  }
}

}  // namespace

void LabelSorter::OpenMask::add(uint64_t start, uint64_t count) {
  append(counts, false, start - end);
  append(counts, true, count);
  end = start + count;
}

void LabelSorter::add(uint64_t label, uint64_t start, uint64_t count) {
  if (++runs_ > max_mask_runs) fail(ErrorCode::limit_exceeded, "a label map has over {} runs", max_mask_runs);
  open_batch_[label].add(start, count);
  if (runs_ % runs_per_batch == 0) pack_batch();
}

void LabelSorter::pack_batch() {
  std::string& packed = batches_.emplace_back();
  for (uint64_t last = 0; const auto& [label, mask] : std::exchange(open_batch_, {})) {
    put_varint(packed, label - std::exchange(last, label));
    put_varint(packed, mask.counts.size());
    for (const uint64_t count : mask.counts) put_varint(packed, count);
  }
  packed.shrink_to_fit();
}

void LabelSorter::take_masks(uint64_t area, const std::function<void(uint64_t label, Counts counts)>& visit) {
  pack_batch();
  std::vector<std::string_view> rests{batches_.begin(), batches_.end()};
  // A batch's next label, and its index: of equal labels, the earlier runs come first.
  using Head = std::pair<uint64_t, size_t>;
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
  const auto advance = [&](uint64_t label, size_t batch) {
    if (!rests[batch].empty()) heads.emplace(label + take_varint(rests[batch]), batch);
  };
  for (size_t batch = 0; batch < rests.size(); ++batch) advance(0, batch);

  for (OpenMask mask; !heads.empty();) {
    const auto [label, batch] = heads.top();
    heads.pop();
    std::string_view& rest = rests[batch];
    for (uint64_t left = take_varint(rest), end = 0; left > 0; left -= 2) {
      const uint64_t start = end + take_varint(rest);
      mask.add(start, take_varint(rest));
      end = mask.end;
    }
    advance(label, batch);
    if (!heads.empty() && heads.top().first == label) continue;
    append(mask.counts, false, area - mask.end);
    visit(label, std::exchange(mask, {}).counts);
  }
  batches_.clear();
  runs_ = 0;
}

}  // namespace streak::formats
