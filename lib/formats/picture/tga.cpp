// Run-length Truevision TGA: image types 9 to 11.
#include "formats/picture/picture.hpp"

namespace streak::formats {
namespace {

constexpr size_t header_bytes = 18;
constexpr size_t longest_packet = 128;

enum ImageType : uint8_t { mapped = 9, true_colour = 10, grey = 11 };

struct TgaHeader {
  explicit TgaHeader(ByteView bytes) {
    Cursor in{bytes, 0};
    const auto byte = [&] { return in.little_endian<uint8_t>("the header"); };
    const auto word = [&] { return in.little_endian<uint16_t>("the header"); };
    id_size = byte();
    map_type = byte();
    image_type = byte();
    first_index = word();
    map_size = word();
    map_bits = byte();
    in.bytes(4, "the origin");
    columns = word();
    rows = word();
    pixel_bits = byte();
    descriptor = byte();
  }

  bool has_runs() const { return image_type >= mapped && image_type <= grey; }

  size_t id_size, map_type, image_type, first_index, map_size, map_bits, columns, rows, pixel_bits, descriptor;
};

bool is_colour_depth(size_t bits) { return bits == 15 || bits == 16 || bits == 24 || bits == 32; }

bool has_known_depth(const TgaHeader& header) {
  return header.image_type == true_colour ? is_colour_depth(header.pixel_bits)
                                          : header.pixel_bits == 8 || header.pixel_bits == 16;
}

bool resembles(ByteView start) {
  if (start.size() < header_bytes) return false;
  const TgaHeader header{start};
  return header.has_runs() && header.map_type <= 1 && has_known_depth(header) && header.rows > 0 && header.columns > 0;
}

size_t little_endian(ByteView bytes) {
  return std::to_integer<size_t>(bytes[0]) | (bytes.size() > 1 ? std::to_integer<size_t>(bytes[1]) << 8 : 0);
}

// From blue, green, red and alpha; or five bits of each colour; or grey.
Pixel colour_of(ByteView stored) {
  if (stored.size() == 1) return {stored[0]};
  if (stored.size() > 2) return {stored[2], stored[1], stored[0], stored.size() > 3 ? stored[3] : std::byte{}};
  const auto channel = [&](int shift) {
    return static_cast<std::byte>((little_endian(stored) >> shift & 31) * 255 / 31);
  };
  return {channel(10), channel(5), channel(0)};
}

void check(const TgaHeader& header) {
  if (header.image_type >= 1 && header.image_type <= 3) refuse(2, "this TGA is uncompressed, and holds no runs");
  if (!header.has_runs() || header.map_type > 1)
    refuse(2, "not a run-length TGA: its image type is {}, and its map type {}", header.image_type, header.map_type);
  if (!has_known_depth(header))
    refuse(16, "a TGA of type {} cannot have {} bits a pixel", header.image_type, header.pixel_bits);
  if (header.descriptor >> 6 != 0) refuse(17, "a TGA with interleaved rows is not read");
}

// Empty unless the pixels are indices. Other types may carry a map too.
std::vector<Pixel> read_map(ByteReader& in, const TgaHeader& header) {
  const size_t entries = header.map_type == 1 ? header.map_size : 0;
  const size_t entry_bytes = (header.map_bits + 7) / 8;
  if (header.image_type != mapped || entries == 0) {
    in.skip(entries * entry_bytes, "the colour map");
    return {};
  }
  if (!is_colour_depth(header.map_bits) && header.map_bits != 8)
    refuse(7, "a colour map cannot have {} bits an entry", header.map_bits);
  std::vector<Pixel> map(header.first_index);
  for (size_t entry = 0; entry < entries; ++entry) map.push_back(colour_of(in.bytes(entry_bytes, "the colour map")));
  map.resize(size_t{1} << header.pixel_bits);  // An index outside the map is black.
  return map;
}

std::unique_ptr<FormatReader> open(ByteReader& in, const FormatOptions& /*options*/) {
  const TgaHeader header{in.bytes(header_bytes, "the header")};
  check(header);
  in.skip(header.id_size, "the image's id");
  const std::vector<Pixel> map = read_map(in, header);
  const size_t pixel_bytes = (header.pixel_bits + 7) / 8;
  const bool is_grey = header.image_type != true_colour && map.empty();
  const size_t colour_bits = map.empty() ? header.pixel_bits : header.map_bits;
  const size_t colour_channels = colour_bits == 15 || colour_bits == 16 ? 3 : colour_bits / 8;
  const bool has_palette = map.size() == 256;
  auto picture = std::make_unique<Picture>(Picture::Geometry{.rows = header.rows,
                                                             .columns = header.columns,
                                                             .channels = is_grey ? pixel_bytes : colour_channels,
                                                             .bottom_up = (header.descriptor & 0x20) == 0,
                                                             .right_to_left = (header.descriptor & 0x10) != 0},
                                           has_palette ? map : std::vector<Pixel>{});
  std::array<std::byte, longest_packet * sizeof(Pixel)> colours{};
  const auto read_pixels = [&](size_t count) -> ByteView {
    const ByteView stored = in.bytes(count * pixel_bytes, "the pixels");
    if (is_grey || has_palette) return stored;
    for (size_t i = 0; i < count; ++i) {
      const ByteView pixel = stored.subspan(i * pixel_bytes, pixel_bytes);
      const Pixel colour = map.empty() ? colour_of(pixel) : map[little_endian(pixel)];
      std::memcpy(&colours[i * colour_channels], colour.data(), sizeof colour);
    }
    return ByteView{colours}.first(count * colour_channels);
  };
  // Packets may cross the end of a row, and of the picture.
  while (picture->pixels_left() > 0) {
    const size_t control = in.little_endian<uint8_t>("the pixels");
    const uint64_t count = std::min<uint64_t>((control & 0x7F) + 1, picture->pixels_left());
    if (control >= 0x80) {
      picture->add_run(read_pixels(1).data(), count);
    } else {
      picture->add_literals(read_pixels(count));
    }
  }
  return picture;
}

}  // namespace

extern constexpr Format tga{.name = "tga", .suffixes = ".tga .targa", .resembles = resembles, .open = open};

}  // namespace streak::formats
