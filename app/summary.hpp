#pragma once

#include "pipeline/report.hpp"

namespace streak::app {

// "4.10 MiB plain, 12 KiB encoded, ratio 349.87"
std::string sizes_text(uint64_t plain_size, uint64_t encoded_size);

// What -v prints for one input: the sizes, the engine, and each stage's time and rate.
std::string summary(std::string_view input, const pipeline::Report& report);

}  // namespace streak::app
