#include "formats/tiff/tags.hpp"

#include <charconv>
#include <cmath>

#include "support/text.hpp"

namespace streak::formats {
namespace {

using Numbers = Attribute::Numbers;

enum class Use : uint8_t {
  layout,    // The writer only follows it.
  restored,  // It is written as it was.
  place,     // The same, but in the attribute `tiff_place`.
};

struct Tag {
  uint32_t number;
  const char* name;
  TIFFDataType type;
  bool is_list = false;
  Use use = Use::restored;
};

constexpr const char* no_data_name = "GDAL_NODATA";
constexpr const char* colour_map_name = "ColorMap";
constexpr const char* extra_samples_name = "ExtraSamples";

constexpr auto tags = std::to_array<Tag>({
    {TIFFTAG_PHOTOMETRIC, tiff_tag::photometric, TIFF_SHORT, false, Use::layout},
    {TIFFTAG_TILEWIDTH, tiff_tag::tile_columns, TIFF_LONG, false, Use::layout},
    {TIFFTAG_TILELENGTH, tiff_tag::tile_rows, TIFF_LONG, false, Use::layout},
    {TIFFTAG_DOCUMENTNAME, "DocumentName", TIFF_ASCII},
    {TIFFTAG_IMAGEDESCRIPTION, tiff_tag::description, TIFF_ASCII},
    {TIFFTAG_MAKE, "Make", TIFF_ASCII},
    {TIFFTAG_MODEL, "Model", TIFF_ASCII},
    {TIFFTAG_ORIENTATION, "Orientation", TIFF_SHORT},
    {TIFFTAG_PAGENAME, "PageName", TIFF_ASCII},
    {TIFFTAG_SOFTWARE, "Software", TIFF_ASCII},
    {TIFFTAG_DATETIME, "DateTime", TIFF_ASCII},
    {TIFFTAG_ARTIST, "Artist", TIFF_ASCII},
    {TIFFTAG_HOSTCOMPUTER, "HostComputer", TIFF_ASCII},
    {TIFFTAG_COPYRIGHT, "Copyright", TIFF_ASCII},
    {TIFFTAG_XMLPACKET, "XMP", TIFF_BYTE, true},
    {TIFFTAG_ICCPROFILE, "ICCProfile", TIFF_UNDEFINED, true},
    {34735, "GeoKeyDirectory", TIFF_SHORT, true},
    {34736, "GeoDoubleParams", TIFF_DOUBLE, true},
    {34737, "GeoAsciiParams", TIFF_ASCII},
    {42112, tiff_tag::gdal_metadata, TIFF_ASCII},
    {42113, no_data_name, TIFF_ASCII},
    {TIFFTAG_XPOSITION, "XPosition", TIFF_RATIONAL, false, Use::place},
    {TIFFTAG_YPOSITION, "YPosition", TIFF_RATIONAL, false, Use::place},
    {33550, "ModelPixelScale", TIFF_DOUBLE, true, Use::place},
    {33922, "ModelTiepoint", TIFF_DOUBLE, true, Use::place},
    {34264, "ModelTransformation", TIFF_DOUBLE, true, Use::place},
    {50844, "RPCCoefficient", TIFF_DOUBLE, true, Use::place},
});

// How libtiff passes a tag depends on who has registered that tag: nobody, libtiff, GDAL or streak.
struct Field {
  Field(Tiff& file, const Tag& tag) {
    const TIFFField* field = file.call(&Libtiff::TIFFFindField, tag.number, TIFF_ANY);
    if (field == nullptr) return;
    is_known = (!tag.is_list && tag.type != TIFF_ASCII) || libtiff().TIFFFieldDataType(field) == tag.type;
    has_count = libtiff().TIFFFieldPassCount(field) != 0;
    has_long_count = libtiff().TIFFFieldReadCount(field) == TIFF_VARIABLE2;
  }

  bool is_known = false;
  bool has_count = false;
  bool has_long_count = false;
};

template <class Item>
std::span<const Item> get_list(Tiff& file, uint32_t tag, bool has_long_count) {
  const Item* items = nullptr;
  uint32_t long_count = 0;
  uint16_t count = 0;
  has_long_count ? file.call(&Libtiff::TIFFGetField, tag, &long_count, &items)
                 : file.call(&Libtiff::TIFFGetField, tag, &count, &items);
  return {items, items != nullptr ? long_count + count : 0};
}

template <class Value, class Items>
std::optional<Attribute::Value> unless_empty(const Items& items) {
  return items.empty() ? std::nullopt : std::optional<Attribute::Value>{Value(items.begin(), items.end())};
}

template <class Number>
std::optional<Attribute::Value> get_number(Tiff& file, uint32_t tag) {
  Number number = 0;
  if (file.call(&Libtiff::TIFFGetField, tag, &number) != 1) return std::nullopt;
  return Numbers{static_cast<double>(number)};
}

std::optional<Attribute::Value> read_tag(Tiff& file, const Tag& tag) {
  const Field field{file, tag};
  if (!field.is_known || (tag.is_list && !field.has_count)) return std::nullopt;
  switch (tag.type) {
    case TIFF_ASCII: {
      if (!field.has_count) return unless_empty<std::string>(std::string_view{file.get<const char*>(tag.number, "")});
      const auto letters = text::as_text(get_list<std::byte>(file, tag.number, field.has_long_count));
      return unless_empty<std::string>(letters.substr(0, letters.find('\0')));
    }
    case TIFF_SHORT:
      return tag.is_list ? unless_empty<Numbers>(get_list<uint16_t>(file, tag.number, field.has_long_count))
                         : get_number<uint16_t>(file, tag.number);
    case TIFF_LONG:
      return get_number<uint32_t>(file, tag.number);
    case TIFF_RATIONAL:
      return get_number<float>(file, tag.number);
    case TIFF_DOUBLE:
      return unless_empty<Numbers>(get_list<double>(file, tag.number, field.has_long_count));
    default:
      return unless_empty<Attribute::Binary>(get_list<std::byte>(file, tag.number, field.has_long_count));
  }
}

uint16_t to_short(double number) { return number >= 0 && number <= UINT16_MAX ? static_cast<uint16_t>(number) : 0; }

std::vector<uint16_t> to_shorts(const Numbers& numbers) {
  std::vector<uint16_t> shorts(numbers.size());
  std::ranges::transform(numbers, shorts.begin(), to_short);
  return shorts;
}

void write_tag(Tiff& file, const Tag& tag, const Attributes& group) {
  if (!has_attribute(group, tag.name)) return;
  if (!Field{file, tag}.is_known) {
    const bool is_text = tag.type == TIFF_ASCII;
    const auto count = static_cast<int16_t>(is_text ? TIFF_VARIABLE : TIFF_VARIABLE2);
    // NOLINTNEXTLINE(*-const-cast): it keeps the name, and never writes to it.
    const TIFFFieldInfo info{tag.number,
                             count,
                             count,
                             tag.type,
                             FIELD_CUSTOM,
                             1,
                             static_cast<uint8_t>(!is_text),
                             const_cast<char*>(tag.name)};
    file.check(file.call(&Libtiff::TIFFMergeFieldInfo, &info, 1U) == 0, "add a tag");
  }
  const auto set_list = [&](const auto& items) {
    if (!items.empty()) file.set(tag.number, static_cast<uint32_t>(items.size()), items.data());
  };
  const auto& numbers = attribute_or_empty<Numbers>(group, tag.name);
  if (tag.type == TIFF_ASCII) {
    const auto& text = attribute_or_empty<std::string>(group, tag.name);
    Field{file, tag}.has_count ? set_list(std::span{text.c_str(), text.size() + 1})
                               : file.set(tag.number, text.c_str());
  } else if (tag.type == TIFF_DOUBLE) {
    set_list(numbers);
  } else if (tag.is_list) {
    tag.type == TIFF_SHORT ? set_list(to_shorts(numbers))
                           : set_list(attribute_or_empty<Attribute::Binary>(group, tag.name));
  } else if (!numbers.empty() && numbers[0] >= 0) {
    tag.type == TIFF_SHORT ? file.set(tag.number, to_short(numbers[0])) : file.set(tag.number, numbers[0]);
  }
}

// It may be NaN.
std::optional<double> parse_no_data(std::string_view text) {
  text = text::trimmed(text);
  double number = 0;
  return std::from_chars(text.begin(), text.end(), number).ec == std::errc{} ? std::optional{number} : std::nullopt;
}

// A colour map has all the reds, then the greens, then the blues. Some writers use only the low bytes.
Attribute::Palette palette_of(std::span<const uint16_t> map) {
  const int shift = std::ranges::max(map) > UINT8_MAX ? 8 : 0;
  Attribute::Palette palette(map.size() / 3, {0, 0, 0, UINT8_MAX});
  for (size_t at = 0; at < map.size(); ++at)
    palette[at % palette.size()].at(at / palette.size()) = static_cast<uint8_t>(map[at] >> shift);
  return palette;
}

// Labels past the palette's end get colours of their own.
std::vector<uint16_t> colour_map_of(const Attribute::Palette& palette, size_t size) {
  std::vector<uint16_t> map(3 * size);
  for (size_t at = 0; at < map.size(); ++at) {
    const size_t index = at % size;
    map[at] = static_cast<uint16_t>(257 * (index < palette.size() ? palette[index] : voc_colour(index)).at(at / size));
  }
  return map;
}

void read_palette(Tiff& file, const Page& page, Attributes& attributes, Attributes& own) {
  std::array<const uint16_t*, 3> parts{};
  if (page.bits > 16 ||
      file.call(&Libtiff::TIFFGetField, uint32_t{TIFFTAG_COLORMAP}, parts.data(), &parts[1], &parts[2]) != 1)
    return;
  const size_t size = size_t{1} << page.bits;
  std::vector<uint16_t> map;
  for (const uint16_t* part : parts) map.insert(map.end(), part, part + size);
  Attribute::Palette palette = palette_of(map);
  if (colour_map_of(palette, size) != map) own.push_back({colour_map_name, Numbers(map.begin(), map.end())});
  attributes.push_back({attribute::palette, std::move(palette)});
}

struct Photometric {
  uint16_t number;
  uint16_t samples;
  std::string_view colour_space;  // Empty for grey and RGB.
};

constexpr auto photometrics = std::to_array<Photometric>({{PHOTOMETRIC_MINISBLACK, 1, ""},
                                                          {PHOTOMETRIC_RGB, 3, ""},
                                                          {PHOTOMETRIC_MINISWHITE, 1, "MONOCHROME1"},
                                                          {PHOTOMETRIC_SEPARATED, 4, "CMYK"},
                                                          {PHOTOMETRIC_YCBCR, 3, "YBR_FULL"},
                                                          {PHOTOMETRIC_CIELAB, 3, "CIELAB"},
                                                          {PHOTOMETRIC_ICCLAB, 3, "ICCLAB"}});

const Photometric& photometric_for(const Page& page, const Attributes& attributes) {
  const auto& space = attribute_or_empty<std::string>(attributes, attribute::colour_space);
  const auto* named = std::ranges::find(photometrics, space, &Photometric::colour_space);
  if (!space.empty() && named != photometrics.end() && named->samples <= page.samples) return *named;
  const bool is_stated = has_attribute(tags_in(attributes), tiff_tag::photometric);
  const uint32_t stated = tag_number(attributes, tiff_tag::photometric);
  if (is_stated && stated == PHOTOMETRIC_MINISWHITE && page.bits == 1) return photometrics[2];
  const bool is_rgb = page.samples >= 3 && space.empty() && (!is_stated || stated == PHOTOMETRIC_RGB);
  return photometrics.at(is_rgb ? 1 : 0);
}

}  // namespace

Attributes read_tags(Tiff& file, const Page& page) {
  Attributes attributes;
  Attributes own;
  Attributes place;
  for (const Tag& tag : tags) {
    if (auto value = read_tag(file, tag))
      (tag.use == Use::place ? place : own).push_back({tag.name, std::move(*value)});
  }
  if (page.samples > 1) own.push_back({tiff_tag::samples, Numbers{static_cast<double>(page.samples)}});
  if (page.is_planar) own.push_back({tiff_tag::planar, Numbers{PLANARCONFIG_SEPARATE}});
  if (auto extra = unless_empty<Numbers>(get_list<uint16_t>(file, TIFFTAG_EXTRASAMPLES, false)))
    own.push_back({extra_samples_name, std::move(*extra)});

  auto photometric = file.get<uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  if (photometric == PHOTOMETRIC_YCBCR && file.get<uint16_t>(TIFFTAG_COMPRESSION, 0) == COMPRESSION_JPEG)
    photometric = PHOTOMETRIC_RGB;  // As it is decoded.
  set_attribute(own, tiff_tag::photometric, Numbers{static_cast<double>(photometric)});
  if (photometric == PHOTOMETRIC_PALETTE) read_palette(file, page, attributes, own);
  // A mask's set pixels are its 1s, whichever are shown as white.
  const auto* named = std::ranges::find(photometrics, photometric, &Photometric::number);
  if (named != photometrics.end() && !named->colour_space.empty() && page.bits > 1)
    attributes.push_back({attribute::colour_space, std::string{named->colour_space}});
  if (page.is_packed() && page.bits > 1)
    attributes.push_back({attribute::bit_depth, Numbers{static_cast<double>(page.bits)}});
  if (const auto no_data = parse_no_data(attribute_or_empty<std::string>(own, no_data_name)))
    attributes.push_back({attribute::no_data, Numbers{*no_data}});
  const Numbers resolution{file.get<float>(TIFFTAG_XRESOLUTION, 0), file.get<float>(TIFFTAG_YRESOLUTION, 0),
                           static_cast<double>(file.get<uint16_t>(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH))};
  if (resolution[0] > 0) attributes.push_back({attribute::resolution, resolution});
  attributes.push_back({attribute::tiff_tags, std::move(own)});
  if (!place.empty()) attributes.push_back({tiff_place_name, std::move(place)});
  return attributes;
}

uint32_t tag_number(const Attributes& attributes, std::string_view name) {
  const auto& numbers = attribute_or_empty<Numbers>(tags_in(attributes), name);
  return !numbers.empty() && numbers[0] >= 0 && numbers[0] <= UINT32_MAX ? static_cast<uint32_t>(numbers[0]) : 0;
}

void write_colour_tags(Tiff& file, const Page& page, const Attributes& attributes) {
  const auto& own = tags_in(attributes);
  const auto& palette = attribute_or_empty<Attribute::Palette>(attributes, attribute::palette);
  const bool has_indices = page.samples == 1 || tag_number(attributes, tiff_tag::photometric) == PHOTOMETRIC_PALETTE;
  const bool is_unsigned = page.dtype.kind() == 'u' || page.dtype.kind() == 'b';
  const bool has_palette = !palette.empty() && has_indices && is_unsigned && page.bits <= 16;
  const Photometric photometric =
      has_palette ? Photometric{PHOTOMETRIC_PALETTE, 1, ""} : photometric_for(page, attributes);
  file.set(TIFFTAG_PHOTOMETRIC, photometric.number);
  if (photometric.number == PHOTOMETRIC_YCBCR) file.set(TIFFTAG_YCBCRSUBSAMPLING, 1, 1);
  if (has_palette) {
    const size_t size = size_t{1} << page.bits;
    std::vector<uint16_t> map = to_shorts(attribute_or_empty<Numbers>(own, colour_map_name));
    if (map.size() != 3 * size || palette_of(map) != palette) map = colour_map_of(palette, size);
    file.set(TIFFTAG_COLORMAP, map.data(), &map[size], &map[2 * size]);
  }
  std::vector<uint16_t> extra = to_shorts(attribute_or_empty<Numbers>(own, extra_samples_name));
  const size_t count = page.samples - photometric.samples;
  const bool is_alpha = count == 1 && !has_attribute(own, tiff_tag::photometric);
  if (extra.size() != count) extra.assign(count, is_alpha ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_UNSPECIFIED);
  if (count > 0) file.set(TIFFTAG_EXTRASAMPLES, static_cast<int>(count), extra.data());
}

void write_other_tags(Tiff& file, const Attributes& attributes) {
  Attributes own = tags_in(attributes);
  // The text may have more digits than the number.
  const auto& no_data = attribute_or_empty<Numbers>(attributes, attribute::no_data);
  if (no_data.size() != 1) {
    erase_attribute(own, no_data_name);
  } else if (parse_no_data(attribute_or_empty<std::string>(own, no_data_name)) != no_data[0]) {
    set_attribute(own, no_data_name, fmt::format("{}", no_data[0]));
  }
  for (const Tag& tag : tags) {
    if (tag.use == Use::restored) write_tag(file, tag, own);
    if (tag.use == Use::place) write_tag(file, tag, attribute_or_empty<Attributes>(attributes, tiff_place_name));
  }
  if (const auto& resolution = attribute_or_empty<Numbers>(attributes, attribute::resolution); resolution.size() == 3) {
    file.set(TIFFTAG_XRESOLUTION, resolution[0]);
    file.set(TIFFTAG_YRESOLUTION, resolution[1]);
    file.set(TIFFTAG_RESOLUTIONUNIT, to_short(resolution[2]));
  }
}

}  // namespace streak::formats
