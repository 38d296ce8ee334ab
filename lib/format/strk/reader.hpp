#pragma once

#include "format/format.hpp"
#include "format/strk/workshop.hpp"
#include "io/source.hpp"

namespace streak::strk {

// Reads one or more .strk streams from `source`, which must outlive it.
std::unique_ptr<format::Reader> make_reader(io::Source& source,
                                            std::shared_ptr<Workshop> workshop = std::make_shared<Workshop>());

}  // namespace streak::strk
