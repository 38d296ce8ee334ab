// Brings many pieces of device memory to the host. One launch takes as long as one small copy.
#pragma once

#include "engine/gpu/queue.hpp"

namespace streak::engine::gpu {

// As Worker::gather.
void gather_pieces(Queue& queue, std::span<const ByteView> pieces, std::byte* out);

// As Worker::start_downloads, for no more than a batch's frames. The queue's pinned staging is in use until it is idle.
void queue_downloads(Queue& queue, std::span<const DeferredCopy> copies);

}  // namespace streak::engine::gpu
