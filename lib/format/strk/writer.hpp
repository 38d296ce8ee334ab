#pragma once

#include "format/format.hpp"
#include "format/strk/workshop.hpp"
#include "io/sink.hpp"

namespace streak::strk {

// Writes one .strk stream to `sink`, which must outlive it.
std::unique_ptr<format::Writer> make_writer(io::Sink& sink, int level,
                                            std::shared_ptr<Workshop> workshop = std::make_shared<Workshop>());

}  // namespace streak::strk
