#include "engine/gpu/downloads.hpp"

namespace streak::engine::gpu {
namespace {

// A copy engine stands idle for some microseconds between two copies. But while a kernel stores across the bus, no
// other stream can launch one.
constexpr size_t least_bytes_for_copy_engine = 512 * KiB;
constexpr size_t bytes_per_block = 32 * KiB;

// They lie in the queue's pinned memory.
void launch(Queue& queue, std::span<DeferredCopy> copies) {
  size_t largest = 0;
  for (const DeferredCopy& copy : copies) largest = std::max(largest, copy.from.size());
  queue.launch([&](cudaStream_t stream) {
    return launch_copies({queue.pinned().for_kernels(copies.data()), copies.size()},
                         divide_up(largest, bytes_per_block), stream);
  });
}

// Calls visit(parts, size, is_joined) for each stretch of copies whose targets follow on from each other. Many short
// ones are joined on the device, so that a copy engine can take them.
template <class Visit>
void for_each_stretch(std::span<const DeferredCopy> copies, const Visit& visit) {
  while (!copies.empty()) {
    size_t count = 0;
    size_t size = 0;
    for (; count < copies.size() && copies[count].to == copies.front().to + size; ++count)
      size += copies[count].from.size();
    visit(copies.first(count), size, size >= least_bytes_for_copy_engine && size / count < least_bytes_for_copy_engine);
    copies = copies.subspan(count);
  }
}

}  // namespace

void gather_pieces(Queue& queue, std::span<const ByteView> pieces, std::byte* out) {
  constexpr size_t most_rows = UINT16_MAX;  // Of a grid.
  const auto copies = as_span_of<DeferredCopy>(queue.pinned_exchange());
  const auto staging = queue.pinned_staging();
  while (!pieces.empty()) {
    size_t count = 0;
    size_t size = 0;
    for (; count < std::min({pieces.size(), copies.size(), most_rows}) && size + pieces[count].size() <= staging.size();
         ++count) {
      copies[count] = {pieces[count], queue.pinned().for_kernels(staging.data() + size)};
      size += pieces[count].size();
    }
    if (count == 0) throw std::logic_error{"a piece is larger than the staging buffer"};
    launch(queue, copies.first(count));
    queue.wait();
    out = std::ranges::copy(staging.first(size), out).out;
    pieces = pieces.subspan(count);
  }
}

void queue_downloads(Queue& queue, std::span<const DeferredCopy> copies) {
  const auto for_kernel = as_span_of<DeferredCopy>(queue.pinned_staging());
  size_t count = 0;
  size_t joined_bytes = 0;
  for_each_stretch(copies, [&](auto /*parts*/, size_t size, bool is_joined) { joined_bytes += is_joined ? size : 0; });
  BumpAllocator joined{joined_bytes > 0 ? queue.device_staging.reserve(joined_bytes) : std::span<std::byte>{}};
  std::vector<DeferredCopy> for_copy_engine;
  for_each_stretch(copies, [&](std::span<const DeferredCopy> parts, size_t size, bool is_joined) {
    const auto whole = joined.allocate(is_joined ? size : 0);
    if (is_joined) for_copy_engine.push_back({whole, parts.front().to});
    for (const auto [from, to] : parts) {
      if (is_joined) {
        for_kernel[count++] = {from, whole.data() + (to - parts.front().to)};
      } else if (from.size() >= least_bytes_for_copy_engine) {
        for_copy_engine.push_back({from, to});
      } else if (from.data() != to) {
        for_kernel[count++] = {from, to};
      }
    }
  });
  launch(queue, for_kernel.first(count));
  for (const auto [from, to] : for_copy_engine) queue.copy(Stage::download, to, from);
}

}  // namespace streak::engine::gpu
