#include "pipeline/verifier.hpp"

#include <fmt/core.h>

#include <streak/error.hpp>

#include "engine/reference.hpp"

namespace streak::pipeline {
namespace {

[[noreturn]] void differ_at(uint64_t offset) {
  throw Error{fmt::format("verification failed: the engine differs from the reference at plain offset {}", offset)};
}

// Where they first differ, or the size.
size_t common_prefix(ByteView a, ByteView b) {
  return static_cast<size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
}

}  // namespace

void Verifier::check_found(const std::optional<RunList>& found, ByteView items, size_t width, size_t capacity,
                           uint64_t offset) {
  const RunRoom room{expected_, width, capacity};
  const auto count = engine::reference_kernels.find(items, room);
  if (!found && !count) return;
  if (!found || !count) differ_at(offset);

  const RunList expected = room.first(*count);
  for (size_t run = 0; run < std::min(found->count(), expected.count()); ++run) {
    const size_t same_bytes = common_prefix(found->value(run), expected.value(run));
    if (same_bytes < width) differ_at(offset + same_bytes);
    offset += std::min(found->lengths[run], expected.lengths[run]) * width;
    if (found->lengths[run] != expected.lengths[run]) differ_at(offset);
  }
  if (found->count() != expected.count()) differ_at(offset);
}

void Verifier::check_expanded(ByteView items, const RunList& runs, uint64_t offset) {
  const auto expected = expected_.reserve(items.size());
  engine::reference_kernels.expand(runs, expected);
  if (const size_t same = common_prefix(items, expected); same < items.size()) differ_at(offset + same);
}

}  // namespace streak::pipeline
