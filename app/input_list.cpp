#include "input_list.hpp"

#include <unistd.h>

#include <streak/error.hpp>

#include "input.hpp"
#include "io/text.hpp"
#include "messages.hpp"

namespace streak::app {
namespace {

// What Windows adds to a line goes, unless it is a part of some file's name.
std::string without_windows_marks(std::string_view line) {
  std::string_view bare = io::without_utf8_mark(line);
  if (bare.ends_with('\r')) bare.remove_suffix(1);
  return std::string{bare != line && access(std::string{line}.c_str(), F_OK) == 0 ? line : bare};
}

}  // namespace

std::vector<std::string> parse_input_list(std::string_view text, bool uses_null) {
  if (io::is_utf16(text)) throw Error{"the list is in UTF-16; save it as UTF-8"};
  if (!uses_null && text.find('\0') != std::string_view::npos) throw Error{"the list holds NUL bytes; add --null"};

  std::vector<std::string> names;
  for (const std::string_view entry : io::split(text, uses_null ? '\0' : '\n')) {
    const std::string name = uses_null ? std::string{entry} : without_windows_marks(entry);
    if (!name.empty()) names.push_back(name == standard_stream ? "./" + name : name);
  }
  return names;
}

std::vector<std::string> read_input_list(const std::string& list, bool uses_null) try {
  io::FileSource source = open_input(list);
  return parse_input_list(io::as_text(io::read_all(source)), uses_null);
} catch (const Error& error) {
  throw Error{display_name(list) + ": " + error.what()};
}

}  // namespace streak::app
