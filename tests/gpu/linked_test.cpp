// The GPU packs and unpacks `linked` frames by itself, and agrees with the CPU on any bytes.
#include "helpers/linked.hpp"

#include <doctest/doctest.h>

#include <filesystem>

#include <streak/cuda.hpp>

#include "fuzz/forgery.hpp"
#include "gpu/memory.hpp"
#include "helpers/codec.hpp"
#include "helpers/device.hpp"
#include "io/file_source.hpp"

namespace streak::test {
namespace {

using codec::linked::Kind;
using codec::linked::Step;

// Returns how many of them are whole.
size_t require_same_outcomes(const std::vector<Data>& streams) {
  static CudaContext context;
  return require_batch_decodes_as_host([](std::span<BatchItem> items) { context.decode_batch(items); }, gpu_memory(),
                                       streams);
}

// The frames of a fuzzer's input, each as a stream: as it is, and with its check mended.
void add_fuzzed_frames(ByteView input, std::vector<Data>& streams) {
  while (const auto frame = fuzz::take_frame(input)) {
    if (frame->header.size > fuzz::most_output) continue;
    streams.push_back(stream_of(*frame));
    streams.push_back(stream_of(with_check_mended({frame->header, joined({frame->payload})}).view()));
  }
}

}  // namespace

TEST_CASE("rows in a GPU's memory give the same file as the host's, and come back") {
  pipeline::Pipeline pipeline{engine::make_gpu_engine(0, engine::Memory::device)};
  for (uint64_t seed = 0; seed < 400; ++seed) {
    const Sample sample = random_rows(seed, seed % 7 == 0 ? 9 * MiB : 512 * KiB);
    INFO(sample.description);
    Random random{seed};
    const Options options{.level = random.pick({2, 2, 2, 3}),
                          .width = random.pick<size_t>({0, 0, sample.width}),
                          .stride = random.pick<std::optional<size_t>>({{}, {}, {}, random.between(1, 400)}),
                          .verify = seed % 3 == 0};
    require_device_matches_host(pipeline, gpu_memory(), sample.bytes, options, random);
  }
}

TEST_CASE("so do frames that look like rows, but that the host packs in other ways") {
  pipeline::Pipeline pipeline{engine::make_gpu_engine(0, engine::Memory::device)};
  for (uint64_t seed = 0; seed < 12; ++seed) {
    INFO("seed ", seed);
    Random random{seed};
    const Data page = random_page(random, random.between(400, 5000));
    const Data slice = random_volume(random, {.stride = 256, .rows = 256, .blobs = random.between(20, 200)});
    const Data noise = random.bytes(20 * KiB);
    Data stack;
    for (int copy = 0; copy < 40; ++copy) stack.insert(stack.end(), slice.begin(), slice.end());
    for (const Data& plain :
         {page, with_alpha(page), tripled(page), stack, enlarged(noise, {.stride = 512}, 3 + seed)}) {
      require_device_matches_host(pipeline, gpu_memory(), plain, {}, random);
    }
  }
}

TEST_CASE("the host neither packs nor unpacks ordinary rows") {
  const auto engine = engine::make_gpu_engine(0, engine::Memory::device);
  const auto worker = engine->make_worker();
  for (size_t width = 1; width <= max_width; ++width) {
    Random random{width};
    const Data plain = random_volume(random, {.width = width, .stride = 500, .rows = 400});
    require_device_works_alone(*worker, gpu_memory(), plain, 2);
  }
}

TEST_CASE("a frame may have more labels, lanes and tiles than a block has room or threads for") {
  pipeline::Pipeline pipeline{engine::make_gpu_engine(0, engine::Memory::device)};
  Random random{1};
  // Bricks of 12 rows, each with a value of its own, whose edges wander.
  constexpr size_t stride = 4096;
  std::vector<uint32_t> items(3000 * stride);
  for (size_t row = 0, at = 0; at < items.size(); ++row) {
    for (size_t brick = 1; at < (row + 1) * stride; ++brick) {
      const size_t end = std::min(row * stride + brick * 10 + random.between(0, 2), (row + 1) * stride);
      for (; at < end; ++at) items[at] = static_cast<uint32_t>(row / 12 * 1000 + brick);
    }
  }
  const Data plain = joined({std::as_bytes(std::span{items})});
  for (const size_t frame_size : {4 * MiB, 64 * MiB}) {
    const Options options{.frame_size = frame_size};
    const Data encoded = encode(plain, options);
    io::MemorySource source{encoded};
    io::list_frames(source, [](const io::FrameInfo& frame) { CHECK(frame.coding == "linked"); });
    require_device_matches_host(pipeline, gpu_memory(), plain, options, random);
  }
}

TEST_CASE("a job that is tried as one batch goes to the threads if the host must pack much of it") {
  Random random{2};
  const Data rows = random_volume(random, {.stride = 2048, .rows = 4096});
  const Data noise = random.bytes(8 * MiB);
  const auto engine = engine::make_gpu_engine(0, engine::Memory::device);
  const auto worker = engine->make_worker();
  for (const Data* plain : {&rows, &noise}) {
    const auto items = on_gpu(*plain);
    std::array<engine::EncodeTask, 2> tasks;
    for (size_t at = 0; engine::EncodeTask& task : tasks) {
      task = {.offset = at, .size = 4 * MiB, .plain = {items.get() + at, 4 * MiB}};
      at += task.size;
    }
    const engine::EncodeBatch batch{.tasks = tasks,
                                    .memory = engine::Memory::device,
                                    .params = {.level = &codec::levels[2]},
                                    .is_speculative = true};
    engine::ThreadState thread;
    for (size_t step = 0; worker->encode(batch, step, thread);) ++step;
    CHECK(tasks.back().is_declined == (plain == &noise));
  }
  pipeline::Pipeline pipeline{engine::make_gpu_engine(0, engine::Memory::device)};
  require_device_matches_host(pipeline, gpu_memory(), joined({rows, noise, rows}), {}, random);
}

TEST_CASE("links may be as long as a frame, and as short as a run") {
  std::vector<Data> streams;
  for (const uint32_t row_runs : {2U, 30U, 126U, 130U, 2046U, 2048U, 9000U}) {
    std::vector<Step> steps{{Kind::new_label, 0, 4}, {Kind::new_label, 0, 4}};
    steps.resize(row_runs, {Kind::like_run_before_last, 0, 4});
    steps.resize(36'000);
    streams.push_back(stream_of(frame_of_steps(steps, 2, 5 * row_runs, 5 * steps.size()).view()));
  }
  CHECK(require_same_outcomes(streams) == streams.size());
}

TEST_CASE("changed frames get the CPU's error, or its bytes") {
  std::vector<Data> streams;
  for (uint64_t seed = 0; seed < 96; ++seed) {
    const OwnedFrame frame = linked_frame(seed, seed % 8 == 0 ? 512 * KiB : 64 * KiB);
    Random random{seed};
    for (int trial = 0; trial < 100; ++trial) {
      const OwnedFrame changed = mutated(frame, random);
      streams.push_back(stream_of((trial % 4 == 0 ? changed : with_check_mended(changed)).view()));
    }
  }
  const size_t whole = require_same_outcomes(streams);
  CHECK(whole > streams.size() / 20);
  CHECK(whole < streams.size() / 2);
}

TEST_CASE("so do the golden files, the fuzzer's findings, and its inputs in $STREAK_FUZZ_INPUTS") {
  std::vector<std::filesystem::path> folders{"data/golden", "tests/fuzz/findings/strk"};
  if (const char* more = std::getenv("STREAK_FUZZ_INPUTS"))
    folders.emplace_back(more);  // NOLINT(concurrency-mt-unsafe)
  std::vector<Data> streams;
  for (const auto& folder : folders) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator{folder}) {
      if (!entry.is_regular_file()) continue;
      io::FileSource file{entry.path().string()};
      add_fuzzed_frames(io::read_all(file), streams);
    }
  }
  MESSAGE(std::to_string(streams.size()), " frames");
  CHECK(require_same_outcomes(streams) > 100);
}

}  // namespace streak::test
