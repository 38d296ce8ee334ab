#include "io/file_kinds.hpp"

#include <algorithm>
#include <array>

#include "support/error.hpp"
#include "support/text.hpp"

namespace streak::io {
namespace {

using namespace std::string_view_literals;

struct Kind {
  std::string_view name;
  std::string_view suffixes;         // With spaces between them.
  std::string_view signatures = {};  // With | between them.
  size_t offset = 0;                 // Of a signature.
  bool is_text = false;
};

constexpr std::string_view npy = "a .npy file";
constexpr std::string_view nifti = "a NIfTI file";
constexpr Kind lfs_pointer{"a Git LFS pointer, whose file 'git lfs pull' fetches", "", "version https://git-lfs."};
constexpr Kind apple_double{"an AppleDouble file, in which macOS keeps another's attributes", "",
                            apple_double_signature};

// Several rows may have one name. The first whose signature fits gives a file's kind.
constexpr auto kinds = std::to_array<Kind>({
    {"a .strk file", ".strk", "\xD3TRK"},
    {npy, ".npy", "\x93NUMPY"},
    {nifti, ".nii", "n+1\0"sv, 344},
    {nifti, ".nii", "n+2\0"sv, 4},
    {"the header of a NIfTI or Analyze pair (.hdr and .img)", "",
     "\x5C\1\0\0|\0\0\1\x5C|\x1C\2\0\0ni2|\0\0\2\x1Cni2"sv},
    {"a DICOM file", ".dcm .dicom", "DICM", 128},
    {"a PNG file", ".png", "\x89PNG"},
    {"a TIFF file", ".tif .tiff .btf", "II*\0|MM\0*|II+\0|MM\0+"sv},
    {"a JPEG file", ".jpg .jpeg", "\xFF\xD8\xFF"},
    {"a GIF file", ".gif", "GIF8"},
    {"a BMP file", ".bmp", "BM"},
    {"a Netpbm file", ".pbm .pgm .ppm .pnm", "P1|P2|P3|P4|P5|P6|P7"},
    {"a Photoshop file", ".psd", "8BPS"},
    {"an OpenEXR file", ".exr", "v/1\1"},
    {"a RIFF file", ".webp .wav .avi", "RIFF"},
    {"an IFF file", "", "FORM"},
    {"an Apple icon", ".icns", "icns"},
    {"an SGI picture", ".sgi", "\x01\xDA\x01"},
    {"a Sun raster file", "", "\x59\xA6\x6A\x95"},
    {"a PCX picture", ".pcx", "\x0A\x05\x01"},
    {"an NRRD file", ".nrrd .nhdr", "NRRD"},
    {"a MetaImage file", ".mha .mhd", "ObjectType|NDims"},
    {"an MRC file", ".mrc", "MAP ", 208},
    {"a FITS file", ".fits", "SIMPLE  ="},
    {"a VTK file", ".vtk", "# vtk"},
    {"an HDF5 file", ".h5 .hdf5 .nc", "\x89HDF"},
    {"a NetCDF file", ".nc", "CDF\1|CDF\2|CDF\5"},
    {"a MATLAB file", ".mat", "MATLAB"},
    {"a Parquet file", ".parquet", "PAR1"},
    {"a PDF file", ".pdf", "%PDF"},
    {"a binvox file", ".binvox", "#binvox"},
    {"an Android sparse image", ".simg", "\x3A\xFF\x26\xED"},
    {"a ZIP archive", ".zip .npz .pt", "PK\3\4|PK\5\6"},
    {"a gzip file", ".gz .nii.gz .tgz .mgz", "\x1F\x8B\x08"},
    {"a zstd file", ".zst", "\x28\xB5\x2F\xFD"},
    {"an xz file", ".xz", "\3757zXZ"},
    {"a bzip2 file", ".bz2", "BZh"},
    {"an LZ4 file", ".lz4", "\x04\x22\x4D\x18"},
    lfs_pointer,
    apple_double,
    {.name = "JSON", .suffixes = ".json", .is_text = true},
    {.name = "JSON Lines", .suffixes = ".jsonl", .is_text = true},
    {.name = "a table with commas", .suffixes = ".csv", .is_text = true},
    {.name = "a table with tabs", .suffixes = ".tsv", .is_text = true},
    {"a JPEG 2000 file", ".jp2", "\0\0\0\x0CjP  "sv},
    {"an MGH file", ".mgh"},
    {"the header of another file", ".hdr"},
    {"a Python pickle", ".pkl .pickle"},
    {"a TGA picture", ".tga .targa"},
    {"a PackBits stream", ".packbits"},
    {"a stream of pairs", ".pairs"},
    {"a Zarr store", ".zarr"},
});

bool is_named(const Kind& kind, std::string_view suffix) {
  return !suffix.empty() && kind.suffixes.find(suffix) != std::string_view::npos &&
         std::ranges::count(text::split(kind.suffixes, ' '), suffix) > 0;
}

bool has_signature(const Kind& kind, std::string_view start) {
  start.remove_prefix(std::min(kind.offset, start.size()));
  return !kind.signatures.empty() && std::ranges::any_of(text::split(kind.signatures, '|'),
                                                         [&](std::string_view one) { return start.starts_with(one); });
}

// Two letters may as well be the first items or words of any file.
bool shows_itself(const Kind& kind, std::string_view start) {
  return kind.signatures.substr(0, kind.signatures.find('|')).size() > 2 && has_signature(kind, start);
}

bool may_be(const Kind& kind, ByteView start) {
  const std::string_view letters = text::as_text(start);
  if (!kind.signatures.empty()) return has_signature(kind, letters);
  if (!kind_of_file(start).empty()) return false;
  const auto is_binary = [](uint8_t letter) { return letter < '\t'; };
  return !kind.is_text || text::is_utf16(letters) || std::ranges::none_of(letters, is_binary);
}

[[noreturn]] void refuse_name(std::string_view file_name, std::string_view suffix, std::string_view content) {
  fail(ErrorCode::invalid_argument, "{} would hold {}, but its {} says {}; choose another name",
       file_name.substr(file_name.rfind('/') + 1), content, suffix, kind_of_suffix(suffix));
}

void check_kind(std::string_view file_name, std::string_view named, std::string_view suffix) {
  const std::string_view kind = kind_of_suffix(suffix);
  const bool is_true = named == suffix || (named == ".gz" && suffix.ends_with(named));
  if (!is_true && !kind_of_suffix(named).empty()) refuse_name(file_name, named, kind.empty() ? "bare items" : kind);
}

}  // namespace

std::string suffix_of(std::string_view file_name) {
  constexpr std::string_view zipped = ".nii.gz";
  const std::string leaf = text::lower_case(file_name.substr(file_name.rfind('/') + 1));
  const size_t dot = leaf.ends_with(zipped) ? leaf.size() - zipped.size() : leaf.rfind('.');
  return dot != std::string::npos && dot > 0 ? leaf.substr(dot) : "";
}

std::string inner_suffix_of(std::string_view file_name) {
  constexpr std::string_view outer = ".strk";
  return suffix_of(file_name) == outer ? suffix_of(file_name.substr(0, file_name.size() - outer.size())) : "";
}

bool is_archive_name(std::string_view file_name) {
  const std::string suffix = suffix_of(file_name);
  return suffix == ".zip" || suffix == ".npz";
}

bool stays_in_folder(std::string_view name) {
  return !name.empty() && name[0] != '/' && name.find('\0') == std::string_view::npos &&
         std::ranges::count(text::split(name, '/'), "..") == 0;
}

std::string_view kind_of_file(ByteView start) {
  const auto* found =
      std::ranges::find_if(kinds, [&](const Kind& kind) { return shows_itself(kind, text::as_text(start)); });
  return found == kinds.end() ? "" : found->name;
}

std::string_view kind_of_suffix(std::string_view suffix) {
  const auto* found = std::ranges::find_if(kinds, [&](const Kind& kind) { return is_named(kind, suffix); });
  return found == kinds.end() ? "" : found->name;
}

void check_suffix(std::string_view file_name, std::string_view suffix) {
  check_kind(file_name, suffix_of(file_name), suffix);
}

void check_inner_suffix(std::string_view file_name, std::string_view suffix) {
  check_kind(file_name, inner_suffix_of(file_name), suffix);
}

void check_start(std::string_view file_name, std::string_view suffix, ByteView start,
                 std::string_view original_suffix) {
  const auto fits = [&](const Kind& kind) { return is_named(kind, suffix) && may_be(kind, start); };
  if (kind_of_suffix(suffix).empty() || std::ranges::any_of(kinds, fits)) return;
  // An array that a program has saved under a false name never was a file of that name.
  const std::string_view content = kind_of_file(start);
  if (suffix == original_suffix && content != npy && (content != nifti || suffix != ".npy")) return;
  refuse_name(file_name, suffix, content.empty() ? "plain bytes" : content);
}

void refuse_placeholder(ByteView start) {
  for (const Kind& kind : {lfs_pointer, apple_double}) {
    if (has_signature(kind, text::as_text(start))) refuse(0, "it is only {}", kind.name);
  }
}

KindChecker::KindChecker(Sink& inner, std::string file_name, std::string original_suffix)
    : inner_{&inner},
      name_{std::move(file_name)},
      original_suffix_{std::move(original_suffix)},
      is_checked_{kind_of_suffix(suffix_of(name_)).empty()} {}

size_t KindChecker::wanted_bytes() const { return is_checked_ ? 0 : kind_bytes - start_.size(); }

void KindChecker::write(ByteView bytes) {
  std::ranges::copy(bytes.first(std::min(bytes.size(), wanted_bytes())), std::back_inserter(start_));
  if (wanted_bytes() == 0) finish();
  inner_->write(bytes);
}

bool KindChecker::write_repeated(ByteView pattern, uint64_t size) {
  if (size < wanted_bytes()) return false;
  for (size_t at = 0; wanted_bytes() > 0; ++at) start_.push_back(pattern[at % pattern.size()]);
  finish();
  return inner_->write_repeated(pattern, size);
}

void KindChecker::finish() {
  const bool is_lost = allows_lost_start_ && is_all_zeros(ByteView{start_}.first(std::min<size_t>(start_.size(), 4)));
  if (!std::exchange(is_checked_, true) && !is_lost) check();
}

}  // namespace streak::io
