#include "attributes.hpp"

#include <nanobind/stl/array.h>
#include <nanobind/stl/vector.h>

#include "formats/text/json.hpp"

namespace streak::python {
namespace {

// NOLINTBEGIN(misc-no-recursion): a group holds attributes, to a limited depth.
struct ToObject {
  nb::object operator()(const std::string& text) const { return to_str(text); }
  nb::object operator()(const Attribute::Json& json) const {
    return nb::module_::import_("json").attr("loads")(to_str(json.text));
  }
  nb::object operator()(const Attribute::Numbers& numbers) const { return nb::cast(numbers); }
  nb::object operator()(const Attribute::Binary& bytes) const { return to_bytes(bytes); }
  nb::object operator()(const Attribute::Palette& colours) const { return nb::cast(colours); }

  nb::dict operator()(const Attributes& group) const {
    const nb::dict members;
    for (const auto& [name, value] : group) members[to_str(name)] = std::visit<nb::object>(*this, value);
    return members;
  }

  nb::object operator()(const std::vector<Attributes>& groups) const {
    nb::list list;
    for (const Attributes& group : groups) list.append((*this)(group));
    return list;
  }
};
// NOLINTEND(misc-no-recursion)

}  // namespace

nb::str to_str(std::string_view text) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it is given the size.
  const nb::handle decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape");
  if (!decoded.is_valid()) throw nb::python_error{};
  return nb::steal<nb::str>(decoded);
}

nb::list to_strs(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(to_str(text));
  return list;
}

nb::dict to_dict(const Attributes& attributes) { return ToObject{}(formats::with_valid_json(attributes)); }

}  // namespace streak::python
