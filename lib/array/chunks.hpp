// A box of an array that lies in chunks, as in Zarr, from their runs.
#pragma once

#include "array/stored_array.hpp"

namespace streak::array {

struct Chunk {
  std::string name;                 // For errors.
  std::optional<ByteView> encoded;  // The .strk data of its items alone. Without any, they all have the fill value.
};

// The spec is that of each chunk. The box has steps of 1, starts in the first chunk, and ends in the last; they are in
// C order. The result is not encoded, and does not refer to them.
Array join_chunks(std::span<const Chunk> chunks, const ArraySpec& spec, const std::vector<Slice>& box, Scalar fill,
                  const Options& options);

}  // namespace streak::array
