// Netpbm's PBM, PGM and PPM files.
#pragma once

#include "formats/encoder.hpp"
#include "formats/item_writer.hpp"

namespace streak::formats {

bool starts_like_pnm(std::string_view start);

// Takes a file's bytes one by one, but for samples that are plain bytes already.
class PnmParser {
 public:
  // Before a picture, and after the last. Nothing until a header is whole.
  std::optional<ArrayInfo> add_to_header(char letter);
  bool is_inside_header() const { return has_magic_; }

  // These three are for that picture.
  bool has_bare_samples() const { return kind_ > bitmap; }
  bool has_text_samples() const { return kind_ < bitmap; }
  // The samples that this byte completes, as bare ones. In a bitmap, white is 1.
  ByteView decode(std::byte byte);

 private:
  enum Kind : uint8_t { text_bitmap = 1, text_grey, text_colour, bitmap, grey, colour };

  // The number that this letter ends.
  std::optional<uint64_t> scan(char letter);
  ArrayInfo begin_picture();

  bool has_magic_ = false;
  std::vector<uint64_t> numbers_;  // Of the header: the kind, the width, the height and the largest value.
  std::optional<uint64_t> number_;
  bool is_in_comment_ = false;
  size_t letters_ = 0;  // Since the last picture or sample.

  Kind kind_ = grey;
  uint64_t columns_ = 0;
  uint64_t largest_ = 1;
  uint64_t column_ = 0;
  std::array<std::byte, 8> samples_{};
};

// Makes an array's plain bytes a PGM or PPM file. Several pictures follow each other, each with its header.
class PnmWriter final : public ItemWriter {
 public:
  // Throws if the array is not such a picture.
  PnmWriter(io::Sink& inner, const ArrayInfo& array, bool as_ppm);

  void write(ByteView bytes) override;

 private:
  void put_samples(ByteView bytes);

  Output out_;
  std::string header_;
  size_t sample_bytes_;
  size_t copies_;  // Of each sample: grey goes to all three colours.
  uint64_t picture_size_ = 0;
  uint64_t in_picture_ = 0;
  std::optional<std::byte> low_byte_;
};

}  // namespace streak::formats
