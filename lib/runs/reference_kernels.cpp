#include "runs/kernels.hpp"

namespace streak {
namespace {

bool repeats_previous_item(ByteView items, size_t at, size_t width) {
  if (at == 0) return false;
  for (size_t i = at; i < at + width; ++i) {
    if (items[i] != items[i - width]) return false;
  }
  return true;
}

std::optional<size_t> find(ByteView items, const RunStorage& storage) {
  size_t runs = 0;
  for (size_t at = 0; at < items.size(); at += storage.width) {
    if (repeats_previous_item(items, at, storage.width)) {
      ++storage.lengths[runs - 1];
      continue;
    }
    if (runs == storage.lengths.size()) return std::nullopt;
    for (size_t i = 0; i < storage.width; ++i) storage.values[runs * storage.width + i] = items[at + i];
    storage.lengths[runs] = 1;
    ++runs;
  }
  return runs;
}

void expand(const RunList& runs, std::span<std::byte> items) {
  size_t at = 0;
  for (size_t run = 0; run < runs.count(); ++run) {
    const ByteView value = runs.value(run);
    for (uint32_t copies = runs.lengths[run]; copies > 0; --copies) {
      for (const std::byte byte : value) items[at++] = byte;
    }
  }
}

}  // namespace

const HostKernels reference_kernels{.name = "scalar", .find = find, .expand = expand};

}  // namespace streak
