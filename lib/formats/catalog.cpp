#include "formats/catalog.hpp"

#include "io/file_kinds.hpp"
#include "support/text.hpp"

namespace streak::formats {

extern const Format pairs, packbits, coco, csv, simg, binvox, dicom, tga, bmp;

namespace {

// DICOM comes before BMP, since its preamble may hold another format's header.
constexpr std::array catalog{&strk_format, &pairs, &packbits, &coco,  &csv, &simg,      &binvox,
                             &dicom,       &tga,   &bmp,      &nifti, &png, &raw_format};

FileFormat described(const Format* format) {
  const bool has_writer = format->encode != nullptr || format->holds_masks() || !format->stored_suffix.empty();
  return {.name = format->name,
          .suffix = format->suffixes.substr(0, format->suffixes.find(' ')),
          .stored_suffix = format->stored_suffix,
          .holds_masks = format->holds_masks(),
          .is_written = has_writer || format == &strk_format};
}

}  // namespace

std::span<const Format* const> all_formats() { return catalog; }

const FileFormat& public_format(const Format& format) {
  return *std::ranges::find(file_formats(), format.name, &FileFormat::name);
}

std::string format_names(bool only_written) {
  std::string names;
  for (const FileFormat& format : file_formats()) {
    if (format.is_written || !only_written) (names += names.empty() ? "" : "|") += format.name;
  }
  return names;
}

const Format* format_by_name(std::string_view name) {
  const auto* found = std::ranges::find(catalog, name, &Format::name);
  return found == catalog.end() ? nullptr : *found;
}

const Format* format_by_suffix(std::string_view file_name) {
  const std::string suffix = io::suffix_of(file_name);
  const auto* found = std::ranges::find_if(catalog, [&](const Format* format) {
    return std::ranges::count(text::split(format->suffixes, ' '), suffix) > 0;
  });
  return found == catalog.end() ? nullptr : *found;
}

}  // namespace streak::formats

namespace streak {

std::span<const FileFormat> file_formats() {
  static const auto all = [] {
    std::array<FileFormat, formats::catalog.size()> described;
    std::ranges::transform(formats::catalog, described.begin(), formats::described);
    return described;
  }();
  return all;
}

const FileFormat* file_format_of(std::string_view file_name) {
  const formats::Format* format = formats::format_by_suffix(file_name);
  return format ? &formats::public_format(*format) : nullptr;
}

}  // namespace streak
