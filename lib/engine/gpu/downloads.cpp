#include "engine/gpu/downloads.hpp"

namespace streak::engine::gpu {
namespace {

// A copy engine takes no multiprocessor, but stands idle for some microseconds between two copies.
constexpr size_t least_bytes_for_copy_engine = 512 * KiB;
constexpr size_t bytes_per_block = 64 * KiB;

// They lie in the queue's pinned memory.
void launch(Queue& queue, std::span<DeferredCopy> copies) {
  size_t largest = 0;
  for (const DeferredCopy& copy : copies) largest = std::max(largest, copy.from.size());
  queue.launch([&](cudaStream_t stream) {
    return launch_copies({queue.pinned().for_kernels(copies.data()), copies.size()},
                         divide_up(largest, bytes_per_block), stream);
  });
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
    launch(queue, copies.first(count));
    queue.wait();
    out = std::ranges::copy(staging.first(size), out).out;
    pieces = pieces.subspan(count);
  }
}

void queue_downloads(Queue& queue, std::span<const DeferredCopy> copies) {
  const auto for_kernel = as_span_of<DeferredCopy>(queue.pinned_staging());
  size_t count = 0;
  for (const DeferredCopy& copy : copies) {
    if (copy.from.size() < least_bytes_for_copy_engine) {
      for_kernel[count++] = copy;
    } else {
      queue.copy(Stage::download, copy.to, copy.from);
    }
  }
  launch(queue, for_kernel.first(count));
}

}  // namespace streak::engine::gpu
