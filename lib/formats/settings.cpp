#include "formats/settings.hpp"

#include "support/error.hpp"
#include "support/limits.hpp"

namespace streak::formats {

Settings checked(Settings settings) {
  if (settings.dtype) settings.width = std::min(settings.dtype->size(), max_width);
  if (settings.width == 0 || settings.width > max_width)
    fail(ErrorCode::invalid_argument, "{} is from 1 to {}", option_name(settings, "width"), max_width);
  if (settings.count_type > CountType::varint || settings.count_bias > UINT32_MAX)
    fail(ErrorCode::invalid_argument, "the count type or the count bias is out of range");
  if (settings.shape.size() > max_axes || std::ranges::count(settings.shape, 0) > 0)
    fail(ErrorCode::invalid_argument, "{} has up to {} sides, and none is 0", option_name(settings, "shape"), max_axes);
  return settings;
}

void check_agreement(const ArraySpec& header, const Settings& settings) {
  if (settings.dtype && settings.dtype != header.dtype) {
    fail(ErrorCode::invalid_argument, "its header gives the dtype {}, not {}", header.dtype.str(),
         settings.dtype->str());
  }
  if (!settings.shape.empty() && settings.shape != header.shape) {
    fail(ErrorCode::invalid_argument, "its header gives the shape {}, not {}", shape_text(header.shape),
         shape_text(settings.shape));
  }
}

}  // namespace streak::formats
