#pragma once

#include "support/text.hpp"

namespace streak::formats {

// The open objects and lists as JSON without blanks. Whether one is an annotation is known only at its end.
class JsonRecorder {
 public:
  struct Mark {
    size_t size = 0;
    uint64_t gaps = 0;
    uint64_t overflows = 0;
  };

  // Text past the capacity is left out.
  explicit JsonRecorder(size_t capacity) : capacity_{capacity} {}

  Mark mark() const { return {json_.size(), gaps_, overflows_}; }
  bool is_whole_since(Mark start) const { return start.gaps == gaps_ && !has_overflowed_since(start); }
  bool has_overflowed_since(Mark start) const { return start.overflows != overflows_; }
  std::string_view between(size_t start, size_t end) const {
    return std::string_view{json_}.substr(start, end - start);
  }

  void add(std::string_view json) {
    if (fits(json)) json_ += json;
  }
  void add_string(std::string_view text) {
    if (fits(text)) text::append_json_string(json_, text);
  }
  // What is around the gap is no longer whole.
  void drop_since(Mark start) {
    json_.resize(start.size);
    ++gaps_;
  }

 private:
  bool fits(std::string_view text) {
    if (json_.size() + text.size() <= capacity_) return true;
    ++overflows_;
    return false;
  }

  size_t capacity_;
  std::string json_;
  uint64_t gaps_ = 0;
  uint64_t overflows_ = 0;
};

}  // namespace streak::formats
