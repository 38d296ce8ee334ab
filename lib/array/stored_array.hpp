#pragma once

#include <streak/array.hpp>

#include "header/header.hpp"
#include "pipeline/seekable_input.hpp"

namespace streak::array {

// An array's items, where they lie in the plain bytes of an input.
struct StoredArray {
  static const StoredArray& of(const Array& array);
  // Throws unless the header suits the input.
  static Array make(const Reader& encoded, header::Header header);

  std::shared_ptr<pipeline::SeekableInput> input;
  header::Header header;
};

// That the plain bytes start with.
std::optional<header::Header> find_header(const Reader& encoded);

}  // namespace streak::array
