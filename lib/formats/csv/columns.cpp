#include "formats/csv/columns.hpp"

#include <algorithm>
#include <array>

#include "formats/text/fields.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace streak::formats {
namespace {

using Cells = std::vector<std::string>;

// The likeliest first, in lower-case letters alone. A star stands for any more.
constexpr std::string_view run_names =
    "encodedpixels rle rlemask rle* *rle encoded* encoding segmentation annotation predicted prediction pixels runs "
    "mask";
constexpr std::string_view id_names = "imageid id img* image filename name file *id image*";
constexpr std::string_view height_names =
    "imageheight imgheight imageh imgh originalheight origheight frameheight sliceheight height maskheight "
    "heightpixels "
    "heightpx rows h";
constexpr std::string_view width_names =
    "imagewidth imgwidth imagew imgw originalwidth origwidth framewidth slicewidth width maskwidth widthpixels widthpx "
    "columns cols w";
constexpr std::string_view corner_names = "x xmin x0 x1 left xcenter centerx cx bboxx boxx";
// Columns of numbers that are no runs.
constexpr std::string_view other_number_names = "*box *boxes bbox* *points polygon* *shape *size *center centroid xy*";

// A header lies among these first rows.
constexpr size_t most_title_rows = 100;

struct Named {
  size_t rank;
  size_t column;
};

bool matches(std::string_view pattern, std::string_view name) {
  if (pattern.starts_with('*')) return name.ends_with(pattern.substr(1));
  return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1)) : name == pattern;
}

// The likeliest first.
std::vector<Named> columns_named(const Cells& header, std::string_view names) {
  constexpr size_t longest_name = 64;
  const auto patterns = text::words(names);
  std::vector<Named> found;
  for (size_t column = 0; column < header.size(); ++column) {
    const std::string name = header[column].size() > longest_name ? "" : bare_name(header[column]);
    const auto pattern = std::ranges::find_if(patterns, [&](std::string_view each) { return matches(each, name); });
    if (pattern != patterns.end()) found.push_back({static_cast<size_t>(pattern - patterns.begin()), column});
  }
  std::ranges::sort(found, {}, [](const Named& named) { return std::pair{named.rank, named.column}; });
  return found;
}

bool holds_pairs(std::string_view cell) {
  const bool is_numbers = cell.find_first_not_of("0123456789 .,[]") == std::string_view::npos;
  const size_t count = is_numbers ? text::words(cell).size() : 0;
  return count > 0 && count % 2 == 0;
}

// As they are usually written: commas only in brackets, and no fractions.
bool surely_holds_pairs(std::string_view cell) {
  if (!holds_pairs(cell) || (cell.find(',') != std::string_view::npos && !cell.starts_with('['))) return false;
  for (size_t point = cell.find('.'); point != std::string_view::npos; point = cell.find('.', point + 1)) {
    if (!cell.substr(point).starts_with(".0")) return false;
  }
  return true;
}

bool is_title(const CsvRow& row) {
  return row.cells.size() - static_cast<size_t>(std::ranges::count(row.cells, "")) < 2;
}

bool is_in_use(const CsvColumns& columns, size_t column) {
  return std::ranges::binary_search(columns.runs, column) || std::ranges::binary_search(columns.rivals, column) ||
         column == columns.height || column == columns.width || column == columns.category || column == columns.score;
}

// As pandas writes them.
bool is_row_number(const CsvColumns& columns, size_t column) {
  return !columns.header.empty() && (columns.header[column].empty() || columns.header[column].starts_with("Unnamed"));
}

void take_header(CsvColumns& columns, const CsvRow& header) {
  const auto column_named = [&](std::string_view names) -> std::optional<size_t> {
    for (const auto [rank, column] : columns_named(header.cells, names)) {
      if (!is_in_use(columns, column)) return column;
    }
    return std::nullopt;
  };
  columns.header = header.cells;
  columns.first_row = header.end;
  columns.count = header.cells.size();
  columns.height = column_named(height_names);
  columns.width = column_named(width_names);
  columns.category = column_named(class_names);
  columns.score = column_named(score_names);
  columns.id = column_named(id_names);
  const std::string height = columns.height ? bare_name(header.cells[*columns.height]) : "";
  columns.has_corners = (height == "h" || height == "height") && column_named(corner_names);
  columns.may_be_box_lengths = height == "h" || columns.has_corners;
}

// Above 0 for a column that holds pairs more often than anything else, from this row on, and 0 for an empty one.
// A name such as bbox counts against one.
std::vector<int64_t> votes_for_pairs(CsvRows rows, const Cells& header, size_t count) {
  std::vector<int64_t> votes(count);
  for (CsvRow row; rows.next(row);) {
    for (size_t column = 0; column < std::min(count, row.cells.size()); ++column) {
      const std::string& cell = row.cells[column];
      if (is_empty_mask(cell) || (column < header.size() && cell == header[column])) continue;
      votes[column] += surely_holds_pairs(cell) ? 2 : -1;
    }
  }
  for (const auto [rank, column] : columns_named(header, other_number_names)) {
    if (column < count) votes[column] = -1;
  }
  return votes;
}

std::vector<size_t> columns_of_pairs(CsvRows rows, const Cells& header, size_t count) {
  const auto votes = votes_for_pairs(rows, header, count);
  std::vector<size_t> found;
  for (size_t column = 0; column < count; ++column) {
    if (votes[column] > 0) found.push_back(column);
  }
  return found;
}

// Of several with a name for runs, some may hold paths or classes. Names alike, as rle_liver and rle_lung, are classes.
CsvColumns columns_under(const CsvRow& header, CsvText& text, char delimiter) {
  auto named = columns_named(header.cells, run_names);
  CsvColumns columns{.delimiter = delimiter, .runs = {named[0].column}};
  if (named.size() > 1) {
    const auto votes = votes_for_pairs({text, delimiter, header.end}, header.cells, header.cells.size());
    const bool has_pairs = std::ranges::any_of(named, [&](const Named& each) { return votes[each.column] > 0; });
    if (has_pairs) std::erase_if(named, [&](const Named& each) { return votes[each.column] < 0; });
    columns.runs = {named[0].column};
    const std::string first_name = bare_name(header.cells[named[0].column]);
    for (const auto [rank, column] : std::span{named}.subspan(1)) {
      if (votes[column] < 0) continue;
      const bool is_alike = rank == named[0].rank && bare_name(header.cells[column]) != first_name;
      (is_alike ? columns.runs : columns.rivals).push_back(column);
    }
    std::ranges::sort(columns.rivals);
  }
  take_header(columns, header);
  return columns;
}

// The header is the row with the likeliest name. A title, or a mask's id, may be such a word too.
std::optional<CsvColumns> columns_by_name(CsvText& text, char delimiter, bool may_be_one_column) {
  CsvRow header;
  Named best{.rank = SIZE_MAX, .column = SIZE_MAX};
  CsvRows rows{text, delimiter};
  CsvRow row;
  for (size_t number = 0; number < most_title_rows && rows.next(row); ++number) {
    if (best.column < row.cells.size() && holds_pairs(row.cells[best.column])) break;
    const auto named = columns_named(row.cells, run_names);
    const bool could_be_header =
        (may_be_one_column || !is_title(row)) && std::ranges::none_of(row.cells, holds_pairs) &&
        std::ranges::none_of(row.cells, [](const auto& cell) { return !cell.empty() && is_empty_mask(cell); });
    if (named.empty() || named[0].rank >= best.rank || !could_be_header) continue;
    best = named[0];
    header = row;
  }
  return header.cells.empty() ? std::nullopt : std::optional{columns_under(header, text, delimiter)};
}

std::optional<CsvColumns> columns_by_title(CsvText& text, char delimiter, std::string_view title) {
  CsvRows rows{text, delimiter};
  CsvRow row;
  for (size_t number = 0; number < most_title_rows && rows.next(row); ++number) {
    const auto cell = std::ranges::find(row.cells, title);
    if (cell == row.cells.end()) continue;
    CsvColumns columns{.delimiter = delimiter, .runs = {static_cast<size_t>(cell - row.cells.begin())}};
    columns.rivals = columns_of_pairs(rows, row.cells, row.cells.size());
    std::erase(columns.rivals, columns.runs[0]);
    take_header(columns, row);
    return columns;
  }
  return std::nullopt;
}

// The first row that is not a title is then the header, unless it has what could be a mask in that column.
std::optional<CsvColumns> columns_by_content(CsvText& text, char delimiter) {
  std::optional<CsvRow> first;
  CsvRows rows{text, delimiter};
  for (CsvRow row; rows.next(row);) {
    const auto pairs = std::ranges::find_if(row.cells, holds_pairs);
    if (!first && (!is_title(row) || pairs != row.cells.end())) first = row;
    if (pairs == row.cells.end() || !first) continue;
    const auto column = static_cast<size_t>(pairs - row.cells.begin());
    const std::string_view above = column < first->cells.size() ? std::string_view{first->cells[column]} : "";
    const bool has_header = !is_empty_mask(above) && above.find_first_of("0123456789[") != 0;
    CsvColumns columns{.delimiter = delimiter, .count = (has_header ? *first : row).cells.size()};
    if (columns.count > 1)
      columns.runs = columns_of_pairs({text, delimiter, row.start}, has_header ? first->cells : Cells{}, columns.count);
    if (columns.runs.empty()) columns.runs = {column};
    if (has_header) take_header(columns, *first);
    return columns;
  }
  return std::nullopt;
}

std::optional<size_t> first_spare_column(const CsvColumns& columns) {
  for (size_t column = 0; column < columns.count; ++column) {
    if (!is_in_use(columns, column) && !is_row_number(columns, column)) return column;
  }
  return std::nullopt;
}

// With the delimiter that gives the most columns.
template <class Find>
std::optional<CsvColumns> widest(const Find& find) {
  std::optional<CsvColumns> best;
  for (const char delimiter : {',', ';', '\t', '|'}) {
    const auto columns = find(delimiter);
    if (columns && (!best || columns->count > best->count)) best = columns;
  }
  return best;
}

}  // namespace

std::optional<CsvColumns> find_named_columns(CsvText& text) {
  return widest([&](char delimiter) { return columns_by_name(text, delimiter, false); });
}

std::optional<CsvColumns> find_columns(CsvText& text, std::string_view title) {
  auto columns = title.empty() ? find_named_columns(text)
                               : widest([&](char delimiter) { return columns_by_title(text, delimiter, title); });
  if (!columns && !title.empty()) fail(ErrorCode::invalid_argument, "no column has the title {}", text::quoted(title));
  if (!columns) columns = widest([&](char delimiter) { return columns_by_content(text, delimiter); });
  // The header of a table of one column looks like a title, so it is tried last.
  if (title.empty() && (!columns || columns->count == 1)) {
    if (const auto alone = columns_by_name(text, ',', true); alone && alone->count == 1) columns = alone;
  }
  if (columns && !columns->id) columns->id = first_spare_column(*columns);
  return columns;
}

std::string field_name(const CsvColumns& columns, size_t column) {
  if (column == columns.id) return "image_id";
  if (column == columns.category) return "category_id";
  if (column == columns.score) return "score";
  if (is_in_use(columns, column) || is_row_number(columns, column)) return "";
  if (columns.header.empty()) return fmt::format("column_{}", column + 1);
  const std::string_view name = text_of_cell(columns.header[column]);
  const std::string bare = bare_name(name);
  return bare == "id" ? bare : std::string{name.size() > max_field_bytes ? "" : name};
}

bool is_empty_mask(std::string_view cell) {
  constexpr auto spellings = std::to_array<std::string_view>(
      {"", "-1", "-1.0", "-", "na", "nan", "n/a", "#n/a", "<na>", "none", "null", "nil", "\\n", "[]"});
  if (cell.size() > 4 || (!cell.empty() && cell[0] >= '0' && cell[0] <= '9')) return false;
  return std::ranges::find(spellings, text::lower_case(cell)) != spellings.end();
}

}  // namespace streak::formats
