#include "formats/text/json.hpp"

#include "support/text.hpp"

// RapidJSON's sizes are widened from 32 bits. So it needs its own namespace, apart from a program's copy.
#define RAPIDJSON_NAMESPACE streak_rapidjson
#define RAPIDJSON_NO_SIZETYPEDEFINE
namespace streak_rapidjson {
using SizeType = size_t;
}
#ifdef __clang__  // Its empty stack adds to a null pointer.
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#endif
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>
#ifdef __clang__
#pragma clang attribute pop
#endif

namespace streak::formats {

namespace rapidjson = streak_rapidjson;

// NOLINTBEGIN(readability-identifier-naming, readability-convert-member-functions-to-static): RapidJSON's interfaces.
struct JsonFile::Stream {
  using Ch = char;

  char Peek() const { return *file->next_; }
  char Take() const {
    const char letter = Peek();
    if (++file->next_ >= file->end_) file->read_piece();
    return letter;
  }
  // Errors go by lines, and nothing is parsed in place.
  size_t Tell() const { return 0; }
  char* PutBegin() { return nullptr; }
  void Put(char /*letter*/) {}
  size_t PutEnd(char* /*begin*/) { return 0; }

  JsonFile* file;
};

namespace {

// A lone surrogate becomes U+FFFD.
struct Utf8 : rapidjson::UTF8<> {
  template <class Output>
  static void Encode(Output& out, unsigned code) {
    UTF8::Encode(out, code >= 0xD800 && code <= 0xDFFF ? 0xFFFD : code);
  }
};

// RapidJSON does not check for null.
struct Allocator : rapidjson::CrtAllocator {
  void* Realloc(void* block, size_t old_size, size_t size) {
    if (void* moved = CrtAllocator::Realloc(block, old_size, size)) return moved;
    throw std::bad_alloc{};
  }
};

struct Events : rapidjson::BaseReaderHandler<Utf8> {
  bool Null() const { return handler->null(), true; }
  bool Bool(bool value) const { return handler->boolean(value), true; }
  bool RawNumber(const char* text, size_t size, bool /*copy*/) const { return handler->number({text, size}), true; }
  bool String(const char* text, size_t size, bool /*copy*/) const { return handler->string({text, size}), true; }
  bool Key(const char* text, size_t size, bool /*copy*/) const { return handler->key({text, size}), true; }
  bool StartObject() const { return handler->open(false), true; }
  bool StartArray() const { return handler->open(true), true; }
  bool EndObject(size_t /*members*/) const { return handler->close(false), true; }
  bool EndArray(size_t /*items*/) const { return handler->close(true), true; }

  JsonHandler* handler;
};

struct LastString : rapidjson::BaseReaderHandler<Utf8, LastString> {
  bool String(const char* letters, size_t size, bool /*copy*/) { return text.assign(letters, size), true; }

  std::string text;
};
// NOLINTEND(readability-identifier-naming, readability-convert-member-functions-to-static)

using Reader = rapidjson::GenericReader<Utf8, Utf8, Allocator>;

constexpr unsigned flags = rapidjson::kParseValidateEncodingFlag | rapidjson::kParseStopWhenDoneFlag |
                           rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseNanAndInfFlag;

// Whether it is valid JSON without control characters.
bool is_json(std::string_view text) {
  if (is_json_number(text)) return true;
  rapidjson::MemoryStream stream{text.data(), text.size()};
  rapidjson::BaseReaderHandler<Utf8> nobody;
  constexpr unsigned strict = rapidjson::kParseIterativeFlag | rapidjson::kParseNumbersAsStringsFlag;
  return text::printable(text) == text && !Reader{}.Parse<strict>(stream, nobody).IsError();
}

// Takes the comma, colon or bracket after it too.
Field take_value(Reader& reader, std::string_view& json) {
  rapidjson::MemoryStream stream{json.data(), json.size()};
  LastString last;
  // Iterative, since nothing here limits the depth.
  if (!reader.Parse<flags | rapidjson::kParseIterativeFlag>(stream, last) || stream.Tell() == json.size())
    fail(ErrorCode::corrupt, "this is not JSON: {}", text::quoted(json));
  const std::string_view value = std::exchange(json, json.substr(stream.Tell() + 1)).substr(0, stream.Tell());
  return value.starts_with('"') ? Field{"", std::move(last.text)} : Field{"", std::string{value}, true};
}

}  // namespace

void JsonFile::parse(JsonHandler& handler) {
  Reader reader;
  Stream stream{this};
  Events events{{}, &handler};
  read_piece();
  for (rapidjson::SkipWhitespace(stream); !piece_.empty(); rapidjson::SkipWhitespace(stream)) {
    if (const rapidjson::ParseResult result = reader.Parse<flags>(stream, events); result.IsError()) {
      const std::string cause = text::lower_case(rapidjson::GetParseError_En(result.Code()));
      refuse_line(line(), fmt::format("this is not JSON: {}", text::trimmed(cause, ".")));
    }
  }
}

uint64_t JsonFile::line() {
  lines_.add({std::exchange(counted_, next_), next_});
  return lines_.line();
}

void JsonFile::read_piece() {
  lines_.add({counted_, end_});
  piece_.clear();
  for (bool more = true; more && piece_.empty();) more = reader_.append_piece(piece_);
  counted_ = next_ = piece_.data();
  end_ = next_ + piece_.size();
}

Fields split_json(std::string_view json) {
  Fields parts;
  const bool is_object = json.starts_with('{');
  if (!is_object && !json.starts_with('[')) return parts;
  Reader reader;
  for (json.remove_prefix(1); json.size() > 1;) {
    std::string name = is_object ? take_value(reader, json).text : "";
    parts.emplace_back(take_value(reader, json)).name = std::move(name);
  }
  return parts;
}

Attributes with_valid_json(Attributes attributes) {  // NOLINT(misc-no-recursion): a record's depth is bounded.
  for (auto& [name, value] : attributes) {
    if (auto* group = std::get_if<Attributes>(&value)) *group = with_valid_json(std::move(*group));
    if (auto* list = std::get_if<std::vector<Attributes>>(&value)) {
      for (Attributes& group : *list) group = with_valid_json(std::move(group));
    }
    if (const auto* json = std::get_if<Attribute::Json>(&value); json != nullptr && !is_json(json->text))
      value = std::string{json->text};
  }
  return attributes;
}

std::string json_of(const Field& value) { return value.is_number ? value.text : text::json_string(value.text); }

std::string json_object(const Fields& members, std::string_view blank) {
  std::string json = "{";
  for (const Field& member : members) {
    if (&member != members.data()) (json += ',') += blank;
    text::append_json_string(json, member.name);
    ((json += ':') += blank) += json_of(member);
  }
  return json + '}';
}

}  // namespace streak::formats
