#include "formats.hpp"

namespace streak::app {

std::vector<const Format*> readable_formats() {
  std::vector<const Format*> formats{&strk_format};
  std::ranges::copy(foreign::all_formats(), std::back_inserter(formats));
  formats.push_back(&raw_format);
  return formats;
}

std::vector<const Format*> writable_formats() {
  std::vector<const Format*> formats{&strk_format};
  std::ranges::copy_if(foreign::all_formats(), std::back_inserter(formats),
                       [](const Format* format) { return format->encode != nullptr; });
  return formats;
}

std::string names_of(const std::vector<const Format*>& formats) {
  std::string names;
  for (const Format* format : formats) (names += names.empty() ? "" : "|") += format->name;
  return names;
}

const Format* format_by_suffix(std::string_view file_name) {
  static const auto formats = readable_formats();
  return foreign::format_with_suffix(formats, file_name);
}

std::string_view suffix_of(const Format& format) { return format.suffixes.substr(0, format.suffixes.find(' ')); }

}  // namespace streak::app
