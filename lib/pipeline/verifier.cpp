#include "pipeline/verifier.hpp"

#include <fmt/core.h>

#include <streak/error.hpp>

#include "engine/reference.hpp"
#include "frame/overloaded.hpp"
#include "io/comparing_sink.hpp"

namespace streak::pipeline {
namespace {

using io::common_prefix;

[[noreturn]] void differ_at(uint64_t offset) {
  throw Error{fmt::format("verification failed: the engine differs from the reference at plain offset {}", offset)};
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

void Verifier::check_plain(ByteView plain, const Frame& frame, uint64_t offset) {
  const ByteView expected = plain_of(frame, plain.size());
  const size_t same = common_prefix(plain, expected);
  if (same < std::max(plain.size(), expected.size())) differ_at(offset + same);
}

void Verifier::check_part(ByteView plain, const Frame& frame, uint64_t frame_offset, uint64_t start) {
  const auto* fill = std::get_if<Fill>(&frame);
  const ByteView expected =
      fill ? plain_of(fill->part(start, plain.size()), plain.size()) : plain_of(frame, 0).subspan(start, plain.size());
  if (const size_t same = common_prefix(plain, expected); same < plain.size()) differ_at(frame_offset + start + same);
}

void Verifier::check_packed(format::Packer& packer, ByteView plain, uint64_t offset) {
  std::optional<Frame> frame;
  try {
    frame = packer.read_back(read_back_);
  } catch (const Error& error) {
    throw Error{
        fmt::format("verification failed: the frame at plain offset {} does not unpack ({})", offset, error.what())};
  }
  check_plain(plain, *frame, offset);
}

ByteView Verifier::plain_of(const Frame& frame, size_t size) {
  const auto of_fill = [&](const Fill& fill) -> ByteView {
    const auto plain = expected_.reserve(std::min<uint64_t>(size, fill.size()));
    const ByteView pattern = fill.pattern();
    for (size_t at = 0; at < plain.size(); ++at)
      plain[at] = at < pattern.size() ? pattern[at] : plain[at - pattern.size()];
    return plain;
  };
  const auto of_runs = [&](const Runs& runs) -> ByteView {
    const auto plain = expected_.reserve(runs.size);
    std::ranges::copy(runs.head, plain.begin());
    engine::reference_kernels.expand(runs.list, runs.layout().items(plain));
    std::ranges::copy(runs.tail, plain.last(runs.tail.size()).begin());
    return plain;
  };
  return std::visit(Overloaded{of_fill, of_runs, [](const Bytes& bytes) { return bytes.plain; }}, frame);
}

}  // namespace streak::pipeline
