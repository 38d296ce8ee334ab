#pragma once

#include "formats/item_writer.hpp"

namespace streak::formats {

// Throws unless such an array can be a PNG.
void check_picture(const header::Header& header);

// Whether a PNG holds such items as they are.
bool is_png_sample(Dtype dtype);

// For those, in C order. It holds one row.
std::unique_ptr<ItemWriter> make_png_writer(const header::Header& header, io::Sink& sink);
// For any others. They become samples if all their values fit, and else colours.
std::unique_ptr<ItemWriter> make_png_label_writer(const header::Header& header, io::Sink& sink);

}  // namespace streak::formats
