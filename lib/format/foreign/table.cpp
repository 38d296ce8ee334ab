#include "format/foreign/table.hpp"

#include <array>

namespace streak::foreign {

extern const Format pairs, packbits, coco, csv, simg, binvox, dicom, tga, bmp;

namespace {

// DICOM comes before BMP, since its preamble may hold another format's header.
constexpr std::array table{&pairs, &packbits, &coco, &csv, &simg, &binvox, &dicom, &tga, &bmp};

template <class Predicate>
const Format* first_of(const Predicate& holds) {
  const auto* found = std::ranges::find_if(table, [&](const Format* format) { return holds(*format); });
  return found == table.end() ? nullptr : *found;
}

}  // namespace

std::span<const Format* const> all_formats() { return table; }

const Format* format_by_signature(ByteView start) {
  return first_of([&](const Format& format) { return format.has_signature && format.has_signature(start); });
}

const Format* format_by_resemblance(ByteView start) {
  return first_of([&](const Format& format) { return format.resembles && format.resembles(start); });
}

}  // namespace streak::foreign
