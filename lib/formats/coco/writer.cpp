#include "formats/coco/writer.hpp"

#include <unordered_map>
#include <unordered_set>

#include "formats/text/json.hpp"
#include "masks/measures.hpp"
#include "support/text.hpp"
#include "support/warnings.hpp"

namespace streak::formats {
namespace {

// Its differences of counts pass through an int.
constexpr uint64_t most_pixels_for_pycocotools = uint64_t{1} << 29;

// Tells 7 from "7", as a reader would.
std::string key_of(const Field& id) { return id.is_number ? id.text : '"' + id.text; }

// It ends in a comma.
void add_member(std::string& json, std::string_view name, const Field& value) {
  text::append_json_string(json, name);
  json += ": ";
  if (value.is_number) {
    json += value.text;
  } else {
    text::append_json_string(json, value.text);
  }
  json += ", ";
}

void add_rle(std::string& json, const Mask& mask) {
  append_number(json += R"({"size": [)", mask.rows);
  append_number(json += ", ", mask.columns);
  json += R"(], "counts": ")";
  for (const char letter : mask.counts.empty() ? "0" : counts_to_string(mask.counts)) {
    if (letter == '\\') json += letter;
    json += letter;
  }
  json += "\"}";
}

// COCOeval sorts objects by their stated areas, and matches their stated boxes. So those stay.
std::string area_and_box(const Mask& mask) {
  const auto [area, left, top, right, bottom] = CocoMeasures<uint64_t>{mask.counts, mask.rows};
  const Field* stated_area = find_field(mask.json_members, "area");
  const Field* stated_box = find_field(mask.json_members, "bbox");
  return fmt::format(
      R"("area": {}, "bbox": {}, )", stated_area ? stated_area->text : fmt::to_string(area),
      stated_box ? stated_box->text : fmt::format("[{}, {}, {}, {}]", left, top, right - left, bottom - top));
}

// An annotation file's images, videos or categories, each once.
class RecordList {
 public:
  bool empty() const { return records_.empty(); }
  bool has(const Field& id) const { return places_.contains(key_of(id)); }

  // Returns the first that came with its id.
  Fields& add(Fields record) {
    const Field* id = find_field(record, "id");
    if (!id) return records_.emplace_back(std::move(record));
    const auto [place, is_new] = places_.try_emplace(key_of(*id), records_.size());
    if (is_new) records_.push_back(std::move(record));
    return records_[place->second];
  }

  void write(ByteWriter& out, std::string_view name) const {
    out.text(fmt::format(",\n\"{}\": [", name));
    for (const Fields& record : records_) {
      out.text(&record == records_.data() ? "\n" : ",\n");
      out.text(json_object(record, " "));
    }
    out.text("\n]");
  }

 private:
  std::vector<Fields> records_;
  std::unordered_map<std::string, size_t> places_;
};

class CocoWriter final : public MaskWriter {
 public:
  explicit CocoWriter(Destination& file)
      : MaskWriter{file}, annotates_{options().annotations}, lists_pictures_{annotates_ || options().labels} {}

  void begin_input(const FormatReader& input, size_t listed) override {
    put_held();
    picture_name_ = listed > 0 ? "" : input.file_name;
    is_in_picture_ = false;
    if (annotates_) {
      add_document(fields_in(input.attributes, attribute::document));
    } else if (has_attribute(attribute_or_empty<Attributes>(input.attributes, attribute::document), "categories")) {
      warn_once(warnings(), fmt::format("a results list has no images and categories; {} keeps them",
                                        option_name(options(), "annotations")));
    }
  }

  void begin_picture(const Mask& picture) override {
    put_held();
    is_in_picture_ = true;
    picture_number_ = 0;
    if (lists_pictures_) image_of(picture);
  }

  void add(Mask mask) override {
    put_held();
    mask.reorder(Order::fortran);
    if (mask.rows * mask.columns > most_pixels_for_pycocotools)
      warn_once(warnings(), "a mask has over 2^29 pixels, and pycocotools may misread such a one");
    if (written_ == 0 && !lists_pictures_ && mask.id.empty() && mask.fields.empty() && mask.json_members.empty()) {
      held_ = std::move(mask);
    } else {
      put(mask);
    }
  }

  void finish() override {
    if (held_) {
      add_rle(line_, *held_);
      out().text(line_ + '\n');
      return;
    }
    if (written_ == 0) out().text(opening());
    out().text("\n]");
    if (annotates_) {
      images_.write(out(), "images");
      if (!videos_.empty()) videos_.write(out(), "videos");
      categories_.write(out(), "categories");
    }
    out().text(annotates_ ? "}\n" : "\n");
  }

 private:
  std::string opening() const {
    if (!annotates_) return "[";
    std::string json = "{";
    if (!find_field(preamble_, "info")) json += R"("info": {}, )";
    if (!find_field(preamble_, "licenses")) json += R"("licenses": [], )";
    for (const Field& member : preamble_) add_member(json, member.name, member);
    return json + R"("annotations": [)";
  }

  // The lists of all the inputs are joined. The other members are those of the first input.
  void add_document(const Fields& document) {
    bool keeps_licenses = true;
    for (const Field& member : document) {
      if (member.name == "images" || member.name == "videos" || member.name == "categories") continue;
      const Field* known = find_field(preamble_, member.name);
      if (!known && written_ == 0) {
        preamble_.push_back(member);
      } else if (!known || known->text != member.text) {
        warn_once(warnings(),
                  fmt::format("the inputs differ in {}, and the first one's counts", text::quoted(member.name)));
        if (member.name == "licenses") keeps_licenses = false;
      }
    }
    add_records(images_, find_field(document, "images"), "file_name", keeps_licenses);
    add_records(videos_, find_field(document, "videos"), "name", keeps_licenses);
    add_records(categories_, find_field(document, "categories"), "name", keeps_licenses);
  }

  void put_held() {
    if (const auto held = std::exchange(held_, std::nullopt)) put(*held);
  }

  void put(const Mask& mask) {
    line_.assign(written_++ == 0 ? opening() : ",") += "\n{";
    if (annotates_) {
      add_member(line_, "id", unique_id(mask));
      // A track's frames cannot all keep its id, which alone ties them together.
      const Field* track = find_field(mask.fields, "frame") ? find_field(mask.fields, "id") : nullptr;
      if (track && !find_field(mask.fields, "track_id")) add_member(line_, "track_id", *track);
    } else if (const Field* id = find_field(mask.fields, "id")) {
      add_member(line_, "id", *id);
    }
    add_member(line_, "image_id", image_of(mask));
    add_member(line_, "category_id", category_of(mask));
    if (!annotates_) add_member(line_, "score", score_of(mask));
    for (const Field& field : mask.fields) {
      if (is_passed_on(field.name)) add_member(line_, field.name, field);
    }
    for (const Field& member : mask.json_members) {
      if (!is_taken(member.name, mask)) add_member(line_, member.name, member);
    }
    if (annotates_) {
      if (!find_field(mask.fields, "iscrowd")) line_ += R"("iscrowd": 0, )";
      line_ += area_and_box(mask);
    } else if (lists_pictures_ && !picture_name_.empty()) {
      add_member(line_, "file_name", {.text = picture_name_});
    }
    add_rle(line_ += R"("segmentation": )", mask);
    out().text(line_ += '}');
  }

  bool is_passed_on(std::string_view name) const {
    if (name == "score") return annotates_;
    return name != "id" && name != "image_id" && name != "category_id" && is_kept_field(name);
  }

  // Whether the writer has a value of its own for this name. A result has no area and bbox, which may be stale.
  bool is_taken(std::string_view name, const Mask& mask) const {
    static const auto own = text::words("area bbox id image_id category_id");
    return std::ranges::count(own, name) > 0 || name == (annotates_ ? "iscrowd" : "score") ||
           (find_field(mask.fields, name) != nullptr && is_kept_field(name));
  }

  Field given_or_one(const Mask& mask, std::string_view name) {
    if (const Field* given = find_field(mask.fields, name)) return *given;
    warn_once(warnings(), name == "score" ? "masks without a score get the score 1"
                                          : "masks without a class get the category_id 1");
    return number_field({}, 1);
  }

  Field score_of(const Mask& mask) {
    Field score = given_or_one(mask, "score");
    if (!score.is_number) warn_once(warnings(), "scores are written as text, since not all of them are numbers");
    return score;
  }

  Field category_of(const Mask& mask) {
    Field id = given_or_one(mask, "category_id");
    if (id.text == "1") (find_field(mask.fields, "category_id") ? has_class_one_ : has_mask_without_class_) = true;
    if (has_class_one_ && has_mask_without_class_)
      fail(ErrorCode::invalid_argument, "some masks have no class, and would be taken for those of the class 1");
    if (!annotates_ || categories_.has(id)) return id;
    const auto name = std::ranges::find_if(mask.fields, [](const Field& field) {
      const std::string bare = bare_name(field.name);
      return bare == "categoryname" || bare == "classname" || bare == "labelname";
    });
    categories_.add({{"id", id.text, id.is_number}, {"name", name == mask.fields.end() ? id.text : name->text}});
    return id;
  }

  Field unique_id(const Mask& mask) {
    const Field* given = find_field(mask.fields, "id");
    if (given != nullptr && annotation_ids_.insert(key_of(*given)).second) return *given;
    warn_once(warnings(),
              given ? "annotations whose id is taken get a new one" : "annotations without an id are numbered");
    for (bool is_new = false; !is_new;) is_new = annotation_ids_.insert(std::to_string(++last_annotation_)).second;
    return number_field({}, last_annotation_);
  }

  // Its id. In an annotation file, the image is then listed.
  Field image_of(const Mask& mask) {
    Field id = image_id(mask);
    if (!annotates_) return id;
    const Field* given_name = find_field(mask.fields, "file_name");
    const std::string& own_name = given_name ? given_name->text : picture_name_;
    Fields record{{"id", id.text, id.is_number},
                  {"file_name", own_name.empty() ? id.text : own_name},
                  number_field("height", mask.rows),
                  number_field("width", mask.columns)};
    for (const Field& field : mask.fields) {
      if (field.name == "video_id" || field.name == "frame") record.push_back(field);
    }
    Fields& listed = images_.add(record);
    for (const Field& length : std::span{record}.subspan(2, 2)) {
      const Field* known = find_field(listed, length.name);
      if (!known) {
        listed.push_back(length);
      } else if (known->text != length.text) {
        warn_once(warnings(), "a mask's size is not that of its image");
      }
    }
    return id;
  }

  Field image_id(const Mask& mask) {
    if (const Field* given = find_field(mask.fields, "image_id")) return *given;
    const Field* video = find_field(mask.fields, "video_id");
    if (const Field* frame = find_field(mask.fields, "frame"); video && frame)
      return image_number(frame_numbers_[fmt::format("{}/{}", video->text, frame->text)]);
    if (const Field* id = find_field(mask.fields, "id")) {
      if (const Field* name = find_field(mask.fields, "file_name")) return *name;
      warn_once(warnings(), "masks without an image_id get their id for it");
      return *id;
    }
    if (!mask.id.empty()) return {.text = mask.id, .is_number = is_numeric_id(mask.id)};
    if (!is_in_picture_) picture_number_ = 0;
    return image_number(picture_number_);
  }

  // `number` is 0 until the image has one.
  Field image_number(uint64_t& number) {
    warn_once(warnings(), "images without an id are numbered from 1");
    while (number == 0) number = images_.has(number_field({}, ++last_image_)) ? 0 : last_image_;
    return number_field({}, number);
  }

  // Two inputs may use one id for different things, which their names show.
  static void add_records(RecordList& list, const Field* records, std::string_view name_field, bool keeps_licenses) {
    if (!records) return;
    for (const Field& item : split_json(records->text)) {
      Fields record = split_json(item.text);
      if (!keeps_licenses) std::erase_if(record, [](const Field& field) { return field.name == "license"; });
      const Field* name = find_field(record, name_field);
      const Field* known = find_field(list.add(record), name_field);
      if (name && known && name->text != known->text) {
        fail(ErrorCode::invalid_argument, "the id {} is that of both {} and {}",
             text::quoted(find_field(record, "id")->text), text::quoted(known->text), text::quoted(name->text));
      }
    }
  }

  bool annotates_;
  bool lists_pictures_;
  uint64_t written_ = 0;
  std::string line_;
  std::optional<Mask> held_;  // The first, while it may be the only one.

  std::string picture_name_;
  bool is_in_picture_ = false;
  uint64_t picture_number_ = 0;
  uint64_t last_image_ = 0;
  std::unordered_map<std::string, uint64_t> frame_numbers_;

  Fields preamble_;  // The members before the annotations.
  RecordList images_;
  RecordList videos_;
  RecordList categories_;
  std::unordered_set<std::string> annotation_ids_;
  uint64_t last_annotation_ = 0;
  bool has_class_one_ = false;
  bool has_mask_without_class_ = false;
};

}  // namespace

std::unique_ptr<FormatWriter> make_coco_writer(Destination& file) { return std::make_unique<CocoWriter>(file); }

}  // namespace streak::formats
