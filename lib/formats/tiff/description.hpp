// What a TIFF file's ImageDescription says of its pages, in the ways of tifffile, ImageJ and OME.
#pragma once

#include "formats/tiff/page.hpp"

namespace streak::formats {

// All of a file's pages, as one array.
struct Series {
  Shape shape = {};
  std::string axes = {};             // A letter for each, or none.
  std::vector<double> spacing = {};  // For each, or none.
  std::string unit = {};
  std::vector<uint64_t> order = {};  // The pages in the array's order, if that is another.
  bool is_contiguous = false;        // Only the first page is listed, and the others' pixels follow its own.
  bool has_more = false;             // The description also lists pixels that the pages do not list.
  bool is_stated = true;             // Else the description says something else of the pages.
};

struct Pages {
  Page page;
  uint64_t count = 1;
  uint64_t most_contiguous = 0;  // How many the file could hold in that way.
  Attribute::Numbers resolution = {};
};

// If the description says nothing true of them, several pages make one more axis.
Series series_of(const std::string& description, const Pages& pages);

// The old description if it says just this of the pages, and else a new one. It sets the resolution that this needs.
std::string describe(const Series& series, std::string old, Pages& pages, bool is_compressed);

}  // namespace streak::formats
