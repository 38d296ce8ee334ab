// Sources with other items in place of a source's own. Each gives the source back if nothing would change.
#pragma once

#include <streak/options.hpp>

#include "runs/stream.hpp"

namespace streak::array {

// Takes any number of values, of the source's `value_size`, and makes as many of the new spec's.
using ConvertValues = std::function<void(ByteView from, std::span<std::byte> to)>;
RunSourcePtr converted(RunSourcePtr source, ArraySpec spec, ConvertValues convert);

// With any scaling applied.
RunSourcePtr values_of(RunSourcePtr source);
// For a format that has no bool. Any byte but 0 is true, and Pillow's is 255.
RunSourcePtr with_bools_as_numbers(RunSourcePtr source);
RunSourcePtr in_byte_order(RunSourcePtr source, bool is_big_endian);
// As make_nifti_header wants them.
RunSourcePtr as_nifti_items(RunSourcePtr source, const Options& options);

}  // namespace streak::array
