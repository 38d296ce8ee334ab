#include "format/strk/checksum.hpp"
#include "format/strk/reader.hpp"
#include "format/strk/salvager.hpp"
#include "fuzz/forgery.hpp"
#include "io/memory.hpp"
#include "io/zeros.hpp"
#include "pipeline/formats/description.hpp"
#include "pipeline/plain_size.hpp"

namespace streak::fuzz {
namespace {

pipeline::Codec& codec(bool verify) {
  static pipeline::Codec plain{{.threads = 1}};
  static pipeline::Codec verifying{{.threads = 1, .verify = true}};
  return verify ? verifying : plain;
}

// Nothing if it fails.
std::optional<uint64_t> tested_size(ByteView file) try {
  io::MemorySource source{file};
  return codec(false).test(source, *strk::make_reader(source, codec(false).workshop()), {}).plain_size;
} catch (const Error&) {
  return std::nullopt;
}

std::optional<Data> salvage(ByteView file, bool is_whole) {
  std::vector<io::Range> lost;
  auto salvaged = collect([&](io::Sink& sink) {
    io::MemorySource source{file};
    strk::Salvager salvager{source};
    codec(false).decode(source, salvager, sink, {});
    lost = salvager.lost();
    require(!is_whole || (lost.empty() && salvager.faults().empty()), "salvage finds no fault in a whole file");
  });
  for (const io::Range& range : lost) {
    require(salvaged && range.end() <= salvaged->size() &&
                io::is_all_zeros(ByteView{*salvaged}.subspan(range.start, range.length)),
            "what is lost is zeros");
  }
  return salvaged;
}

// Most start inside the data.
io::Range range_for(ByteView file) {
  const uint64_t size = pipeline::stated_plain_size(io::MemorySource{file}).value_or(most_output);
  const uint64_t chance = strk::checksum(file);
  return {.start = (chance >> 16) % (size + size / 16 + 1), .length = chance % (4 * KiB)};
}

void require_range(const std::optional<Data>& part, io::Range range, ByteView whole) {
  if (range.start > whole.size()) return;
  require(part && std::ranges::equal(*part, whole.subspan(range.start, range.size_within(whole.size()))),
          "a range is a part of the whole");
}

// Returns its plain size, if it is whole.
std::optional<uint64_t> read_every_way(ByteView file) {
  const auto size = tested_size(file);
  const auto whole = decode_strk(file);
  const io::Range range = range_for(file);
  const auto part = decode_strk(file, range);
  const auto salvaged = salvage(file, size.has_value());
  require(whole ? whole->size() == size : !size || size > most_output, "test passes just what decodes");
  if (!whole) return size;
  io::MemorySource source{file};
  require(pipeline::describe_strk(source, [](const auto&) {}).plain_size == size, "info gives the size");
  require(salvaged == whole, "salvage gives all of a whole file");
  require_range(part, range, *whole);
  return size;
}

}  // namespace

std::optional<Data> decode_strk(ByteView file, io::Range range) {
  io::MemorySource source{file};
  return collect([&](io::Sink& sink) { codec(true).decode(source, sink, {.range = range}); });
}

void read_strk(ByteView input) {
  read_every_way(input);
  const Data mended = with_checks_mended(input);
  require(read_every_way(mended) == pipeline::stated_plain_size(io::MemorySource{mended}), "a mended file is whole");
  if (input.size() < 2 || input.size() % 2 == 0) return;
  const Data forged = with_trailer_forged(mended, input.last<2>());
  require(!read_every_way(forged) || forged == mended, "no other trailer passes");
  const auto part = decode_strk(forged, range_for(mended));
  require(!part || part == decode_strk(mended, range_for(mended)), "a wrong trailer gives no wrong range");
}

}  // namespace streak::fuzz
