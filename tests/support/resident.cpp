#include "support/resident.hpp"

#include <doctest/doctest.h>

#include "io/memory.hpp"
#include "support/codec.hpp"

namespace streak::test {
namespace {

constexpr std::byte guard{0xA5};

Data random_margin(Random& random) { return {256 + random.pick<size_t>({0, 0, 0, 1, 2, 4, 8, 13}), guard}; }

void require_range(pipeline::ResidentCodec& codec, const ResidentMemory& memory, ByteView encoded, io::Range range,
                   ByteView expected, const Options& options, ByteView margin) {
  INFO("range ", range.start, ":", range.length, ", margin ", margin.size());
  Data made(expected.size() + 2 * margin.size(), guard);
  const auto out = memory.copy_in(made);
  io::MemorySource source{encoded};
  REQUIRE(codec.decode(source, range, {out.get() + margin.size(), expected.size()}, options).plain_size ==
          expected.size());
  memory.copy_out({out.get(), made.size()}, made);
  REQUIRE(first_difference(made, joined({margin, expected, margin})) == no_difference);
}

Data random_cell(Random& random, size_t kind, size_t width) {
  if (kind == 0) return random.bytes(grid_bytes);
  if (kind > 3) return random_runs(random, {.size = grid_bytes, .width = width, .mean_run = kind == 4 ? 7U : 300U});
  Data cell(grid_bytes);
  if (kind == 1) repeat_into(cell, random.bytes(width));
  if (kind == 2) std::ranges::copy(random_runs(random, {.size = 3000, .width = width}), &cell[random.between(0, MiB)]);
  return cell;
}

}  // namespace

void require_resident_matches_host(pipeline::ResidentCodec& codec, const ResidentMemory& memory, ByteView plain,
                                   const Options& options, Random& random) {
  const Data expected = encode(plain, options);
  const Data margin = random_margin(random);
  INFO("level ", options.level, ", --width ", options.width, ", ", options.threads, " threads, margin ", margin.size());
  const auto in = memory.copy_in(joined({margin, plain}));
  Data encoded(expected.size(), guard);
  io::SpanSink sink{encoded};
  REQUIRE(codec.encode({in.get() + margin.size(), plain.size()}, sink, options).encoded_size == expected.size());
  REQUIRE(first_difference(encoded, expected) == no_difference);

  require_range(codec, memory, encoded, {}, plain, options, random_margin(random));
  const size_t start = random.between(0, plain.size());
  const io::Range range{start, random.pick<size_t>({0, 1, 17, random.between(0, plain.size())})};
  require_range(codec, memory, encoded, range, plain.subspan(start, range.size_within(plain.size())), options,
                random_margin(random));
}

void require_resident_matches_host(pipeline::ResidentCodec& codec, const ResidentMemory& memory, uint64_t seed,
                                   size_t max_frames) {
  const Sample sample = random_sample(seed, max_frames);
  INFO(sample.description);
  Random random{~seed};
  const Options options{.level = static_cast<int>(random.between(0, max_frames == 0 ? 9 : 3)),
                        .width = random.pick<size_t>({0, 0, sample.width, random.between(1, max_width)}),
                        .threads = random.between(1, 5),
                        .verify = random.between(0, 3) == 0};
  require_resident_matches_host(codec, memory, sample.bytes, options, random);
}

Data random_patchwork(Random& random, size_t cells) {
  Data all;
  size_t width = 4;
  while (all.size() < cells * grid_bytes) {
    if (random.between(0, 3) == 0) width = random.pick<size_t>({1, 2, 3, 4, 8, 16});
    const Data cell = random_cell(random, random.between(0, 7), width);
    all.insert(all.end(), cell.begin(), cell.end());
  }
  return all;
}

}  // namespace streak::test
