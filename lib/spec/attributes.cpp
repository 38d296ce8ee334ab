#include "spec/attributes.hpp"

#include <utility>

#include "support/cursor.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace streak {
namespace {

// The first seven are in the order of Attribute::Value.
enum class Type : uint8_t { text, json, numbers, binary, palette, group, list, voc_palette };

constexpr size_t max_count = size_t{1} << 24;
constexpr size_t max_depth = 8;

template <class Item>
std::vector<Item> items_in(Cursor& in, const char* what) {
  std::vector<Item> items(in.rest().size() / sizeof(Item));
  const auto bytes = std::as_writable_bytes(std::span{items});
  copy_into(bytes, in.bytes(bytes.size(), what));
  return items;
}

void count_one(size_t& count, size_t depth) {
  if (++count > max_count || depth > max_depth)
    fail(ErrorCode::limit_exceeded, "there are over {} attributes, or they nest over {} deep", max_count, max_depth);
}

// NOLINTBEGIN(misc-no-recursion): `max_depth` bounds it.
class Packer {
 public:
  std::vector<std::byte> group(const Attributes& attributes, size_t depth) {
    std::vector<std::byte> out;
    for (const auto& [name, value] : attributes) {
      count_one(count_, depth);
      put_sized(out, std::as_bytes(std::span{name}));
      const auto* palette = std::get_if<Attribute::Palette>(&value);
      const bool is_first = palette != nullptr && depth == 1 &&
                            palette == find_attribute<Attribute::Palette>(attributes, attribute::palette);
      if (is_first && !palette->empty() && palette->size() <= 256 && *palette == voc_palette(palette->size())) {
        out.push_back(static_cast<std::byte>(Type::voc_palette));
        put_sized(out, std::array{static_cast<std::byte>(palette->size() - 1)});
        continue;
      }
      out.push_back(static_cast<std::byte>(value.index()));
      std::visit([&](const auto& each) { put_value(out, each, depth); }, value);
    }
    return out;
  }

 private:
  static void put_sized(std::vector<std::byte>& out, ByteView bytes) {
    if (out.size() + bytes.size() + Appender::max_varint_bytes >= max_attribute_bytes)
      fail(ErrorCode::limit_exceeded, "the attributes pass {} bytes", max_attribute_bytes);
    std::array<std::byte, Appender::max_varint_bytes> buffer;
    Appender size{buffer};
    size.varint(static_cast<uint32_t>(bytes.size()));
    for (const ByteView part : {size.written(), bytes}) out.insert(out.end(), part.begin(), part.end());
  }

  template <class Value>
  void put_value(std::vector<std::byte>& out, const Value& value, size_t depth) {
    if constexpr (std::is_same_v<Value, Attribute::Json>) {
      put_value(out, value.text, depth);
    } else if constexpr (std::is_same_v<Value, Attributes>) {
      put_sized(out, group(value, depth + 1));
    } else if constexpr (std::is_same_v<Value, std::vector<Attributes>>) {
      std::vector<std::byte> list;
      for (const Attributes& each : value) {
        count_one(count_, depth);
        put_value(list, each, depth);
      }
      put_sized(out, list);
    } else {
      put_sized(out, std::as_bytes(std::span{value}));
    }
  }

  size_t count_ = 0;
};

class Unpacker {
 public:
  Attributes group(Cursor in, size_t depth) {
    Attributes attributes;
    while (!in.rest().empty()) {
      count_one(count_, depth);
      std::string name{text::as_text(sized(in).rest())};
      const auto type = static_cast<Type>(in.little_endian<uint8_t>("an attribute's type"));
      Cursor bytes = sized(in);
      attributes.push_back({std::move(name), value(type, bytes, depth)});
      bytes.expect_end("an attribute");
    }
    return attributes;
  }

 private:
  static Cursor sized(Cursor& in) {
    const uint32_t size = in.varint("an attribute's size");
    return Cursor::unpacked_from(in.offset(), in.bytes(size, "an attribute"));
  }

  static std::string rest_as_text(Cursor& in) { return std::string{text::as_text(in.bytes(in.rest().size(), "text"))}; }

  Attribute::Value value(Type type, Cursor& in, size_t depth) {
    switch (type) {
      case Type::text:
        return rest_as_text(in);
      case Type::json:
        return Attribute::Json{rest_as_text(in)};
      case Type::numbers:
        return items_in<double>(in, "numbers");
      case Type::binary:
        return items_in<std::byte>(in, "bytes");
      case Type::palette:
        return items_in<Attribute::Palette::value_type>(in, "a palette");
      case Type::voc_palette:
        if (depth > 1 || std::exchange(has_voc_palette_, true)) refuse(in.offset(), "a second or nested named palette");
        return voc_palette(size_t{1} + in.little_endian<uint8_t>("a palette's size"));
      case Type::group:
        return group(std::exchange(in, {}), depth + 1);
      case Type::list:
        return list(in, depth);
    }
    fail(ErrorCode::unsupported, "offset {}: attribute type {} needs a newer streak", in.offset(),
         static_cast<int>(type));
  }

  std::vector<Attributes> list(Cursor& in, size_t depth) {
    std::vector<Attributes> groups;
    for (; !in.rest().empty(); count_one(count_, depth)) groups.push_back(group(sized(in), depth + 1));
    return groups;
  }

  size_t count_ = 0;
  bool has_voc_palette_ = false;  // A few bytes of it make a kilobyte, so there is only one.
};
// NOLINTEND(misc-no-recursion)

}  // namespace

bool has_attribute(const Attributes& attributes, std::string_view name) {
  return std::ranges::find(attributes, name, &Attribute::name) != attributes.end();
}

void erase_attribute(Attributes& attributes, std::string_view name) {
  std::erase_if(attributes, [&](const Attribute& each) { return each.name == name; });
}

void set_attribute(Attributes& attributes, std::string name, Attribute::Value value) {
  erase_attribute(attributes, name);
  attributes.push_back({std::move(name), std::move(value)});
}

bool states_place(const Attribute& each) {
  constexpr std::array<std::string_view, 5> names{attribute::nifti_header, attribute::affine, attribute::time_offset,
                                                  attribute::spacing, attribute::unit};
  return std::ranges::count(names, each.name) > 0;
}

void keep_portable_attributes(Attributes& attributes) {
  std::erase_if(attributes, [](const Attribute& each) {
    constexpr auto kept = std::to_array<std::string_view>(
        {attribute::palette, attribute::no_data, attribute::colour_space, attribute::bit_depth, attribute::rescale,
         attribute::resolution, attribute::space_units, attribute::bands, attribute::axes, attribute::layers,
         attribute::segments, attribute::tiff_tags, attribute::binvox_version});
    return !states_place(each) && std::ranges::count(kept, each.name) == 0;
  });
}

void erase_value_attributes(Attributes& attributes) {
  for (const char* name : {attribute::rescale, attribute::no_data, attribute::segments, attribute::bands})
    erase_attribute(attributes, name);
  if (shows_background(attribute_or_empty<Attribute::Palette>(attributes, attribute::palette)))
    erase_attribute(attributes, attribute::palette);
}

bool shows_background(const Attribute::Palette& palette) {
  using Rgba = Attribute::Palette::value_type;
  const auto is_clear = [](const Rgba& entry) { return entry.back() == 0; };
  const auto is_grey = [](const Rgba& entry) { return entry[0] == entry[1] && entry[1] == entry[2]; };
  if (palette.empty() || is_clear(palette[0])) return false;
  const bool has_white_first = is_grey(palette[0]) && palette[0][0] == UINT8_MAX;
  // The entries after those that are used may be any padding.
  const bool has_black_second = palette.size() > 1 && is_grey(palette[1]) && palette[1][0] == 0;
  return std::ranges::any_of(palette, is_clear) ||
         (has_white_first && (has_black_second || std::ranges::all_of(palette, is_grey)));
}

// The label's bits go round the channels, from their tops down.
std::array<uint8_t, 4> voc_colour(size_t label) {
  std::array<uint8_t, 4> colour{0, 0, 0, UINT8_MAX};
  for (size_t bit = 0; label >> bit != 0 && bit < 24; ++bit)
    colour[bit % 3] |= static_cast<uint8_t>((label >> bit & 1) << (7 - bit / 3));
  return colour;
}

Attribute::Palette voc_palette(size_t size) {
  Attribute::Palette palette(size);
  for (size_t label = 0; label < size; ++label) palette[label] = voc_colour(label);
  return palette;
}

std::vector<std::byte> pack_attributes(const Attributes& attributes) { return Packer{}.group(attributes, 1); }

Attributes unpack_attributes(Cursor in) { return Unpacker{}.group(in, 1); }

}  // namespace streak
