// Reads an array's values as the pixels of a mask, or as the classes of a label map. A clear pixel is background.
#pragma once

#include "runs/stream.hpp"

namespace streak::formats {

// Any one value may stand for a pixel that is set. Two would be labels, which a mask would lose: `advice` ends the
// message for that. NaN, which marks what lies outside in many maps, is not set.
void for_each_mask_run(RunSource& source, std::string_view advice,
                       const std::function<void(bool is_set, uint64_t count)>& visit);

// Throws unless a pixel is one whole number of 64 bits, or RGB of 8 bits.
void for_each_label_run(RunSource& source, std::vector<std::string>& warnings,
                        const std::function<void(long double label, uint64_t count)>& visit);

// The same as an array of uint32, for pixels of several channels.
RunSourcePtr labels_of_colours(RunSource& source, std::vector<std::string>& warnings);

}  // namespace streak::formats
