#include "attributes.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "spec/attributes.hpp"
#include "support/text.hpp"

namespace streak::app {
namespace {

template <class Items, class Show>
std::string joined(const Items& items, const Show& show) {  // NOLINT(misc-no-recursion)
  std::string text;
  for (const auto& item : items) (text += text.empty() ? "" : ", ") += show(item);
  return text;
}

// NOLINTBEGIN(misc-no-recursion): a record's depth is bounded.
struct AsJson {
  std::string operator()(const std::string& text) const { return text::json_string(text); }
  std::string operator()(const Attribute::Json& json) const { return json.text; }
  std::string operator()(double number) const { return std::isfinite(number) ? fmt::format("{}", number) : "null"; }
  std::string operator()(const Attribute::Binary& bytes) const {
    return fmt::format(R"({{"bytes": {}}})", bytes.size());
  }
  std::string operator()(const Attribute::Palette::value_type& colour) const {
    return fmt::format("[{}]", fmt::join(colour, ", "));
  }
  std::string operator()(const Attribute& each) const {
    return text::json_string(each.name) + ": " + std::visit(*this, each.value);
  }
  std::string operator()(const Attributes& group) const { return '{' + joined(group, *this) + '}'; }
  template <class Item>
  std::string operator()(const std::vector<Item>& list) const {
    return '[' + joined(list, *this) + ']';
  }
};
// NOLINTEND(misc-no-recursion)

std::string summary(const Attribute::Value& value) {
  constexpr size_t longest = 100;
  if (const auto* palette = std::get_if<Attribute::Palette>(&value))
    return fmt::format("{} colours{}", palette->size(),
                       *palette == voc_palette(palette->size()) ? ", PASCAL VOC's" : "");
  if (const auto* bytes = std::get_if<Attribute::Binary>(&value)) return fmt::format("{} bytes", bytes->size());
  if (const auto* list = std::get_if<std::vector<Attributes>>(&value)) return fmt::to_string(list->size());
  const std::string json = std::visit(AsJson{}, value);
  return text::printable(json.substr(0, longest)) + (json.size() > longest ? "..." : "");
}

}  // namespace

std::string attribute_lines(const Attributes& attributes) {
  std::string lines;
  for (const auto& [name, value] : attributes)
    lines += fmt::format("  {:<8} {}\n", text::printable(name), summary(value));
  return lines;
}

std::string attribute_json(const Attributes& attributes) {
  return attributes.empty() ? "" : R"(, "attributes": )" + AsJson{}(attributes);
}

}  // namespace streak::app
