// A file's attributes, for `info`.
#pragma once

#include <streak/attributes.hpp>

namespace streak::app {

// A line for each. Long ones are only counted.
std::string attribute_lines(const Attributes& attributes);
// The member "attributes" of a JSON object, after a comma. Empty if there are none.
std::string attribute_json(const Attributes& attributes);

}  // namespace streak::app
