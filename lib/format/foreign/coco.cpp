// COCO masks: JSON objects of a size and counts, wherever in a document they stand.
#include <nlohmann/json.hpp>

#include <cmath>

#include "format/foreign/masks.hpp"
#include "format/foreign/plain_text.hpp"
#include "format/text.hpp"

namespace streak::foreign {
namespace {

constexpr size_t max_depth = 256;

bool resembles(ByteView start) {
  std::string text = start_of_text(start);
  std::erase_if(text, [](char letter) { return format::blanks.find(letter) != std::string_view::npos; });
  return text.starts_with("{\"") || text.starts_with("[{\"");
}

// Python writes NaN and Infinity, which JSON does not have. They become fractions, which no mask accepts.
void replace_non_numbers(std::string& text) {
  if (text.find("NaN") == std::string::npos && text.find("Infinity") == std::string::npos) return;
  bool in_string = false;
  for (size_t at = 0; at < text.size(); at += in_string && text[at] == '\\' ? 2 : 1) {
    if (text[at] == '"') in_string = !in_string;
    for (const std::string_view word : {"NaN", "Infinity"}) {
      if (!in_string && text.compare(at, word.size(), word) == 0)
        text.replace(at, word.size(), "0.555555", word.size());
    }
  }
}

// Walks the text for the JSON parser, which does not tell its position.
struct Walker {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  reference operator*() const { return **position; }
  Walker& operator++() {
    ++*position;
    return *this;
  }
  bool operator==(const Walker& other) const { return *position == *other.position; }

  const char** position;
};

// Takes the JSON parser's events, and keeps only the masks: an annotation file can be far larger than they are.
class MaskFinder final : public nlohmann::json::json_sax_t {
 public:
  MaskFinder(std::string_view text, MaskParser& masks) : text_{text}, position_{text.data()}, masks_{&masks} {}

  // Takes any number of documents, as in JSON Lines.
  void run() {
    const char* end = text_.data() + text_.size();
    while (text_.find_first_not_of(format::blanks, offset()) != std::string_view::npos) {
      nlohmann::json::sax_parse(Walker{&position_}, Walker{&end}, this, nlohmann::json::input_format_t::json, false);
    }
  }

  size_t polygons() const { return polygons_; }

  bool null() override { return add_other(); }
  bool boolean(bool /*value*/) override { return add_other(); }
  bool binary(binary_t& /*value*/) override { return add_other(); }
  bool number_integer(int64_t value) override {
    return add_scalar(std::nullopt, [&] { return std::to_string(value); });
  }
  bool number_unsigned(uint64_t value) override {
    return add_scalar(value, [&] { return std::to_string(value); });
  }

  bool number_float(double value, const std::string& text) override {
    const bool is_whole = value >= 0 && value < 1e18 && std::floor(value) == value;
    return is_whole ? number_unsigned(static_cast<uint64_t>(value)) : add_scalar(std::nullopt, [&] { return text; });
  }

  bool string(std::string& text) override {
    if (!open_.empty() && open_.back().key == Key::counts) open_.back().counts_text = text;
    return add_scalar(std::nullopt, [&] { return text; });
  }

  bool key(std::string& name) override {
    open_.back().key = key_named(name);
    return true;
  }

  bool start_object(size_t /*size*/) override { return open(false); }
  bool start_array(size_t /*size*/) override { return open(true); }

  bool end_array() override {
    Level list = close();
    if (open_.empty()) return true;
    Level& owner = open_.back();
    if (owner.key == Key::size) owner.size = std::move(list.numbers);
    if (owner.key == Key::counts) owner.counts = std::move(list.numbers);
    if (owner.key == Key::segmentation && !list.numbers.empty() && list.first_mask == masks_->arrays.size())
      ++polygons_;
    return true;
  }

  bool end_object() override {
    const Level object = close();
    const bool must_be_mask = open_.empty() || open_.back().key == Key::segmentation;
    if ((object.counts || object.counts_text) && (object.size || must_be_mask)) add_mask(object);
    // The nearest object with an id names the masks in it.
    if (!object.id && !object.image_id) return true;
    for (Array& mask : std::span{masks_->arrays}.subspan(object.first_mask)) {
      if (!mask.id.empty()) continue;
      mask.id = object.id.value_or(object.image_id.value_or(""));
      mask.id_is_own = object.id.has_value();
    }
    return true;
  }

  bool parse_error(size_t /*position*/, const std::string& /*token*/, const nlohmann::json::exception& error) override {
    std::string_view cause = error.what();
    if (const size_t dash = cause.find(" - "); dash != std::string_view::npos) cause.remove_prefix(dash + 3);
    refuse_line(text_, offset() - 1,
                fmt::format("this is not JSON: {:.100}", cause.substr(0, cause.find("; last read"))));
  }

 private:
  enum class Key : uint8_t { other, size, counts, segmentation, id, image_id };

  static constexpr uint64_t not_a_count = UINT64_MAX;

  // An object or an array that has not ended.
  struct Level {
    bool is_array;
    size_t start;
    size_t first_mask;
    Key key = Key::other;
    Counts numbers;  // Of an array that may be needed: an entry for each element.
    std::optional<Counts> size;
    std::optional<Counts> counts;
    std::optional<std::string> counts_text;
    std::optional<std::string> id;
    std::optional<std::string> image_id;
  };

  static Key key_named(std::string_view name) {
    constexpr std::array<std::string_view, 5> names{"size", "counts", "segmentation", "id", "image_id"};
    const auto* found = std::ranges::find(names, name);
    return found == names.end() ? Key::other : static_cast<Key>(found - names.begin() + 1);
  }

  size_t offset() const { return static_cast<size_t>(position_ - text_.data()); }

  bool open(bool is_array) {
    if (open_.size() == max_depth)
      refuse_line(text_, offset(), fmt::format("the JSON is nested over {} deep", max_depth));
    add_element(std::nullopt);
    open_.push_back({.is_array = is_array, .start = offset() - 1, .first_mask = masks_->arrays.size()});
    return true;
  }

  Level close() {
    Level level = std::move(open_.back());
    open_.pop_back();
    return level;
  }

  void add_element(std::optional<uint64_t> number) {
    const bool is_needed = open_.size() >= 2 && open_.back().is_array && open_[open_.size() - 2].key != Key::other;
    if (is_needed) open_.back().numbers.push_back(number.value_or(not_a_count));
  }

  bool add_other() {
    return add_scalar(std::nullopt, [] { return std::optional<std::string>{}; });
  }

  template <class Text>
  bool add_scalar(std::optional<uint64_t> number, const Text& text) {
    if (open_.empty()) refuse_line(text_, offset() - 1, "a COCO file is an object or a list");
    add_element(number);
    if (open_.back().key == Key::id) open_.back().id = text();
    if (open_.back().key == Key::image_id) open_.back().image_id = text();
    return true;
  }

  void add_mask(const Level& object) try {
    const auto is_bad = [](const Counts& numbers) { return std::ranges::count(numbers, not_a_count) > 0; };
    const Counts size = object.size.value_or(Counts{});
    if (size.size() != 2 || is_bad(size)) throw Error{"its size is not [height, width]"};
    const Counts counts = object.counts ? *object.counts : counts_from_string(object.counts_text.value_or(""));
    if (is_bad(counts)) throw Error{"one of its counts is not a whole number from 0 on"};
    masks_->add_mask(size[0], size[1], counts, true);
  } catch (const Error& error) {
    refuse_line(text_, object.start, fmt::format("mask {}: {}", masks_->arrays.size() + 1, error.what()));
  }

  std::string_view text_;
  const char* position_;
  MaskParser* masks_;
  std::vector<Level> open_;
  size_t polygons_ = 0;
};

std::unique_ptr<Parser> parse(Input& in, const Settings& settings) {
  std::string text = read_text(in);
  replace_non_numbers(text);
  auto masks = std::make_unique<MaskParser>(settings);
  MaskFinder finder{text, *masks};
  finder.run();
  const std::string polygons = fmt::format("{} polygon{}", finder.polygons(), finder.polygons() == 1 ? "" : "s");
  if (masks->arrays.empty()) throw Error{"it holds no RLE mask" + (finder.polygons() > 0 ? ", only " + polygons : "")};
  if (finder.polygons() > 0) masks->warnings.push_back("skipped " + polygons + ": only RLE masks are read");
  return masks;
}

// One mask without an id is one object. Anything else is a results list.
class CocoEncoder final : public MaskEncoder {
 public:
  CocoEncoder(Output& out, const Settings& settings, std::span<const Array> arrays)
      : MaskEncoder{settings, arrays, true}, out_{&out} {}

  void finish() override {
    MaskEncoder::finish();
    out_->text(held_ ? *held_ + '\n' : "\n]\n");
  }

 private:
  void put_mask(const Array& mask, const Counts& counts) override {
    std::string letters;
    for (const char letter : counts_to_string(counts)) letters.append(letter == '\\' ? 2 : 1, letter);
    std::string object = fmt::format(R"({{"size": [{}, {}], "counts": "{}"}})", mask.shape[0], mask.shape[1], letters);
    if (held_) put_result({}, std::exchange(held_, std::nullopt).value_or(""));
    if (results_ == 0 && mask.id.empty()) {
      held_ = std::move(object);
    } else {
      put_result(mask, object);
    }
  }

  void put_result(const Array& mask, std::string_view object) {
    const std::string id = mask.id.empty() ? std::to_string(results_ + 1) : mask.id;
    const auto number = format::whole_number(id);
    const bool is_number =
        number && std::to_string(*number) == id && *number >> 53 == 0;  // JavaScript would round more.
    out_->text(fmt::format(R"({}{{"{}": {}, "segmentation": {}}})", results_++ == 0 ? "[\n" : ",\n",
                           mask.id_is_own ? "id" : "image_id", is_number ? id : format::json_string(id), object));
  }

  Output* out_;
  size_t results_ = 0;
  std::optional<std::string> held_;
};

}  // namespace

extern constexpr Format coco{.name = "coco",
                             .suffixes = ".json .jsonl",
                             .holds_masks = true,
                             .resembles = resembles,
                             .parse = parse,
                             .encode = make_encoder<CocoEncoder>};

}  // namespace streak::foreign
