// The last steps of encoding on a GPU, which send the host each frame's header and data.
#include "codec/gpu_checksum.cuh"
#include "engine/gpu/encode_steps.cuh"

namespace streak::engine::gpu {
namespace {

using codec::linked::PayloadWriter;
using Kind = EncodeResult::Kind;

// Of the lengths, the values, the head and the tail.
__device__ uint32_t list_size(const FrameState& state) {
  return static_cast<uint32_t>(state.runs.count * (sizeof(uint32_t) + state.runs.width) + state.head().size() +
                               state.tail().size());
}

// With zeros after the last byte.
__device__ uint32_t list_word_at(const FrameState& state, uint32_t index) {
  const WordRuns& runs = state.runs;
  if (index < runs.count) return runs.length(static_cast<int32_t>(index));
  const auto byte_at = [&](uint32_t at) -> uint32_t {
    if (at < runs.count * runs.width) return runs.value_byte(at / runs.width, at % runs.width);
    return std::to_integer<uint32_t>(state.odd_byte(at - runs.count * runs.width));
  };
  uint32_t word = 0;
  unrolled<4>([&](uint32_t byte) { word |= byte_at(4 * (index - runs.count) + byte) << 8 * byte; });
  return word;
}

// Whether any of its bytes does. `next_word()` is seldom called.
template <class NextWord>
__device__ bool starts_sync_word(uint32_t word, const NextWord& next_word) {
  const auto matches = [word](uint32_t byte, uint32_t next, uint32_t mask) {
    return ((__funnelshift_r(word, next, 8 * byte) ^ codec::sync_word) & mask) == 0;
  };
  bool is_begun = false;
  unrolled<4>([&](uint32_t byte) { is_begun |= matches(byte, 0, UINT32_MAX >> 8 * byte); });
  if (!is_begun) return false;
  const uint32_t next = next_word();
  bool is_match = false;
  unrolled<4>([&](uint32_t byte) { is_match |= matches(byte, next, UINT32_MAX); });
  return is_match;
}

// For a frame that is not a fill, and needs no further turn. One thread calls it.
__device__ void bitpack_or_store(FrameState& state) {
  EncodeResult& result = state.job.result;
  const ByteView plain = state.job.plain;
  const bool is_packed = state.has_several_runs() && state.payload_size < plain.size();
  result.kind = Kind::packed;
  result.coding = is_packed ? codec::Coding::bitpacked : codec::Coding::stored;
  result.data = is_packed ? state.rest.next : plain.data();
  result.size = is_packed ? state.payload_size : plain.size();
}

__global__ void __launch_bounds__(ThreadBlock::size, 2) result_kernel(const __grid_constant__ EncodeLaunch launch) {
  __shared__ SharedCopy<FrameState> copy;
  wait_for_kernel_before();
  copy.load(own_state(launch));
  FrameState& state = copy.get();
  const uint32_t payload_size = state.is_to_be_linked() ? writer_for(state).write_start() : 0;
  __syncthreads();
  ThreadBlock::once([&] {
    EncodeResult& result = state.job.result;
    if (payload_size > 0) {
      const PayloadWriter writer = writer_for(state);
      result.kind = Kind::packed;
      result.coding = codec::Coding::linked;
      launch.jobs[blockIdx.y].content_check = writer.content_check();
      result.data = reinterpret_cast<const std::byte*>(writer.words());
      result.size = payload_size;
    } else if (launch.level.bitpacks() && (result.kind == Kind::dense || state.has_several_runs())) {
      bitpack_or_store(state);
    } else if (result.kind == Kind::runs) {
      result.data = state.rest.next;
      result.size = list_size(state);
    }
    memcpy(result.start.data(), state.job.plain.data(), min_of(result.start.size(), state.job.plain.size()));
  });
  static_assert(sizeof(EncodeResult) % sizeof(uint64_t) == 0);
  if (const uint32_t word = ThreadBlock::rank(); word < sizeof(EncodeResult) / sizeof(uint64_t)) {
    reinterpret_cast<uint64_t*>(&launch.jobs[blockIdx.y].result)[word] =
        reinterpret_cast<const uint64_t*>(&state.job.result)[word];
  }
  copy.store(own_state(launch));
}

// The last of the blocks to finish signals the host.
__device__ void hash_payload(FrameState& state, Share blocks, EncodeJob& reply) {
  const EncodeResult& result = state.job.result;
  const codec::CheckedPieces pieces{result.coding, {result.data, result.size}};
  if (blocks.index >= pieces.count()) return;
  for (uint32_t piece = blocks.index; piece < pieces.count(); piece += blocks.count)
    codec::add_checksum(pieces, piece, state.payload_check);
  if (is_last_to_finish(min_of(blocks.count, pieces.count()), state.hashes_finished) && ThreadBlock::rank() == 0)
    reply.content_check = DeviceAtomic<uint64_t>{state.payload_check}.load(cuda::memory_order_relaxed);
}

// Sends the data to the output if it fits, and searches a payload for the sync word.
__global__ void __launch_bounds__(ThreadBlock::size, 2) output_kernel(const __grid_constant__ EncodeLaunch launch) {
  wait_for_kernel_before();
  FrameState& state = own_state(launch);
  const EncodeResult& result = state.job.result;
  if (result.kind != Kind::packed && result.kind != Kind::runs) return;
  const ByteView data{result.data, result.size};
  const auto size = static_cast<uint32_t>(result.size);
  const bool lies_whole = result.kind == Kind::packed && result.coding != codec::Coding::linked;
  EncodeJob& reply = launch.jobs[blockIdx.y];
  // Half of the blocks hash, if there is a payload for it.
  const uint32_t hashing_blocks = launch.level.bitpacks() ? gridDim.x / 2 : 0;
  if (blockIdx.x < hashing_blocks) {
    if (lies_whole && size >= codec::least_gpu_checksum_bytes) hash_payload(state, {blockIdx.x, hashing_blocks}, reply);
    return;
  }
  std::byte* in_place = lies_whole ? nullptr : const_cast<std::byte*>(result.data);
  auto* to = reinterpret_cast<uint32_t*>(size <= state.job.output.size() ? state.job.output.data() : in_place);
  // Neighbouring threads store neighbouring words, since they may cross the bus.
  const auto write = [&](const auto& word_at) {
    for (uint32_t index = (blockIdx.x - hashing_blocks) * ThreadBlock::size + ThreadBlock::rank(); 4 * index < size;
         index += (gridDim.x - hashing_blocks) * ThreadBlock::size) {
      const uint32_t word = word_at(index);
      if (to != nullptr) to[index] = word;
      if (starts_sync_word(word, [&] { return word_at(index + 1); })) reply.has_sync_word = 1;
    }
  };
  if (lies_whole) {
    write([data](uint32_t index) { return load_four(data, 4 * index); });
  } else if (result.kind == Kind::packed) {
    write([size, writer = writer_for(state)](uint32_t index) { return writer.word_at(index, size); });
  } else {
    write([&](uint32_t index) { return list_word_at(state, index); });
  }
}

__global__ void __launch_bounds__(ThreadBlock::size) copy_kernel(const DeferredCopy* copies) {
  __shared__ SharedCopy<DeferredCopy> copy;
  copy.load(copies[blockIdx.y]);
  copy_bytes(copy.get().from, copy.get().to, {blockIdx.x, gridDim.x});
}

}  // namespace

cudaError_t launch_copies(std::span<const DeferredCopy> copies, size_t blocks, cudaStream_t stream) {
  return Launches{stream}.add(copy_kernel, {blocks, copies.size()}, copies.data()).status();
}

cudaError_t launch_encode(const EncodeLaunch& launch, cudaStream_t stream) {
  Launches launches{stream, launch.is_alone && launch.card.can_overlap};
  add_find_kernels(launch, launches);
  add_pack_kernels(launch, launches);
  const size_t output_blocks = blocks_per_frame(launch, 2) * (launch.level.bitpacks() ? 2 : 1);
  return launches.add(result_kernel, {1, launch.job_count}, launch)
      .add(output_kernel, {output_blocks, launch.job_count}, launch)
      .status();
}

cudaError_t load_encode_kernels() {
  cudaError_t status = load_find_kernels();
  if (status == cudaSuccess) status = load_pack_kernels();
  return status == cudaSuccess ? load_kernels(result_kernel, output_kernel, copy_kernel) : status;
}

}  // namespace streak::engine::gpu
