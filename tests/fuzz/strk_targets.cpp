#include <cstring>

#include "format/strk/checksum.hpp"
#include "format/strk/directory.hpp"
#include "format/strk/reader.hpp"
#include "format/strk/salvager.hpp"
#include "format/strk/unpack.hpp"
#include "fuzz/targets.hpp"
#include "io/memory.hpp"
#include "pipeline/formats/description.hpp"

namespace streak::fuzz {
namespace {

using strk::header_bytes;

pipeline::Codec& checked_codec() {
  static pipeline::Codec codec{{.device = Device::cpu, .threads = 1, .verify = true}};
  return codec;
}

std::optional<Data> decode(ByteView file, io::Range range = {}) {
  io::MemorySource source{file};
  return collect([&](io::Sink& sink) { checked_codec().decode(source, sink, {.range = range}); });
}

// The frames that are well formed, as a stream whose checks are all right.
Data with_checks_mended(ByteView input) {
  Data file;
  strk::Ledger ledger;
  try {
    static Buffer room;
    static strk::UnpackingTools tools;
    for (strk::HeaderBytes bytes; input.size() >= header_bytes;) {
      std::ranges::copy(input.first(header_bytes), bytes.begin());
      const auto check = static_cast<uint32_t>(strk::checksum(ByteView{bytes}.first(header_bytes - 4)));
      std::memcpy(&bytes[header_bytes - 4], &check, 4);
      strk::Header parsed = strk::parse_header(bytes, 0);
      auto* header = std::get_if<strk::FrameHeader>(&parsed);
      // Large frames are slow, so only some inputs may have them.
      if (!header || (header->coding != strk::Coding::fill && header->size > most_output && input.size() % 64 != 0))
        break;
      const ByteView payload =
          input.subspan(header_bytes, std::min<size_t>(header->payload_size, input.size() - header_bytes));
      input = input.subspan(header_bytes + payload.size());
      header->payload_size = static_cast<uint32_t>(payload.size());
      header->offset = ledger.totals().plain_size;
      strk::parse_header(to_bytes(*header), 0);
      header->content_check = strk::unpack_unchecked({*header, payload}, 0, room, tools).content_check;
      ledger.add(*header);
      std::ranges::copy(to_bytes(*header), std::back_inserter(file));
      std::ranges::copy(payload, std::back_inserter(file));
    }
  } catch (const Error&) {
    input = {};
  }
  std::ranges::copy(ledger.trailer(), std::back_inserter(file));
  return file;
}

bool is_as_tested(ByteView file, const std::optional<Data>& plain) {
  static pipeline::Codec codec{{.threads = 1}};
  const auto tested = collect([&](io::Sink& sink) {
    io::MemorySource source{file};
    const auto count = [&](uint64_t size) { sink.write(Data(std::min(size, most_output + 1))); };
    codec.test(source, *strk::make_reader(source, codec.workshop()), {.advance = count});
  });
  return tested ? plain && plain->size() == tested->size() : !plain;
}

void read_every_way(ByteView file) {
  const auto whole = decode(file);
  const io::Range range{.start = file.size() % 97 * 31, .length = file.size()};
  const auto part = decode(file, range);
  const auto salvaged = collect([&](io::Sink& sink) {
    io::MemorySource source{file};
    strk::Salvager salvager{source};
    checked_codec().decode(source, salvager, sink, {});
  });
  require(is_as_tested(file, whole), "test passes just what decodes");
  if (!whole) return;
  io::MemorySource source{file};
  require(pipeline::describe_strk(source, [](const auto&) {}).plain_size == whole->size(), "info gives the size");
  require(salvaged == whole, "salvage gives all of a whole file");
  if (range.start > whole->size()) return;
  require(part && std::ranges::equal(*part, ByteView{*whole}.subspan(range.start, range.size_within(whole->size()))),
          "a range is a part of the whole");
}

// Each three bytes of the recipe add noise, a run, or a copy of something earlier, as rows are.
Data follow(ByteView recipe, size_t width) {
  const size_t most = recipe.size() % 16 == 0 ? most_output / 2 : 16 * KiB;  // Large ones are slow.
  Data plain;
  for (; recipe.size() >= 3 && plain.size() < most; recipe = recipe.subspan(3)) {
    const auto kind = std::to_integer<size_t>(recipe[0]);
    const auto count = std::to_integer<size_t>(recipe[1]) + 1;
    const size_t distance = std::min(plain.size(), (std::to_integer<size_t>(recipe[2]) + 1) * width);
    if (kind % 4 == 0) plain.insert(plain.end(), {recipe[1], recipe[2]});
    for (size_t i = 0; kind % 4 == 1 && distance > 0 && i < count * (kind / 16 + 1); ++i)
      plain.push_back(plain[plain.size() - distance]);
    for (size_t i = 0; kind % 4 > 1 && i < count * width; ++i)
      plain.push_back(i % width == kind / 4 % width ? recipe[2] : recipe[0] & std::byte{1});
  }
  return plain;
}

}  // namespace

void read_strk(ByteView input) {
  read_every_way(input);
  const Data mended = with_checks_mended(input);
  read_every_way(mended);
  io::MemorySource source{mended};
  io::NullSink nowhere;
  if (const auto forecast = strk::add_up_streams(source); forecast)
    checked_codec().decode(source, nowhere);  // Must not throw.
}

void round_trip(ByteView input) {
  if (input.size() < 3) return;
  const auto setting = [&](size_t at) { return std::to_integer<size_t>(input[at]); };
  const size_t width = setting(0) % max_width + 1;
  const Data plain = follow(input.subspan(3), width);
  // The levels between these differ only in how hard zstd tries.
  constexpr std::array levels{0, 1, 2, 2, 2, 3, 6, 6};
  Options options{.level = levels.at(setting(1) % levels.size()), .width = setting(0) >= 128 ? width : 0, .threads = 1};
  if (setting(1) >= 128) options.stride = setting(2);
  const auto encode_on = [&](Device device) {
    options.device = device;
    io::MemorySource source{plain};
    return collect([&](io::Sink& sink) { pipeline::Codec{options}.encode(source, sink); });
  };
  const auto encoded = encode_on(Device::cpu);
  require(encoded && encoded == encode_on(Device::reference), "the engines write the same file");
  require(decode(encoded.value_or(Data{})) == plain, "it decodes to the input");
}

}  // namespace streak::fuzz
