// The gpu engine's kernels, callable from plain C++. Each launch takes a batch of frames of any widths and alignments.
#pragma once

#include <cuda_runtime_api.h>

#include "codec/bitpacked/format.hpp"
#include "codec/frame_codec.hpp"
#include "codec/linked/gpu.hpp"
#include "spec/array_spec.hpp"

namespace streak::engine::gpu {

// Of what the kernels load and store at once.
inline constexpr uint32_t vector_bytes = 16;

struct CardLimits {
  uint32_t multiprocessors;
  size_t shared_bytes;  // That a block can ask for.
};

struct EncodeOptions {
  uint32_t width;  // 0: any.
  bool finds_stride;
  uint32_t stride;
};

// What became of a frame.
struct EncodeResult {
  enum class Kind : uint8_t {
    none,    // The kernel has not answered.
    packed,  // The data is a payload.
    runs,    // The data is the lengths, the values, the head and the tail. The host must pack them.
    dense,   // Likewise for the plain bytes. There is no data.
    again,   // With this layout, and a scratch of `size` bytes.
  };

  Kind kind = Kind::none;
  codec::Coding coding = codec::Coding::stored;  // Of a payload.
  Layout layout;
  bool is_layout_sure = false;
  uint32_t runs = 0;
  uint32_t stride = 0;
  std::array<std::byte, magic_bytes> start{};  // Of the plain bytes.
  const std::byte* data = nullptr;             // In the scratch or the plain bytes, unless it fits the output.
  size_t size = 0;
};

// It lies in pinned memory.
struct EncodeJob {
  ByteView plain;
  uint64_t offset;  // In the stream.
  EncodeOptions options;
  std::span<std::byte> scratch;
  std::span<std::byte> output;  // Pinned, and in whole vectors.
  EncodeResult result;          // It starts with the layout of an earlier turn, if that was sure.
  // These two are of a payload, and start as zeros. A very short `bitpacked` or stored one is left for the host to
  // hash.
  uint64_t content_check;
  uint32_t has_sync_word;
};

// Enough if runs average 32 bytes or more.
constexpr size_t usual_encode_scratch(size_t plain_size) { return plain_size / 8 * 7 + 192 * KiB; }

// For the state of a frame that the kernels of one launch share.
inline constexpr size_t encode_state_bytes = 512;

// How the kernels use the current device.
struct EncodeCard {
  uint32_t multiprocessors;
  size_t window_bytes;  // Of shared memory, for detecting a stride.
  bool can_overlap;     // Whether they were compiled to wait for the kernel before.
};

cudaError_t fit_encode_kernels(const CardLimits& limits, EncodeCard& card);

struct EncodeLaunch {
  EncodeJob* jobs;
  size_t job_count;
  size_t largest_frame;
  std::byte* states;                   // One for each job, and one more.
  std::span<std::byte> spare_scratch;  // For the frames that turn out to need more.
  codec::Level level;
  EncodeCard card;
  bool is_alone;  // The call's only launch, so it may use extra blocks to cut latency.
};

// Finds each frame's layout and runs and, if the level allows, packs them.
cudaError_t launch_encode(const EncodeLaunch& launch, cudaStream_t stream);

// By so many blocks each.
cudaError_t launch_copies(std::span<const DeferredCopy> copies, size_t blocks, cudaStream_t stream);

inline constexpr uint32_t expand_tile_bytes = 64 * KiB;

// A word, since each store crosses the bus.
enum class DecodeStatus : uint32_t { none, decoded, damaged };  // NOLINT(performance-enum-size)

// What a block must know to write a tile of the output.
struct alignas(16) ExpandTile {
  std::byte* vectors;
  uint32_t from;  // The bytes of these that are written.
  uint32_t to;
  const codec::linked::TaggedRun* runs;  // The frame's.
  const void* values;                    // The labels' patterns, if any; or, without runs, the bytes from `from` on.
  std::array<uint32_t, 2> end_runs;      // Those that hold the first byte and the last.
  uint32_t width;
  int32_t origin;  // Of the vectors, in bytes from the frame's first item.
  const codec::linked::UnpackTotals* totals;
  DecodeStatus* status;  // In a job's first tile.
};

// A value is kept as a pattern: its bytes over and over, so that any word of a run can be cut from two of these words.
constexpr uint32_t pattern_words(size_t width) {
  return codec::bitpacked::column_count(static_cast<uint32_t>(width)) + 1;
}

struct DecodeJob {
  enum class Kind : uint8_t {
    linked,  // For these two, the data is a payload.
    bitpacked,
    runs,   // As for an EncodeResult.
    bytes,  // The data is the plain bytes.
  };

  // Then there are no labels, and a run's tag is its pattern's word.
  constexpr bool has_values_in_tags() const { return kind == Kind::bitpacked && 4 % header.layout.width == 0; }

  // The head and the tail count as runs, and have labels.
  constexpr size_t pattern_bytes() const {
    return (labels + size_t{2}) * pattern_words(header.layout.width) * sizeof(uint32_t);
  }
  constexpr size_t scratch_bytes() const {
    using codec::linked::UnpackMemory;
    const size_t run_bytes =
        kind == Kind::linked ? UnpackMemory::bytes_for(header.runs, labels, header.layout.width)
                             : 2 * Scratch::alignment + (header.runs + size_t{8}) * sizeof(codec::linked::TaggedRun);
    return round_up(pattern_bytes(), Scratch::alignment) + round_up(run_bytes, Scratch::alignment);
  }
  constexpr codec::CheckedPieces pieces() const { return {header.coding, {data, header.payload_size}}; }
  constexpr uint32_t linked_runs() const { return kind == Kind::linked ? header.runs : 0; }
  // Whatever the output's alignment.
  constexpr size_t tiles() const { return divide_up(size + vector_bytes - 1, expand_tile_bytes); }

  Kind kind;
  bool is_hashed;  // Whether the GPU compares the payload's XXH3 with the header's.
  uint32_t labels;
  codec::FrameHeader header;
  codec::linked::Outline outline;
  const std::byte* data;
  uint32_t start;  // In the frame, of the bytes that are wanted.
  uint32_t size;
  uint64_t output;  // These three are offsets from those of the launch.
  size_t scratch;
  size_t first_tile;
};

// Lanes of a job's payload. With none, it stands for the rest of the job's first step.
struct DecodeSpan {
  uint32_t job;
  IndexRange lanes;
};

// A tile of a `bitpacked` job, or a piece of any job's payload to hash.
struct UnpackTask {
  uint32_t job;
  uint32_t index;
  uint32_t is_piece;
};

struct DecodeLaunch {
  const DecodeJob* jobs;
  std::span<const DecodeSpan> spans;
  std::span<const uint32_t> tile_jobs;  // A `linked` job, once for each tile of its runs.
  std::span<const UnpackTask> tasks;
  DecodeStatus* statuses;  // One for each job.
  ExpandTile* tiles;
  size_t tile_count;
  std::byte* scratch;
  uintptr_t output;
};

// A block for each span reads its lanes. A block for each tile of runs resolves and checks them. A block does each
// task. Then a block for each tile of the output expands it, unless its frame is damaged.
cudaError_t launch_decode(const DecodeLaunch& launch, cudaStream_t stream);

// Where a job's runs go among those of a whole array.
struct ListPlace {
  uint64_t first_run;
  uint64_t first_item;
};

// Runs in device memory. Each value is aligned to its width.
struct RunArrays {
  std::byte* values;
  void* ends;          // In items.
  bool has_wide_ends;  // Then they are uint64_t, and else uint32_t.
};

// After `launch_decode`, of `linked` and `bitpacked` jobs of whole items. Each intact frame's runs go to its place.
cudaError_t launch_list(const DecodeLaunch& launch, std::span<const ListPlace> places, RunArrays out,
                        cudaStream_t stream);

// These fail if the current device cannot run this build's kernels.
cudaError_t load_encode_kernels();
cudaError_t load_decode_kernels();

}  // namespace streak::engine::gpu
