// No damage gives wrong output in silence, and each kind is named.
#include <doctest/doctest.h>

#include <streak/streak.hpp>

#include "codec/mixed/range_coder.hpp"
#include "container/index.hpp"
#include "container/records.hpp"
#include "helpers/codec.hpp"
#include "io/sink.hpp"

namespace streak::test {
namespace {

struct Outcome {
  Data written;
  std::string failure;
};

Outcome try_decoding(ByteView file, io::Range range = {}) {
  Outcome outcome;
  io::MemorySource source{file};
  io::VectorSink sink{outcome.written};
  outcome.failure = failure_of([&] { Context{{.threads = 3}}.decode(source, sink, {.range = range}); });
  return outcome;
}

void require_refusal(ByteView file, std::string_view cause) {
  const std::string failure = try_decoding(file).failure;
  INFO(failure);
  REQUIRE(failure.starts_with("offset "));
  REQUIRE(contains(failure, cause));
}

struct Specimen {
  Data plain;
  Data file;
};

// One for each coding, with raw and with packed sections.
std::vector<Specimen> specimens() {
  Random random{1};
  const Data runs = random_runs(random, {.size = 3001, .width = 3, .header = 2, .mean_run = 200});
  Data stripes;
  Data text;
  for (size_t i = 0; i < 60; ++i) {
    stripes.resize(stripes.size() + 300 + i % 2, std::byte{1} << i % 3);
    text = joined({text, bytes_of("no runs in these words, " + std::to_string(i % 4))});
  }
  Data keys;
  for (uint8_t key = 0; key < 100; ++key) keys = joined({keys, Data(2 * random.between(20, 22), std::byte{key})});
  const Data volume = random_volume(random, {.width = 2, .stride = 60, .rows = 24, .slices = 3, .blobs = 8});
  const auto specimen = [](const Data& plain, const Options& options) {
    return Specimen{plain, encode(plain, options)};
  };
  return {specimen({}, {}),
          specimen(Data(5000), {}),
          specimen(random.bytes(40), {}),
          specimen(joined({encode({}), random.bytes(200)}), {.level = 0}),  // Masked.
          specimen(joined({text, Data(1100), text}), {}),
          specimen(runs, {.level = 1}),
          specimen(stripes, {.level = 1}),
          specimen(keys, {.stride = 0}),
          specimen(joined({volume, volume, volume}), {.level = 3, .stride = 60}),
          specimen(volume, {.level = 6, .stride = 60}),
          specimen(volume, {.stride = 60}),
          specimen(runs, {.level = 0})};
}

std::vector<Data> records_of_frames(uint64_t seed, size_t frames) {
  Random random{seed};
  return split_records(encode(random_runs(random, {.size = frames * default_frame_size, .mean_run = 100'000})));
}

// Twenty times "a", 400 times "b" and a "c", with another payload.
Data with_payload(std::string_view payload) {
  auto records = split_records(encode(bytes_of(std::string(20, 'a') + std::string(400, 'b') + "c"), {.level = 1}));
  records[0] = joined({ByteView{records[0]}.first(48), bytes_of(payload)});
  forge(records[0], 24, static_cast<uint32_t>(payload.size()));
  return join_records(records);
}

}  // namespace

TEST_CASE("the specimens cover every coding") {
  std::vector<int> types;
  for (const Specimen& specimen : specimens()) types.push_back(type_of(specimen.file));
  CHECK(types == std::vector{0, 2, 3, 3, 4, 5, 5, 6, 7, 8, 9, 10});
}

TEST_CASE("a flipped bit is refused or harmless, and no wrong byte is ever written") {
  size_t flips = 0;
  size_t refusals = 0;
  for (auto& [plain, file] : specimens()) {
    for (size_t bit = 0; bit < 8 * file.size(); ++bit) {
      file[bit / 8] ^= std::byte{1} << bit % 8;
      const Outcome outcome = try_decoding(file);
      file[bit / 8] ^= std::byte{1} << bit % 8;
      INFO("bit ", bit, " of ", file.size(), " bytes: ", outcome.failure);
      const bool refused = outcome.failure.starts_with("offset ");
      REQUIRE((outcome.written == plain || (refused && outcome.written.empty())));
      // Only a payload has slack: bits that zstd ignores, or another way to say the same.
      const bool in_payload = bit / 8 >= 48 && bit / 8 < file.size() - 48;
      REQUIRE((refused || in_payload));
      ++flips;
      refusals += refused ? 1 : 0;
    }
  }
  MESSAGE(flips, " flipped bits: ", refusals, " refused, ", flips - refusals, " harmless");
}

TEST_CASE("in a file with an index, a flipped bit is refused, and never gives a wrong range") {
  Data file = noise_stream(1, 10, 2);
  const Data plain = decode(file);
  const io::Range by_the_index{.start = 17, .length = 1};
  const size_t bits = 8 * file.size();
  for (size_t bit = 0; bit < bits; ++bit) {
    INFO("bit ", bit);
    file[bit / 8] ^= std::byte{1} << bit % 8;
    const Outcome whole = try_decoding(file);
    const Outcome part = try_decoding(file, by_the_index);
    file[bit / 8] ^= std::byte{1} << bit % 8;
    REQUIRE(whole.failure.starts_with("offset "));
    REQUIRE(std::ranges::equal(whole.written, ByteView{plain}.first(whole.written.size())));
    REQUIRE((part.written == Data{plain[17]} || (part.written.empty() && !part.failure.empty())));
  }
  MESSAGE(bits, " flipped bits: all refused");
}

TEST_CASE("a file that is cut anywhere is refused at the cut") {
  std::vector<Specimen> all = specimens();
  all.push_back({.file = join_records(records_of_frames(1, 9))});
  size_t cuts = 0;
  for (const auto& [plain, file] : all) {
    // In the file with an index, only its trailer: the frames before it are large.
    for (size_t size = plain.empty() && file.size() > 1000 ? file.size() - 128 : 1; size < file.size(); ++size) {
      io::MemorySource source{ByteView{file}.first(size)};
      io::NullSink nowhere;
      const std::string failure = failure_of([&] { Context{{}}.decode(source, nowhere); });
      INFO(failure);
      REQUIRE(failure.starts_with("offset " + std::to_string(size) + ": the file is cut short"));
      ++cuts;
    }
  }
  MESSAGE(cuts, " cuts: all refused");
}

TEST_CASE("frames that are dropped, repeated, swapped or spliced are refused") {
  const auto good = records_of_frames(1, 3);
  const auto other = records_of_frames(2, 3);
  REQUIRE(good.size() == 4);
  require_refusal(join_records({good[1], good[2], good[3]}), "missing or out of place");
  require_refusal(join_records({good[0], good[2], good[3]}), "missing or out of place");
  require_refusal(join_records({good[0], good[1], good[3]}), "trailer does not match");
  require_refusal(join_records({good[3]}), "trailer does not match");
  require_refusal(join_records({good[0], good[0], good[1], good[2], good[3]}), "missing or out of place");
  require_refusal(join_records({good[0], good[2], good[1], good[3]}), "missing or out of place");
  require_refusal(join_records({good[0], other[1], good[2], good[3]}), "trailer does not match");
  require_refusal(join_records({good[0], good[1], good[2], other[3]}), "trailer does not match");
  require_refusal(join_records({good[0], good[1], good[2], join_records(other)}), "missing or out of place");
  require_refusal(join_records({join_records(good), good[3]}), "trailer does not match");
}

TEST_CASE("in a stream of every coding, no frame can be dropped, repeated or swapped with any other") {
  std::vector<Data> records;
  container::IndexBuilder builder;
  for (const Specimen& specimen : specimens()) {
    if (specimen.plain.empty()) continue;
    Data& frame = records.emplace_back(split_records(specimen.file)[0]);
    forge(frame, 8, builder.totals().plain_size);
    builder.add(std::get<codec::FrameHeader>(container::parse_record_header(ByteView{frame}.first(48), 0)));
  }
  const size_t frames = records.size();
  const container::Trailer trailer = builder.trailer();
  records.push_back(joined({trailer.parts()[0], trailer.parts()[1], trailer.parts()[2]}));
  REQUIRE(try_decoding(join_records(records)).failure.empty());
  size_t cases = 0;
  for (size_t one = 0; one < frames; ++one) {
    for (size_t other = 0; other < frames; ++other) {
      std::array damaged{records, records};
      damaged[0][other] = joined({records[other], records[one]});
      std::swap(damaged[1][one], damaged[1][other]);
      if (one == other) damaged[1][one].clear();
      for (const auto& file : damaged) require_refusal(join_records(file), "missing");
      cases += damaged.size();
    }
  }
  MESSAGE(cases, " files with a frame dropped, repeated or swapped: all refused");
}

TEST_CASE("a damaged or missing index is refused") {
  auto records = records_of_frames(1, 9);
  REQUIRE(type_of(records[9]) == 1);
  records[9].back() ^= std::byte{1};
  require_refusal(join_records(records), "trailer does not match");
  records.erase(records.begin() + 9);
  require_refusal(join_records(records), "trailer does not match");
}

TEST_CASE("the frames before a damaged one are written, and no others") {
  auto records = records_of_frames(1, 4);
  records[2].back() ^= std::byte{1};
  records[3].back() ^= std::byte{1};
  const Outcome outcome = try_decoding(join_records(records));
  CHECK(outcome.written.size() == 2 * default_frame_size);
  const size_t named = std::stoul(outcome.failure.substr(std::string_view{"offset "}.size()));
  CHECK(named - records[0].size() - records[1].size() <= records[2].size());
}

TEST_CASE("what is not .strk data is refused") {
  require_refusal({}, "offset 0: not a .strk file: it is empty");
  require_refusal(bytes_of("some text"), "offset 0: not a .strk file");
  require_refusal(joined({encode({}), Data(1)}), "offset 48: junk after the end");
}

TEST_CASE("a header with a good check is still held to the limits") {
  const auto refuses = [](size_t offset, auto value, std::string_view cause) {
    auto records = split_records(specimens()[5].file);
    forge(records[0], offset, value);
    require_refusal(join_records(records), cause);
  };
  refuses(4, uint8_t{2}, "format version 2 needs a newer streak");
  refuses(5, uint8_t{200}, "frame coding 200 needs a newer streak");
  refuses(32, uint32_t{1}, "do not suit a runs frame");
  refuses(32, ~uint32_t{0}, "stride 16777215 is over");
  refuses(5, uint8_t{7}, "do not suit a rows frame");
  refuses(5, uint8_t{2}, "do not suit a fill frame");
  refuses(5, uint8_t{3}, "do not suit a stored frame");
  refuses(6, uint8_t{0}, "width 0 is not");
  refuses(6, uint8_t{17}, "width 17 is not");
  refuses(7, uint8_t{3}, "phase 3 is not");
  refuses(16, uint64_t{0}, "frame size 0 is not");
  refuses(16, uint64_t{max_frame_size + 1}, "frame size 67108865 is not");
  refuses(24, ~uint32_t{0}, "payload size 4294967295 is over");
  refuses(28, ~uint32_t{0}, "runs are over the limit");
  refuses(28, uint32_t{0}, "do not suit a runs frame");
  refuses(28, uint32_t{2000}, "do not suit a runs frame");
}

TEST_CASE("a reserved byte that is in use needs a newer streak") {
  Data file = encode({});
  forge(file, 6, uint8_t{1});
  require_refusal(file, "offset 6: a reserved field is in use: the file needs a newer streak");
}

TEST_CASE("no forged header or payload makes a coding leave its buffers") {
  Random random{2};
  for (const auto& [plain, file] : specimens()) {
    for (int round = 0; round < 300 && !plain.empty(); ++round) {
      auto records = split_records(file);
      Data& frame = records[0];
      forge(frame, random.pick<size_t>({5, 6, 7, 16, 17, 28, 32}), static_cast<uint8_t>(random.between(0, 12)));
      if (round % 2 == 0) frame = split_records(file)[0];
      for (int byte = 0; byte < round % 4; ++byte) frame[random.between(48, frame.size() - 1)] = random.bytes(1)[0];
      const Outcome outcome = try_decoding(join_records(records));
      REQUIRE((outcome.failure.starts_with("offset ") || outcome.written == plain));
    }
  }
}

TEST_CASE("coded decisions cannot take more time than their size pays for") {
  constexpr codec::Probability nearly_sure = 65535;
  const auto encodes = [](size_t decisions) {
    codec::RangeEncoder coder;
    for (size_t i = 0; i < decisions; ++i) coder.code(true, nearly_sure);
    return coder.finish().has_value();
  };
  CHECK(encodes(1 * MiB));
  CHECK_FALSE(encodes(2 * MiB));
  const Data zeros(100);
  Cursor in{zeros, 0};
  codec::RangeDecoder coder{in};
  for (size_t i = 0; i < 1 * MiB + 409'600; ++i) coder.code(false, nearly_sure);
  CHECK(contains(failure_of([&] { coder.code(false, nearly_sure); }), "more decisions than its size allows"));
}

TEST_CASE("a malformed list of runs is refused before an engine sees it") {
  using namespace std::string_view_literals;
  REQUIRE(try_decoding(with_payload("\6abc\6\x13\xFF\0\4\x90\1"sv)).failure.empty());
  require_refusal(with_payload("\6abc\6\x14\xFF\0\4\x90\1"sv), "the runs cover 422 items, but the frame has 421");
  require_refusal(with_payload("\6abc\6\x13\xFF\0\x08\xFF\xFF\xFF\x7F"sv), "the runs cover");
  require_refusal(with_payload("\6abc\6\x13\xFF\0\x08\xFF\xFF\xFF\xFF"sv), "more than four bytes");
  require_refusal(with_payload("\6abc\6\x13\xFF\0\0"sv), "a long run's length needs");
  require_refusal(with_payload("\6abc\6\x13\xFF\0\6\x90\1\0"sv), "stray bytes after the last long run");
  require_refusal(with_payload("\6abc\6\x13\xFF\0\4\x90\1!"sv), "stray bytes after the frame's data");
  require_refusal(with_payload("\4ab\6\x13\xFF\0\4\x90\1"sv), "the list of values needs 3 bytes");
  require_refusal(with_payload("\x08wxyz\6\x13\xFF\0\4\x90\1"sv), "has 4 bytes, of 3 at most");
  require_refusal(with_payload("\x09wxyz\6\x13\xFF\0\4\x90\1"sv), "zstd data is damaged");
  require_refusal(with_payload("\6abd\6\x13\xFF\0\4\x90\1"sv), "checksum does not match");
}

}  // namespace streak::test
