#include "support/codec.hpp"

#include <doctest/doctest.h>

#include <streak/error.hpp>

#include "engine/reference.hpp"
#include "format/strk/reader.hpp"
#include "format/strk/writer.hpp"
#include "io/memory.hpp"
#include "pipeline/codec.hpp"
#include "support/files.hpp"

namespace streak::test {
namespace {

using Transcode = pipeline::Report (pipeline::Codec::*)(io::Source&, io::Sink&, const pipeline::Request&);

Data collect(pipeline::Codec& codec, Transcode transcode, io::Source&& source) {
  Data out;
  io::VectorSink sink{out};
  (codec.*transcode)(source, sink, {});
  return out;
}

void require_same_expansion(engine::Lane& lane, const RunList& runs, ByteView items, size_t misalignment) {
  constexpr std::byte guard{0xA5};
  const Data before(256 + misalignment, guard);
  const Data after(2048, guard);
  Data made(before.size() + items.size() + after.size(), guard);
  lane.start_expanding(runs, std::span{made}.subspan(before.size(), items.size()));
  lane.finish_expanding();
  REQUIRE(first_difference(made, joined({before, items, after})) == no_difference);
}

Data convert_stored(pipeline::Codec& codec, ByteView plain) {
  const int level = codec.options().level;
  const size_t grid = pipeline::frame_bytes_at(level);
  const auto cell = [&](size_t number) {
    return Bytes{plain.subspan(number * grid, std::min(grid, plain.size() - number * grid))};
  };
  const Data stored = write_frames(round_up(plain.size(), grid) / grid, cell, 0);
  Data converted;
  io::MemorySource source{stored};
  io::VectorSink sink{converted};
  codec.convert(source, *strk::make_reader(source), *strk::make_writer(sink, level), {});
  return converted;
}

}  // namespace

Data write_frames(size_t count, const std::function<Frame(size_t)>& frame_number, int level) {
  Data file;
  io::VectorSink sink{file};
  const auto writer = strk::make_writer(sink, level);
  const auto packer = writer->make_packer();
  for (size_t i = 0; i < count; ++i) {
    packer->pack(frame_number(i));
    packer->write();
  }
  writer->finish();
  return file;
}

Data noise_stream(uint64_t seed, size_t frames, size_t frame_size) {
  Random random{seed};
  Data bytes;
  return write_frames(frames, [&](size_t) { return Bytes{bytes = random.bytes(frame_size)}; });
}

std::string failure_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

void require_engine_matches_reference(const engine::Engine& engine, uint64_t seed, size_t max_frames) {
  engine::Lane& lane = *engine.lanes[0];
  const Sample sample = random_sample(seed, max_frames);
  INFO(sample.description);
  const size_t width = sample.width;
  const ByteView items = Layout{.width = width}.items(ByteView{sample.bytes});
  if (items.empty()) return;

  Buffer buffer;
  const RunRoom room{buffer, width, items.size() / width};
  const RunList expected = room.first(engine::reference_kernels.find(items, room).value_or(0));
  const auto find = [&](size_t capacity) {
    lane.start_finding(width, items.size(), capacity);
    const size_t piece = engine.piece_bytes > 0 && seed % 3 > 0 ? (1 + seed * seed % 999) * width : items.size();
    for (size_t at = 0; at < items.size(); at += piece)
      lane.add_items(items.subspan(at, std::min(piece, items.size() - at)));
    return lane.finish_finding();
  };
  if (expected.count() > 1) REQUIRE_FALSE(find(expected.count() - 1).has_value());
  const RunList found = find(expected.count()).value_or(RunList{});
  REQUIRE(first_difference(found.values, expected.values) == no_difference);
  REQUIRE(first_difference(std::as_bytes(found.lengths), std::as_bytes(expected.lengths)) == no_difference);
  require_same_expansion(lane, expected, items, seed % 67);
}

void require_pipeline_matches_reference(Device device, uint64_t seed, size_t max_frames) {
  const Sample sample = random_sample(seed, max_frames);
  Random random{~seed};
  Options options{.level = static_cast<int>(random.between(0, max_frames == 0 ? 9 : 3)),
                  .width = random.pick<size_t>({0, 0, sample.width, random.between(1, max_width)}),
                  .stride = random.pick<std::optional<size_t>>({{}, {}, {}, 0, random.between(1, 400), max_stride}),
                  .device = Device::reference,
                  .threads = 1};
  const Data expected = encode(sample.bytes, options);
  options.device = device;
  options.threads = random.between(1, 9);
  options.verify = random.between(0, 3) == 0;
  const size_t read_size = sample.bytes.size() / 2000 + random.pick<size_t>({1, 7, 4096, 100'000});
  INFO(sample.description, "; level ", options.level, ", --width ", options.width, ", ", options.threads, " threads");

  pipeline::Codec codec{options};
  const auto encode_from = [&](io::Source&& source) {
    return collect(codec, &pipeline::Codec::encode, std::move(source));
  };
  REQUIRE(first_difference(encode_from(io::MemorySource{sample.bytes}), expected) == no_difference);
  REQUIRE(first_difference(encode_from(FedPipe{sample.bytes, read_size}.source()), expected) == no_difference);

  const Folder folder;
  folder.write("plain", sample.bytes);
  REQUIRE(first_difference(encode_from(io::FileSource{(folder / "plain").string()}), expected) == no_difference);

  const Data piped = collect(codec, &pipeline::Codec::decode, FedPipe{expected, read_size}.source());
  REQUIRE(first_difference(piped, sample.bytes) == no_difference);
  Data in_place(sample.bytes.size(), std::byte{0xA5});
  io::MemorySource source{expected};
  io::SpanSink sink{in_place};
  REQUIRE(codec.decode(source, sink).plain_size == sample.bytes.size());
  REQUIRE(first_difference(in_place, sample.bytes) == no_difference);

  // Stored frames on the encoder's grid are searched just as plain bytes are.
  REQUIRE(first_difference(convert_stored(codec, sample.bytes), expected) == no_difference);
}

}  // namespace streak::test
