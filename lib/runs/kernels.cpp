#include "runs/kernels.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace streak {
namespace {

std::optional<size_t> find_wide(ByteView items, const RunStorage& storage) {
  const size_t width = storage.width;
  size_t count = 0;
  for (size_t at = 0; at < items.size(); at += width) {
    if (at == 0 || std::memcmp(&items[at], &items[at - width], width) != 0) {
      if (count == storage.lengths.size()) return std::nullopt;
      std::memcpy(&storage.values[count * width], &items[at], width);
      storage.lengths[count++] = 0;
    }
    ++storage.lengths[count - 1];
  }
  return count;
}

void expand_wide(const RunList& runs, std::span<std::byte> items) {
  for (size_t run = 0, at = 0; run < runs.count(); ++run) {
    for (uint32_t left = runs.lengths[run]; left > 0; --left, at += runs.width)
      std::memcpy(&items[at], runs.value(run).data(), runs.width);
  }
}

}  // namespace

HostKernels kernels_for_width(size_t width) {
  return width <= max_width ? best_simd_kernels() : HostKernels{"wide", find_wide, expand_wide};
}

void expand_frame(const Runs& runs, std::span<std::byte> plain, const HostKernels& kernels) {
  std::ranges::copy(runs.head, plain.begin());
  kernels.expand(runs.list, runs.layout().items(plain));
  std::ranges::copy(runs.tail, plain.last(runs.tail.size()).begin());
}

void read_runs(const Runs& runs, RunPlace place, size_t start, std::span<std::byte> out) {
  const RunList& list = runs.list;
  const size_t end = start + out.size();
  const size_t tail_start = runs.size - runs.tail.size();
  const auto take = [&](size_t until) {
    const size_t size = std::min(until, end) - std::min({until, end, start});
    start += size;
    return std::exchange(out, out.subspan(size)).first(size);
  };
  const auto copy = [&](ByteView bytes, size_t bytes_start) {
    const size_t from = start - bytes_start;
    if (const auto to = take(bytes_start + bytes.size()); !to.empty()) copy_into(to, bytes.subspan(from, to.size()));
  };
  copy(runs.head, 0);
  size_t run = place.run;
  size_t run_end = runs.head.size() + place.end * list.width;
  const auto write_cut_run = [&] {
    std::array<std::byte, max_width> pattern{};
    const ByteView value = list.value(run);
    std::ranges::rotate_copy(value, value.subspan((start - runs.head.size()) % list.width).begin(), pattern.begin());
    repeat_into(take(run_end), ByteView{pattern}.first(list.width));
  };
  if (!out.empty() && start < tail_start) {
    while (run_end <= start) run_end += list.lengths[++run] * list.width;
    write_cut_run();
    const size_t first = ++run;
    for (; run < list.count() && run_end + list.lengths[run] * list.width <= end; ++run) {
      run_end += list.lengths[run] * list.width;
    }
    if (run > first) best_simd_kernels().expand(list.part(first, run - first), take(run_end));
    if (run < list.count() && !out.empty()) {
      run_end = end;
      write_cut_run();
    }
  }
  copy(runs.tail, tail_start);
}

void read_frame(const Frame& frame, uint64_t start, std::span<std::byte> out) {
  if (const auto* fill = std::get_if<Fill>(&frame)) repeat_into(out, fill->part(start, out.size()).pattern());
  if (const auto* bytes = std::get_if<Bytes>(&frame)) copy_into(out, bytes->plain.subspan(start, out.size()));
  if (const auto* runs = std::get_if<Runs>(&frame)) read_runs(*runs, {0, runs->list.lengths[0]}, start, out);
}

}  // namespace streak
