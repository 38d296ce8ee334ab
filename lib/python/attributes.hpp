#pragma once

#include <streak/attributes.hpp>

#include "call.hpp"

namespace streak::python {

// A file's text need not be UTF-8: other bytes become surrogates, as in os.fsdecode.
nb::str to_str(std::string_view text);
nb::list to_strs(const std::vector<std::string>& texts);
nb::dict to_dict(const Attributes& attributes);

}  // namespace streak::python
