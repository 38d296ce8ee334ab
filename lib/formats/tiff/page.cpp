#include "formats/tiff/page.hpp"

namespace streak::formats {
namespace {

// libtiff puts these in the host's byte order. Samples of other odd sizes are a stream of bits, the highest first.
constexpr size_t triple_bits = 24;

void unpack_bits(ByteView stored, std::span<std::byte> items) {
  size_t at = 0;
  for (; at + 8 <= items.size(); at += 8) {
    const uint64_t spread =
        (std::to_integer<uint64_t>(stored[at / 8]) * 0x8040'2010'0804'0201 >> 7) & 0x0101'0101'0101'0101;
    std::memcpy(&items[at], &spread, sizeof spread);
  }
  for (; at < items.size(); ++at) items[at] = stored[at / 8] >> (7 - at % 8) & std::byte{1};
}

uint64_t sample_at(ByteView stored, size_t first_bit, size_t bits) {
  uint64_t sample = 0;
  if (bits == triple_bits) {
    std::memcpy(&sample, &stored[first_bit / 8], bits / 8);
    return sample;
  }
  for (size_t bit = first_bit, count = 0; bits > 0; bit += count, bits -= count) {
    count = std::min(bits, 8 - bit % 8);
    sample =
        sample << count | (std::to_integer<uint64_t>(stored[bit / 8]) >> (8 - bit % 8 - count) & ((1U << count) - 1));
  }
  return sample;
}

// Those bits are zeros so far.
void put_sample(std::span<std::byte> stored, size_t first_bit, size_t bits, uint64_t sample) {
  if (bits == triple_bits) {
    std::memcpy(&stored[first_bit / 8], &sample, bits / 8);
    return;
  }
  for (size_t bit = first_bit, count = 0; bits > 0; bit += count, bits -= count) {
    count = std::min(bits, 8 - bit % 8);
    stored[bit / 8] |=
        static_cast<std::byte>((sample >> (bits - count) & ((1U << count) - 1)) << (8 - bit % 8 - count));
  }
}

}  // namespace

Shape Page::shape() const {
  if (samples == 1) return {rows, columns};
  return is_planar ? Shape{samples, rows, columns} : Shape{rows, columns, samples};
}

void Page::unpack(ByteView stored, std::span<std::byte> items) const {
  if (dtype.kind() == 'b') {
    unpack_bits(stored, items);
  } else {
    const uint64_t sign = dtype.kind() == 'i' ? uint64_t{1} << (bits - 1) : 0;
    for (size_t at = 0, bit = 0; at < items.size(); at += dtype.size(), bit += bits) {
      const uint64_t item = (sample_at(stored, bit, bits) ^ sign) - sign;
      std::memcpy(&items[at], &item, dtype.size());
    }
  }
}

void Page::pack(ByteView items, std::span<std::byte> stored) const {
  std::ranges::fill(stored, std::byte{0});
  for (size_t at = 0, bit = 0; at < items.size(); at += dtype.size(), bit += bits) {
    auto item = std::to_integer<uint64_t>(items[at]);
    if (dtype.size() > 1) std::memcpy(&item, &items[at], dtype.size());
    if (item != 0) put_sample(stored, bit, bits, dtype.kind() == 'b' ? 1 : item);
  }
}

}  // namespace streak::formats
