#pragma once

#include <streak/array.hpp>

#include "pipeline/seekable_input.hpp"
#include "spec/array_spec.hpp"

namespace streak::array {

// An array's items, where they lie in the plain bytes of an input.
struct StoredArray {
  static const StoredArray& of(const Array& array);
  // Throws unless the header suits the input.
  static Array make(const Reader& encoded, ArraySpec header, bool is_own_work = false);

  // Of bytes that this process has just encoded, which `Array::save` need not check.
  static Array from_own_bytes(std::vector<std::byte> encoded, const Options& options);

  // The items as they are stored.
  Array without_scaling() const;
  // The plain bytes before the items.
  std::vector<std::byte> header_bytes() const;

  std::shared_ptr<pipeline::SeekableInput> input;
  ArraySpec header;
  bool is_own_work = false;
};

// The same values, after a .npy header and with no scaling.
Array with_npy_header(const StoredArray& array);

// As Array{Reader{each, options}}, but a header that comes several times in a row is parsed once.
std::vector<Array> open_arrays(std::span<const ByteView> encoded, const Options& options);

// That the plain bytes start with.
std::optional<ArraySpec> find_header(const Reader& encoded);

}  // namespace streak::array
