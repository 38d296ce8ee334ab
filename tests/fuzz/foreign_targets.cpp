#include "format/foreign/reader.hpp"
#include "format/foreign/table.hpp"
#include "format/foreign/writer.hpp"
#include "format/strk/writer.hpp"
#include "fuzz/targets.hpp"
#include "io/memory.hpp"
#include "pipeline/formats/array_sink.hpp"
#include "pipeline/formats/description.hpp"

namespace streak::fuzz {
namespace {

using foreign::Format;
using foreign::Settings;

// Small, so that inputs cross frames.
constexpr size_t frame_bytes = 2 * KiB;

pipeline::Codec& codec() {
  static pipeline::Codec shared{{.device = Device::cpu, .threads = 1}};
  return shared;
}

// They come from the size, so that any real file can be a seed.
Settings settings_for(ByteView input) {
  const size_t size = input.size();
  return {.width = size % 11 < 5 ? 1 : size % max_width + 1,
          .count_type = static_cast<foreign::CountType>(size % 7),
          .value_first = size % 3 == 0,
          .count_bias = size % 5 % 2,
          .shape = size % 13 < 4 ? foreign::Shape{} : foreign::Shape{2, 3},
          .csv_by_rows = size % 2 == 0};
}

std::optional<Data> decode(const Format& format, ByteView file, const Settings& settings) {
  return collect([&](io::Sink& sink) {
    io::MemorySource source{file};
    foreign::Reader reader{format, source, settings, frame_bytes};
    const uint64_t size = codec().decode(source, reader, sink, {}).plain_size;
    const auto forecast = reader.forecast();
    require(!forecast || forecast->plain_size == size, "the bytes fill the shapes");
  });
}

// Masks keep only whether an item is set. The others must keep every byte.
void require_same(const Format& format, Data file, ByteView late_header, const Settings& settings, ByteView plain) {
  std::ranges::copy(late_header, file.begin());
  const auto read_back = decode(format, file, settings);
  require(read_back.has_value(), "what is written can be read");
  const bool keeps_bytes = !format.holds_masks && format.name != "binvox";
  require(!keeps_bytes || std::ranges::equal(read_back.value_or(Data{}), plain), "it decodes to the input");
}

void convert(const Format& from, ByteView file, const Settings& settings, ByteView plain) {
  static const auto formats = pipeline::writable_formats();
  const Format& to = *formats[1 + plain.size() % (formats.size() - 1)];  // The first is .strk.
  Data late_header;
  const auto converted = collect([&](io::Sink& sink) {
    io::MemorySource source{file};
    late_header =
        pipeline::Reading{source, from, {.to = &to, .settings = settings}, codec()}.encode(sink, {}).late_header;
  });
  if (converted) require_same(to, *converted, late_header, settings, plain);
}

void decode_to_array(const Format& format, ByteView file, const Settings& settings, ByteView plain) {
  constexpr std::array names{"a.npy", "a.pgm", "a.ppm"};
  const std::string_view name = names.at(file.size() / 2 % names.size());
  const auto array = collect([&](io::Sink& output) {
    io::MemorySource source{file};
    pipeline::Reading reading{source, format, {.settings = settings}, codec()};
    pipeline::ArraySink sink{name, reading, [&](bool) -> io::Sink& { return output; }};
    sink.finish(reading.decode(sink, {}).plain_size);
  });
  if (!array) return;
  require(array->size() >= plain.size(), "an array is whole");
  require(name != names[0] || std::ranges::equal(ByteView{*array}.last(plain.size()), plain), ".npy has the bytes");
}

}  // namespace

void read_foreign(const Format& format, ByteView input) {
  collect([&](io::Sink&) { foreign::format_by_signature(input), foreign::format_by_resemblance(input); });
  const Settings settings = settings_for(input);
  const auto plain = decode(format, input, settings);
  if (!plain || plain->size() > 64 * KiB) return;
  io::MemorySource described{input};
  require(pipeline::describe_foreign(described, format, settings).plain_size == plain->size(), "info gives the size");
  decode_to_array(format, input, settings, *plain);
  convert(format, input, settings, *plain);
  const auto converted = collect([&](io::Sink& sink) {
    io::MemorySource source{input};
    foreign::Reader reader{format, source, settings, frame_bytes};
    codec().convert(source, reader, *strk::make_writer(sink, 2), {});
  });
  require(converted && decode_strk(*converted) == plain, "converting keeps the bytes");
}

void write_foreign(ByteView input) {
  const Settings settings = settings_for(input);
  for (const Format* format : foreign::all_formats()) {
    if (!format->encode) continue;
    Data late_header;
    const auto file = collect([&](io::Sink& sink) {
      io::MemorySource source{input};
      foreign::Writer writer{*format, sink, settings, {}};
      codec().encode(source, writer, {});
      late_header = writer.late_header();
    });
    if (file) require_same(*format, *file, late_header, settings, input);
  }
}

}  // namespace streak::fuzz
