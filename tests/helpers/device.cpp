#include "helpers/device.hpp"

#include <doctest/doctest.h>

#include "helpers/array.hpp"
#include "helpers/codec.hpp"
#include "helpers/linked.hpp"
#include "pipeline/batch.hpp"
#include "pipeline/strk_io.hpp"

namespace streak::test {
namespace {

constexpr std::byte guard{0xA5};

Data random_margin(Random& random) { return {256 + random.pick<size_t>({0, 0, 0, 1, 2, 4, 8, 13}), guard}; }

void require_range(pipeline::Pipeline& pipeline, const DeviceMemory& memory, ByteView encoded, io::Range range,
                   ByteView expected, const Options& options, ByteView margin) {
  INFO("range ", range.start, ":", range.length, ", margin ", margin.size());
  const Data made(expected.size() + 2 * margin.size(), guard);
  const auto out = memory.copy_in(made);
  REQUIRE(load(pipeline, encoded, {out.get() + margin.size(), expected.size()}, options, range) == expected.size());
  REQUIRE(first_difference(memory.copy_out(out.get(), made.size()), joined({margin, expected, margin})) ==
          no_difference);
}

Data random_frame(Random& random, size_t kind, size_t width) {
  if (kind == 0) return random.bytes(default_frame_size);
  if (kind > 3)
    return random_runs(random, {.size = default_frame_size, .width = width, .mean_run = kind == 4 ? 7U : 300U});
  Data frame(default_frame_size);
  if (kind == 1) repeat_into(frame, random.bytes(width));
  if (kind == 2) std::ranges::copy(random_runs(random, {.size = 3000, .width = width}), &frame[random.between(0, MiB)]);
  return frame;
}

std::string failure_in(const BatchItem& item) { return item.error ? item.error->what() : ""; }

size_t room_for(ByteView stream) {
  size_t size = 0;
  const auto state_size = [&] { size = decoded_size(stream); };
  return failure_of(state_size).empty() ? size : 1 * MiB;
}

Data buffer_number(uint64_t seed) {
  if (seed % 500 == 7) return random_rows(seed, 13 * MiB).bytes;
  if (seed % 20 == 5) return random_array(seed, 3000).plain.npy();
  return seed % 3 == 0 ? random_sample(seed, 0).bytes : random_rows(seed, 32 * KiB).bytes;
}

}  // namespace

size_t save(pipeline::Pipeline& pipeline, ByteView plain, std::span<std::byte> encoded, const Options& options) {
  io::SpanSink sink{encoded};
  pipeline::StrkWriter writer{sink};
  pipeline.set_options(options);
  return encode_from_device(pipeline, {{}, {}, plain, &writer});
}

size_t load(pipeline::Pipeline& pipeline, ByteView encoded, std::span<std::byte> plain, const Options& options,
            io::Range range) {
  io::MemorySource source{encoded};
  pipeline.set_options(options);
  return decode_to_device(pipeline, {{}, &source, range, plain});
}

void require_device_matches_host(pipeline::Pipeline& pipeline, const DeviceMemory& memory, ByteView plain,
                                 const Options& options, Random& random) {
  const Data expected = encode(plain, options);
  const Data margin = random_margin(random);
  INFO("level ", options.level, ", --width ", options.width, ", ", options.threads, " threads, margin ", margin.size());
  const auto in = memory.copy_in(joined({margin, plain}));
  Data encoded(expected.size(), guard);
  REQUIRE(save(pipeline, {in.get() + margin.size(), plain.size()}, encoded, options) == expected.size());
  REQUIRE(first_difference(encoded, expected) == no_difference);

  require_range(pipeline, memory, encoded, {}, plain, options, random_margin(random));
  const size_t start = random.between(0, plain.size());
  const io::Range range{start, random.pick<size_t>({0, 1, 17, random.between(0, plain.size())})};
  require_range(pipeline, memory, encoded, range, plain.subspan(start, size_within(range, plain.size())), options,
                random_margin(random));
}

void require_device_matches_host(pipeline::Pipeline& pipeline, const DeviceMemory& memory, uint64_t seed,
                                 size_t max_frames) {
  const Sample sample = random_sample(seed, max_frames);
  INFO(sample.description);
  Random random{~seed};
  const Options options{.level = static_cast<int>(random.between(0, max_frames == 0 ? 9 : 3)),
                        .width = random.pick<size_t>({0, 0, sample.width, random.between(1, max_width)}),
                        .threads = random.between(1, 5),
                        .verify = random.between(0, 3) == 0};
  require_device_matches_host(pipeline, memory, sample.bytes, options, random);
}

void require_device_works_alone(engine::Worker& worker, const DeviceMemory& memory, const Data& plain, int level) {
  const auto items = memory.copy_in(plain);
  engine::ThreadState thread;
  thread.timer.is_on = true;
  engine::EncodeTask task{.size = plain.size(), .plain = {items.get(), plain.size()}};
  const engine::EncodeBatch batch{.tasks = {&task, 1},
                                  .memory = engine::Memory::device,
                                  .params = {.level = &codec::levels.at(static_cast<size_t>(level))}};
  for (size_t step = 0; worker.encode(batch, step, thread);) ++step;
  const auto& packed = std::get<codec::PackedFrame>(task.frame);
  REQUIRE(stream_of(packed) == encode(plain, {.level = level}));

  const OwnedFrame frame{packed.header, joined({packed.payload})};
  const auto out = memory.copy_in(Data(plain.size()));
  engine::DecodeTask back{.frame = frame.view(), .output = {out.get(), plain.size()}};
  for (size_t step = 0; worker.decode({.tasks = {&back, 1}, .memory = engine::Memory::device}, step, thread);) ++step;
  REQUIRE(memory.copy_out(out.get(), plain.size()) == plain);
  for (const auto stage : {engine::Stage::detect, engine::Stage::pack, engine::Stage::unpack})
    CHECK(thread.timer.times[static_cast<size_t>(stage)].count() == 0);
}

size_t require_batch_decodes_as_host(const BatchCall& decode_batch, const DeviceMemory& memory,
                                     const std::vector<Data>& streams) {
  std::vector<BatchItem> items;
  std::vector<size_t> places{1};  // A guard byte lies on either side of each.
  for (const Data& stream : streams) {
    items.push_back({.input = stream.data(), .input_size = stream.size(), .capacity = room_for(stream)});
    places.push_back(places.back() + items.back().capacity + 1);
  }
  const auto out = memory.copy_in(Data(places.back(), guard));
  for (size_t index = 0; index < items.size(); ++index) items[index].output = out.get() + places[index];
  decode_batch(items);

  const Data made = memory.copy_out(out.get(), places.back());
  size_t whole = 0;
  for (size_t index = 0; index < items.size(); ++index) {
    INFO("item ", index);
    Data expected(items[index].capacity);
    size_t size = 0;
    REQUIRE(failure_in(items[index]) == failure_of([&] { size = decode_into(streams[index], expected); }));
    REQUIRE(items[index].size == size);
    REQUIRE(first_difference(ByteView{made}.subspan(places[index], size), ByteView{expected}.first(size)) ==
            no_difference);
    REQUIRE(made[places[index] - 1] == guard);
    REQUIRE(made[places[index + 1] - 1] == guard);
    whole += items[index].error ? 0 : 1;
  }
  return whole;
}

void require_batches_match_host(const BatchCall& encode_batch, const BatchCall& decode_batch,
                                const DeviceMemory& memory, const Options& options, size_t count) {
  Data all;
  std::vector<Data> expected;
  std::vector<Data> encoded(count);
  std::vector<BatchItem> items;
  for (uint64_t seed = 0; seed < count; ++seed) {
    const Data plain = buffer_number(seed);
    all.insert(all.end(), plain.begin(), plain.end());
    expected.push_back(encode(plain, options));
    encoded[seed].resize(expected.back().size() - (seed % 10 == 9 ? 1 : 0));
    items.push_back({.input_size = plain.size(), .output = encoded[seed].data(), .capacity = encoded[seed].size()});
  }
  const auto in = memory.copy_in(all);
  for (const std::byte* next = in.get(); BatchItem& item : items)
    item.input = std::exchange(next, next + item.input_size);
  encode_batch(items);

  for (size_t index = 0; index < count; ++index) {
    INFO("item ", index);
    const bool fits = encoded[index].size() == expected[index].size();
    REQUIRE(contains(failure_in(items[index]), "does not fit") == !fits);
    REQUIRE(items[index].size == (fits ? expected[index].size() : 0));
    if (fits) REQUIRE(first_difference(encoded[index], expected[index]) == no_difference);
    if (index % 10 == 4) expected[index][expected[index].size() / 2] ^= std::byte{0xFF};
    if (index % 10 == 5) expected[index].pop_back();
  }
  REQUIRE(require_batch_decodes_as_host(decode_batch, memory, expected) == count - count / 5);
}

void require_arrays_match_host(const EncodeArrays& encode_arrays, const DecodeArrays& decode_arrays,
                               const DeviceMemory& memory, const Options& options) {
  constexpr size_t count = 120;
  const Data gap(3, guard);
  std::vector<PlainArray> plain;
  std::vector<Array> arrays;
  Data all = gap;
  std::vector<size_t> places;
  for (uint64_t seed = 0; seed < count; ++seed) {
    const ArraySample sample = random_array(seed - (seed % 10 == 1 ? 1 : 0), 6000);  // Some share a header.
    plain.push_back(sample.plain);
    arrays.push_back(sample.array);
    places.push_back(all.size());
    all = joined({all, sample.plain.items, gap});
  }

  const auto in = memory.copy_in(all);
  std::vector<DeviceItems> items;
  items.reserve(count);
  for (size_t index = 0; const PlainArray& array : plain) {
    items.push_back({in.get() + places[index++], array.dtype, array.shape, array.order});
  }
  std::vector<Data> encoded(count, gap);
  encode_arrays(items, encoded);
  for (size_t index = 0; const auto& [dtype, shape, order, bytes] : plain) {
    INFO("array ", index);
    REQUIRE(first_difference(encoded[index++], Array{bytes, dtype, shape, order, options}.encoded()) == no_difference);
  }

  const auto out = memory.copy_in(Data(all.size(), gap.front()));
  std::vector<void*> outs(count);
  std::ranges::transform(places, outs.begin(), [&](size_t place) { return out.get() + place; });
  decode_arrays(arrays, outs);
  REQUIRE(first_difference(memory.copy_out(out.get(), all.size()), all) == no_difference);

  const Array whole{Random{1}.bytes(1000), Dtype{"u1"}, {1000}};
  Data damaged = whole.encoded();
  damaged[damaged.size() / 2] ^= std::byte{1};
  const std::array pair{whole, Array{Reader{damaged}}};
  const std::array<void*, 2> apart{out.get(), out.get() + 1000};
  CHECK(failure_of([&] { decode_arrays(pair, apart); }).starts_with("array 1: offset"));
}

Data random_frames(Random& random, size_t frames) {
  Data all;
  size_t width = 4;
  while (all.size() < frames * default_frame_size) {
    if (random.between(0, 3) == 0) width = random.pick<size_t>({1, 2, 3, 4, 8, 16});
    const Data frame = random_frame(random, random.between(0, 7), width);
    all.insert(all.end(), frame.begin(), frame.end());
  }
  return all;
}

}  // namespace streak::test
