// Rows and cells of CSV as RFC 4180 has them, with any delimiter and any line ends.
//
// Text may follow a closing quote, as in a title. libcsv would take all the rows after it for one cell.
#pragma once

#include "formats/csv/text.hpp"

namespace streak::formats {

struct CsvRow {
  size_t start = 0;  // In the text.
  size_t end = 0;
  std::vector<std::string> cells;  // Without their quotes, or blanks at either end.
  bool has_quotes = false;
  bool is_cut = false;  // The text ends inside its quotes.
};

class CsvRows {
 public:
  CsvRows(CsvText& text, char delimiter, size_t start = 0) : text_{&text}, delimiter_{delimiter}, at_{start} {}

  // False at the end. Throws if a row has more cells than any spreadsheet.
  bool next(CsvRow& row);

 private:
  CsvText* text_;
  char delimiter_;
  size_t at_;
  size_t last_size_ = 0;
};

// A cell that a spreadsheet shows as this text, and never runs as a formula.
std::string csv_cell(std::string_view text);
// The text of such a cell, once read.
std::string_view text_of_cell(std::string_view cell);

}  // namespace streak::formats
