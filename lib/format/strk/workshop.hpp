#pragma once

#include "format/strk/choice.hpp"
#include "frame/pool.hpp"

namespace streak::strk {

// The working memory of readers and writers. One that is kept from input to input spares each the page faults, which
// can take longer than the work.
struct Workshop {
  std::array<Pool<CodingChooser>, levels.size()> choosers;
  Pool<Payload> payloads;
  Pool<UnpackingTools> unpacking_tools;
};

}  // namespace streak::strk
