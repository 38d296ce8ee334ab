#include "helpers/frames.hpp"

#include <fmt/format.h>

#include <streak/streak.hpp>

#include "codec/frame_codec.hpp"
#include "container/writer.hpp"
#include "io/sink.hpp"

namespace streak::test {
namespace {

void add_stretch(Random& random, Data& value, size_t most_bytes, Data& plain) {
  const auto usual_bits = random.pick<size_t>({0, 0, 1, 3, 6});
  const auto long_one_in = random.pick<size_t>({2, 9, 40, 1000});
  const size_t long_bits = usual_bits + random.between(1, random.pick<size_t>({3, 3, 10, 20}));
  const bool ascends = random.between(0, 2) == 0;
  Data changing = random.bytes(value.size());
  for (std::byte& bits : changing) bits = random.pick({bits, std::byte{0}, bits & std::byte{0x83}});
  for (size_t runs = random.between(1, random.pick<size_t>({40, 9000})); runs > 0 && plain.size() < most_bytes;
       --runs) {
    size_t carry = random.between(1, 300);
    for (size_t at = 0; at < value.size(); ++at, carry /= 256) {
      carry += std::to_integer<size_t>(value[at]);
      value[at] = ascends ? static_cast<std::byte>(carry)
                          : value[at] ^ (changing[at] & static_cast<std::byte>(random.between(0, 255)));
    }
    const size_t bits = random.between(1, long_one_in) == 1 ? long_bits : usual_bits;
    const size_t start = plain.size();
    plain.resize(start +
                 value.size() * std::min(random.between(1, size_t{1} << bits), most_bytes / 4 / value.size() + 1));
    repeat_into(std::span{plain}.subspan(start), value);
  }
}

}  // namespace

OwnedFrame first_frame(ByteView stream) {
  const auto header =
      std::get<codec::FrameHeader>(container::parse_record_header(stream.first(codec::header_bytes), 0));
  return {header, joined({stream.subspan(codec::header_bytes, header.payload_size)})};
}

Sample random_stretches(uint64_t seed, size_t most_bytes) {
  Random random{seed};
  const size_t width = seed % 3 == 0 ? 1 : 1 + seed % max_width;
  Data value = random.bytes(width);
  Data plain = random.bytes(random.pick<size_t>({0, width - 1, random.between(0, width - 1)}));
  for (const size_t size = random.between(max_width, most_bytes); plain.size() < size;)
    add_stretch(random, value, size, plain);
  return {.bytes = joined({plain, random.bytes(random.between(0, width - 1))}),
          .width = width,
          .description = fmt::format("seed {}: stretches of width {}", seed, width)};
}

OwnedFrame bitpacked_frame(uint64_t seed, size_t most_bytes) {
  for (;; seed += 3000 * max_width) {
    const Sample sample = random_stretches(seed, most_bytes);
    OwnedFrame frame = first_frame(encode(sample.bytes, {.level = 0, .width = sample.width}));
    if (frame.header.coding == codec::Coding::bitpacked) return frame;
  }
}

OwnedFrame with_bytes_changed(OwnedFrame frame, Random& random) {
  codec::FrameHeader& header = frame.header;
  Data& payload = frame.payload;
  const size_t last = payload.size() - 1;
  const size_t place = random.between(0, random.pick<size_t>({std::min<size_t>(last, 60), last}));
  switch (random.between(0, 5)) {
    case 0:
    case 1:
      payload[place] ^= std::byte{1} << random.between(0, 7);
      break;
    case 2:
      std::ranges::fill(std::span{payload}.subspan(place, random.between(1, last + 1 - place)),
                        random.pick({std::byte{0}, std::byte{0xFF}}));
      break;
    case 3:
      payload.resize(random.pick<size_t>({place + 1, last, last + 2}), std::byte{1});
      header.payload_size = static_cast<uint32_t>(payload.size());
      break;
    case 4:
      header.runs = static_cast<uint32_t>(
          random.pick<size_t>({header.runs - 1, header.runs + 1, random.between(1, 2 * size_t{header.runs} + 1)}));
      break;
    default:
      if (header.stride == 0)
        header.size = random.pick({header.size - header.layout.width, header.size + header.layout.width});
      if (header.stride > 0)
        header.stride =
            static_cast<uint32_t>(random.pick<size_t>({1, header.stride - 1, header.stride + 1, max_stride}));
  }
  return frame;
}

OwnedFrame with_check_mended(OwnedFrame frame) {
  Buffer buffer;
  codec::Workspace workspace;
  try {
    codec::check_header(frame.header, 0);
    frame.header.content_check = unpack_unchecked(frame.view(), buffer, workspace).content_check;
  } catch (const Error&) {
    frame.header.content_check = 0;
  }
  return frame;
}

Data stream_of(const codec::PackedFrame& frame) {
  Data stream;
  io::VectorSink sink{stream};
  container::Writer writer{sink};
  writer.write_header(frame.header);
  sink.write(frame.payload);
  writer.finish();
  return stream;
}

}  // namespace streak::test
