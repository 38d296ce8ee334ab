// What good .strk files look like.
#include <doctest/doctest.h>

#include "container/index.hpp"
#include "container/records.hpp"
#include "helpers/codec.hpp"
#include "io/sink.hpp"

namespace streak::test {
namespace {

uint64_t estimate_work(ByteView file) {
  io::MemorySource source{file};
  return container::add_up_streams(source).value_or(container::SizeHint{}).work;
}

}  // namespace

TEST_CASE("the example in the specification is what the encoder writes") {
  const Data plain = bytes_of(std::string(20, 'a') + std::string(400, 'b') + "c");
  const auto records = split_records(encode(plain, {.level = 0, .width = 1}));
  REQUIRE(records.size() == 2);
  const ByteView frame = records[0];
  CHECK(first_difference(frame.first(8), bytes_of({"\xD3TRK\1\x0A\1\0", 8})) == no_difference);
  CHECK(field<uint64_t>(frame, 8) == 0);
  CHECK(field<uint64_t>(frame, 16) == 421);
  CHECK(field<uint32_t>(frame, 28) == 3);
  const Data payload = bytes_of({"\1a\x10\2\3\0\0\0\x13\0\x8F\1\6\0\0\0", 16});
  CHECK(field<uint64_t>(frame, 36) == codec::checksum(payload));
  CHECK(first_difference(frame.subspan(48), payload) == no_difference);

  const ByteView end = records[1];
  CHECK(field<uint64_t>(end, 8) == 421);
  CHECK(field<uint64_t>(end, 16) == 112);
  CHECK(field<uint64_t>(end, 24) == 421);
  CHECK(field<uint64_t>(end, 36) == codec::checksum(frame.first(48)));
}

TEST_CASE("the checksum is XXH3") { CHECK(codec::checksum(ByteView{}) == 0x2D06800538D394C2); }

TEST_CASE("an empty mask takes under 100 bytes, at any size and width") {
  for (const size_t size : {size_t{0}, size_t{1}, 256 * KiB, default_frame_size + 1, 3 * default_frame_size + 5}) {
    for (const size_t width : {0U, 3U, 16U}) CHECK(encode(Data(size), {.width = width}).size() < 100);
  }
}

TEST_CASE("a pattern that frames cut is still one fill") {
  Data plain(2 * default_frame_size + 1000);
  repeat_into(plain, bytes_of("rgb"));
  const Data file = encode(plain);
  CHECK(split_records(file).size() == 2);
  CHECK(first_difference(decode(file), plain) == no_difference);
}

TEST_CASE("random bytes grow by at most 0.01% and 128 bytes") {
  Random random{1};
  for (const size_t size :
       {size_t{1}, size_t{5}, size_t{17}, size_t{1000}, default_frame_size + 1, 9 * default_frame_size}) {
    const Data plain = random.bytes(size);
    for (const int level : {0, 1, 2}) CHECK(encode(plain, {.level = level}).size() <= size + size / 10'000 + 128);
  }
}

TEST_CASE("each frame has its own width") {
  Random random{2};
  const Data plain =
      joined({random_runs(random, {default_frame_size, 8}), random_runs(random, {default_frame_size, 3})});
  const auto records = split_records(encode(plain));
  CHECK(field<uint8_t>(records[0], 6) == 8);
  CHECK(field<uint8_t>(records[1], 6) == 3);
}

TEST_CASE("concatenated files decode to their contents in order") {
  const Data a = random_sample(5, 0).bytes;
  const Data b(1000, std::byte{7});
  CHECK(first_difference(decode(joined({encode(a), encode({}), encode(b), encode(a)})), joined({a, b, a})) ==
        no_difference);
}

TEST_CASE("the index stays small, and points at evenly spaced frames") {
  const Data plain = bytes_of("abc");
  for (const size_t frames : {9U, 32'776U, 32'777U, 100'000U}) {
    const Data file = write_frames(frames, [&](size_t) { return Bytes{plain}; });
    const ByteView end = ByteView{file}.last(48);
    const auto index_size = field<uint32_t>(end, 32);
    REQUIRE(index_size > 0);
    REQUIRE(index_size <= 128 * KiB);
    const ByteView index = ByteView{file}.last(48 + index_size).first(index_size);
    const auto spacing = field<uint64_t>(ByteView{file}.last(96 + index_size), 8);
    CHECK(index_size / 32 == (frames - 1) / spacing);
    for (size_t entry = 0; entry < index_size / 32; ++entry) {
      const ByteView header = ByteView{file}.subspan(field<uint64_t>(index, 32 * entry + 8));
      REQUIRE(field<uint64_t>(header, 8) == field<uint64_t>(index, 32 * entry));
      REQUIRE(field<uint64_t>(header, 8) == (entry + 1) * spacing * plain.size());
    }
    CHECK(decode(file).size() == frames * plain.size());
  }
}

TEST_CASE("sizes are 64-bit, and a fill of any length is no work for an engine") {
  constexpr uint64_t huge = uint64_t{1} << 60;
  const Data file = write_frames(3, [&](size_t) { return Fill{bytes_of("z"), huge}; });
  CHECK(field<uint64_t>(file, 16) == 3 * huge);
  CHECK(estimate_work(file) == 0);
}

TEST_CASE("the work in a file is read from its end records") {
  Random random{3};
  const Data file = encode(random_runs(random, {.size = 2 * default_frame_size, .mean_run = 5000}));
  CHECK(estimate_work(file) == 2 * default_frame_size);
  CHECK(estimate_work(joined({file, file, encode(Data(default_frame_size)), encode(random.bytes(1000))})) ==
        4 * default_frame_size);
  CHECK(estimate_work(ByteView{file}.first(file.size() - 1)) == 0);
}

TEST_CASE("a frame of the largest size is read, though the encoder cuts smaller ones") {
  const Data values = bytes_of("xy");
  const std::vector<uint32_t> lengths{1, max_frame_size - 1};
  const Data plain =
      decode(write_frames(1, [&](size_t) { return Runs{.size = max_frame_size, .list = {1, values, lengths}}; }));
  CHECK(first_difference(plain, joined({bytes_of("x"), Data(max_frame_size - 1, std::byte{'y'})})) == no_difference);
}

}  // namespace streak::test
