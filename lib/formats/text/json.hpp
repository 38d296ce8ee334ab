// JSON as Python writes it: with NaN and Infinity, and with lone surrogates for a file name that is not UTF-8.
#pragma once

#include "formats/text/fields.hpp"
#include "formats/text/text_reader.hpp"

namespace streak::formats {

class JsonHandler {
 public:
  virtual ~JsonHandler() = default;

  virtual void null() = 0;
  virtual void boolean(bool value) = 0;
  virtual void number(std::string_view text) = 0;
  virtual void string(std::string_view text) = 0;
  virtual void key(std::string_view name) = 0;
  virtual void open(bool is_array) = 0;
  virtual void close(bool is_array) = 0;
};

// A file of any number of documents, of which it holds one piece at a time.
class JsonFile {
 public:
  explicit JsonFile(ByteReader& in) : reader_{in} {}
  JsonFile(const JsonFile&) = delete;
  JsonFile& operator=(const JsonFile&) = delete;

  void parse(JsonHandler& handler);
  // The one that the parser has reached.
  uint64_t line();

 private:
  struct Stream;

  void read_piece();

  TextReader reader_;
  std::string piece_;  // Empty at the end.
  const char* next_ = piece_.data();
  const char* end_ = next_;
  const char* counted_ = next_;
  LineCounter lines_;
};

// The members of an object, or the items of a list, in JSON without blanks. All but strings stay JSON, as `is_number`.
Fields split_json(std::string_view json);

// A file may claim any text to be JSON, which would then be written bare. Such a one becomes plain text.
Attributes with_valid_json(Attributes attributes);

std::string json_of(const Field& value);
// `blank` follows each colon and comma.
std::string json_object(const Fields& members, std::string_view blank);

}  // namespace streak::formats
