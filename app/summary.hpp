#pragma once

#include "pipeline/report.hpp"

namespace streak::app {

// What -v prints for one input: the sizes, the engine, and each stage's time and rate.
std::string summary(std::string_view input, const pipeline::Report& report);

}  // namespace streak::app
