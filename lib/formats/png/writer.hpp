#pragma once

#include "formats/item_writer.hpp"

namespace streak::formats {

// Throws unless such an array can be a PNG.
void check_picture(const ArraySpec& header);

// Whether a PNG takes such items as they are.
bool is_png_sample(const ArraySpec& header, const Settings& settings);

// For those, in C order. It holds one row.
std::unique_ptr<ItemWriter> make_png_writer(const ArraySpec& header, io::Sink& sink);
// For any others, whose values must fit 16 bits unless the settings ask for a palette.
std::unique_ptr<ItemWriter> make_png_label_writer(const ArraySpec& header, const Settings& settings, io::Sink& sink);

}  // namespace streak::formats
