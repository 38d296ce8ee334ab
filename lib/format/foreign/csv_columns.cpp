#include "format/foreign/csv_columns.hpp"

#include <algorithm>
#include <cctype>
#include <functional>

#include "format/text.hpp"

namespace streak::foreign {
namespace {

using Cells = std::vector<std::string>;

// The likeliest first, in lower-case letters alone.
constexpr std::string_view run_names =
    "encodedpixels rle rlemask maskrle encoding segmentation annotation predicted prediction pixels runs mask";
constexpr std::string_view id_names =
    "imageid id imgid imageidclassid imagelabel image img filename imagename name file";
constexpr std::string_view height_names = "height imageheight imgheight maskheight heightpixels heightpx rows h";
constexpr std::string_view width_names = "width imagewidth imgwidth maskwidth widthpixels widthpx columns cols w";

std::optional<size_t> column_named(const Cells& header, std::string_view names) {
  constexpr size_t longest_name = 64;
  Cells bare;
  for (const std::string& cell : header) {
    std::erase_if(bare.emplace_back(cell.size() > longest_name ? "" : format::lower_case(cell)),
                  [](uint8_t letter) { return std::isalnum(letter) == 0; });
  }
  for (const std::string_view name : format::words(names)) {
    if (const auto found = std::ranges::find(bare, name); found != bare.end()) return found - bare.begin();
  }
  return std::nullopt;
}

bool holds_pairs(std::string_view cell) {
  return cell.find_first_not_of("0123456789 ") == std::string_view::npos && cell.find(' ') != std::string_view::npos;
}

bool is_title(const Cells& cells) { return std::ranges::count_if(cells, std::not_fn(is_empty_mask)) < 2; }

CsvColumns with_header(CsvColumns columns, const CsvRow& header, size_t end) {
  columns.header = header.cells;
  columns.first_row = end;
  columns.count = header.cells.size();
  columns.height = column_named(header.cells, height_names);
  columns.width = column_named(header.cells, width_names);
  columns.id = column_named(header.cells, id_names);
  return columns;
}

// The header, if there is one, is then the last row above `first` with words in that column.
CsvColumns columns_by_content(std::string_view text, char delimiter, const CsvRow& first, size_t runs) {
  CsvColumns columns{.delimiter = delimiter, .count = first.cells.size(), .runs = runs};
  CsvRows rows{text, delimiter};
  for (CsvRow row; rows.next(row) && row.start < first.start;) {
    if (row.cells.size() > runs && !is_empty_mask(row.cells[runs]))
      columns = with_header(columns, row, rows.position());
  }
  return columns;
}

std::optional<CsvColumns> find_columns(std::string_view text, char delimiter) {
  std::optional<CsvColumns> named;
  CsvRows rows{text, delimiter};
  for (CsvRow row; rows.next(row) && (!named || is_title(named->header));) {
    if (const auto pairs = std::ranges::find_if(row.cells, holds_pairs); pairs != row.cells.end()) {
      // A lone name over other pairs was a title, or the id of an empty mask.
      const auto runs = static_cast<size_t>(pairs - row.cells.begin());
      return named && named->runs == runs ? *named : columns_by_content(text, delimiter, row, runs);
    }
    if (const auto runs = column_named(row.cells, run_names))
      named = with_header({.delimiter = delimiter, .runs = *runs}, row, rows.position());
  }
  return named;
}

}  // namespace

std::optional<CsvColumns> find_columns(std::string_view text) {
  std::optional<CsvColumns> best;
  for (const char delimiter : {',', ';', '\t', '|'}) {
    // The first lines decide: a wrong delimiter finds nothing there, and would have to read all the rest.
    const std::string_view start = text.substr(0, text.find('\n', best ? 1 << 16 : text.size()));
    const auto columns = find_columns(start, delimiter);
    if (columns && (!best || columns->count > best->count)) best = columns;
  }
  for (size_t column = 0; best && !best->id && column < best->count; ++column) {
    const bool is_unnamed = !best->header.empty() && best->header[column].empty();
    if (column != best->runs && column != best->height && column != best->width && !is_unnamed) best->id = column;
  }
  return best;
}

bool is_empty_mask(std::string_view cell) { return cell.empty() || cell == "-1" || cell == "-1.0" || cell == "-"; }

}  // namespace streak::foreign
