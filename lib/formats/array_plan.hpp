// What it takes to make plain bytes the kind of file that a suffix names: .npy, .pgm, .ppm, .nii, .nii.gz or .png.
#pragma once

#include "formats/input_file.hpp"

namespace streak::formats {

bool is_array_suffix(std::string_view suffix);
// The first three kinds, which are the items after a header.
bool is_header_suffix(std::string_view suffix);

enum class Effort : uint8_t {
  salvage,  // As `header`. What is left of a damaged file is kept even if it cannot be of that kind.
  header,   // Only a header is put before bytes without one, and only for the first three kinds.
  convert,  // One kind is also changed into another.
};

// With neither an array nor gzip, the bytes stay as they are: they are of that kind, or salvaged.
struct ArrayPlan {
  std::optional<ArrayInfo> array;       // If its items are to be written anew.
  std::optional<ArraySpec> own_header;  // That they follow.
  bool is_one_row = false;              // Their number is known only at the end.
  bool zips = false;
  std::string missing;  // Why they cannot be made so.
};

class ArrayPlanner {
 public:
  // Unless the size is given, a header that lies is found only at the end.
  ArrayPlanner(std::string suffix, Effort effort, const InputFile& input, Settings settings,
               std::optional<uint64_t> plain_size);

  const std::string& suffix() const { return suffix_; }
  const Settings& settings() const { return settings_; }
  // Once, with as many as a header is parsed from. Throws if they cannot become that kind of file.
  ArrayPlan plan(ByteView first_bytes);

 private:
  bool is_of_kind(ByteView first_bytes) const;
  std::optional<ArraySpec> own_header(ByteView first_bytes);
  void choose_array(ByteView first_bytes);
  void take_if_it_suits(const ArrayInfo& array);

  std::string suffix_;
  Effort effort_;
  const InputFile* input_;
  Settings settings_;
  std::optional<uint64_t> plain_size_;
  std::optional<ArrayInfo> given_;
  ArrayPlan plan_;
};

}  // namespace streak::formats
