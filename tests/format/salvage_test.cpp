#include <doctest/doctest.h>

#include "format/records.hpp"
#include "format/strk/salvager.hpp"
#include "io/memory.hpp"
#include "pipeline/codec.hpp"
#include "support/codec.hpp"

namespace streak::test {
namespace {

constexpr size_t frame_size = 300;

struct Salvaged {
  Data plain;
  std::vector<io::Range> lost;
  std::string faults;
};

Salvaged salvage(ByteView file) {
  Salvaged result;
  io::MemorySource source{file};
  io::VectorSink sink{result.plain};
  strk::Salvager salvager{source};
  pipeline::Codec{{.threads = 2}}.decode(source, salvager, sink, {});
  result.lost = salvager.lost();
  for (const std::string& fault : salvager.faults()) result.faults += fault + '\n';
  return result;
}

Data stream_of(uint64_t seed, size_t frames) {
  Random random{seed};
  Data bytes;
  return write_frames(frames, [&](size_t) { return Bytes{bytes = random.bytes(frame_size)}; });
}

Data with_zeros(Data plain, std::span<const io::Range> ranges) {
  for (const io::Range& range : ranges)
    std::ranges::fill(std::span{plain}.subspan(range.start, range.length), std::byte{0});
  return plain;
}

}  // namespace

TEST_CASE("salvage loses just the frames that a burst of damage touches, in joined streams too") {
  const Data file = joined({stream_of(1, 1), stream_of(2, 10), stream_of(3, 3)});
  const Data plain = decode(file);
  CHECK(salvage(file).faults.empty());
  for (size_t start = 0; start < file.size(); start += 7) {
    Data damaged = file;
    const size_t end = std::min(start + (start % 2 == 0 ? 1 : 200), file.size());
    for (size_t at = start; at < end; ++at) damaged[at] = ~damaged[at];

    std::vector<io::Range> touched;
    size_t position = 0;
    size_t offset = 0;
    for (const Data& record : split_records(file)) {
      const bool is_frame = type_of(record) > 1;
      if (is_frame && start < position + record.size() && end > position) touched.push_back({offset, frame_size});
      offset += is_frame ? frame_size : 0;
      position += record.size();
    }
    const Salvaged result = salvage(damaged);
    INFO("damage from ", start, " to ", end, ": ", result.faults);
    REQUIRE(first_difference(result.plain, with_zeros(plain, touched)) == no_difference);
    REQUIRE(first_difference(result.plain, with_zeros(plain, result.lost)) == no_difference);
    REQUIRE_FALSE((result.lost.empty() && result.faults.empty()));
  }
}

TEST_CASE("salvage puts frames at their offsets when bytes or frames are missing, added or moved") {
  const auto records = split_records(stream_of(1, 4));
  const Data plain = decode(join_records(records));
  const auto check = [&](const std::vector<Data>& damaged, const std::vector<io::Range>& lost) {
    const Salvaged result = salvage(join_records(damaged));
    CHECK(result.lost == lost);
    CHECK(first_difference(result.plain, with_zeros(plain, lost)) == no_difference);
    CHECK_FALSE(result.faults.empty());
  };
  const Data half = joined({ByteView{records[1]}.first(100)});
  check({records[0], half, records[2], records[3], records[4]}, {{300, 300}});
  check({records[2], records[4]}, {{0, 600}, {900, 300}});
  check({records[0], records[1], Data(99), records[2], records[3], records[4]}, {});
  check({records[1], records[0], records[3], records[2], records[2], records[4]}, {});
}

TEST_CASE("salvage says what it cannot know") {
  const Data first = stream_of(1, 3);
  const Data second = stream_of(2, 2);
  const Salvaged cut = salvage(joined({ByteView{first}.first(500), second}));
  CHECK(contains(cut.faults, "a stream's end is lost: more may be missing at plain offset 600"));
  CHECK(first_difference(cut.plain, joined({ByteView{decode(first)}.first(300), Data(300), decode(second)})) ==
        no_difference);
  CHECK(contains(salvage(joined({first, Data(200), second})).faults,
                 "may have been one: more may be missing at plain offset 900"));
  auto spliced = split_records(first);
  spliced[1] = split_records(second)[1];
  CHECK(contains(salvage(join_records(spliced)).faults, "one is from another file"));
  CHECK(contains(failure_of([] { salvage(Data(1000)); }), "not a .strk file; no frame is left"));
}

TEST_CASE("salvage reads a file only a few times over, even if each header claims all that follows") {
  struct Counting final : io::Source {
    explicit Counting(ByteView bytes) : inner{bytes} {}
    io::Claim claim(std::span<std::byte> room) override { return inner.claim(room); }
    ByteView fetch(const io::Claim& claim, std::span<std::byte> room) const override {
      fetched += claim.size;
      return inner.fetch(claim, room);
    }
    std::optional<uint64_t> size() const override { return inner.size(); }

    io::MemorySource inner;
    mutable uint64_t fetched = 0;
  };
  constexpr uint32_t frames = 300;
  constexpr uint32_t spacing = 8 * KiB;
  Data file(size_t{frames} * spacing);
  for (uint32_t frame = 0; frame < frames; ++frame) {
    const uint32_t size = (frames - frame) * spacing - 100;
    const strk::FrameHeader header{.offset = uint64_t{frame} << 32, .size = size, .payload_size = size};
    std::ranges::copy(to_bytes(header), &file[size_t{frame} * spacing]);
  }
  Counting source{file};
  strk::Salvager salvager{source};
  pipeline::Codec{{.threads = 1}}.test(source, salvager, {});
  CHECK(salvager.lost().size() == 1);
  CHECK(source.fetched < 3 * file.size());
}

TEST_CASE("salvage is not fooled by .strk files inside a frame, however deep") {
  Data inner = stream_of(1, 3);
  for (int depth = 0; depth < 3; ++depth) {
    const Data last = Random{9}.bytes(50);
    const Data file = write_frames(2, [&](size_t number) { return Bytes{number == 0 ? inner : last}; });
    REQUIRE(first_difference(decode(file), joined({inner, last})) == no_difference);
    Data damaged = file;
    damaged[0] = std::byte{0};
    CHECK(first_difference(salvage(damaged).plain, joined({Data(inner.size()), last})) == no_difference);
    damaged.resize(split_records(file)[0].size());
    CHECK(contains(failure_of([&] { salvage(damaged); }), "no frame is left"));
    inner = file;
  }
}

}  // namespace streak::test
