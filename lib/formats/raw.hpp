// What the writers of plain bytes and of .strk check of their names.
#pragma once

#include "formats/format.hpp"

namespace streak::formats {

// That of the name which an input's plain bytes had.
std::string plain_suffix(const FormatReader& input);

// After a copy: throws if it took a range that is only a part of the kind of file which the suffix names.
void refuse_partial_file(const Destination& file, const std::string& suffix, std::optional<uint64_t> input_size);

}  // namespace streak::formats
