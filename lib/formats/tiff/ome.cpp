#include "formats/tiff/ome.hpp"

#include <expat.h>

#include <climits>
#include <memory>

namespace streak::formats {
namespace {

XmlAttributes attributes_of(const XML_Char** pairs) {
  XmlAttributes attributes;
  for (; *pairs != nullptr; pairs += 2) attributes.emplace(pairs[0], pairs[1]);
  return attributes;
}

void on_element(void* data, const XML_Char* full_name, const XML_Char** attributes) {
  OmeImage& image = *static_cast<OmeImage*>(data);
  std::string_view name = full_name;
  name.remove_prefix(name.find(':') + 1);
  if (name == "Pixels" && ++image.images == 1) image.pixels = attributes_of(attributes);
  if (name == "TiffData" && image.images == 1) image.tiff_data.push_back(attributes_of(attributes));
}

}  // namespace

std::optional<OmeImage> parse_ome(std::string_view text) {
  // OME has no entities, which could expand to any size.
  if (!text.starts_with('<') || text.find("OME") == std::string_view::npos ||
      text.find("<!ENTITY") != std::string_view::npos || text.size() > INT_MAX)
    return std::nullopt;
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser{XML_ParserCreate(nullptr), XML_ParserFree};
  if (!parser) throw std::bad_alloc{};
  OmeImage image;
  XML_SetUserData(parser.get(), &image);
  XML_SetStartElementHandler(parser.get(), on_element);
  const XML_Status status = XML_Parse(parser.get(), text.data(), static_cast<int>(text.size()), XML_TRUE);
  if (XML_GetErrorCode(parser.get()) == XML_ERROR_NO_MEMORY) throw std::bad_alloc{};
  return status == XML_STATUS_OK && image.images > 0 ? std::optional{std::move(image)} : std::nullopt;
}

}  // namespace streak::formats
