#pragma once

#include <memory>

#include "formats/array_info.hpp"
#include "formats/settings.hpp"
#include "io/source.hpp"

namespace streak::formats {

// Makes a file of one array's items, which it is given in their stored order.
class ItemWriter : public io::Sink {
 public:
  // Once it has just as many as the shape holds.
  virtual void finish() {}
};

// For .npy, .pgm, .ppm, .nii, .nii.gz or .png, but without the gzip. The sink must outlive it.
std::unique_ptr<ItemWriter> make_item_writer(std::string_view suffix, const ArrayInfo& array, const Settings& settings,
                                             io::Sink& sink);

// Takes the items of a scaled array, and gives the writer their values.
std::unique_ptr<ItemWriter> with_scaling(const ArraySpec& stored, std::unique_ptr<ItemWriter> writer);

}  // namespace streak::formats
