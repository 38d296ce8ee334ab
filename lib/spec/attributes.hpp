// Attributes by name, and as the payload of their record. man/streak.5.md is its specification.
#pragma once

#include <algorithm>
#include <string_view>

#include <streak/attributes.hpp>

#include "support/bytes.hpp"

namespace streak {

class Cursor;  // nvcc cannot compile its messages.

// The names that more than one format knows. streak-arrays(7) says what each means.
namespace attribute {
inline constexpr const char* id = "id";
inline constexpr const char* fields = "fields";
inline constexpr const char* members = "members";
inline constexpr const char* document = "document";
inline constexpr const char* entries = "entries";
inline constexpr const char* palette = "palette";
inline constexpr const char* bit_depth = "bit_depth";
inline constexpr const char* no_data = "no_data";
inline constexpr const char* colour_space = "colour_space";
inline constexpr const char* rescale = "rescale";
inline constexpr const char* spacing = "spacing";
inline constexpr const char* unit = "unit";
inline constexpr const char* space_units = "space_units";
inline constexpr const char* bands = "bands";
inline constexpr const char* resolution = "resolution";
inline constexpr const char* affine = "affine";
inline constexpr const char* time_offset = "time_offset";
inline constexpr const char* axes = "axes";
inline constexpr const char* layers = "layers";
inline constexpr const char* segments = "segments";
inline constexpr const char* keys = "keys";
inline constexpr const char* tiff_tags = "tiff_tags";
inline constexpr const char* nifti_header = "nifti_header";
inline constexpr const char* binvox_version = "binvox_version";
}  // namespace attribute

// Null unless there is one of that name and type.
template <class Value>
const Value* find_attribute(const Attributes& attributes, std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &Attribute::name);
  return found == attributes.end() ? nullptr : std::get_if<Value>(&found->value);
}

// The same, but empty in place of null.
template <class Value>
const Value& attribute_or_empty(const Attributes& attributes, std::string_view name) {
  static const Value empty{};
  const auto* value = find_attribute<Value>(attributes, name);
  return value ? *value : empty;
}

bool has_attribute(const Attributes& attributes, std::string_view name);
void erase_attribute(Attributes& attributes, std::string_view name);
void set_attribute(Attributes& attributes, std::string name, Attribute::Value value);
// Whether it gives an array's affine or its spacing.
bool states_place(const Attribute& each);
// For an array whose items have moved. What a format alone knows of may hang on their places, and is dropped.
void keep_portable_attributes(Attributes& attributes);
// For values that are not the old ones. Else a mask would be rescaled, or be read back with another background.
void erase_value_attributes(Attributes& attributes);

// Whether its colours say what the background is. Other palettes only tell labels apart, and index 0 is theirs.
bool shows_background(const Attribute::Palette& palette);
// PASCAL VOC's colour for a label. Each below 2^24 has its own, and low ones differ most.
std::array<uint8_t, 4> voc_colour(size_t label);
Attribute::Palette voc_palette(size_t size);

// Both throw past the limits.
std::vector<std::byte> pack_attributes(const Attributes& attributes);
Attributes unpack_attributes(Cursor in);

}  // namespace streak
