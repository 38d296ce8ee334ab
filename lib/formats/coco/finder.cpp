#include "formats/coco/finder.hpp"

#include <cmath>

#include "formats/coco/json_recorder.hpp"
#include "formats/coco/keys.hpp"
#include "formats/text/json.hpp"
#include "masks/counts.hpp"
#include "support/text.hpp"

namespace streak::formats {
namespace {

constexpr size_t max_depth = 256;
constexpr uint64_t not_a_count = UINT64_MAX;
// Of the JSON that is kept for an annotation or an item of `record_lists`, and for the rest of a file.
constexpr size_t max_record_bytes = 1 * MiB;
constexpr size_t max_document_bytes = 16 * MiB;
constexpr std::array<std::string_view, 3> record_lists{"images", "videos", "categories"};

// One that is no field, such as a list. Its value is in the recorder.
struct Member {
  std::string name;
  size_t start;
  size_t end;
};

// An object or an array that has not ended.
struct Level {
  enum class Key : uint8_t { size, counts, segmentation, segmentations, other };
  static constexpr std::array<std::string_view, 4> key_names{"size", "counts", "segmentation", "segmentations"};

  // Of an object's current key.
  bool names_mask() const { return key == Key::segmentation || name == "mask" || name == "rle"; }

  bool is_array = false;
  uint64_t line = 0;
  size_t scope = JsonScope::none;  // Made when the first mask is found inside.
  size_t first_mask = 0;
  uint64_t elements = 0;     // Or members.
  uint64_t other_nulls = 0;  // Not under a key that means a mask.
  JsonRecorder::Mark start;

  // Of an object.
  Key key = Key::other;
  std::string name;  // The key's.
  std::string fields;
  size_t field_count = 0;
  uint64_t named_masks = 0;  // Its members that are masks, under keys that name them.
  std::optional<Counts> size;
  std::optional<Counts> counts;
  std::optional<std::string> counts_text;
  // Their keys, and what may be a packed field for each mask inside. It is empty for a null.
  std::vector<std::pair<std::string, std::vector<std::string>>> lists;
  std::vector<double> box;
  std::string lifted;  // Fields of the objects inside, which its own override.
  JsonRecorder::Mark value_start;
  std::vector<Member> members;
  std::string left_out;  // The key of one that is too large.
  bool has_annotations = false;
  bool has_mask_key = false;

  // Of an array.
  Key under = Key::other;       // The key whose value it is.
  Counts numbers;               // For a size or counts: one for each element.
  std::vector<uint64_t> nulls;  // The places of those that have no mask yet.
  std::optional<std::array<uint64_t, 2>> last_size;
  bool has_nulls = false;
  std::string_view listed_field;
  std::vector<std::string> listed;
};

using Key = Level::Key;

// Takes the JSON parser's events, and keeps only the masks and what describes them: a file can be far larger.
class MaskFinder final : public JsonHandler {
 public:
  MaskFinder(ByteReader& in, bool keeps_polygons) : file_{in}, keeps_polygons_{keeps_polygons} {}

  FoundMasks run() {
    file_.parse(*this);
    for (size_t list = 0; list < records_.size(); ++list) {
      if (!records_[list].empty())
        found_.document.push_back({std::string{record_lists[list]}, std::move(records_[list] += ']'), true});
    }
    return std::move(found_);
  }

  void null() override { add_null("null"); }

  void boolean(bool value) override {
    Level& owner = add_element();
    recorder_.add(value ? "true" : "false");
    add_field(owner, value ? "1" : "0", true);
  }

  void number(std::string_view text) override {
    std::optional<uint64_t> whole = text::whole_number(text);
    const auto value = whole ? static_cast<double>(*whole) : text::finite_number(text);
    if (!value) {
      if (keeps_polygons_ && polygons_depth_ > 0) refuse_line(file_.line(), "a corner of a polygon is not a number");
      add_null(text);
      return;
    }
    if (!whole && *value >= 0 && *value < 1e18 && std::floor(*value) == *value) whole = static_cast<uint64_t>(*value);
    add_coordinate(*value);
    Level& owner = add_element(whole.value_or(not_a_count));
    if (owner.is_array && owner.listed_field.empty()) {
      if (polygons_depth_ == 0) recorder_.add(text);
      return;
    }
    const std::string field = whole ? std::to_string(*whole) : std::string{text};  // The id 1.0 is the id 1.
    recorder_.add(field);
    add_field(owner, field, true);
  }

  void string(std::string_view text) override {
    Level& owner = add_element();
    if (owner.key == Key::counts) owner.counts_text = text;
    if (owner.key == Key::segmentation && !text.empty())
      refuse_line(file_.line(), "a segmentation is a string, not an object");
    if (owner.key == Key::counts && owner.size) return;  // It is a mask, whose text is not kept.
    recorder_.add_string(text);
    add_field(owner, text, false);
  }

  void key(std::string_view name) override {
    Level& object = open_.back();
    object.key = static_cast<Key>(std::ranges::find(Level::key_names, name) - Level::key_names.begin());
    object.name = name;
    if (name == "annotations") object.has_annotations = true;
    if (object.names_mask() || object.key == Key::segmentations || object.name == "masks") object.has_mask_key = true;
    if (object.elements > 0) recorder_.add(",");
    recorder_.add_string(name);
    recorder_.add(":");
    object.value_start = recorder_.mark();
  }

  void open(bool is_array) override {
    if (open_.size() == max_depth)
      refuse_line(file_.line(), fmt::format("the JSON is nested over {} deep", max_depth), ErrorCode::limit_exceeded);
    const Level* owner = open_.empty() ? nullptr : &add_element();
    const Key under = owner ? owner->key : Key::other;
    const bool may_be_polygons = under == Key::segmentation || (owner != nullptr && owner->under == Key::segmentations);
    const std::string_view listed_field = owner != nullptr ? field_listed_under(owner->name, is_array) : "";
    Level& level = open_.emplace_back();
    level.start = recorder_.mark();
    recorder_.add(is_array ? "[" : "{");
    level.first_mask = found_.masks.size();
    level.listed_field = listed_field;
    level.is_array = is_array;
    if (is_list_in_list_under(masklet_scores_key)) level.listed_field = open_[open_.size() - 2].listed_field;
    if (!is_array) {
      level.line = file_.line();
      polygons_depth_ = 0;
      return;
    }
    level.under = under;
    if (may_be_polygons) {
      polygons_depth_ = open_.size();
      polygons_.assign(1, {});
    } else if (keeps_polygons_ && polygons_depth_ > 0 && open_.size() == polygons_depth_ + 1) {
      polygons_.emplace_back();
    }
  }

  void close(bool is_array) override {
    recorder_.add(is_array ? "]" : "}");
    is_array ? end_array() : end_object();
    const Level& level = open_.back();
    const bool holds_masks =
        found_.masks.size() > level.first_mask || level.under == Key::segmentation || level.under == Key::segmentations;
    const bool is_dropped = holds_masks || open_.size() == 1;
    const JsonRecorder::Mark start = level.start;
    pop_level();
    if (is_dropped) recorder_.drop_since(start);
    if (open_.empty()) return;
    // A list with a gap is of no use, and nor is the outermost.
    if (const Level& owner = open_.back(); !owner.is_array) {
      if (!holds_masks) add_member(open_.back());
    } else if (open_.size() == 1 || !recorder_.is_whole_since(owner.start)) {
      recorder_.drop_since(owner.start);
    }
  }

 private:
  void end_array() {
    Level& list = open_.back();
    if (list.last_size || list.under == Key::segmentations) add_nulls(open_.size() - 1);
    if (open_.size() > 1 && open_[open_.size() - 2].name == "masks" && !list.nulls.empty())
      ++found_.empty_segmentations;
    if (is_list_in_list_under(masklets_key)) number_masklets();
    if (open_.size() == polygons_depth_) end_polygons();
    if (list.under == Key::size) open_[open_.size() - 2].size = std::move(list.numbers);
    if (list.under == Key::counts) open_[open_.size() - 2].counts = std::move(list.numbers);
  }

  void end_object() {
    const Level& object = open_.back();
    const bool is_segmentation = open_.size() > 1 && open_[open_.size() - 2].key == Key::segmentation;
    const bool has_both = (object.counts || object.counts_text) && object.size;
    if (object.scope != JsonScope::none) {
      // Where all else is a named mask, a null is a name without one.
      if (object.named_masks + object.other_nulls == object.elements) found_.empty_segmentations += object.other_nulls;
      share_out_lists(object);
      take_id_of_image(open_.back());
    } else if (has_both || (is_segmentation && object.elements > 0)) {
      add_rle(object);
    } else {
      const bool is_annotation = open_.size() == 3 && open_[1].is_array && open_[0].name == "annotations";
      const bool is_result =
          open_.size() == 2 && open_[0].is_array && find_field(unpack_fields(object.fields), "image_id") != nullptr;
      if ((is_annotation || is_result) && !object.has_mask_key) ++found_.empty_segmentations;
      keep_if_listed(object);
    }
  }

  void pop_level() {
    Level& level = open_.back();
    if (level.scope != JsonScope::none) {
      JsonScope& scope = found_.scopes[level.scope];
      if (scope.is_annotation) {
        scope.json_members = members_of(level, max_record_bytes);
      } else if (open_.size() == 1 && level.has_annotations) {
        add_to_document(level);
      }
      std::string& fields = scope.fields;
      fields = std::move(level.fields.insert(0, fields) += level.lifted);
      if (const auto& box = level.box; box.size() == 4)
        scope.box = fmt::format("[{}, {}, {}, {}]", box[0], box[1], box[2], box[3]);
    } else if (is_list_in_list_under(masklet_scores_key)) {
      std::ranges::move(level.listed, std::back_inserter(open_[open_.size() - 2].listed));
    } else if (!level.listed.empty()) {
      Level& owner = open_[open_.size() - 2];
      owner.lists.emplace_back(owner.name, std::move(level.listed));
    }
    open_.pop_back();
  }

  // The value that has just ended is no field.
  void add_member(Level& owner) {
    if (owner.is_array || owner.key != Key::other || owner.name == "bbox") return;
    if (open_.size() == 1 && std::ranges::count(record_lists, owner.name) > 0) {
      recorder_.drop_since(owner.value_start);  // See `add_record`.
      return;
    }
    const bool is_too_many = owner.members.size() == max_fields || owner.name.size() > max_field_bytes;
    if (recorder_.has_overflowed_since(owner.value_start) || is_too_many) owner.left_out = owner.name;
    if (!recorder_.is_whole_since(owner.value_start)) {
      recorder_.drop_since(owner.value_start);
    } else if (!is_too_many) {
      owner.members.push_back({owner.name, owner.value_start.size, recorder_.mark().size});
    }
  }

  // As many as fit in `bytes`.
  Fields members_of(const Level& object, size_t bytes) {
    if (!object.left_out.empty()) found_.left_out = object.left_out;
    Fields kept;
    for (const auto& [name, start, end] : object.members) {
      if (end - start > bytes) {
        found_.left_out = name;
      } else if (!find_field(kept, name)) {
        kept.push_back({name, std::string{recorder_.between(start, end)}, true});
        bytes -= end - start;
      }
    }
    return kept;
  }

  // Of several documents in one file, only what they agree on is true of the whole.
  void add_to_document(const Level& file) {
    Fields members;
    for (const Field& field : unpack_fields(file.fields)) {
      if (std::ranges::count(record_lists, field.name) == 0) members.push_back({field.name, json_of(field), true});
    }
    std::ranges::move(members_of(file, max_document_bytes), std::back_inserter(members));
    if (!std::exchange(has_document_, true)) found_.document = members;
    std::erase_if(found_.document, [&](const Field& known) {
      const Field* member = find_field(members, known.name);
      return !member || member->text != known.text || known.name == "annotations";
    });
  }

  // The innermost level is an item of one of `record_lists`.
  void add_record(std::string& list) {
    const Level& record = open_.back();
    list += list.empty() ? '[' : ',';
    const std::string_view json = recorder_.between(record.start.size, recorder_.mark().size);
    if (recorder_.is_whole_since(record.start) && json.size() <= max_record_bytes) {
      list += json;
    } else {
      Fields members = unpack_fields(record.fields);
      std::ranges::move(members_of(record, max_record_bytes), std::back_inserter(members));
      list += json_object(members, "");
    }
    recorder_.drop_since(record.start);
  }

  // NaN and Infinity count as null.
  void add_null(std::string_view text) {
    Level& owner = add_element();
    if (owner.names_mask()) {
      ++found_.empty_segmentations;
    } else {
      ++owner.other_nulls;
    }
    if (!owner.listed_field.empty()) owner.listed.emplace_back();
    if (owner.is_array) owner.nulls.push_back(owner.elements - 1);
    recorder_.add(text);
    add_member(owner);
  }

  // Returns its owner.
  Level& add_element(uint64_t number = not_a_count) {
    if (open_.empty()) refuse_line(file_.line(), "a COCO file is an object or a list");
    Level& owner = open_.back();
    if (++owner.elements > 1 && owner.is_array && polygons_depth_ == 0) recorder_.add(",");
    if (owner.under <= Key::counts) owner.numbers.push_back(number);
    return owner;
  }

  void add_field(Level& owner, std::string_view text, bool is_number) {
    if (!owner.listed_field.empty() && text.size() <= max_field_bytes)
      pack_field(owner.listed.emplace_back(), owner.listed_field, text, is_number);
    if (owner.is_array || owner.key != Key::other) return;
    const std::string_view name = owner.name;
    if (std::max(text.size(), name.size()) > max_field_bytes || ++owner.field_count > max_fields) {
      if (name != "id" && name != "image_id" && name != "category_id" && name != "score") {
        add_member(owner);
        return;
      }
      if (text.size() > max_field_bytes)
        refuse_line(owner.line, fmt::format("an id passes {} bytes", max_field_bytes), ErrorCode::limit_exceeded);
    }
    pack_field(owner.fields, name, text, is_number);
  }

  void add_coordinate(double number) {
    if (keeps_polygons_ && polygons_depth_ > 0) polygons_.back().push_back(number);
    if (open_.size() < 2 || !open_.back().is_array) return;
    if (Level& owner = open_[open_.size() - 2]; owner.name == "bbox" && owner.box.size() <= 4)
      owner.box.push_back(number);
  }

  // Whether the key of the level at this depth is a name for its masks.
  bool is_named(size_t depth) const {
    return depth > 0 && !open_[depth - 1].is_array && !is_structural(open_[depth - 1].name);
  }

  // Of the innermost level.
  bool is_list_in_list_under(std::string_view key) const {
    const size_t size = open_.size();
    return size > 2 && open_[size - 1].is_array && open_[size - 2].is_array && open_[size - 3].name == key;
  }

  // That of the level at this depth. Those that lack one on the way to it get theirs.
  size_t scope_at(size_t depth) {
    size_t first = depth + 1;
    while (first > 0 && open_[first - 1].scope == JsonScope::none) --first;
    for (; first <= depth; ++first) {
      open_[first].scope = found_.scopes.size();
      JsonScope& scope = found_.scopes.emplace_back(JsonScope{first == 0 ? JsonScope::none : open_[first - 1].scope});
      if (is_named(first)) pack_field(scope.fields, "key", open_[first - 1].name.substr(0, max_field_bytes), false);
    }
    return open_[depth].scope;
  }

  // The innermost level is the mask.
  void add_mask(FoundMask mask) {
    const size_t depth = open_.size() - 1;
    if (depth > 0 && open_[depth - 1].is_array) {
      Level& list = open_[depth - 1];
      if (!list.last_size) list.last_size = mask.size;
      add_nulls(depth - 1);
      if (mask.size) list.last_size = mask.size;
      if (list.under == Key::segmentations || list.has_nulls) mask.frame = list.elements - 1;
    }
    const bool has_name = is_named(depth);
    if (has_name) ++open_[depth - 1].named_masks;
    const bool needs_scope = depth == 0 || !open_[depth].fields.empty() || !open_[depth].lifted.empty() ||
                             !open_[depth].members.empty() || has_name;
    mask.scope = scope_at(needs_scope ? depth : depth - 1);
    const bool is_member = depth > 0 && !open_[depth - 1].is_array && !has_name;
    if (is_member) found_.scopes[open_[depth - 1].scope].is_annotation = true;
    if (needs_scope) {
      found_.scopes[mask.scope].is_annotation = true;
      found_.scopes[mask.scope].is_segmentation = is_member;
    }
    found_.masks.push_back(std::move(mask));
  }

  // A null among masks is a frame in which the object is out of sight.
  void add_nulls(size_t depth) {
    Level& list = open_[depth];
    for (const uint64_t frame : std::exchange(list.nulls, {})) {
      found_.masks.push_back({.size = list.last_size, .scope = scope_at(depth), .frame = frame, .line = file_.line()});
      list.has_nulls = true;
    }
  }

  void add_rle(const Level& object) try {
    const auto is_bad = [](const Counts& numbers) { return std::ranges::count(numbers, not_a_count) > 0; };
    if (!object.size || object.size->size() != 2 || is_bad(*object.size))
      fail(ErrorCode::corrupt, "its size is not [height, width]");
    const std::array size{object.size->front(), object.size->back()};
    if (object.counts) {
      if (is_bad(*object.counts)) fail(ErrorCode::corrupt, "one of its counts is not a whole number from 0 on");
      check_counts(*object.counts, size[0], size[1]);
      add_mask({.size = size, .counts = counts_to_string(*object.counts)});
    } else if (object.counts_text) {
      add_mask({.size = size, .counts = checked_counts(*object.counts_text, size[0], size[1])});
    } else {
      fail(ErrorCode::corrupt, "it has no counts");
    }
  } catch (const Error& error) {
    refuse_line(object.line, fmt::format("mask {}: {}", found_.masks.size() + 1, error.what()), error.code());
  }

  void end_polygons() {
    polygons_depth_ = 0;
    const Level& list = open_.back();
    if (list.elements == 0 && list.under == Key::segmentation) {
      ++found_.empty_segmentations;
    } else if (list.elements == 0) {
      Level& frames = open_[open_.size() - 2];
      frames.nulls.push_back(frames.elements - 1);
    } else if (keeps_polygons_) {
      std::erase_if(polygons_, [](const Polygon& polygon) { return polygon.empty(); });
      // Some write one polygon as a list of its corners.
      if (std::ranges::all_of(polygons_, [](const Polygon& polygon) { return polygon.size() == 2; })) {
        Polygon joined;
        for (const Polygon& corner : polygons_) joined.insert(joined.end(), corner.begin(), corner.end());
        polygons_ = {joined};
      }
      add_mask({.polygons = std::exchange(polygons_, {}), .line = file_.line()});
    } else {
      ++found_.skipped_polygons;
    }
  }

  // The innermost level is one frame's list.
  void number_masklets() {
    const Level& list = open_.back();
    const size_t count = found_.masks.size() - list.first_mask;
    for (size_t place = 0; place < count; ++place) {
      FoundMask& mask = found_.masks[list.first_mask + place];
      mask.frame = open_[open_.size() - 2].elements - 1;
      if (count == list.elements) mask.masklet = place;
    }
  }

  void share_out_lists(const Level& object) {
    const auto first = found_.masks.begin() + static_cast<ptrdiff_t>(object.first_mask);
    const size_t count = found_.masks.size() - object.first_mask;
    for (const auto& [key, list] : object.lists) {
      const auto has_item = [size = list.size()](const FoundMask& mask) { return mask.masklet < size; };
      const bool is_by_masklet = key == masklet_ids_key && std::all_of(first, found_.masks.end(), has_item);
      if (!is_by_masklet && list.size() != count) {
        // These may list all the classes that there are.
        if (key != "labels" && key != "classes") found_.unshared_list = key;
        continue;
      }
      for (size_t index = 0; index < count; ++index) {
        FoundMask& mask = found_.masks[object.first_mask + index];
        const std::string& field = list[is_by_masklet ? mask.masklet : index];
        if (!field.empty()) found_.scopes.push_back({std::exchange(mask.scope, found_.scopes.size()), field, true});
      }
    }
  }

  // For an object with masks, which may be an item of a list of images or videos.
  void take_id_of_image(Level& object) const {
    if (open_.size() < 3 || !open_[open_.size() - 2].is_array) return;
    const std::string_view list = open_[open_.size() - 3].name;
    if (list != "images" && list != "videos") return;
    const Fields fields = unpack_fields(object.fields);
    if (const Field* id = find_field(fields, "id"))
      pack_field(object.lifted, list == "images" ? "image_id" : "video_id", id->text, id->is_number);
  }

  // For an object without masks.
  void keep_if_listed(const Level& object) {
    if (open_.size() == 3 && open_[1].is_array) {
      const auto* list = std::ranges::find(record_lists, open_[0].name);
      if (list != record_lists.end()) add_record(records_[static_cast<size_t>(list - record_lists.begin())]);
    }
    if (open_.size() < 2) return;
    Level& owner = open_[open_.size() - 2];
    if (!describes_neighbours(owner.name)) return;
    for (const Field& field : unpack_fields(object.fields)) {
      const std::string name = lifted_name(owner.name, field.name);
      if (!name.empty() && ++owner.field_count <= max_fields)
        pack_field(owner.lifted, name, field.text, field.is_number);
    }
  }

  JsonFile file_;
  JsonRecorder recorder_{max_document_bytes};
  std::array<std::string, record_lists.size()> records_;  // As JSON, without the last bracket.
  bool has_document_ = false;
  bool keeps_polygons_;
  FoundMasks found_;
  std::vector<Level> open_;
  size_t polygons_depth_ = 0;  // How many levels are open inside a list that may be polygons; else 0.
  std::vector<Polygon> polygons_;
};

}  // namespace

FoundMasks find_coco_masks(ByteReader& in, bool keeps_polygons) { return MaskFinder{in, keeps_polygons}.run(); }

}  // namespace streak::formats
