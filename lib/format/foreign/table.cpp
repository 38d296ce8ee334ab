#include "format/foreign/table.hpp"

#include <array>

#include "format/text.hpp"

namespace streak::foreign {

extern const Format pairs, packbits, coco, csv, simg, binvox, dicom, tga, bmp;

namespace {

// DICOM comes before BMP, since its preamble may hold another format's header.
constexpr std::array table{&pairs, &packbits, &coco, &csv, &simg, &binvox, &dicom, &tga, &bmp};

template <class Predicate>
const Format* first_of(std::span<const Format* const> formats, const Predicate& holds) {
  const auto found = std::ranges::find_if(formats, [&](const Format* format) { return holds(*format); });
  return found == formats.end() ? nullptr : *found;
}

}  // namespace

std::span<const Format* const> all_formats() { return table; }

const Format* format_by_signature(ByteView start) {
  return first_of(table, [&](const Format& format) { return format.has_signature && format.has_signature(start); });
}

const Format* format_with_suffix(std::span<const Format* const> formats, std::string_view file_name) {
  const std::string suffix = suffix_of(file_name);
  return first_of(formats, [&](const Format& format) {
    return std::ranges::count(format::split(format.suffixes, ' '), suffix) > 0;
  });
}

const Format* format_by_resemblance(ByteView start) {
  return first_of(table, [&](const Format& format) { return format.resembles && format.resembles(start); });
}

std::string suffix_of(std::string_view file_name) {
  const std::string_view leaf = file_name.substr(file_name.rfind('/') + 1);
  const size_t dot = leaf.rfind('.');
  const bool has_stem = dot != std::string_view::npos && dot > 0;
  return has_stem ? format::lower_case(leaf.substr(dot)) : "";
}

}  // namespace streak::foreign
