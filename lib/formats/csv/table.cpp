#include "formats/csv/table.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace streak::formats {
namespace {

constexpr size_t max_cells = size_t{1} << 16;

// An apostrophe before it makes it text. So does one before an apostrophe, which keeps that reversible.
bool needs_apostrophe(std::string_view text) {
  const std::string_view bare = text::trimmed(text.substr(std::min(text.find_first_not_of('\''), text.size())));
  return bare.find_first_of("=+-@") == 0 || text.find_first_of("\t\r") == 0;
}

// Takes a cell's quoted part off.
std::string take_quoted(std::string_view& rest, CsvRow& row) {
  row.has_quotes = true;
  for (std::string cell;; cell += '"') {
    const size_t end = std::min(rest.find('"', 1), rest.size());
    cell += rest.substr(1, end - 1);
    row.is_cut = end == rest.size();
    rest.remove_prefix(row.is_cut ? end : end + 1);
    if (!rest.starts_with('"')) return cell;
  }
}

// Adds the cells, but stops at one too many. Returns the text after the line's end.
std::string_view take_row(std::string_view rest, char delimiter, CsvRow& row) {
  const auto ends_cell = [&](char letter) { return letter == delimiter || letter == '\n' || letter == '\r'; };
  for (bool more = true; more && row.cells.size() <= max_cells;) {
    while (rest.starts_with(' ')) rest.remove_prefix(1);
    std::string cell = rest.starts_with('"') ? take_quoted(rest, row) : "";
    const std::string_view bare{rest.begin(), std::ranges::find_if(rest, ends_cell)};
    row.cells.emplace_back(text::trimmed(cell.empty() ? bare : cell += bare));
    rest.remove_prefix(bare.size());
    more = rest.starts_with(delimiter);
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<size_t>(rest.size(), 1));
  }
  return rest;
}

}  // namespace

bool CsvRows::next(CsvRow& row) {
  // A row that reaches the end of what is held may go on, and is parsed again. Its neighbour's size makes that rare.
  for (size_t size = 1 + 2 * last_size_;; size *= 2) {
    const std::string_view text = text_->from(at_, size);
    if (text.empty()) return false;
    row.cells.clear();
    row = {.start = at_, .cells = std::move(row.cells)};
    const std::string_view rest = take_row(text, delimiter_, row);
    if (row.cells.size() > max_cells)
      refuse_line(text_->line_of(at_), fmt::format("it has over {} cells", max_cells), ErrorCode::limit_exceeded);
    size = text.size();
    if (rest.empty() && !text_->has_ended()) continue;
    last_size_ = text.size() - rest.size();
    row.end = at_ += last_size_;
    return true;
  }
}

std::string csv_cell(std::string_view text) {
  // Only these can need quotes or an apostrophe.
  const auto is_special = [](char letter) {
    return letter < '.' || letter == '=' || letter == '@' || letter == ';' || letter == '|';
  };
  if (std::ranges::none_of(text, is_special)) return std::string{text};
  std::string cell = needs_apostrophe(text) ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  // Also for the delimiters of other locales, which could start a new cell with a formula.
  return cell.find_first_of("\",;|\t\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

std::string_view text_of_cell(std::string_view cell) {
  return cell.starts_with('\'') && needs_apostrophe(cell.substr(1)) ? cell.substr(1) : cell;
}

}  // namespace streak::formats
