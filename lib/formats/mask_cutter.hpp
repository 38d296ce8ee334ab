#pragma once

#include "formats/array_splitter.hpp"
#include "formats/label_runs.hpp"
#include "formats/mask_values.hpp"
#include "formats/masks.hpp"

namespace streak::formats {

// Cuts arrays into pictures, and makes a mask of each, or with `labels` of each value in each.
class MaskCutter final : public ArraySplitter {
 public:
  // Every mask gets this id and these fields.
  MaskCutter(MaskWriter& writer, const Settings& settings, std::span<const ArrayInfo> arrays, std::string id = {},
             Fields fields = {});

  void finish() override;

 private:
  Order begin_array(const ArrayInfo& array) override;
  void put_values(ByteView value, uint64_t count) override;
  void end_array() override;

  void end_picture();

  MaskWriter* writer_;
  Mask model_;  // What the array's masks have in common.
  uint64_t pictures_in_array_ = 0;
  uint64_t pictures_done_ = 0;
  MaskValues values_;
  LabelValues classes_;
  bool has_found_label_ = false;

  // Of the open picture.
  uint64_t position_ = 0;
  Counts counts_;
  LabelRuns labels_;
};

}  // namespace streak::formats
