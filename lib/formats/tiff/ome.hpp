// The first image in OME-XML.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace streak::formats {

// Names and values.
using XmlAttributes = std::map<std::string, std::string, std::less<>>;

struct OmeImage {
  XmlAttributes pixels;
  std::vector<XmlAttributes> tiff_data;  // Which pages hold which planes.
  size_t images = 0;                     // In the whole document.
};

// Nothing unless the text is such a document.
std::optional<OmeImage> parse_ome(std::string_view text);

}  // namespace streak::formats
