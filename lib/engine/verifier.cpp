#include "engine/verifier.hpp"

#include "runs/kernels.hpp"
#include "support/error.hpp"

namespace streak::engine {
namespace {

[[noreturn]] void differ_at(uint64_t offset) {
  fail(ErrorCode::verification, "verification failed: the engine differs from the reference at plain offset {}",
       offset);
}

}  // namespace

void Verifier::check_found(const std::optional<RunList>& found, size_t most_runs, ByteView plain, Layout layout,
                           uint64_t offset) {
  const size_t width = layout.width;
  const RunStorage storage{expected_, width, most_runs};
  const auto count = reference_kernels.find(layout.items(plain), storage);
  offset += layout.phase;
  if (!found && !count) return;
  if (!found || !count) differ_at(offset);
  const RunList expected = storage.first(*count);
  for (size_t run = 0; run < std::min(found->count(), expected.count()); ++run) {
    const size_t same_bytes = common_prefix(found->value(run), expected.value(run));
    if (same_bytes < width) differ_at(offset + same_bytes);
    offset += std::min(found->lengths[run], expected.lengths[run]) * width;
    if (found->lengths[run] != expected.lengths[run]) differ_at(offset);
  }
  if (found->count() != expected.count()) differ_at(offset);
}

void Verifier::check_plain(ByteView plain, const Frame& frame, uint64_t offset, uint64_t start) {
  const size_t size = std::min<uint64_t>(plain.size(), plain_size(frame) - start);
  const size_t same = common_prefix(plain, expected_part(frame, start, size));
  if (same < plain.size()) differ_at(offset + start + same);
}

ByteView Verifier::expected_part(const Frame& frame, uint64_t start, size_t size) {
  if (const auto* bytes = std::get_if<Bytes>(&frame)) return bytes->plain.subspan(start, size);
  if (const auto* runs = std::get_if<Runs>(&frame)) {
    const auto plain = expected_.reserve(runs->size);
    expand_frame(*runs, plain, reference_kernels);
    return plain.subspan(start, size);
  }
  const ByteView pattern = std::get<Fill>(frame).pattern();
  const auto plain = expected_.reserve(size);
  for (size_t at = 0; at < size; ++at) {
    plain[at] = at < pattern.size() ? pattern[(start + at) % pattern.size()] : plain[at - pattern.size()];
  }
  return plain;
}

}  // namespace streak::engine
