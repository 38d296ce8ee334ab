// What the reader and the writer of PNG files share.
#pragma once

#include "formats/format.hpp"

namespace streak::formats {

// The attribute that has the chunks of gamma, colour profile, resolution, text and Exif, as they were in the file.
inline constexpr const char* png_chunks_name = "png_chunks";
// Those of them that are whole, among any others.
Attribute::Binary kept_png_chunks(ByteView chunks);

void write_png(RunSourcePtr picture, Destination& file);

}  // namespace streak::formats
