// The data elements of a DICOM file, as far as its pixels: PS3.5 section 7, and PS3.10.
#pragma once

#include <set>

#include "formats/byte_reader.hpp"

namespace streak::formats {

struct DicomElement {
  static constexpr uint32_t undefined_size = UINT32_MAX;
  static constexpr uint32_t item = 0xFFFE'E000;
  static constexpr uint32_t item_end = 0xFFFE'E00D;
  static constexpr uint32_t sequence_end = 0xFFFE'E0DD;

  uint32_t tag;
  uint32_t size;
  bool is_unknown = false;  // Its value representation is UN.
};

// Leaves `in` at the element's value.
DicomElement read_dicom_element(ByteReader& in, bool is_implicit = false);

struct DicomImage {
  uint64_t frames = 0;  // 0 if it is not stated.
  uint64_t rows = 0;
  uint64_t columns = 0;
  uint64_t samples = 1;
  uint64_t bits_allocated = 0;
  uint64_t bits_stored = 0;  // These two are 0 if they are not stated.
  uint64_t high_bit = 0;
  bool is_signed = false;
  std::string photometric;
  std::set<double> slopes;  // Those that are stated. Each frame may have its own.
  std::set<double> intercepts;
  std::vector<double> pixel_spacing;  // Between rows and between columns, if they are stated.
  double frame_spacing = 0;           // These two are 0 if they are not stated.
  double slice_thickness = 0;
};

bool has_dicom_signature(ByteView start);

// Leaves `in` at the first item of the pixel data. Refuses all but RLE Lossless, by name.
DicomImage read_dicom_header(ByteReader& in);

}  // namespace streak::formats
