#pragma once

#include "option_table.hpp"

namespace streak::app {

// Fills in what the options leave open, and refuses those that contradict each other.
Command settle(Draft draft, bool has_subcommand);

}  // namespace streak::app
