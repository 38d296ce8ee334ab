#pragma once

#include <streak/formats.hpp>

#include "formats/array_info.hpp"

namespace streak::formats {

using Settings = FormatOptions;

// As the caller would write it, for a message.
inline std::string option_name(const Settings& settings, std::string_view name) {
  return settings.option_prefix + std::string{name};
}

// With the width that the dtype gives. Throws if any is out of range.
Settings checked(Settings settings);

// Throws if the settings give it another dtype or shape.
void check_agreement(const ArraySpec& header, const Settings& settings);

}  // namespace streak::formats
