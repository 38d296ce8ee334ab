#pragma once

#include <optional>

#include "formats/csv/table.hpp"

namespace streak::formats {

// Where a table of masks keeps what.
struct CsvColumns {
  char delimiter = ',';
  size_t first_row = 0;             // In the text.
  std::vector<std::string> header;  // Empty if there is none.
  size_t count = 0;
  std::vector<size_t> runs;    // One, or one for each class.
  std::vector<size_t> rivals;  // Other columns that may hold masks.
  std::optional<size_t> id;
  std::optional<size_t> category;
  std::optional<size_t> score;
  std::optional<size_t> height;
  std::optional<size_t> width;
  bool may_be_box_lengths = false;  // The height and the width may not be the image's.
  bool has_corners = false;         // Such as x and y.
};

// By the names in a header. Titles above that are skipped.
std::optional<CsvColumns> find_named_columns(CsvText& text);

// By the title, if one is given. Else by names, or else by the cells that hold pairs.
std::optional<CsvColumns> find_columns(CsvText& text, std::string_view title);

// The name of the field that a column holds. Empty if it holds none.
std::string field_name(const CsvColumns& columns, size_t column);

// Whether it stands for a mask of zeros.
bool is_empty_mask(std::string_view cell);

}  // namespace streak::formats
