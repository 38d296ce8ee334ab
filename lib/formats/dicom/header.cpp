#include "formats/dicom/header.hpp"

#include <charconv>
#include <cmath>

#include "support/text.hpp"

namespace streak::formats {
namespace {

constexpr size_t preamble_bytes = 128;
constexpr std::string_view prefix = "DICM";
constexpr std::string_view syntax_root = "1.2.840.10008.1.2";
constexpr const char* what = "a data element";

constexpr std::string_view long_representations = "OB OD OF OL OV OW SQ SV UC UN UR UT UV";
constexpr std::string_view item_tag{"\xFE\xFF\0\xE0", 4};
constexpr std::string_view sequence_end_mark{"\xFE\xFF\xDD\xE0\0\0\0\0", 8};

enum Tag : uint32_t {
  transfer_syntax = 0x0002'0010,
  slice_thickness = 0x0018'0050,
  spacing_between_slices = 0x0018'0088,
  samples_per_pixel = 0x0028'0002,
  photometric_interpretation = 0x0028'0004,
  number_of_frames = 0x0028'0008,
  rows = 0x0028'0010,
  columns = 0x0028'0011,
  pixel_spacing = 0x0028'0030,
  bits_allocated = 0x0028'0100,
  bits_stored = 0x0028'0101,
  high_bit = 0x0028'0102,
  pixel_representation = 0x0028'0103,
  rescale_intercept = 0x0028'1052,
  rescale_slope = 0x0028'1053,
  pixel_measures = 0x0028'9110,
  pixel_value_transformation = 0x0028'9145,
  shared_functional_groups = 0x5200'9229,
  per_frame_functional_groups = 0x5200'9230,
  pixel_data = 0x7FE0'0010,
};

bool is_capital(char letter) { return letter >= 'A' && letter <= 'Z'; }

bool is_among(std::string_view names, std::string_view name) {
  for (size_t at = 0; at < names.size(); at += 3) {
    if (names.substr(at, 2) == name) return true;
  }
  return false;
}

std::string_view syntax_name(std::string_view uid) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 10> by_start{{{".1.99", "deflated"},
                                                                                    {".4.5", "JPEG"},
                                                                                    {".4.70", "JPEG"},
                                                                                    {".4.8", "JPEG-LS"},
                                                                                    {".4.9", "JPEG 2000"},
                                                                                    {".4.10", "MPEG video"},
                                                                                    {".4.11", "JPEG XL"},
                                                                                    {".4.20", "JPEG 2000"},
                                                                                    {".1", "uncompressed"},
                                                                                    {".2", "uncompressed"}}};
  if (uid == syntax_root) return "uncompressed";
  for (const auto& [start, name] : by_start) {
    if (uid.starts_with(syntax_root) && uid.substr(syntax_root.size()).starts_with(start)) return name;
  }
  return "of another kind";
}

std::string read_string(ByteReader& in, uint32_t size) {
  if (size > 1024) refuse(in.offset(), "a value of {} bytes is too long for its element", size);
  return std::string{text::trimmed(text::as_text(in.bytes(size, what)), {" +\0", 3})};
}

// Decimal strings, with backslashes between them. Empty unless there are so many, and a float32 can hold each.
std::vector<double> read_decimals(ByteReader& in, uint32_t size, size_t count) {
  const std::string list = read_string(in, size);
  std::vector<double> numbers;
  for (std::string_view part : text::split(list, '\\')) {
    part = text::trimmed(part, " +");
    const auto [end, error] = std::from_chars(part.begin(), part.end(), numbers.emplace_back());
    if (error != std::errc{} || end != part.end() || !(std::abs(numbers.back()) < std::numeric_limits<float>::max()))
      return {};
  }
  return numbers.size() == count ? numbers : std::vector<double>{};
}

// `number` stays as it is if the element holds none, or 0.
void read_decimal(ByteReader& in, uint32_t size, double& number) {
  if (const auto numbers = read_decimals(in, size, 1); !numbers.empty() && numbers[0] != 0) number = numbers[0];
}

// Two values are enough to tell that the frames differ.
void read_rescale(ByteReader& in, uint32_t size, std::set<double>& values) {
  if (const auto numbers = read_decimals(in, size, 1); !numbers.empty() && values.size() < 2) values.insert(numbers[0]);
}

uint64_t read_short(ByteReader& in, uint32_t size) {
  if (size < 2) refuse(in.offset(), "a number of {} bytes is too short", size);
  const auto value = in.little_endian<uint16_t>(what);
  in.skip(size - 2, what);
  return value;
}

// False if it is not one that we need.
bool read_attribute(ByteReader& in, const DicomElement& element, DicomImage& image) {
  switch (element.tag) {
    case transfer_syntax:
      if (const std::string uid = read_string(in, element.size); uid != std::string{syntax_root} + ".5") {
        fail(ErrorCode::unsupported, "this DICOM is {} (transfer syntax {}), not RLE Lossless", syntax_name(uid), uid);
      }
      return true;
    case photometric_interpretation:
      image.photometric = read_string(in, element.size);
      return true;
    case number_of_frames:
      image.frames = text::whole_number(read_string(in, element.size)).value_or(0);
      return true;
    case samples_per_pixel:
      image.samples = read_short(in, element.size);
      return true;
    case rows:
      image.rows = read_short(in, element.size);
      return true;
    case columns:
      image.columns = read_short(in, element.size);
      return true;
    case bits_allocated:
      image.bits_allocated = read_short(in, element.size);
      return true;
    case bits_stored:
      image.bits_stored = read_short(in, element.size);
      return true;
    case high_bit:
      image.high_bit = read_short(in, element.size);
      return true;
    case pixel_representation:
      image.is_signed = read_short(in, element.size) != 0;
      return true;
    case pixel_spacing:
      image.pixel_spacing = read_decimals(in, element.size, 2);
      return true;
    case slice_thickness:
      read_decimal(in, element.size, image.slice_thickness);
      return true;
    case spacing_between_slices:
      read_decimal(in, element.size, image.frame_spacing);
      return true;
    case rescale_slope:
      read_rescale(in, element.size, image.slopes);
      return true;
    case rescale_intercept:
      read_rescale(in, element.size, image.intercepts);
      return true;
    default:
      return false;
  }
}

// Some files have no preamble, or no prefix either, and start with an element of the first groups.
void skip_preamble(ByteReader& in) {
  const ByteView start = in.peek(preamble_bytes + prefix.size());
  const std::string_view text = text::as_text(start);
  if (has_dicom_signature(start)) {
    in.skip(start.size(), what);
  } else if (text.starts_with(prefix)) {
    in.skip(prefix.size(), what);
  } else if (!text.starts_with({"\2\0", 2}) && !text.starts_with({"\10\0", 2})) {
    refuse(0, "not a DICOM file");
  }
}

// An undefined size should mean items. Some writers put bare bytes there, which end at the same mark.
void skip_bare_bytes(ByteReader& in) {
  if (text::as_text(in.peek(item_tag.size())) == item_tag) return;
  for (size_t end = std::string_view::npos; end == std::string_view::npos;) {
    const std::string_view piece = text::as_text(in.peek(4 * KiB));
    end = piece.find(sequence_end_mark);
    // The mark may be cut by the piece's end.
    const size_t passed =
        piece.size() >= sequence_end_mark.size() ? piece.size() - sequence_end_mark.size() + 1 : piece.size() + 1;
    in.skip(std::min(end, passed), what);
  }
}

// The elements in a sequence of type UN are implicit. Some writers leave them explicit, which the first then shows:
// read as implicit, its size would be odd, or over 64 KiB.
bool starts_implicit_item(ByteReader& in) {
  const std::string_view start = text::as_text(in.peek(16));
  if (start.size() < 16 || !is_capital(start[12]) || !is_capital(start[13])) return true;
  return !is_among(long_representations, start.substr(12, 2)) && start[14] == 0 && start[15] == 0;
}

// After an element of undefined size: passes its value and its closing mark, with any sequences inside.
void skip_sequence(ByteReader& in, DicomElement element) {
  uint64_t depth = 0;
  uint64_t implicit_depth = UINT64_MAX;  // From there on.
  do {
    if (element.tag == DicomElement::item_end || element.tag == DicomElement::sequence_end) {
      depth -= std::min<uint64_t>(depth, 1);
      if (depth < implicit_depth) implicit_depth = UINT64_MAX;
    } else if (element.size != DicomElement::undefined_size) {
      in.skip(element.size, what);
    } else {
      ++depth;
      if (element.tag != DicomElement::item) skip_bare_bytes(in);
      if (element.is_unknown && starts_implicit_item(in)) implicit_depth = depth;
    }
    if (depth > 0) element = read_dicom_element(in, depth >= implicit_depth);
  } while (depth > 0);
}

// An enhanced image keeps its rescale and its spacing in these sequences.
bool holds_attributes(const DicomElement& element) {
  return !element.is_unknown &&
         (element.tag == shared_functional_groups || element.tag == per_frame_functional_groups ||
          element.tag == pixel_measures || element.tag == pixel_value_transformation);
}

}  // namespace

// Whether the value representation is there is otherwise detected element by element: some writers leave it out.
DicomElement read_dicom_element(ByteReader& in, bool is_implicit) {
  const uint32_t group = in.little_endian<uint16_t>(what);
  const uint32_t tag = group << 16 | in.little_endian<uint16_t>(what);
  const std::string_view representation = group == 0xFFFE || is_implicit ? "" : text::as_text(in.peek(2));
  if (is_among(long_representations, representation)) {
    const bool is_unknown = representation == "UN";
    in.skip(4, what);
    return {tag, in.little_endian<uint32_t>(what), is_unknown};
  }
  if (representation == "??" || (representation.size() == 2 && std::ranges::all_of(representation, is_capital))) {
    in.skip(2, what);
    return {tag, in.little_endian<uint16_t>(what)};
  }
  return {tag, in.little_endian<uint32_t>(what)};
}

bool has_dicom_signature(ByteView start) {
  return start.size() >= preamble_bytes && text::as_text(start.subspan(preamble_bytes)).starts_with(prefix);
}

DicomImage read_dicom_header(ByteReader& in) {
  skip_preamble(in);
  DicomImage image;
  // What lies in any other sequence, such as an icon with pixels of its own, is skipped.
  for (bool enters_items = false; !in.at_end();) {
    const DicomElement element = read_dicom_element(in);
    enters_items = enters_items || holds_attributes(element);
    if (holds_attributes(element) || (enters_items && element.tag == DicomElement::item)) continue;
    if (element.tag == pixel_data) {
      // Some writers give the items a size, which they should not.
      const bool has_items = text::as_text(in.peek(4)) == item_tag;
      if (element.size != DicomElement::undefined_size && !has_items)
        fail(ErrorCode::unsupported, "this DICOM is uncompressed, not RLE Lossless");
      return image;
    }
    if (element.size == DicomElement::undefined_size) {
      skip_sequence(in, element);
    } else if (element.size == 0 || !read_attribute(in, element, image)) {
      in.skip(element.size, what);
    }
  }
  fail(ErrorCode::corrupt, "this DICOM has no pixel data");
}

}  // namespace streak::formats
