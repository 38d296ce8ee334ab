#include "formats/recognise.hpp"

#include "container/record.hpp"
#include "formats/gzip.hpp"
#include "formats/pnm.hpp"
#include "io/file_kinds.hpp"
#include "io/file_source.hpp"
#include "spec/npy.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace streak::formats {
namespace {

// How much of a file's start the formats want to see.
constexpr size_t signature_bytes = 1024;

// Null if there is none.
const Format* first_that(decltype(Format::resembles) Format::* test, ByteView start) {
  const auto passes = [&](const Format* format) { return format->*test != nullptr && (format->*test)(start); };
  const auto found = std::ranges::find_if(all_formats(), passes);
  return found == all_formats().end() ? nullptr : *found;
}

bool has_array_header(std::string_view start) { return start.starts_with(npy_magic) || starts_like_pnm(start); }

// Null if none shows.
const Format* recognise(ByteView start, std::string_view file_name, const Settings& settings) {
  if (const Format* signed_as = first_that(&Format::has_signature, start)) return signed_as;
  // A PNG, NIfTI, .npy or Netpbm file shows what it is, so there the name comes last. Items alone do not.
  const Format* named = format_by_suffix(file_name);
  const bool shows_itself = named == &raw_format ? settings.shape.empty() : named && !named->stored_suffix.empty();
  if (named && !shows_itself) return named;
  if (has_array_header(text::as_text(start))) return &raw_format;
  if (const Format* likely = first_that(&Format::resembles, start)) return likely;
  if (named) return named;
  return container::starts_with_sync(start) ? &strk_format : nullptr;  // Empty, or cut short.
}

[[noreturn]] void refuse_unknown(ByteView start, std::string_view file_name, const Settings& settings) {
  // Any format that was named would take such a file's header for data.
  if (const std::string_view kind = io::kind_of_file(start); !kind.empty())
    fail(ErrorCode::unsupported, "offset 0: not a .strk file, but {}, which streak does not read", kind);
  if (io::suffix_of(file_name) == ".img") {
    fail(ErrorCode::corrupt,
         "offset 0: not a .strk file or a sparse image; a NIfTI or Analyze pair (.hdr and .img) is not read, so save "
         "that as .nii");
  }
  // The command has two formats, so it calls this one --from.
  const std::string option = option_name(settings, settings.option_prefix == "--" ? "from" : "format");
  fail(ErrorCode::corrupt,
       "offset 0: not a .strk file, and no other format shows in its content or its name; pass {0} pairs or {0} "
       "packbits, but only if it is such a stream, without any header; an array's items alone take {0} raw",
       option);
}

}  // namespace

std::optional<std::vector<std::byte>> peek(io::Source& source, size_t size) {
  if (auto* file = dynamic_cast<io::FileSource*>(&source)) return file->peek(size);
  if (!source.size()) return std::nullopt;
  std::vector<std::byte> start(size);
  start.resize(copy_into(start, source.read(0, start)).size());
  return start;
}

const Format& format_to_read(io::Source& source, std::string_view file_name, const Settings& settings) {
  if (!settings.format.empty()) {
    if (const Format* named = format_by_name(settings.format)) return *named;
    fail(ErrorCode::invalid_argument, "a format to read is {}, not {}", format_names(false),
         text::quoted(settings.format));
  }
  // The sync word alone first, so that nothing of a .strk file is read early or needlessly.
  const auto word = peek(source, 4);
  if (!word) fail(ErrorCode::invalid_argument, "a source without a size needs a format");
  if (word->size() == 4 && container::starts_with_sync(*word)) return strk_format;
  const std::vector<std::byte> start = peek(source, signature_bytes).value_or(*word);
  io::refuse_placeholder(start);
  if (const Format* found = recognise(start, file_name, settings)) return *found;
  refuse_unknown(start, file_name, settings);
}

std::string unpacking_advice(ByteView start) {
  if (starts_like_pnm(text::as_text(start))) return "they are a Netpbm file, which converts to coco, csv and binvox";
  const bool is_png = png.resembles(start);
  if (!is_png && !starts_like_gzip(start)) return "";
  return fmt::format("they are a {} file; decode them, and then {}", is_png ? "PNG" : "gzip",
                     is_png || nifti.resembles(start) ? "convert that to .strk" : "unpack that");
}

std::string_view packing_advice(ByteView start, const io::Report& report) {
  if (starts_like_gzip(start)) {
    return nifti.resembles(start)
               ? "its gzip hides the runs; 'streak convert --from nifti --to strk' packs the voxels, and far better"
               : "its gzip hides the runs; unpack it first, as in 'gzip -dc FILE | streak encode -o OUT'";
  }
  if (png.resembles(start))
    return "a PNG is compressed already; 'streak convert --from png --to strk' packs its values, and often better";
  const std::string_view kind = report.encoded_size < report.plain_size / 2 ? "" : io::kind_of_file(start);
  if (kind == io::kind_of_suffix(".tif"))
    return "it hardly shrinks; if the TIFF is compressed, save it without compression or as .npy, and encode that";
  if (kind != io::kind_of_suffix(".h5")) return "";
  return "it hardly shrinks; if the HDF5 is compressed, save it without filters (h5repack -f NONE) or as .npy, and "
         "encode that";
}

}  // namespace streak::formats
