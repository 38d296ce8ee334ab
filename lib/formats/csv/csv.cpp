// Masks as "start length" pairs in a column of a table, as segmentation contests have them. Starts count from 1.
#include <charconv>
#include <cmath>

#include "formats/csv/columns.hpp"
#include "formats/csv/writer.hpp"
#include "formats/masks/mask.hpp"
#include "support/text.hpp"

namespace streak::formats {
namespace {

bool resembles(ByteView start) {
  const std::string letters = start_of_text(start);
  io::MemorySource source{std::as_bytes(std::span{letters})};
  ByteReader in{source};
  CsvText text{in};
  return letters.find('\0') == std::string::npos && find_named_columns(text);
}

// With a decimal point or a decimal comma.
std::optional<double> decimal_in(std::string word) {
  std::ranges::replace(word, ',', '.');
  return text::finite_number(word);
}

// A spreadsheet or pandas may have made 256 into 256.0 or 2.56E+02. With fewer digits than that, it may be rounded.
std::optional<uint64_t> whole_number_in(std::string_view word) {
  if (const auto plain = text::whole_number(word)) return plain;
  const double number = decimal_in(std::string{word}).value_or(-1);
  const size_t digits = std::min(word.find_first_of("eE"), word.size()) - 1;  // All but the point.
  const bool is_exact =
      number >= 0 && number < std::pow(10, std::min<size_t>(digits, 15)) && number == std::floor(number);
  const bool may_be_thousands = digits + 1 == word.size() && word.find_first_of(".,") == word.size() - 4;
  return is_exact && !may_be_thousands ? std::optional{static_cast<uint64_t>(number)} : std::nullopt;
}

uint64_t number_in(std::string_view word, std::string_view what) {
  const auto number = whole_number_in(word);
  if (!number) fail(ErrorCode::corrupt, "{} is not a whole number: {}", what, text::quoted(word));
  return *number;
}

// As JSON would have it, where it is a number or a percentage.
std::string score_in(const std::string& cell) {
  if (is_json_number(cell)) return cell;
  const bool is_percentage = cell.ends_with('%');
  const auto score = decimal_in(cell.substr(0, cell.size() - (is_percentage ? 1 : 0)));
  if (!score) return cell;
  // 15 digits hide the error of the division.
  return is_percentage ? fmt::format("{:.15g}", *score / 100) : fmt::format("{}", *score);
}

struct Run {
  uint64_t start;
  uint64_t length;

  auto operator<=>(const Run&) const = default;
};

// Takes the next number off. Nothing at the end.
std::optional<uint64_t> take_number(std::string_view& words, std::string_view what) {
  const auto is_blank = [](char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); };
  const auto* first = std::ranges::find_if_not(words, is_blank);
  if (first == words.end()) return std::nullopt;
  uint64_t number = 0;
  auto [end, error] = std::from_chars(first, words.end(), number);
  if (error != std::errc{} || (end != words.end() && !is_blank(*end))) {
    end = std::find_if(first, words.end(), is_blank);
    number = number_in({first, end}, what);
  }
  words = {end, words.end()};
  return number;
}

void read_runs(std::string_view cell, std::vector<Run>& runs) {
  runs.clear();
  if (is_empty_mask(cell)) return;
  std::string list;
  if (cell.starts_with('[') && cell.ends_with(']')) {  // As Python prints it.
    list = cell.substr(1, cell.size() - 2);
    std::ranges::replace(list, ',', ' ');
    cell = list;
  }
  while (const auto start = take_number(cell, "a start")) {
    const auto length = take_number(cell, "a length");
    if (!length) fail(ErrorCode::corrupt, "the last start, {}, has no length", *start);
    runs.push_back({*start, *length});
  }
}

Counts counts_of(std::span<const Run> runs, uint64_t height, uint64_t width) {
  const uint64_t area = checked_area(height, width);
  Counts counts;
  counts.reserve(2 * runs.size() + 1);
  uint64_t end = 0;
  for (const auto [start, length] : runs) {
    if (start == 0) fail(ErrorCode::corrupt, "a run starts at 0, but starts count from 1");
    if (start <= end) fail(ErrorCode::corrupt, "the run at {} overlaps the one before", start);
    if (start > area || length > area - start + 1)
      fail(ErrorCode::corrupt, "the run at {} overflows the shape {}x{}", start, height, width);
    append(counts, false, start - 1 - end);
    append(counts, true, length);
    end = start - 1 + length;
  }
  append(counts, false, area - end);
  return counts;
}

Counts counts_of_offsets(std::span<const Run> runs, uint64_t height, uint64_t width) {
  uint64_t left = checked_area(height, width);
  Counts counts;
  for (const auto [gap, length] : runs) {
    if (gap > left || length > left - gap)
      fail(ErrorCode::corrupt, "the run after the gap of {} overflows the shape {}x{}", gap, height, width);
    append(counts, false, gap);
    append(counts, true, length);
    left -= gap + length;
  }
  append(counts, false, left);
  return counts;
}

class CsvParser final : public MaskParser {
 public:
  CsvParser(ByteReader& in, const FormatOptions& given)
      : MaskParser{given.by_rows ? Order::c : Order::fortran},
        given_shape_{given.shape},
        shape_option_{option_name(given, "shape")},
        offsets_option_{option_name(given, "offsets")},
        has_offsets_{given.offsets} {
    if (!given_shape_.empty() && given_shape_.size() != 2)
      fail(ErrorCode::invalid_argument, "the masks of a CSV file need {} HxW, with two axes", shape_option_);
    CsvText text{in};
    take_columns(find_columns(text, given.column), given);
    text.stop_going_back();
    CsvRows rows{text, columns_.delimiter, columns_.first_row};
    for (CsvRow row; rows.next(row);) {
      try {
        if (holds_a_mask(row)) add_row(row);
      } catch (const Error& error) {
        refuse_line(text.line_of(row.start), error.what(), error.code());
      }
    }
    if (arrays.empty()) fail(ErrorCode::corrupt, "it holds no mask");
    if (columns_.runs.size() > 1) note_fields(CsvParser::fields_of(0));
    for (const KeptColumn& kept : kept_) {
      if (kept.is_used) note_fields({{kept.name}});
      if (columns_.runs.size() > 1 && kept.is_empty)
        warnings.push_back(fmt::format("the column {} is empty, and is not taken for masks", text::quoted(kept.name)));
    }
  }

  Fields fields_of(size_t index) const override {
    Fields fields = unpack_fields(row_fields_[index / columns_.runs.size()]);
    for (Field& field : fields)
      field.is_number = field.is_number && std::ranges::find(kept_, field.name, &KeptColumn::name)->has_only_numbers;
    if (columns_.runs.size() == 1) return fields;
    const size_t column = columns_.runs[index % columns_.runs.size()];
    const std::string name = find_field(fields, "category_id") ? "column" : "category_id";
    fields.push_back(columns_.header.empty() ? number_field(name, index % columns_.runs.size() + 1)
                                             : Field{name, columns_.header[column].substr(0, max_field_bytes)});
    return fields;
  }

 private:
  struct KeptColumn {
    size_t column;
    std::string name;
    bool has_only_numbers = true;  // Else all are text: a list of both cannot be sorted.
    bool is_empty = true;          // As a mask would be.
    bool is_used = false;
  };

  void take_columns(std::optional<CsvColumns> found, const FormatOptions& given) {
    if (!found) fail(ErrorCode::corrupt, "no column holds \"start length\" pairs, or has a name such as EncodedPixels");
    columns_ = std::move(*found);
    if (!columns_.rivals.empty() && given.column.empty()) {
      fail(ErrorCode::invalid_argument, "the columns {} and {} both hold masks; {} names the one to read",
           text::quoted(columns_.header[columns_.runs[0]]), text::quoted(columns_.header[columns_.rivals[0]]),
           option_name(given, "column"));
    }
    const auto keep = [&](std::optional<size_t> column) {
      std::string name = column && kept_.size() < max_fields ? field_name(columns_, *column) : "";
      if (column && !name.empty() && std::ranges::find(kept_, name, &KeptColumn::name) == kept_.end())
        kept_.push_back({*column, std::move(name)});
    };
    for (const auto column : {columns_.id, columns_.category, columns_.score}) keep(column);
    for (size_t column = 0; column < columns_.count; ++column) keep(column);
  }

  bool holds_a_mask(const CsvRow& row) const {
    if (row.is_cut) fail(ErrorCode::corrupt, "a quote is never closed");
    const auto last =
        std::ranges::find_if(row.cells.rbegin(), row.cells.rend(), [](const auto& cell) { return !cell.empty(); });
    const auto used = static_cast<size_t>(row.cells.rend() - last);
    if (used == 0) return columns_.count == 1 && row.has_quotes;
    if (used > columns_.count || row.cells.size() <= columns_.runs.back()) {
      fail(ErrorCode::corrupt, "it has {} cells, but the table has {} columns", row.cells.size(), columns_.count);
    }
    return row.cells != columns_.header;  // Which comes again where files were joined.
  }

  static std::string_view cell_of(const CsvRow& row, std::optional<size_t> column) {
    return column && *column < row.cells.size() ? std::string_view{row.cells[*column]} : "";
  }

  Shape shape_of(const CsvRow& row) {
    const std::string_view rows = cell_of(row, columns_.height);
    const std::string_view columns = cell_of(row, columns_.width);
    if (is_empty_mask(rows) || is_empty_mask(columns) || (columns_.may_be_box_lengths && !given_shape_.empty())) {
      if (given_shape_.empty())
        fail(ErrorCode::invalid_argument, "it gives no height and width, so its mask needs {} HxW", shape_option_);
      return given_shape_;
    }
    Shape shape{number_in(rows, "the height"), number_in(columns, "the width")};
    if (!given_shape_.empty() && shape != given_shape_)
      warn_once(warnings, fmt::format("its height and width columns override {}", shape_option_));
    return shape;
  }

  std::string ambiguous_shape_warning() const {
    return fmt::format("its height and width are taken for the image's, but may be a box's; {} HxW gives the image's",
                       shape_option_);
  }

  void add_row(const CsvRow& row) {
    const Shape shape = shape_of(row);
    const std::string_view id = text_of_cell(cell_of(row, columns_.id));
    const bool is_shape_ambiguous = columns_.has_corners && given_shape_.empty();
    if (is_shape_ambiguous && arrays.empty()) warnings.push_back(ambiguous_shape_warning());
    for (const size_t column : columns_.runs) {
      if (is_empty_mask(row.cells[column]) && text::lower_case(id) == "total")
        warn_once(warnings, "the row named Total is taken for an empty mask");
      try {
        add_mask(shape[0], shape[1], counts_in(row.cells[column], shape), std::string{id});
      } catch (const Error& error) {
        if (is_shape_ambiguous) fail(error.code(), "{}; {}", error.what(), ambiguous_shape_warning());
        throw;
      }
    }
    pack_fields(row);
  }

  std::string counts_in(const std::string& cell, const Shape& shape) {
    read_runs(cell, runs_);
    if (has_offsets_) return counts_to_string(counts_of_offsets(runs_, shape[0], shape[1]));
    std::erase_if(runs_, [](const Run& run) { return run.length == 0; });
    if (std::ranges::is_sorted(runs_)) return counts_to_string(counts_of(runs_, shape[0], shape[1]));
    const std::string warning = fmt::format(
        "its starts are out of order; they are taken for places, but {} takes each for the gap after the run before",
        offsets_option_);
    warn_once(warnings, warning);
    std::ranges::sort(runs_);
    try {
      return counts_to_string(counts_of(runs_, shape[0], shape[1]));
    } catch (const Error& error) {
      fail(error.code(), "{}; {}", error.what(), warning);
    }
  }

  void pack_fields(const CsvRow& row) {
    std::string& packed = row_fields_.emplace_back();
    for (KeptColumn& kept : kept_) {
      std::string text{text_of_cell(cell_of(row, kept.column))};
      kept.is_empty = kept.is_empty && is_empty_mask(text);
      if (text.size() > max_field_bytes && kept.column != columns_.id && is_kept_field(kept.name))
        warn_once(warnings, fmt::format("cells of over {} bytes are left out of the fields", max_field_bytes));
      if (kept.column == columns_.score) text = is_empty_mask(text) && !is_json_number(text) ? "" : score_in(text);
      if (kept.column == columns_.category) text = class_in(text);
      if (text.empty() || text.size() > max_field_bytes) continue;
      const bool is_id = kept.name.ends_with("id") && kept.column != columns_.category;
      const bool is_number = is_id ? is_numeric_id(text) : is_json_number(text);
      kept.is_used = true;
      kept.has_only_numbers = kept.has_only_numbers && is_number;
      pack_field(packed, kept.name, text, is_number);
    }
  }

  // pandas makes floats of a column of whole numbers that has a gap.
  static std::string class_in(const std::string& cell) {
    if (is_json_number(cell)) return cell.ends_with(".0") ? cell.substr(0, cell.size() - 2) : cell;
    const bool is_missing = cell == "NA" || cell == "<NA>" || cell == "NULL" || text::lower_case(cell) == "nan";
    return is_missing ? "" : cell;
  }

  Shape given_shape_;
  std::string shape_option_;
  std::string offsets_option_;
  bool has_offsets_;
  CsvColumns columns_;
  std::vector<Run> runs_;
  std::vector<KeptColumn> kept_;
  std::vector<std::string> row_fields_;  // Packed.
};

}  // namespace

extern constexpr Format csv{.name = "csv",
                            .suffixes = ".csv .tsv",
                            .holds = Holds::masks,
                            .resembles = resembles,
                            .open = make_reader<CsvParser>,
                            .order = std::nullopt,
                            .create = make_csv_writer};

}  // namespace streak::formats
