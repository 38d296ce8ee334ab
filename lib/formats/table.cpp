#include "formats/table.hpp"

#include "container/record.hpp"
#include "io/file_kinds.hpp"
#include "io/file_source.hpp"
#include "support/text.hpp"

namespace streak::formats {

extern const Format npy, pnm, pairs, packbits, coco, csv, simg, binvox, dicom, tga, bmp, nifti, png, tiff, nrrd, mha;

namespace {

// DICOM comes before BMP, since its preamble may hold another format's header.
constexpr std::array table{&strk,  &npy, &pnm, &pairs, &packbits, &coco, &csv,  &simg, &binvox,
                           &dicom, &tga, &bmp, &nifti, &png,      &tiff, &nrrd, &mha,  &raw};

// Null if there is none.
template <class Test>
const Format* find_format(const Test& test) {
  const auto* found = std::ranges::find_if(table, [&](const Format* format) { return test(*format); });
  return found == table.end() ? nullptr : *found;
}

const Format* format_by_signature(ByteView start) {
  return find_format(
      [&](const Format& format) { return format.has_signature != nullptr && format.has_signature(start); });
}

const Format* likely_format(ByteView start) {
  return find_format([&](const Format& format) { return format.resembles != nullptr && format.resembles(start); });
}

[[noreturn]] void refuse_unknown(ByteView start, std::string_view file_name, const FormatOptions& options) {
  if (io::kind_of_file(start) == io::kind_of_suffix(".zip"))
    fail(ErrorCode::unsupported,
         "offset 0: not a .strk file, but a ZIP archive, whose members are read only from a file named .zip or .npz");
  // Any format that was named would take such a file's header for data.
  if (const std::string_view kind = io::kind_of_file(start); !kind.empty())
    fail(ErrorCode::unsupported, "offset 0: not a .strk file, but {}, which streak does not read", kind);
  if (io::suffix_of(file_name) == ".img") {
    fail(ErrorCode::corrupt,
         "offset 0: not a .strk file or a sparse image; a NIfTI or Analyze pair (.hdr and .img) is not read, so save "
         "that as .nii");
  }
  // The command has two formats, so it calls this one --from.
  const std::string option = option_name(options, options.option_prefix.ends_with("--") ? "from" : "format");
  fail(ErrorCode::corrupt,
       "offset 0: not a .strk file, and no other format shows in its content or its name; pass {0} pairs or {0} "
       "packbits, but only if it is such a stream, without any header; an array's items alone take {0} raw",
       option);
}

}  // namespace

std::span<const Format* const> all_formats() { return table; }

const FileFormat& public_format(const Format& format) {
  return *std::ranges::find(file_formats(), format.name, &FileFormat::name);
}

const Format* format_by_name(std::string_view name) {
  const Format* named = find_format([&](const Format& format) { return format.name == name; });
  return named != nullptr ? named : format_by_suffix(fmt::format(".{}", name));
}

const Format* format_by_suffix(std::string_view suffix) {
  return find_format([&](const Format& format) {
    return format.suffixes.find(suffix) != std::string_view::npos &&
           std::ranges::count(text::words(format.suffixes), suffix) > 0;
  });
}

std::string format_names(bool only_written) {
  std::string names;
  for (const Format* format : table) {
    if (format->create != nullptr || !only_written) (names += names.empty() ? "" : "|") += format->name;
  }
  return names;
}

std::optional<std::vector<std::byte>> peek_source(io::Source& source, size_t size) {
  if (auto* file = dynamic_cast<io::FileSource*>(&source)) return file->peek(size);
  if (!source.size()) return std::nullopt;
  std::vector<std::byte> start(size);
  start.resize(copy_into(start, source.read(0, start)).size());
  return start;
}

const Format& detect_format(io::Source& source, std::string_view file_name, const FormatOptions& options) {
  if (!options.format.empty()) {
    if (const Format* named = format_by_name(options.format)) return *named;
    fail(ErrorCode::invalid_argument, "a format to read is {}, not {}", format_names(false),
         text::quoted(options.format));
  }
  // The sync word alone first, so that nothing of a .strk file is read early or needlessly.
  const auto word = peek_source(source, 4);
  if (!word) fail(ErrorCode::invalid_argument, "a source without a size needs a format");
  if (word->size() == 4 && container::starts_with_sync(*word)) return strk;

  const std::vector<std::byte> start = peek_source(source, signature_bytes).value_or(*word);
  io::refuse_placeholder(start);
  if (const Format* signed_as = format_by_signature(start)) return *signed_as;
  // Items alone may look like anything.
  const Format* named = format_by_suffix(io::suffix_of(file_name));
  if (named && (!named->is_array_file() || (named->is_plain && !options.shape.empty()))) return *named;
  if (const Format* likely = likely_format(start)) return *likely;
  if (named) return *named;
  if (container::starts_with_sync(start)) return strk;  // Empty, or cut short.
  if (options.dtype && !options.shape.empty() && io::kind_of_file(start).empty()) return raw;
  refuse_unknown(start, file_name, options);
}

const Format* detect_array_format(ByteView start) {
  if (const Format* signed_as = format_by_signature(start))
    return signed_as->holds == Holds::array ? signed_as : nullptr;
  return find_format([&](const Format& format) { return format.is_array_file() && format.resembles(start); });
}

}  // namespace streak::formats

namespace streak {

std::span<const FileFormat> file_formats() {
  static const auto all = [] {
    std::array<FileFormat, formats::table.size()> described;
    std::ranges::transform(formats::table, described.begin(), [](const formats::Format* format) {
      return FileFormat{.name = format->name,
                        .suffix = format->suffixes.substr(0, format->suffixes.find(' ')),
                        .stored_suffix = format->stored_suffix,
                        .holds_masks = format->holds == formats::Holds::masks,
                        .is_written = format->create != nullptr && format != &formats::raw,
                        .is_plain = format->is_plain};
    });
    return described;
  }();
  return all;
}

const FileFormat* file_format_of(std::string_view file_name) {
  const formats::Format* format = formats::format_by_suffix(io::suffix_of(file_name));
  return format ? &formats::public_format(*format) : nullptr;
}

}  // namespace streak
