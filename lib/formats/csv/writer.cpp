#include "formats/csv/writer.hpp"

#include <filesystem>

#include "formats/csv/table.hpp"
#include "support/text.hpp"
#include "support/warnings.hpp"

namespace streak::formats {
namespace {

std::string cell_of(const Field& field) { return field.is_number ? field.text : csv_cell(field.text); }

std::string title_of(std::string_view field) {
  if (field == "category_id") return "ClassId";
  return field == "score" ? "Score" : csv_cell(field);
}

class CsvWriter final : public MaskWriter {
 public:
  explicit CsvWriter(Destination& file) : MaskWriter{file}, order_{options().by_rows ? Order::c : Order::fortran} {}

  void begin_input(const FormatReader& input, size_t listed) override {
    input_name_ =
        input.file_name.empty() ? "mask" : std::filesystem::path{input.file_name}.replace_extension().string();
    has_several_masks_ = listed > 1;
    if (listed > 0 && !has_header_) add_columns(input.all_fields());
  }

  void add(Mask mask) override {
    if (!has_header_) add_columns(mask.fields);
    put_header();
    mask.reorder(order_);
    line_.assign(image_cell(mask)) += ',';
    put_pairs(mask.counts);
    append_number(line_ += ',', mask.rows);
    append_number(line_ += ',', mask.columns);
    for (const std::string& column : columns_) {
      line_ += ',';
      if (const Field* field = find_field(mask.fields, column)) line_ += cell_of(*field);
    }
    out().text(line_ += '\n');
    for (const Field& field : mask.fields) {
      if (lacks_column(field, mask.fields) && warnings().size() < max_fields)
        warn_once(warnings(), fmt::format("the field {} is left out: it has no column", text::quoted(field.name)));
    }
  }

  void finish() override { put_header(); }

 private:
  bool lacks_column(const Field& field, const Fields& all) const {
    const bool is_image_id = field.name == "image_id" || (field.name == "id" && find_field(all, "image_id") == nullptr);
    return !is_image_id && std::ranges::find(columns_, field.name) == columns_.end() && is_kept_field(field.name);
  }

  void add_columns(const Fields& fields) {
    for (const Field& field : fields) {
      if (columns_.size() < max_fields && lacks_column(field, fields)) columns_.push_back(field.name);
    }
  }

  void put_header() {
    if (std::exchange(has_header_, true)) return;
    for (const std::string_view first : {"score", "category_id"}) {
      if (const auto found = std::ranges::find(columns_, first); found != columns_.end())
        std::rotate(columns_.begin(), found, found + 1);
    }
    out().text("ImageId,EncodedPixels,Height,Width");
    for (const std::string& column : columns_) out().text(',' + title_of(column));
    out().text("\n");
  }

  std::string image_cell(const Mask& mask) {
    if (const Field* id = find_field(mask.fields, "image_id")) return cell_of(*id);
    if (const Field* id = find_field(mask.fields, "id")) {
      warn_once(warnings(), "masks without an image_id get their id for ImageId");
      return cell_of(*id);
    }
    if (!mask.id.empty()) return csv_cell(mask.id);
    if (has_several_masks_) warn_once(warnings(), "masks without an id get the file's name for ImageId");
    return csv_cell(input_name_);
  }

  void put_pairs(const Counts& counts) {
    uint64_t start = 1;
    for (size_t run = 1; run < counts.size(); run += 2) {
      start += counts[run - 1];
      if (run > 1) line_ += ' ';
      append_number(line_, start);
      append_number(line_ += ' ', counts[run]);
      if (line_.size() > 64 * KiB) out().text(std::exchange(line_, {}));
      start += counts[run];
    }
  }

  Order order_;
  std::string line_;
  std::string input_name_ = "mask";
  bool has_several_masks_ = false;
  bool has_header_ = false;
  std::vector<std::string> columns_;  // After the four that every table has.
};

}  // namespace

std::unique_ptr<FormatWriter> make_csv_writer(Destination& file) { return std::make_unique<CsvWriter>(file); }

}  // namespace streak::formats
