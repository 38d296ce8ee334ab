#include "pipeline/formats/catalog.hpp"

#include "format/foreign/npy.hpp"
#include "format/foreign/pnm.hpp"
#include "format/strk/record.hpp"
#include "io/text.hpp"

namespace streak::pipeline {
namespace {

bool has_array_header(std::string_view start) {
  return start.starts_with(foreign::npy_magic) || foreign::starts_like_pnm(start);
}

}  // namespace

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

std::string_view suffix_of(const Format& format) { return format.suffixes.substr(0, format.suffixes.find(' ')); }

std::string suffix_of(std::string_view file_name) {
  const std::string_view leaf = file_name.substr(file_name.rfind('/') + 1);
  const size_t dot = leaf.rfind('.');
  const bool has_stem = dot != std::string_view::npos && dot > 0;
  return has_stem ? io::lower_case(leaf.substr(dot)) : "";
}

const Format* format_by_suffix(std::string_view file_name) {
  static const auto formats = readable_formats();
  const std::string suffix = suffix_of(file_name);
  const auto found = std::ranges::find_if(
      formats, [&](const Format* format) { return std::ranges::count(io::split(format->suffixes, ' '), suffix) > 0; });
  return found == formats.end() ? nullptr : *found;
}

const Format* recognise(io::FileSource& input, std::string_view file_name, bool may_be_raw) {
  // The sync word alone first, so that nothing of a .strk file is read early or needlessly.
  if (const auto word = input.peek(4); word.size() == 4 && strk::starts_with_sync(word)) return &strk_format;
  const std::vector<std::byte> start = input.peek(foreign::signature_bytes);
  if (const Format* signed_as = foreign::format_by_signature(start)) return signed_as;
  if (const Format* named = format_by_suffix(file_name); named && (may_be_raw || named != &raw_format)) return named;
  if (may_be_raw && has_array_header(io::as_text(start))) return &raw_format;
  if (const Format* likely = foreign::format_by_resemblance(start)) return likely;
  return strk::starts_with_sync(start) ? &strk_format : nullptr;  // Empty, or cut short.
}

}  // namespace streak::pipeline
