// What a file says of a mask, besides its pixels.
#pragma once

#include <streak/formats.hpp>

#include "spec/attributes.hpp"

namespace streak::formats {

using Fields = std::vector<Field>;

inline constexpr size_t max_fields = 256;
inline constexpr size_t max_field_bytes = 1024;

// Null if there is none.
const Field* find_field(const Fields& fields, std::string_view name);
Field number_field(std::string name, uint64_t number);

// Those of the group of this name, and the way back. No fields make no group.
Fields fields_in(const Attributes& attributes, std::string_view group = attribute::fields);
void set_fields(Attributes& attributes, std::string group, Fields fields);
// Those whose names are new, up to `max_fields` in all.
void add_new_fields(Fields& all, const Fields& fields);

// Fields in one string, which takes a quarter of the memory. Names and texts are within `max_field_bytes`.
void pack_field(std::string& packed, std::string_view name, std::string_view text, bool is_number);
// Takes the first off.
Field unpack_field(std::string_view& packed);
Fields unpack_fields(std::string_view packed);

// Other names for category_id and score, the likeliest first, as `bare_name` gives them.
inline constexpr std::string_view class_names =
    "categoryid classid catid labelid class category cls label classindex classidx classlabel classname categoryname "
    "predclass predictedclass";
inline constexpr std::string_view score_names = "score confidence conf confidencescore probability prob predictediou";

// Its letters and digits, in lower case.
std::string bare_name(std::string_view name);
// Gives image_id, category_id and score to the likeliest fields, where no field has that name.
void use_coco_names(Fields& fields);
// Whether the name suggests an id, a class or a score.
bool is_id_class_or_score(std::string_view name);
// Whether writers copy this field. All are, except geometry, which a reader would mistake for the mask's own.
bool is_kept_field(std::string_view name);

// Each with as many digits as it takes to read it back exactly.
std::string numbers_text(std::span<const double> numbers, std::string_view separator);

bool is_json_number(std::string_view text);
// Whether an id reads the same as a number, also in JavaScript.
bool is_numeric_id(std::string_view text);

}  // namespace streak::formats
